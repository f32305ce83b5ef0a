"""Selecting Sessions by Runtime, project and day."""

import sqlite3
from datetime import tzinfo

import msgspec
from msgspec import Struct

from ...model.semantic import MAX_INTEGER
from ..storage.sql import IDS, column
from .projects import project_folders
from .times import BadTime, day_span, parse_day, zone_named

Condition = tuple[str, list[object]]


class Filters(Struct, frozen=True):
    """As typed; an empty member selects everything. A day or zone that cannot be read raises `BadTime`."""

    runtime: str | None = None
    project: str | None = None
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

    def where(self, db: sqlite3.Connection, alias: str = "s", *, days: bool = True) -> Condition:
        """A condition on `_sessions AS alias`, and its `?` parameters.

        Pass `days=False` to apply `span` to rows that have a time of their own.
        """
        conditions: list[Condition] = []
        if self.runtime:
            conditions.append((f"{alias}.runtime = ?", [storable(self.runtime).strip().lower()]))
        if self.project:
            folders = project_folders(db, storable(self.project), self.follow_links)
            sql = f"{alias}.project IN {IDS} OR {alias}.working_directory IN {IDS}"
            conditions.append((sql, [msgspec.json.encode(names).decode() for names in folders]))
        if days and (span := self.span):
            conditions.append(_active(alias, *span))
        return all_of(conditions)

    def session_ids(self, db: sqlite3.Connection) -> list[int]:
        sql, parameters = self.where(db)
        return column(db, f"SELECT session_id FROM _sessions s WHERE {sql} ORDER BY 1", *parameters)


def all_of(conditions: list[Condition]) -> Condition:
    sql = " AND ".join(f"({sql})" for sql, _ in conditions)
    return sql or "1", [parameter for _, parameters in conditions for parameter in parameters]


def storable(typed: str) -> str:
    """Arguments can hold bytes that are not UTF-8, and URLs can hold NUL. SQLite takes neither."""
    return typed.encode(errors="replace").decode().replace("\0", " ")


def _active(s: str, start: int, end: int) -> Condition:
    """Only for a Session that outlasts the days do its Items have to say whether it was idle then."""
    sql = f"""{s}.last_active_at >= {start} AND coalesce({s}.created_at, {start}) < {end} AND (
        {s}.last_active_at < {end} OR ({s}.created_at >= {start} AND {s}.forked_native_id IS NULL) OR EXISTS (
            SELECT 1 FROM _items own WHERE own.session_id = {s}.session_id AND NOT own.inherited
            AND own.occurred_at >= {start} AND own.occurred_at < {end}))"""
    return sql, []
