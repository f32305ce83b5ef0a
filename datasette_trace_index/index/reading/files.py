"""Which Sessions read or changed a file, however each of them spelled its path."""

import re
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from ...model.paths import file_name, path_key, resolve_path
from ..storage.sql import IDS, id_list
from .filters import Condition, Filters, all_of, storable
from .sessions import SessionSummary, sessions_by_id

_RECENT_CHANGES = 2000
_NOT_ASCII = re.compile(r"[^\0-\x7f]")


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
    """Newest first. `sessions` holds one page of the `total` touches, and `files` counts all of them."""

    files: list[File]
    sessions: list[SessionTouches]
    total: int


def file_history(
    db: sqlite3.Connection, typed: str, filters: Filters, *, changes_only: bool, limit: int, offset: int
) -> History:
    """`typed` is a whole path, or else the end of one, or else any part of one."""
    selected = filters.where(db, "t.occurred_at")
    wanted = resolve_path(storable(typed).strip())
    named: Condition = "t.item_id IN (SELECT item_id FROM _touches WHERE name = ?)", [file_name(wanted)]
    rows = _rows(db, [named, (ends_with_sql("t.resolved_path", "?"), [wanted] * 3), selected])
    if not rows:
        # SQLite knows only ASCII's case, so it is asked for the longest such piece.
        piece = max(_NOT_ASCII.split(wanted.lower()), key=len)
        rows = _rows(db, [("instr(lower(t.resolved_path), ?)", [piece]), selected])
        rows = [row for row in rows if wanted.lower() in row.file.lower()]
    shown = [row for row in rows if row.action != "read" and not row.failed] if changes_only else rows
    return History(_files(rows), _by_session(db, shown[offset : offset + limit]), len(shown))


def recently_changed(db: sqlite3.Connection, filters: Filters) -> list[File]:
    """Counts are of the latest changes only."""
    where, parameters = filters.where(db, "i.occurred_at")
    # The role is spelled as in the index `_items_that_call`, so that SQLite reads no further than it must.
    latest = f"""SELECT item_id FROM _items i CROSS JOIN _sessions s USING (session_id)
        WHERE role GLOB 'agent.tool_call*' AND {where}
          AND EXISTS (SELECT 1 FROM _touches WHERE item_id = i.item_id AND action != 'read')
        ORDER BY i.occurred_at DESC, item_id DESC LIMIT {_RECENT_CHANGES}"""
    changes = f"t.item_id IN ({latest}) AND t.action != 'read' AND t.failed IS NOT 1"
    return _files(_rows(db, [(changes, parameters)]))


def path_key_sql(path: str) -> str:
    """`path_key` of a resolved path, as SQL."""
    return f"iif({path} GLOB '?:*', lower({path}), {path})"


def ends_with_sql(path: str, typed: str) -> str:
    """Whether a resolved path is the typed one, or has it as its last parts."""
    key = path_key_sql(path)
    return (
        f"substr('/' || {key}, -1 - length({typed})) = '/' || iif({path} GLOB '?:*', lower({typed}), {typed})"
    )


def _rows(db: sqlite3.Connection, conditions: list[Condition]) -> list[_Row]:
    where, parameters = all_of(conditions)
    rows = db.execute(
        f"""SELECT t.resolved_path, t.item_id, t.session_id, t.occurred_at, t.action, t.failed, s.project
            FROM file_touches t CROSS JOIN _sessions s USING (session_id)
            WHERE {where} ORDER BY t.occurred_at DESC, t.item_id DESC""",
        parameters,
    )
    return [_Row(*row) for row in rows]


def _files(rows: Iterable[_Row]) -> list[File]:
    by_file: dict[str, list[_Row]] = {}
    for row in rows:
        by_file.setdefault(path_key(row.file), []).append(row)
    files = []
    for touches in by_file.values():
        actions = [touch.action for touch in touches if not touch.failed]
        latest, reads = touches[0], actions.count("read")
        sessions = len({touch.session_id for touch in touches})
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
