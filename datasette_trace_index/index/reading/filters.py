"""Selecting Sessions, for commands, pages, the library and canned queries alike.

To add a filter, give it an entry in `SELECTORS`, a member of `Filters` and a condition in the view
`selected_sessions`. The commands' options, the pages' arguments and the queries' parameters all follow from those.
"""

import sqlite3
import unicodedata
from collections.abc import Callable, Mapping
from datetime import tzinfo
from typing import Any, NamedTuple

from msgspec import Struct

from ...model.semantic import MAX_INTEGER
from ..storage.sql import IDS, column, id_list
from .projects import project_name
from .times import BadTime, day_span, parse_day, zone_named

Condition = tuple[str, list[object]]


class Selector(NamedTuple):
    metavar: str | None  # None for a flag, whose parameter is 1
    description: str


# In the order in which the view `selected_sessions` takes them.
SELECTORS = {
    "project": Selector(
        "PATH|NAME", "A repository with its clones and worktrees, or a folder with all beneath it."
    ),
    "runtime": Selector("NAME", "One Runtime, by its name in the relations."),
    "origin": Selector("NAME", "The machine or person that it came from."),
    "tag": Selector("TAG", "A tag that you gave it, or one of its Items."),
    "starred": Selector(None, "Only what you starred, or starred an Item of."),
}
SELECTED = f"SELECT session_id FROM selected_sessions WHERE given = json_array(:{', :'.join(SELECTORS)})"
NAMES = (*SELECTORS, "since", "until", "tz")


class Filters(Struct, frozen=True, kw_only=True):
    """As typed; an empty member selects everything. A day or zone that cannot be read raises `BadTime`."""

    project: str | None = None
    runtime: str | None = None
    origin: str | None = None
    tag: str | None = None
    starred: str | bool | None = None
    since: str | None = None
    until: str | None = None
    tz: str | None = None
    # For commands only: a server must not look at its disk for a visitor's path.
    follow_links: bool = False

    def __post_init__(self) -> None:
        zone_named(self.tz)
        if (span := self.span) and span[0] >= span[1]:
            raise BadTime(f"The first day, {self.since}, is after the last, {self.until}. Swap them.")

    @property
    def zone(self) -> tzinfo | None:
        return zone_named(self.tz)

    @property
    def span(self) -> tuple[int, int] | None:
        """The days as epoch milliseconds, the end left out; None if no day was given."""
        if not (self.since or self.until):
            return None
        zone = self.zone
        return (
            day_span(parse_day(self.since, zone), zone)[0] if self.since else -MAX_INTEGER,
            day_span(parse_day(self.until, zone), zone)[1] if self.until else MAX_INTEGER,
        )

    def parameters(self, db: sqlite3.Connection) -> dict[str, str]:
        """Those that were given, as SQL takes them: `7d` is a date, and `.` a name in `project_names`."""
        given = {name: storable(str(typed)) for name in NAMES if (typed := getattr(self, name))}
        if given.pop("starred", "0").lower() not in ("0", "false", "no"):
            given["starred"] = "1"
        if "tag" in given:
            given["tag"] = unicodedata.normalize("NFC", given["tag"])
        if "project" in given:
            given["project"] = project_name(db, given["project"], self.follow_links)
        for name in given.keys() & {"since", "until"}:
            given[name] = parse_day(given[name], self.zone).isoformat()
        return given

    def where(self, db: sqlite3.Connection, time: str | None = None) -> Condition:
        """A condition on `_sessions s`, and its `?` parameters.

        The days apply to the column `time`, and then `s` can be any table with a `session_id`.
        With none, they select the Sessions that were active then.
        """
        conditions = self.selectors(db)
        if span := self.span:
            start, end = span

            def during(time: str) -> str:
                return f"{time} >= {start} AND {time} < {end}"

            # Most Sessions lie wholly outside the days, and so need not be read.
            overlaps = f"s.last_active_at >= {start} AND ifnull(s.created_at, {start}) < {end}"
            conditions.append((during(time) if time else f"{overlaps} AND {was_active('s', during)}", []))
        return all_of(conditions)

    def selectors(self, db: sqlite3.Connection) -> list[Condition]:
        """The conditions on `_sessions s` that are not about days."""
        given = self.parameters(db)
        if not given.keys() & SELECTORS.keys():
            return []
        rows = db.execute(SELECTED, dict.fromkeys(SELECTORS) | given)
        return [(f"+s.session_id IN {IDS}", [id_list(session_id for (session_id,) in rows)])]

    def session_ids(self, db: sqlite3.Connection) -> list[int]:
        sql, parameters = self.where(db)
        return column(db, f"SELECT session_id FROM _sessions s WHERE {sql} ORDER BY 1", *parameters)


def filter_problem(typed: Mapping[str, Any]) -> str | None:
    """What is wrong with these members of `Filters`, for a form to say."""
    try:
        Filters(**typed)
    except BadTime as error:
        return str(error)
    return None


def was_active(session: str, during: Callable[[str], str]) -> str:
    """Whether a row of `sessions` did anything of its own at a time that `during` accepts."""
    return f"""EXISTS (SELECT 1 FROM (
        SELECT {session}.last_active_at AS at
        UNION ALL SELECT occurred_at FROM model_calls WHERE session_id = {session}.session_id
        UNION ALL SELECT occurred_at FROM timeline WHERE session_id = {session}.session_id AND NOT inherited
    ) WHERE {during("at")})"""


def all_of(conditions: list[Condition]) -> Condition:
    sql = " AND ".join(f"({sql})" for sql, _ in conditions)
    return sql or "1", [parameter for _, parameters in conditions for parameter in parameters]


def storable(typed: str) -> str:
    """Arguments can hold bytes that are not UTF-8, and URLs can hold NUL. SQLite takes neither."""
    return typed.encode(errors="replace").decode().replace("\0", " ")
