"""Items as the model has them, with their text in place."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from ...errors import NotFound
from ...model.objects import Item
from ...model.semantic import MAX_INTEGER, parse_semantic
from ...model.text import TextContent
from ..storage.relations import RELATIONS, semantic_sql
from ..storage.sql import IDS, id_list, scalar
from .superseded import record_of_former_item

# The public view's own columns, on its table: the view has no position to seek by. The text comes beside
# the JSON, as SQLite takes longer to put it in than to do all the rest.
_ITEMS = next(relation for relation in RELATIONS if relation.name == "items")
_COLUMNS = {column.name: column.sql for column in _ITEMS.columns} | {"semantic": semantic_sql("NULL")}
_SELECT = f"""SELECT {", ".join(_COLUMNS[name] for name in Item.__struct_fields__)}, text, full_bytes, estimated_tokens
    FROM _items i LEFT JOIN _blobs USING (blob_id) WHERE i.twin_of IS NULL"""
_TEXT = TextContent.__struct_fields__


def get_item(db: sqlite3.Connection, item_id: int) -> Item:
    found = items_by_id(db, [item_id]) if 0 <= item_id <= MAX_INTEGER else {}
    if not found:
        if record_id := record_of_former_item(db, item_id):
            raise NotFound(
                f"Item {item_id} went when its trace was changed. Record {record_id} has what it said."
            )
        raise NotFound(f"There is no Item {item_id}. `trace-index search` gives the ids of Items.")
    return found[item_id]


def items_by_id(db: sqlite3.Connection, item_ids: Iterable[int]) -> dict[int, Item]:
    """An id that no Item has is left out."""
    return {item.item_id: item for item in _read(db, f"i.item_id IN {IDS}", id_list(item_ids))}


def session_items(
    db: sqlite3.Connection, session_id: int, start: int = 0, stop: int = MAX_INTEGER
) -> Iterator[Item]:
    """The Items at `start <= position < stop`, in order, read as they are asked for."""
    condition = "i.session_id = ? AND i.position >= ? AND i.position < ? ORDER BY i.position"
    return _read(db, condition, session_id, start, stop)


def position_of(db: sqlite3.Connection, item_id: int) -> int:
    position: int = scalar(db, "SELECT position FROM timeline WHERE item_id = ?", item_id)
    return position


def shown_id(db: sqlite3.Connection, item_id: int) -> int:
    """An Item that has since been merged with its copy in another Source goes by that one's id."""
    return scalar(db, "SELECT twin_of FROM _items WHERE item_id = ?", item_id) or item_id


def first_item_with(db: sqlite3.Connection, key: Literal["loop_id", "blob_id"], value: int) -> int:
    sql = f"SELECT item_id FROM _items WHERE {key} = ? AND twin_of IS NULL ORDER BY position LIMIT 1"
    item_id: int | None = scalar(db, sql, value)
    if item_id is None:
        raise NotFound(f"No Item has {key} {value}.")
    return item_id


def _read(db: sqlite3.Connection, condition: str, *parameters: object) -> Iterator[Item]:
    rows = db.execute(f"{_SELECT} AND {condition}", parameters)
    for *members, witnesses, semantic, inherited, abandoned, value, full_bytes, tokens in rows:
        text = None if value is None else dict(zip(_TEXT, (value, full_bytes, tokens), strict=True))
        members += msgspec.json.decode(witnesses), parse_semantic(semantic, text)
        members += bool(inherited), bool(abandoned)
        yield Item(*members)
