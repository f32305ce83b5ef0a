"""A Session as it is read: its Items in order, each call together with its outputs."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from ...errors import TraceIndexError
from ...model.edits import Edit
from ...model.objects import Item
from ...model.semantic import SESSION_MEMBER, SHAPES
from ..storage.relations import IS_REQUEST, IS_REQUEST_OR_STEERING
from ..storage.sql import IDS, column, id_list, scalar
from .edits import edits_by_item
from .items import get_item, items_by_id
from .published import visibly_redacted
from .relatives import subagent_at_work
from .sessions import SessionSummary, sessions_by_id

# A call that is polled can have any number of outputs; the later ones stand where they came.
OUTPUTS_UNDER_A_CALL = 8
_READ_TOGETHER = 50
_DIRECTION = {False: "ASC", True: "DESC"}  # by `backwards`

_STANDS_ALONE = f"""(i.call_item_id IS NULL OR (SELECT 1 FROM _items o WHERE o.call_item_id = i.call_item_id
    AND o.position < i.position AND o.twin_of IS NULL LIMIT 1 OFFSET {OUTPUTS_UNDER_A_CALL - 1}))"""
_OUTPUTS = "SELECT 1 FROM _items o WHERE o.call_item_id = i.item_id AND o.twin_of IS NULL"
_VIEWS: dict[str, str] = {
    "answers": f"{IS_REQUEST_OR_STEERING} OR i.role = 'agent.final_answer'",
    "failures": f"i.failed AND NOT i.benign OR EXISTS ({_OUTPUTS} AND o.failed AND NOT o.benign)",
    "edits": "i.edits IS NOT NULL",
    **{str(role): f"i.role = '{role}'" for role in SHAPES},
    "tool.output": f"i.role = 'tool.output' OR EXISTS ({_OUTPUTS})",
}


class Entry(Struct):
    item: Item
    position: int
    is_request: bool
    outputs: list[Item]
    peer: SessionSummary | None  # the subagent that it names
    redacted: set[int]  # of its own id and its outputs'
    benign: set[int]  # of the same: outputs whose exit 1 is an answer, and no failure
    record_bytes: int  # of its outputs' Records, which hold more than their text where there are images
    edits: list[Edit]

    @property
    def items(self) -> list[Item]:
        return [self.item, *self.outputs]


def entries(
    db: sqlite3.Connection,
    session_id: int,
    start: int,
    stop: int,
    show: str | None = None,
    backwards: bool = False,
) -> Iterator[Entry]:
    """Those at `start <= position < stop`, read as they are asked for. `show` is a role or a view."""
    if show and show not in _VIEWS:
        raise TraceIndexError(f"`show` must be one of {', '.join(_VIEWS)}.")
    cursor = db.execute(
        f"""SELECT item_id, position, {IS_REQUEST} FROM _items i
            WHERE session_id = ? AND position >= ? AND position < ? AND twin_of IS NULL
            AND ({_VIEWS[show] if show else 1}) AND {_STANDS_ALONE} ORDER BY position {_DIRECTION[backwards]}""",
        (session_id, start, stop),
    )
    while rows := cursor.fetchmany(_READ_TOGETHER):
        yield from _entries(db, rows)


def entry_of(db: sqlite3.Connection, item_id: int) -> Entry:
    """The Item as an entry of its own, even if a transcript shows it under its call."""
    get_item(db, item_id)
    sql = f"SELECT item_id, position, {IS_REQUEST} FROM _items i WHERE item_id = ?"
    return _entries(db, db.execute(sql, (item_id,)).fetchall())[0]


def shown_at(db: sqlite3.Connection, session_id: int, item_id: int) -> int | None:
    """The position of the entry that shows an Item; None if the Session has no such Item."""
    position: int | None = scalar(
        db,
        f"""SELECT CASE WHEN {_STANDS_ALONE} THEN position
                   ELSE (SELECT position FROM _items WHERE item_id = i.call_item_id) END
            FROM _items i WHERE session_id = ?
            AND item_id = (SELECT coalesce(twin_of, item_id) FROM _items WHERE item_id = ?)""",
        session_id,
        item_id,
    )
    return position


def own_start(db: sqlite3.Connection, session_id: int) -> int:
    """Where the history that a fork inherited ends. The Runtime can put instructions of its own before that."""
    sql = """SELECT position + 1 FROM _items WHERE session_id = ?1 AND inherited AND position < (
                 SELECT position FROM _items WHERE session_id = ?1 AND twin_of IS NULL AND NOT inherited
                 AND role NOT GLOB 'runtime.*' ORDER BY position LIMIT 1)
             ORDER BY position DESC LIMIT 1"""
    return scalar(db, sql, session_id) or 0


def nearest_failure(db: sqlite3.Connection, session_id: int, position: int, backwards: bool) -> int | None:
    """The first failed output that is shown from a position on, or the last before it. The search wraps round."""
    sql = f"""SELECT item_id FROM _items i WHERE session_id = ? AND position {{}} ? AND twin_of IS NULL
              AND NOT inherited AND ({_VIEWS["failures"]}) AND {_STANDS_ALONE}
              ORDER BY position {_DIRECTION[backwards]} LIMIT 1"""
    sides = ("<", ">=") if backwards else (">=", "<")
    return next(filter(None, (scalar(db, sql.format(side), session_id, position) for side in sides)), None)


def _entries(db: sqlite3.Connection, rows: list[tuple[int, int, int]]) -> list[Entry]:
    own_ids = [row[0] for row in rows]
    output_ids: dict[int, list[int]] = defaultdict(list)
    record_bytes: dict[int, int] = defaultdict(int)
    for call_id, output_id, length in db.execute(
        f"""SELECT c.value, o.item_id, (SELECT stop - start FROM _records WHERE record_id = o.record_id)
            FROM json_each(?) c JOIN _items o ON o.item_id IN (
                SELECT item_id FROM _items WHERE call_item_id = c.value AND twin_of IS NULL
                ORDER BY position LIMIT {OUTPUTS_UNDER_A_CALL}) ORDER BY o.position""",
        (id_list(own_ids),),
    ):
        output_ids[call_id].append(output_id)
        record_bytes[call_id] += length or 0
    items = items_by_id(db, own_ids + [item_id for ids in output_ids.values() for item_id in ids])
    edits = edits_by_item(db, own_ids)
    peer_ids = {item_id: peer_id for item_id in own_ids if (peer_id := _peer_id(db, items[item_id]))}
    peers = sessions_by_id(db, peer_ids.values()) if peer_ids else {}
    benign = set(column(db, f"SELECT item_id FROM _items WHERE item_id IN {IDS} AND benign", id_list(items)))
    redacted = visibly_redacted(db, items)
    return [
        Entry(
            items[item_id],
            position,
            bool(is_request),
            [items[output_id] for output_id in output_ids[item_id]],
            peers.get(peer_ids.get(item_id, 0)),
            redacted & {item_id, *output_ids[item_id]},
            benign & {item_id, *output_ids[item_id]},
            record_bytes[item_id],
            edits.get(item_id, []),
        )
        for item_id, position, is_request in rows
    ]


def _peer_id(db: sqlite3.Connection, item: Item) -> int | None:
    member = SESSION_MEMBER.get(item.semantic.role)
    peer_id = getattr(item.semantic.value, member) if member else None
    if peer_id is None and item.semantic.role == "agent.delegation":
        return subagent_at_work(db, item.item_id)
    return None if peer_id == item.session_id else peer_id
