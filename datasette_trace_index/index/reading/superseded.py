"""What is known of Records that a rewrite took out of their Source."""

import sqlite3
from itertools import groupby
from operator import itemgetter

from msgspec import Struct

from ..storage.sql import scalar


class TraceChange(Struct):
    """A rewrite that superseded Records."""

    seen_at: int  # epoch milliseconds
    record_ids: list[int]


def trace_changes(db: sqlite3.Connection, session_id: int) -> list[TraceChange]:
    """Of a Session's Sources, the latest first."""
    rows = db.execute(
        """SELECT seen_at, record_id FROM _superseded
           WHERE source_id IN (SELECT source_id FROM _parts WHERE session_id = ?) ORDER BY seen_at DESC, position""",
        (session_id,),
    )
    return [
        TraceChange(seen_at, [row[1] for row in group]) for seen_at, group in groupby(rows, itemgetter(0))
    ]


def record_of_former_item(db: sqlite3.Connection, item_id: int) -> int | None:
    """Where a link to an Item that a rewrite took away leads."""
    sql = "SELECT record_id FROM _former_items WHERE item_id = ?"
    return scalar(db, sql, item_id) if 0 <= item_id < 1 << 63 else None
