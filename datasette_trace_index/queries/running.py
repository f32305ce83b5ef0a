"""Running a canned query by its name, or SQL as it was typed, for the command and the library alike."""

import sqlite3
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from warnings import warn

from ..errors import NotFound
from ..index.reading.filters import SELECTED, SELECTORS, Filters
from ..index.storage.database import is_damage
from .catalog import builtin_queries, load_queries
from .errors import BadParameter, BadQuery
from .macros import expand
from .query import NAME, Query, parameter_names
from .readonly import ReadOnlySql
from .zones import add_zone_modifiers

ALL_ROWS = 1 << 62
Rows = Iterator[tuple[Any, ...]]


def find_query(name: str, packs: Sequence[Path] = (), on_problem: Callable[[str], None] = warn) -> Query:
    """`on_problem` is told of each query that a pack had to leave out."""
    known = {canned.name: canned for canned in builtin_queries()}
    if packs or name not in known:
        queries, problems = load_queries(packs)
        known = {canned.name: canned for canned in queries}
        for problem in problems:
            on_problem(problem)
    if name not in known:
        raise NotFound(
            f"No canned query is called {name}.{_suggestion(name, known)} `trace-index query --list` shows them."
        )
    return known[name]


def statement(name_or_sql: str) -> str:
    return find_query(name_or_sql).sql if NAME.fullmatch(name_or_sql) else expand(name_or_sql)


def limits_itself(sql: str) -> bool:
    return expand("{{limit}}") in sql


@contextmanager
def run(db: sqlite3.Connection, sql: str, given: Mapping[str, object]) -> Iterator[tuple[list[str], Rows]]:
    """The columns, and the rows as they are asked for: all of them, unless a `limit` is given."""
    parameters = _parameters(sql, given)
    parameters |= as_indexed(db, sql, parameters, follow_links=True)
    if parameters.get("tz"):
        add_zone_modifiers(db)
    guarded = ReadOnlySql(db)
    try:
        cursor = guarded.execute(sql, parameters)
        if cursor.description is None:
            raise BadQuery("The SQL holds no SELECT.")
        yield [column[0] for column in cursor.description], cursor
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from error  # SQLite has swallowed the one that stopped it
        if is_damage(error):
            raise
        hint = " `trace-index schema` lists the relations." if str(error).startswith("no such") else ""
        raise BadQuery(f"Cannot run the query: {guarded.explain(error).rstrip('.')}.{hint}") from error


def _parameters(sql: str, given: Mapping[str, object]) -> dict[str, Any]:
    """One that is not given is '', as in Datasette."""
    parameters: dict[str, Any] = dict.fromkeys(parameter_names(sql), "")
    for name, value in given.items():
        if name not in parameters:
            takes = f"It takes {', '.join(parameters)}." if parameters else "It takes none."
            raise BadParameter(f"The query has no parameter {name}.{_suggestion(name, parameters)} {takes}")
        is_text = not isinstance(value, int | float | bytes | None)
        parameters[name] = str(value).encode(errors="replace").decode() if is_text else value
    if limits_itself(sql) and not parameters["limit"]:
        parameters["limit"] = str(ALL_ROWS)
    return parameters


def as_indexed(
    db: sqlite3.Connection, sql: str, given: Mapping[str, object], follow_links: bool
) -> dict[str, str]:
    """The filters, words and paths among the parameters, spelled as the index has them."""
    composed = {
        name: unicodedata.normalize("NFC", str(given[name]))
        for name in parameter_names(sql)
        for macro in ("words", "typed_path")
        if given.get(name) and expand(f"{{{{{macro}({name})}}}}") in sql
    }
    return composed | Filters(**typed_filters(sql, given), follow_links=follow_links).parameters(db)


def typed_filters(sql: str, given: Mapping[str, object]) -> dict[str, str]:
    """Those of the given parameters that are shared filters. Other SQL may have a `:since` of its own."""
    uses = dict.fromkeys(SELECTORS, SELECTED) | {
        "since": expand("{{day_start(since)}}"),
        "until": expand("{{day_end(until)}}"),
        "tz": ":tz))",
    }
    return {name: str(given[name]) for name, use in uses.items() if given.get(name) and use in sql}


def _suggestion(typed: str, names: Collection[str]) -> str:
    from difflib import get_close_matches

    close = [name for name in names if typed.lower() in name] or get_close_matches(typed.lower(), names)
    return f" Did you mean {' or '.join(close[:3])}?" if close else ""
