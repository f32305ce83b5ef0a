"""Which Sessions read or changed a file, however each of them spelled its path."""

import posixpath
import re
import sqlite3
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from ..storage.sql import IDS, id_list
from .filters import Condition, Filters, all_of, storable
from .sessions import SessionSummary, sessions_by_id

_ABSOLUTE = re.compile(r"/|~(/|$)|[A-Za-z]:/")
_WINDOWS = re.compile(r"[A-Za-z]:[/\\]|\\\\|//")
_RECENT_CHANGES = 2000
# What `resolve` takes, of touches `t`, their Items `i` and Sessions `s`.
PATH_AND_DIRECTORY = """t.path, CASE WHEN t.path NOT LIKE '/%'
    THEN coalesce(json_extract(i.value, '$.working_directory'), s.working_directory) END"""


class _Row(NamedTuple):
    file: str
    item_id: int
    session_id: int
    occurred_at: int | None
    action: str
    failed: int | None
    project: str | None


class File(Struct):
    """`reads` and `changes` leave out calls that failed."""

    path: str
    project: str | None
    last_touched_at: int | None
    reads: int
    changes: int
    sessions: int


class Touch(Struct):
    item_id: int
    occurred_at: int | None
    action: str
    path: str
    tool_name: str | None
    failed: bool | None
    abandoned: bool


class SessionTouches(Struct):
    session: SessionSummary
    touches: list[Touch]


class History(Struct):
    """Newest first. `sessions` holds one page of the `total` touches."""

    files: list[File]
    sessions: list[SessionTouches]
    total: int


def file_history(
    db: sqlite3.Connection, typed: str, filters: Filters, *, changes_only: bool, limit: int, offset: int
) -> History:
    """`typed` is a whole path, or else the end of one, or else any part of one."""
    conditions = _conditions(db, filters, changes_only)
    typed = storable(typed).strip()
    wanted = path_key(resolve(typed, None))
    # Every spelling of a path has its last part, and looking for that needs no other table.
    named = _rows(db, [*conditions, ("instr(lower(t.path), lower(?))", [wanted.rpartition("/")[2]])])
    if _ABSOLUTE.match(wanted):
        rows = [row for row in named if path_key(row.file) == wanted]
    else:
        rows = [
            row
            for row in named
            if path_key(f"/{row.file}", row.file).endswith(path_key(f"/{wanted}", row.file))
        ]
    if not rows:
        part = typed.replace("\\", "/").lower()
        rows = [row for row in _rows(db, conditions) if part in row.file.lower()]
    return History(_files(rows), _by_session(db, rows[offset : offset + limit]), len(rows))


def recently_changed(db: sqlite3.Connection, filters: Filters) -> list[File]:
    """Counts are of the latest changes only."""
    return _files(_rows(db, _conditions(db, filters, changes_only=True), _RECENT_CHANGES))


@lru_cache(maxsize=4096)
def resolve(path: str, directory: str | None) -> str:
    """With forward slashes, and absolute if the directory is known. The disk is not asked."""
    path = path.replace("\\", "/")
    if directory and not _ABSOLUTE.match(path):
        path = posixpath.join(directory.replace("\\", "/"), path)
    return posixpath.normpath(path)


def path_key(path: str, within: str | None = None) -> str:
    """Windows paths are the same in any case."""
    return path.lower() if _WINDOWS.match(within or path) else path


def _conditions(db: sqlite3.Connection, filters: Filters, changes_only: bool) -> list[Condition]:
    conditions = [filters.where(db, days=False)]
    if span := filters.span:
        conditions.append(("i.occurred_at >= ? AND i.occurred_at < ?", list(span)))
    if changes_only:
        conditions.append(("t.action != 'read' AND t.failed IS NOT 1", []))
    return conditions


def _rows(db: sqlite3.Connection, conditions: list[Condition], limit: int = -1) -> list[_Row]:
    where, parameters = all_of(conditions)
    rows = db.execute(
        f"""SELECT {PATH_AND_DIRECTORY},
                   t.item_id, i.session_id, i.occurred_at, t.action, t.failed, s.project
            FROM file_touches t CROSS JOIN _items i USING (item_id) CROSS JOIN _sessions s ON s.session_id = i.session_id
            WHERE {where} ORDER BY i.occurred_at DESC, t.item_id DESC LIMIT ?""",
        [*parameters, limit],
    )
    return [_Row(resolve(path, directory), *rest) for path, directory, *rest in rows]


def _files(rows: Iterable[_Row]) -> list[File]:
    by_file: dict[str, list[_Row]] = {}
    for row in rows:
        by_file.setdefault(path_key(row.file), []).append(row)
    files = []
    for touches in by_file.values():
        actions = [touch.action for touch in touches if not touch.failed]
        latest, reads, sessions = (
            touches[0],
            actions.count("read"),
            len({touch.session_id for touch in touches}),
        )
        files.append(
            File(latest.file, latest.project, latest.occurred_at, reads, len(actions) - reads, sessions)
        )
    return files


def _by_session(db: sqlite3.Connection, rows: list[_Row]) -> list[SessionTouches]:
    sql = f"SELECT item_id, tool_name, abandoned FROM _items WHERE item_id IN {IDS}"
    calls = {row[0]: row[1:] for row in db.execute(sql, (id_list(row.item_id for row in rows),))}
    touches: dict[int, list[Touch]] = {}
    for row in rows:
        tool_name, abandoned = calls[row.item_id]
        failed = None if row.failed is None else bool(row.failed)
        touch = Touch(row.item_id, row.occurred_at, row.action, row.file, tool_name, failed, bool(abandoned))
        touches.setdefault(row.session_id, []).append(touch)
    sessions = sessions_by_id(db, touches)
    return [SessionTouches(sessions[session_id], its) for session_id, its in touches.items()]
