"""Storing one Source's batches, under the ids that its facts had before."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import structs
from xxhash import xxh3_64_intdigest as hash64

from ...adapters.facts import (
    PLACE_BITS,
    PLACE_MASK,
    Amendment,
    Facts,
    ItemFact,
    LoopFact,
    Placement,
    SessionFact,
)
from ...model.semantic import TEXT_MEMBER, validate_value
from ..storage.blobs import Blob, store_blobs
from ..storage.sql import column, dicts, id_list, insert_rows, scalar
from .rows import CALL_COLUMNS, ITEM_COLUMNS, Batch, EncodedItem, Row, encode_item
from .transaction import Transaction

_ITEM_COLUMNS = (
    f"item_id, source_id, session_id, loop_id, call_item_id, blob_id, record_id, record_ids, {ITEM_COLUMNS}"
)
_CALL_COLUMNS = f"source_id, session_id, record_id, key, loop_id, cost_usd, {CALL_COLUMNS}"


class _Ids(dict[Any, Any]):
    """Ids by a Source's own numbers. One that an earlier batch gave out is read from the index."""

    def __init__(self, look_up: Callable[[int], int | None]) -> None:
        super().__init__({None: None})
        self._look_up = look_up

    def __missing__(self, number: int) -> int | None:
        found = self[number] = self._look_up(number)
        return found


class SourceWriter:
    def __init__(self, transaction: Transaction, source_id: int, runtime: str, max_text_bytes: int) -> None:
        self.transaction, self.db = transaction, transaction.db
        self.source_id, self.runtime, self.max_text_bytes = source_id, runtime, max_text_bytes
        # Equal native ids in two Runtimes are not one event.
        self._salt = hash64(runtime.encode()) >> 1
        self._former_records: dict[tuple[int, bytes], int] = {}
        self._former_items: dict[tuple[int, int], int] = {}
        self._former_loops: dict[int, list[int]] = {}
        self._sessions = self._ids("session_id FROM _parts", "number")

    def start_over(self) -> None:
        """Remove the Source's facts, remembering their ids."""
        where = f"WHERE source_id = {self.source_id}"
        rows = self.db.execute(f"SELECT start, fingerprint, record_id FROM _records {where}")
        self._former_records = {(start, fingerprint): record_id for start, fingerprint, record_id in rows}
        rows = self.db.execute(f"SELECT record_id, ref, item_id FROM _items {where}")
        self._former_items = {(record_id, ref & PLACE_MASK): item_id for record_id, ref, item_id in rows}
        for record_id, loop_id in self.db.execute(
            f"SELECT start_record_id, loop_id FROM _loops {where} ORDER BY number DESC"
        ):
            self._former_loops.setdefault(record_id, []).append(loop_id)
        self.transaction.remove_facts(self.source_id)

    def write(self, batch: Batch) -> None:
        self._records = self._ids("record_id FROM _records", "position")
        self._loops = self._ids("loop_id FROM _loops", "number")
        self._items = self._ids("item_id FROM _items", "ref")
        facts = batch.facts
        self._write_records(batch)
        for session in facts.sessions.values():
            self._write_part(session)
        self.db.executemany(
            "INSERT OR REPLACE INTO _loops VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, NULL)",
            [self._loop_row(loop) for loop in facts.loops.values()],
        )
        self._write_items(batch)
        for ref, change in facts.amendments:
            self._amend(ref, change)
        self._write_calls(batch.calls)
        self._write_marks(facts)

    def _ids(self, selection: str, number: str) -> _Ids:
        sql = f"SELECT {selection} WHERE source_id = ? AND {number} = ?"
        db, source_id = self.db, self.source_id
        return _Ids(lambda value: scalar(db, sql, source_id, value))

    def _write_records(self, batch: Batch) -> None:
        former, fresh, ids = self._former_records.get, self.transaction.record_ids, self._records
        rows = []
        for record in batch.records:
            ids[record[0]] = record_id = former((record[1], record[3])) or next(fresh)
            rows.append((record_id, self.source_id, *record))
        insert_rows(self.db, "INSERT OR FAIL INTO _records {}", rows)

    def _write_part(self, session: SessionFact) -> None:
        session_id = self._sessions[session.number] = self.transaction.touch_session(
            self.runtime, session.native_id
        )
        forked, parent = session.forked_from or (None, None), session.delegated_from or (None, None)
        row = (
            self.source_id,
            session.number,
            session_id,
            self._records[session.identity_record],
            self._records[forked[1]],
            self._records[parent[1]],
            forked[0],
            parent[0],
            session.created_at,
            session.last_active_at,
            session.items,
            session.reordered,
            *structs.astuple(session.description),
        )
        self.db.execute(f"INSERT OR REPLACE INTO _parts VALUES ({', '.join('?' * len(row))})", row)

    def _loop_row(self, loop: LoopFact) -> Row:
        start = self._records[loop.start_record]
        former = self._former_loops.get(start)
        loop_id = self._loops[loop.number] or (former.pop() if former else next(self.transaction.loop_ids))
        self._loops[loop.number] = loop_id
        self.transaction.touched.add(self._sessions[loop.session])
        return (
            loop_id,
            self.source_id,
            self._sessions[loop.session],
            start,
            self._records[loop.end_record],
            loop.number,
            loop.position,
            loop.native_id,
            loop.started_at,
            loop.outcome,
            *structs.astuple(loop.model),
            loop.key ^ self._salt,
            loop.origin,
        )

    def _write_items(self, batch: Batch) -> None:
        former, fresh, ids, records = (
            self._former_items.get,
            self.transaction.item_ids,
            self._items,
            self._records,
        )
        # Ids first, as an output can come before its call.
        for item in batch.items:
            ref = item[3][0]
            ids[ref] = former((records[ref >> PLACE_BITS], ref & PLACE_MASK)) or next(fresh)
        rows = self._item_rows(batch.items, store_blobs(self.db, batch.blobs))
        insert_rows(self.db, f"INSERT OR FAIL INTO _items ({_ITEM_COLUMNS}) {{}}", rows)
        self.transaction.listings.pending.update([row[0] for row in rows])

    def _item_rows(self, items: list[EncodedItem], blob_ids: dict[bytes | None, int | None]) -> list[Row]:
        ids, records, loops, sessions = self._items, self._records, self._loops, self._sessions
        return [
            (
                ids[row[0]],
                self.source_id,
                sessions[session],
                loops[row[1]],
                ids[row[2]],
                blob_ids[digest],
                records[row[0] >> PLACE_BITS],
                witnesses and id_list([records[position] for position in witnesses]),
                *row,
            )
            for session, witnesses, digest, row in items
        ]

    def _amend(self, ref: int, change: Amendment) -> None:
        """Apply to a stored Item what the Projection applies to one still in memory."""
        item_id = self._items[ref]
        if item_id is None:
            return
        sql = "SELECT i.*, number FROM _items i JOIN _parts USING (source_id, session_id) WHERE item_id = ?"
        (stored,) = dicts(self.db, sql, item_id)
        item = self._restore(stored)
        try:
            item.amend(change)
        except msgspec.ValidationError:
            return
        self.transaction.listings.withdraw([item_id])
        self.transaction.touched.add(stored["session_id"])
        self.transaction.loose_blobs.add(stored["blob_id"] or 0)
        blobs: dict[str, Blob] = {}
        encoded = encode_item(item, blobs, self.max_text_bytes)
        kept_text = stored["blob_id"] if item.role in TEXT_MEMBER else None
        (row,) = self._item_rows([encoded], store_blobs(self.db, blobs.values()) | {None: kept_text})
        self.db.execute(
            f"UPDATE _items SET ({_ITEM_COLUMNS}) = ({', '.join('?' * len(row))}) WHERE item_id = ?1", row
        )

    def _restore(self, row: dict[str, Any]) -> ItemFact:
        positions = "SELECT position FROM json_each(?) JOIN _records ON record_id = value ORDER BY position"
        return ItemFact(
            ref=row["ref"],
            session=row["number"],
            placement=Placement(row["seq"], row["position"], row["loop_number"], row["loop_position"]),
            occurred_at=row["occurred_at"],
            role=row["role"],
            heuristic=bool(row["heuristic"]),
            value=validate_value(row["role"], msgspec.json.decode(row["value"])),
            text=None,
            scripts=None,
            call=row["call_ref"],
            peer=row["peer"],
            key=row["key"],
            origin=row["origin"],
            witnesses=row["record_ids"] and column(self.db, positions, row["record_ids"]),
        )

    def _write_calls(self, calls: list[Row]) -> None:
        cost, sessions, records, loops = (
            self.transaction.prices.cost,
            self._sessions,
            self._records,
            self._loops,
        )
        rows = [
            (
                self.source_id,
                sessions[session],
                records[record],
                key ^ self._salt,
                loops[row[0]],
                cost(*row[4:]),
                *row,
            )
            for session, record, key, *row in calls
        ]
        insert_rows(self.db, f"INSERT OR REPLACE INTO _calls ({_CALL_COLUMNS}) {{}}", rows)

    def _write_marks(self, facts: Facts) -> None:
        for rewind in facts.rewinds:
            self.db.execute(
                "UPDATE _items SET abandoned = ?1 WHERE session_id = ?2 AND source_id = ?3"
                " AND seq >= ?4 AND seq < ?5 AND abandoned != ?1",
                (rewind.abandoned, self._sessions[rewind.session], self.source_id, rewind.start, rewind.end),
            )
        for spawn in facts.spawns:
            self.db.execute(
                "INSERT INTO _spawns VALUES (?, ?, ?, ?)",
                (self.source_id, self._sessions[spawn.session], spawn.child, self._records[spawn.record]),
            )
        if facts.spawns:
            self.transaction.touch_spawned(self.source_id)
        for kind, problems in (("unknown", facts.unknown), ("damaged", facts.damaged)):
            first = dict(reversed(problems))
            for what, records in Counter(what for what, _ in problems).items() if problems else ():
                self.db.execute(
                    "INSERT INTO _problems VALUES (?, ?, ?, ?, ?) ON CONFLICT (source_id, kind, what)"
                    " DO UPDATE SET records = records + excluded.records",
                    (self.source_id, kind, what, records, self._records[first[what]]),
                )
