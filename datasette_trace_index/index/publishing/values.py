"""All the trace text of a finished draft, for the last check. The other columns are worked out from it."""

import sqlite3
from collections.abc import Iterator

from msgspec import Struct

from .labels import LABELS
from .originals import Call

_TEXTS = [*LABELS, ("_blobs", "text"), ("_evidence", "bytes")]


class Values(Struct, gc=False, array_like=True):
    content: bytes  # several of one column
    place: str
    is_json: bool


def stored_texts(db: sqlite3.Connection) -> Iterator[Values]:
    for table, name in _TEXTS:
        once = "DISTINCT" if (table, name) in LABELS else ""
        cursor = db.execute(f"SELECT {once} CAST({name} AS BLOB) FROM {table} WHERE {name} IS NOT NULL")
        while rows := cursor.fetchmany(50):
            yield Values(b"\n\x01\n".join(row[0] for row in rows), f"{table}.{name}", table == "_evidence")


def stored_calls(db: sqlite3.Connection) -> Iterator[Call]:
    for value, item_id, role, session_id, edits in db.execute(
        "SELECT CAST(value AS BLOB), item_id, role, session_id, edits FROM _items WHERE role GLOB 'agent.tool_call*'"
    ):
        yield Call(value, item_id, role, True, session_id, None, edits)
