"""What a snapshot says of itself."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from ..storage.database import is_snapshot
from ..storage.origins import LOCAL
from ..storage.sql import IDS, column, get_meta, id_list, set_meta


class About(NamedTuple):
    title: str
    description: str
    licence: str
    origin: str  # the machine or person that it came from


def describe_snapshot(db: sqlite3.Connection, about: About) -> None:
    for name, text in about._asdict().items():
        set_meta(db, name, text or None)
    name_local_origin(db, about.origin)


def name_local_origin(db: sqlite3.Connection, origin: str | None) -> None:
    if origin:
        for table in ("_sources", "_sessions"):
            db.execute(f"UPDATE {table} SET origin = ? WHERE origin = ?", (origin, LOCAL))


def about_snapshot(db: sqlite3.Connection) -> About:
    """Each is empty where it was not given, as in an index."""
    return About(*(str(get_meta(db, name) or "") for name in About._fields))


def note_left_out(db: sqlite3.Connection, session_id: int, note: str) -> None:
    set_meta(db, f"left_out:{session_id}", note)


def left_out_of(db: sqlite3.Connection, session_id: int) -> str | None:
    """A sentence on the Items that this copy of a Session lacks."""
    note: str | None = get_meta(db, f"left_out:{session_id}")
    return note


def visibly_redacted(db: sqlite3.Connection, item_ids: Iterable[int]) -> set[int]:
    """Those that show a placeholder, or have lost their text. A page shows a call's paths without its folder."""
    sql = f"""SELECT item_id FROM _redacted JOIN _items USING (item_id) LEFT JOIN _blobs USING (blob_id)
              WHERE item_id IN {IDS} AND iif(role GLOB 'agent.tool_call*', instr(value, 'REDACTED_'),
                  text IS NULL OR instr(text, 'REDACTED_') OR instr(text, 'USER_'))"""
    return set(column(db, sql, id_list(item_ids))) if is_snapshot(db) else set()
