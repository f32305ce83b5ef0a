"""What tool calls changed in files."""

import sqlite3
from collections.abc import Iterable

from ...model.edits import Edit
from ..storage.sql import IDS, id_list
from ..storage.stored_edits import unpack_edits


def edits_by_item(db: sqlite3.Connection, item_ids: Iterable[int]) -> dict[int, list[Edit]]:
    """For those of the Items that have any."""
    sql = f"SELECT item_id, edits, value FROM _items WHERE item_id IN {IDS} AND edits IS NOT NULL"
    return {item_id: unpack_edits(*stored) for item_id, *stored in db.execute(sql, (id_list(item_ids),))}
