"""A Session's Loops, each with its request and what came of it."""

import sqlite3
from collections.abc import Iterable

from msgspec import Struct

from ...model.paths import path_key
from ..storage.sql import IDS, id_list, scalar

_REQUEST_CHARACTERS = 300
_NAMED_FILES = 4


class Tally(Struct):
    calls: int
    failures: int
    commits: int
    files: int  # that were changed
    some_files: list[str]
    duration_ms: int | None
    cost_usd: float | None


class LoopLine(Struct):
    loop_id: int
    session_position: int
    started_at: int | None
    outcome: str | None
    model: str | None
    inherited: bool
    item_id: int | None  # its request, or else its first Item
    abandoned: bool
    request: str | None  # the opening of its words
    tally: Tally | None = None


class ChangedFile(Struct):
    path: str
    changes: int
    item_id: int  # the first of them


def changed_files(db: sqlite3.Connection, session_id: int) -> list[ChangedFile]:
    """Those changed most often first. This reads every Item of the Session."""
    return sorted(_changed(db, "session_id", session_id), key=lambda file: -file.changes)


def _changed(db: sqlite3.Connection, column: str, id: int) -> list[ChangedFile]:
    """In the order of their first change, each once however its path was spelled."""
    rows = db.execute(
        f"""SELECT resolved_path, item_id FROM _items i CROSS JOIN edits e USING (item_id)
            WHERE i.{column} = ? AND e.failed IS NOT 1 ORDER BY i.position""",
        (id,),
    )
    files: dict[str, ChangedFile] = {}
    for path, item_id in rows:
        files.setdefault(path_key(path), ChangedFile(path, 0, item_id)).changes += 1
    return list(files.values())


def outline(db: sqlite3.Connection, session_id: int, start: int, stop: int, tallied: bool) -> list[LoopLine]:
    """The Loops at `start <= session_position < stop`. A tally reads every Item of its Loop."""
    lines = _lines(db, "l.session_id = ? AND l.position >= ? AND l.position < ?", session_id, start, stop)
    if tallied:
        for line in lines:
            line.tally = _tally(db, line.loop_id)
    return lines


def loops_by_id(db: sqlite3.Connection, loop_ids: Iterable[int]) -> dict[int, LoopLine]:
    return {line.loop_id: line for line in _lines(db, f"l.loop_id IN {IDS}", id_list(loop_ids))}


def _lines(db: sqlite3.Connection, condition: str, *parameters: object) -> list[LoopLine]:
    rows = db.execute(
        f"""SELECT l.loop_id, l.position, coalesce(l.started_at, first.occurred_at), l.outcome, l.model,
                   l.inherited, first.item_id, first.abandoned,
                   (SELECT substr(text, 1, {_REQUEST_CHARACTERS}) FROM _blobs WHERE blob_id = first.blob_id)
            FROM _loops l LEFT JOIN _items first ON first.item_id = coalesce(
                (SELECT request_item_id FROM loops WHERE loop_id = l.loop_id),
                (SELECT item_id FROM _items WHERE loop_id = l.loop_id AND twin_of IS NULL
                 ORDER BY role GLOB 'runtime.*', position LIMIT 1))
            WHERE {condition} AND l.twin_of IS NULL ORDER BY l.position""",
        parameters,
    )
    return [
        LoopLine(
            loop_id, position, started_at, outcome, model, bool(inherited), item_id, bool(undone), request
        )
        for loop_id, position, started_at, outcome, model, inherited, item_id, undone, request in rows
    ]


def _tally(db: sqlite3.Connection, loop_id: int) -> Tally:
    calls, failures, duration_ms, cost_usd = db.execute(
        """SELECT total(role GLOB 'agent.tool_call*'), total(failed AND NOT benign),
                  max(CASE WHEN role NOT GLOB 'runtime.*' THEN occurred_at END)
                  - min(CASE WHEN role NOT GLOB 'runtime.*' THEN occurred_at END),
                  (SELECT sum(cost_usd) FROM _calls WHERE loop_id = ?1 AND twin_of IS NULL AND NOT inherited)
           FROM _items WHERE loop_id = ?1 AND twin_of IS NULL""",
        (loop_id,),
    ).fetchone()
    files = _changed(db, "loop_id", loop_id)
    sql = "SELECT count(*) FROM _items CROSS JOIN _commits USING (item_id) WHERE loop_id = ? AND pull_request IS NULL"
    commits = scalar(db, sql, loop_id)
    some_files = [file.path for file in files[:_NAMED_FILES]]
    return Tally(int(calls), int(failures), commits, len(files), some_files, duration_ms, cost_usd)
