"""Every value of a finished draft that may hold trace text, for the last check."""

import sqlite3
from collections.abc import Iterator

from msgspec import Struct

from ..storage.sql import column
from .columns import COPIED_TABLES

_JSON = {"_items.value", "_items.edits", "_evidence.bytes"}
_NOT_TRACE_TEXT = {"_records.fingerprint", "_touches.action", "_meta.key"} | {
    f"{table}.{name}" for table, columns in COPIED_TABLES.items() for name in columns.own_words.split()
}


class Values(Struct, gc=False, array_like=True):
    content: bytes  # several of one column
    place: str
    is_json: bool


def stored_values(db: sqlite3.Connection) -> Iterator[Values]:
    """From whichever tables and columns there are, so that a new one is searched too."""
    names = "SELECT name FROM pragma_table_info(?) WHERE type NOT IN ('INTEGER', 'REAL')"
    for table in column(db, "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB '_*'"):
        for name in column(db, names, table):
            if (place := f"{table}.{name}") not in _NOT_TRACE_TEXT:
                cursor = db.execute(f"SELECT CAST({name} AS BLOB) FROM {table} WHERE {name} IS NOT NULL")
                while rows := cursor.fetchmany(50):
                    yield Values(b"\n\x01\n".join(row[0] for row in rows), place, place in _JSON)
