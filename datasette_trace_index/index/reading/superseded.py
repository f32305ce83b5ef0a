"""What is known of Records that a rewrite took out of their Source."""

import sqlite3

from msgspec import Struct

from ..storage.sql import scalar


class TraceChange(Struct):
    """One rewrite of one Source that superseded Records."""

    source_id: int
    locator: str
    seen_at: int  # epoch milliseconds
    record_ids: list[int]


def trace_changes(db: sqlite3.Connection, session_id: int) -> list[TraceChange]:
    """Of a Session's Sources, the earliest first."""
    rows = db.execute(
        """SELECT source_id, locator, seen_at, record_id FROM _superseded JOIN _sources USING (source_id)
           WHERE source_id IN (SELECT source_id FROM _parts WHERE session_id = ?) ORDER BY seen_at, position""",
        (session_id,),
    )
    changes: dict[tuple[int, int], TraceChange] = {}
    for source_id, locator, seen_at, record_id in rows:
        change = changes.setdefault((source_id, seen_at), TraceChange(source_id, locator, seen_at, []))
        change.record_ids.append(record_id)
    return list(changes.values())


def record_of_former_item(db: sqlite3.Connection, item_id: int) -> int | None:
    """Where a link to an Item that a rewrite took away leads."""
    sql = "SELECT record_id FROM _former_items WHERE item_id = ?"
    return scalar(db, sql, item_id) if 0 <= item_id < 1 << 63 else None
