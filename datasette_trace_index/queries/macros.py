"""SQL that many queries need, written once. `{{name(argument, ...)}}` in a query stands for it.

Each is plain SQLite, and takes a parameter that is '' (from Datasette) or NULL (unbound) as not given.
Their own aliases end in `_`, so that they hide none of the query's. The rules themselves are columns
of the relations.
"""

import re

from ..index.reading.files import ends_with_sql, path_key_sql
from ..index.reading.filters import SELECTED, SELECTORS, was_active
from ..index.storage.arguments import raising
from .errors import BadQuery

DEFAULT_LIMIT = 100
# The parameters that mean the same in every query.
SHARED = {
    "since": "The first day, as 2026-03-01.",
    "until": "The last day, included.",
    **{name: selector.description for name, selector in SELECTORS.items()},
    "starred": "1 for only what you starred.",
    "tz": "The zone of days and times, such as Asia/Tokyo.",
    "limit": f"How many rows. Default: {DEFAULT_LIMIT}.",
}
# A comment, a string or a quoted name, each of which may be left open.
QUOTED = r"""--[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?"""
_USE = re.compile(QUOTED + r"|\{\{ *(\w+)(?:\(([^{}\n]*)\))? *\}\}")
_ARGUMENT = re.compile(r"\$(\d)")
# What `raising` was given, within SQLite's message.
RAISED = re.compile(r"(?<=')The (?:parameter|value) .*(?=')", re.DOTALL)


def _typed(column: str, given: str) -> str:
    return f"(SELECT {column} FROM typed WHERE given = json_array({given}))"


MACROS = {
    "fail": raising("$1"),
    "given": "ifnull(:$1, '') <> ''",
    "number": f"ifnull({_typed('number', ':$1')}, $2)",
    "limit": "LIMIT {{number(limit, " + str(DEFAULT_LIMIT) + ")}}",
    "time": f"datetime($1 / 1000, 'unixepoch', {_typed('zone', ':tz')})",
    "day": "date({{time($1)}})",
    "week": "date({{time($1)}}, 'weekday 0', '-6 days')",
    "day_start": _typed("day_start", ":$1, :tz"),
    "day_end": _typed("day_end", ":$1, :tz"),
    "during": """iif(:since <> '', $1 >= {{day_start(since)}}, 1)
    AND iif(:until <> '', $1 < {{day_end(until)}}, 1)""",
    # The + keeps SQLite from going through the Sessions one by one, when most often it is all of them.
    "selected": f"+$1 IN ({SELECTED})",
    "filters": "{{during($1.occurred_at)}}\n    AND {{selected($1.session_id)}}",
    "session_filters": "{{selected($1.session_id)}}\n    AND iif(:since <> '' OR :until <> '', "
    + was_active("$1", lambda time: "{{during(" + time + ")}}")
    + ", 1)",
    # A subagent's id can start with its parent's, so a whole id names that Session alone.
    "named": """(SELECT session_id FROM sessions WHERE native_id = :$1
        OR instr(native_id, nullif(:$1, '')) = 1 AND :$1 NOT IN (SELECT native_id FROM sessions))""",
    "contains": "iif(:$2 <> '', instr(lower($1), lower(:$2)), 1)",
    "words": _typed("words", ":$1"),
    "excerpt": "substr($1, 1, 300) || iif(length($1) > 300, '…', '')",
    "text": "(SELECT {{excerpt(t_.text)}} FROM timeline t_ WHERE t_.item_id = $1)",
    "request": "(SELECT l_.request_item_id FROM loops l_ WHERE l_.loop_id = $1)",
    "answer": "(SELECT l_.answer_item_id FROM loops l_ WHERE l_.loop_id = $1)",
    "spend": """round(sum($1.cost_usd), 4) AS cost_usd, count($1.output) AS calls,
    count($1.output) - count($1.cost_usd) AS unpriced_calls, sum($1.is_lower_bound) AS lower_bound_calls,
    sum($1.input) AS input, sum($1.cached) AS cached, sum($1.output) AS output""",
    "full_path": "$1.resolved_path",
    "file": path_key_sql("$1.resolved_path"),
    "typed_path": "replace(substr(:$1, iif(:$1 GLOB './*', 3, 1)), char(92), '/')",
    "ends_with": ends_with_sql("$1.resolved_path", "{{typed_path($2)}}"),
    "action": """CASE WHEN :action IN ('read', 'write', 'edit', 'delete') THEN $1.action = :action
        WHEN :action = 'change' THEN $1.action <> 'read'
        WHEN :action <> '' THEN {{fail('The parameter action must be read or write or edit or delete or change')}}
        ELSE 1 END""",
    "tool_calls": """(SELECT t.session_id, t.item_id, t.occurred_at, t.tool_name,
        (SELECT failed FROM timeline WHERE call_item_id = t.item_id AND failed IS NOT NULL
         ORDER BY position DESC LIMIT 1) AS failed,
        EXISTS (SELECT 1 FROM shell_commands WHERE item_id = t.item_id AND benign) AS benign
    FROM timeline t
    WHERE t.role IN ('agent.tool_call', 'agent.tool_call.shell') AND NOT t.inherited
        AND {{filters(t)}}
    GROUP BY t.item_id -- so that each subquery runs once
)""",
    # Over rows with `failed`, `benign`, `occurred_at` and `item_id`.
    "failures": """sum(failed IS 1 AND NOT benign) AS failures, count(*) AS calls, count(failed) AS known_outcomes,
    sum(failed IS 1 AND benign) AS benign_exits, round(100.0 * avg(failed IS 1 AND NOT benign), 1) AS percent,
    {{time(max(CASE WHEN failed AND NOT benign THEN occurred_at END))}} AS last_failure,
    iif(sum(failed AND NOT benign), item_id, NULL) AS item_id""",
}
# Those that take an argument which they have no use for.
_ARGUMENT_COUNTS = {"full_path": 2}


def expand(sql: str) -> str:
    """Strings and comments are left as they are."""
    return _USE.sub(lambda use: _body(use[1], use[2]) if use[1] else use[0], sql)


def _body(name: str, listed: str | None) -> str:
    if name not in MACROS:
        raise BadQuery(f"there is no macro {{{{{name}}}}}")
    arguments = [argument.strip() for argument in listed.split(",")] if listed else []
    wanted = _ARGUMENT_COUNTS.get(name) or int(max(_ARGUMENT.findall(MACROS[name]), default=0))
    if len(arguments) != wanted:
        raise BadQuery(f"the macro {{{{{name}}}}} takes {wanted} argument(s), not {len(arguments)}")
    return expand(_ARGUMENT.sub(lambda place: arguments[int(place[1]) - 1], MACROS[name]))
