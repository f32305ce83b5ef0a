"""SQL that many queries need, written once. `{{name(argument, ...)}}` in a query stands for it.

Each is plain SQLite, and takes a parameter that is '' (from Datasette) or NULL (unbound) as not given.
Their own aliases end in `_`, so that they hide none of the query's.
"""

import re

from ..index.storage.search_text import CJK_RUN
from .errors import BadQuery

DEFAULT_LIMIT = 100
# The parameters that mean the same in every query.
SHARED = {
    "since": "The first local day, as 2026-03-01.",
    "until": "The last local day, included.",
    "project": "A project's folder, with all beneath it, or that folder's name.",
    "runtime": "A Runtime's name, as in sessions.runtime.",
    "limit": f"How many rows. Default: {DEFAULT_LIMIT}.",
}
# A comment, a string or a quoted name, each of which may be left open.
QUOTED = r"""--[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?"""
_USE = re.compile(QUOTED + r"|\{\{ *(\w+)(?:\(([^{}\n]*)\))? *\}\}")
_ARGUMENT = re.compile(r"\$(\d)")
# What `fail` was given, within SQLite's message.
RAISED = re.compile(r"(?<=')The parameter [^']*")

MACROS = {
    # A SELECT cannot RAISE, but SQLite quotes a bad JSON path in its error.
    "fail": "json_extract('{}', $1)",
    "given": "ifnull(:$1, '') <> ''",
    "number": """CASE WHEN NOT {{given($1)}} THEN $2 WHEN :$1 NOT GLOB '*[^0-9]*' THEN CAST(:$1 AS INTEGER)
        ELSE {{fail('The parameter $1 must be a whole number')}} END""",
    "limit": "LIMIT {{number(limit, " + str(DEFAULT_LIMIT) + ")}}",
    "midnight": """CASE WHEN date(:$1, '+0 days') = :$1 THEN strftime('%s', :$1, '+$2 days', 'utc') * 1000
        ELSE {{fail('The parameter $1 must be a day such as 2026-03-01')}} END""",
    "during": """(NOT {{given(since)}} OR $1 >= (SELECT {{midnight(since, 0)}}))
    AND (NOT {{given(until)}} OR $1 < (SELECT {{midnight(until, 1)}}))""",
    "folder": r"rtrim(replace(iif($1 GLOB '?:*', lower($1), $1), '\', '/'), '/') || '/'",
    # A project's name, or one of its worktrees, stands for its main folder.
    "selected": """(NOT ({{given(project)}} OR {{given(runtime)}}) OR $1 IN (
        WITH places_ AS (
            SELECT session_id, runtime, {{folder(project)}} AS main,
                {{folder(working_directory)}} AS folder FROM sessions
        ), typed_(typed) AS (
            SELECT {{folder(:project)}}
        ), roots_(root) AS (
            SELECT typed FROM typed_ UNION SELECT main FROM typed_, places_
            WHERE lower(substr(main, -length(typed) - 1)) = lower('/' || typed)
                OR (folder = typed AND (instr(folder, main) <> 1 OR folder GLOB '*worktrees/*')))
        SELECT session_id FROM roots_ CROSS JOIN places_
        WHERE (NOT {{given(runtime)}} OR runtime = lower(:runtime))
            AND (NOT {{given(project)}} OR 1 IN (instr(main, root), instr(folder, root)))))""",
    "filters": "{{during($1.occurred_at)}}\n    AND {{selected($1.session_id)}}",
    "session_filters": """{{selected($1.session_id)}}
    AND (NOT ({{given(since)}} OR {{given(until)}}) OR EXISTS (
        SELECT 1 FROM timeline t_ WHERE t_.session_id = $1.session_id AND NOT t_.inherited
        AND {{during(t_.occurred_at)}}))""",
    # A subagent's id can start with its parent's, so a whole id names that Session alone.
    "named": """(SELECT session_id FROM sessions WHERE native_id = :$1 OR (instr(native_id, :$1) = 1
        AND {{given($1)}} AND NOT EXISTS (SELECT 1 FROM sessions WHERE native_id = :$1)))""",
    "contains": "(NOT {{given($2)}} OR instr(lower($1), lower(:$2)))",
    # Each typed word becomes an FTS5 string, in which nothing is syntax.
    "words": f"""(WITH RECURSIVE letters_(n, letter) AS (
            SELECT 1, '' UNION ALL SELECT n + 1, substr(:$1, n, 1) FROM letters_ WHERE n <= length(:$1))
        SELECT '"' || group_concat(CASE WHEN letter = '"' THEN '""' WHEN letter = ' ' THEN '" "'
            WHEN letter GLOB '{CJK_RUN.pattern.removesuffix("+")}' THEN ' ' || letter || ' '
            ELSE letter END, '') || '"' FROM letters_)""",
    "time": "datetime($1 / 1000, 'unixepoch', 'localtime')",
    "day": "date($1 / 1000, 'unixepoch', 'localtime')",
    "week": "date($1 / 1000, 'unixepoch', 'localtime', 'weekday 0', '-6 days')",
    "excerpt": "substr($1, 1, 300) || iif(length($1) > 300, '…', '')",
    "text": "(SELECT {{excerpt(t_.text)}} FROM timeline t_ WHERE t_.item_id = $1)",
    "request": """(SELECT r_.item_id FROM timeline r_ WHERE r_.loop_id = $1
        AND r_.role IN ('human.request', 'agent.delegation') ORDER BY r_.position LIMIT 1)""",
    "answer": """(SELECT a_.item_id FROM timeline a_ WHERE a_.loop_id = $1
        AND a_.role = 'agent.final_answer' ORDER BY a_.position DESC LIMIT 1)""",
    "spend": """round(sum($1.cost_usd), 4) AS cost_usd, count($1.output) AS calls,
    count($1.output) - count($1.cost_usd) AS unpriced_calls, sum($1.is_lower_bound) AS lower_bound_calls,
    sum($1.input) AS input, sum($1.cached) AS cached, sum($1.output) AS output""",
    "full_path": r"""replace(iif($1.path GLOB '[/\~]*' OR $1.path GLOB '?:*' OR $2.working_directory IS NULL
        OR instr($1.path, $2.working_directory) = 1, $1.path,
        rtrim($2.working_directory, '/\') || '/' || substr($1.path, iif($1.path GLOB '.[/\]*', 3, 1))), '\', '/')""",
    "action": """CASE WHEN NOT {{given(action)}} THEN 1 WHEN :action = 'change' THEN $1.action <> 'read'
        WHEN :action IN ('read', 'write', 'edit', 'delete') THEN $1.action = :action
        ELSE {{fail('The parameter action must be read or write or edit or delete or change')}} END""",
    # Over rows with `failed`, `benign`, `occurred_at` and `item_id`.
    "failures": """sum(failed IS 1 AND NOT benign) AS failures, count(*) AS calls, count(failed) AS known_outcomes,
    sum(failed IS 1 AND benign) AS benign_exits, round(100.0 * avg(failed IS 1 AND NOT benign), 1) AS percent,
    {{time(max(CASE WHEN failed AND NOT benign THEN occurred_at END))}} AS last_failure,
    iif(sum(failed AND NOT benign), item_id, NULL) AS item_id""",
    # For these programs, exit code 1 is an answer: no match, or a difference.
    "benign": """CASE WHEN $2 = 1 THEN ifnull((
        SELECT c_.program IN ('grep', 'egrep', 'fgrep', 'rg', 'pgrep', 'diff', 'cmp', 'test', '[', '[[', 'which')
            OR c_.command GLOB 'git grep *' OR c_.command GLOB 'git diff *'
        FROM shell_commands c_ WHERE c_.item_id = $1 ORDER BY c_.position DESC LIMIT 1), 0) ELSE 0 END""",
}


def expand(sql: str) -> str:
    """Strings and comments are left as they are."""
    return _USE.sub(lambda use: _body(use[1], use[2]) if use[1] else use[0], sql)


def _body(name: str, listed: str | None) -> str:
    if name not in MACROS:
        raise BadQuery(f"there is no macro {{{{{name}}}}}")
    arguments = [argument.strip() for argument in listed.split(",")] if listed else []
    wanted = int(max(_ARGUMENT.findall(MACROS[name]), default=0))
    if len(arguments) != wanted:
        raise BadQuery(f"the macro {{{{{name}}}}} takes {wanted} argument(s), not {len(arguments)}")
    return expand(_ARGUMENT.sub(lambda place: arguments[int(place[1]) - 1], MACROS[name]))
