"""The SQL of the two views that take arguments. They hold what every canned query would otherwise spell out.

A view has no parameters, but `json_each` takes its argument from a condition on its hidden column `json`.
So `WHERE given = json_array(...)` on a view over it hands the view those values. One that is '' or NULL is not given.
"""

from .search_text import CJK_RUN


def _argument(number: int) -> str:
    return f"ifnull(json_extract(j.json, '$[{number}]'), '')"


def raising(message: str) -> str:
    """A SELECT cannot RAISE, but SQLite quotes a bad JSON path in its error. `message` is SQL."""
    return f"json_extract('{{}}', {message})"


def _refusing(typed: str, rule: str) -> str:
    return raising(f"""'The value "' || {typed} || '" must be {rule}'""")


FIRST = "json_each j WHERE j.key = 0"

# Each filter after the project is joined, so that it is read once and not for each Session.
SELECTED_SESSIONS = f"""json_each j
    LEFT JOIN json_each(j.json, '$[1]') runtime LEFT JOIN json_each(j.json, '$[2]') origin
    LEFT JOIN json_each(j.json, '$[3]') tag LEFT JOIN json_each(j.json, '$[4]') starred
    CROSS JOIN _sessions s
WHERE j.key = 0 AND s.session_id IN (
        SELECT session_id FROM _sessions WHERE {_argument(0)} = ''
        UNION ALL SELECT session_id FROM project_names WHERE j.value <> ''
            AND name = rtrim(iif(j.value GLOB '/*', j.value, lower(replace(j.value, char(92), '/'))), '/'))
    AND lower(ifnull(runtime.value, '')) IN ('', s.runtime) AND ifnull(origin.value, '') IN ('', s.origin)
    AND (ifnull(tag.value, '') = '' OR (s.session_id, lower(tag.value)) IN (
        SELECT session_id, lower(value) FROM marked_sessions WHERE kind = 'tag'))
    AND (NOT ifnull(starred.value, 0) OR s.session_id IN (SELECT session_id FROM marked_sessions WHERE kind = 'star'))"""

NUMBER = f"""CASE WHEN j.value GLOB '*[^0-9]*' THEN {_refusing("j.value", "a whole number")}
    WHEN j.value <> '' THEN j.value + 0 END"""

# Each word becomes an FTS5 string, in which nothing is syntax.
WORDS = f"""(WITH RECURSIVE letters(n, letter) AS (
        SELECT 1, '' UNION ALL SELECT n + 1, substr(j.value, n, 1) FROM letters WHERE n <= length(j.value))
    SELECT '"' || group_concat(CASE WHEN letter = '"' THEN '""' WHEN letter = ' ' THEN '" "'
        WHEN letter GLOB '{CJK_RUN.pattern.removesuffix("+")}' THEN ' ' || letter || ' '
        ELSE letter END, '') || '"' FROM letters)"""


def _modifier(zone: str, direction: str, local: str) -> str:
    """`to` and `from` are those of `queries/zones.py`. SQLite alone would answer them with NULL."""
    return f"""CASE WHEN {zone} = '' THEN '{local}'
        WHEN datetime(0, 'unixepoch', 'to ' || {zone}) NOT NULL THEN '{direction} ' || {zone}
        ELSE {_refusing(zone, "a time zone, and empty without the plugin")} END"""


ZONE = _modifier(_argument(0), "to", "localtime")


def midnight(later: str) -> str:
    return f"""iif(date(j.value, '+0 day') = j.value,
        1000 * strftime('%s', datetime(j.value, '{later}', {_modifier(_argument(1), "from", "utc")})),
        {_refusing(_argument(0), "a day such as 2026-03-01")})"""
