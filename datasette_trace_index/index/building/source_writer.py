"""Storing one Source's batches, under the ids that its facts had before."""

from collections import Counter
from collections.abc import Callable, Iterable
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
from ..storage.blobs import store_blobs
from ..storage.sql import Columns, column, dicts, id_list, insert_columns, marks, scalar
from .rows import Batch, encode_items
from .transaction import PRICED_COLUMNS, Transaction


class _Ids(dict[Any, Any]):
    """Ids by a Source's own numbers. One that an earlier batch gave out is read from the index."""

    def __init__(self, look_up: Callable[[int], int | None]) -> None:
        super().__init__({None: None})
        self._look_up = look_up

    def __missing__(self, number: int) -> int | None:
        found = self[number] = self._look_up(number)
        return found

    def of(self, numbers: Iterable[int | None]) -> list[Any]:
        return list(map(self.__getitem__, numbers))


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
        self.transaction.hand_over_ids(self.source_id)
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
        self._write_records(batch.records)
        for session in facts.sessions.values():
            self._write_part(session)
        self.db.executemany(
            "INSERT OR REPLACE INTO _loops VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, NULL)",
            [self._loop_row(loop) for loop in facts.loops.values()],
        )
        if batch.items:
            self._write_items(batch.items, store_blobs(self.db, batch.blobs))
        for ref, change in facts.amendments:
            self._amend(ref, change)
        if batch.calls:
            self._write_calls(batch.calls)
        self._write_marks(facts)

    def _ids(self, selection: str, number: str) -> _Ids:
        sql = f"SELECT {selection} WHERE source_id = ? AND {number} = ?"
        db, source_id = self.db, self.source_id
        return _Ids(lambda value: scalar(db, sql, source_id, value))

    def _write_records(self, records: Columns) -> None:
        former, fresh = self._former_records.get, self.transaction.record_ids
        ids = [
            former(name) or next(fresh) for name in zip(records["start"], records["fingerprint"], strict=True)
        ]
        self._records.update(zip(records["position"], ids, strict=True))
        records.update(record_id=ids, source_id=[self.source_id] * len(ids))
        insert_columns(self.db, "INSERT OR FAIL INTO _records", records)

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
        self.db.execute(f"INSERT OR REPLACE INTO _parts VALUES ({marks(len(row))})", row)

    def _loop_row(self, loop: LoopFact) -> tuple[Any, ...]:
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

    def _write_items(self, items: Columns, blob_ids: dict[bytes | None, int | None]) -> None:
        former, fresh, records = self._former_items.get, self.transaction.item_ids, self._records
        ids = [former((records[ref >> PLACE_BITS], ref & PLACE_MASK)) or next(fresh) for ref in items["ref"]]
        self._items.update(zip(items["ref"], ids, strict=True))
        self._link_items(items, blob_ids)
        items.update(item_id=ids, source_id=[self.source_id] * len(ids))
        insert_columns(self.db, "INSERT OR FAIL INTO _items", items)
        self.transaction.listings.pending.update(ids)

    def _link_items(self, items: Columns, blob_ids: dict[bytes | None, int | None]) -> None:
        """Put in the ids of all that they refer to."""
        records = self._records
        items.update(
            session_id=self._sessions.of(items["session_id"]),
            loop_id=self._loops.of(items["loop_number"]),
            call_item_id=self._items.of(items["call_ref"]),
            blob_id=[blob_ids[digest] for digest in items["blob_id"]],
            record_id=[records[ref >> PLACE_BITS] for ref in items["ref"]],
            record_ids=[several and id_list(records.of(several)) for several in items["record_ids"]],
        )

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
        columns, blobs = encode_items([item], self.max_text_bytes)
        kept_text = stored["blob_id"] if item.role in TEXT_MEMBER else None
        self._link_items(columns, store_blobs(self.db, blobs) | {None: kept_text})
        self.db.execute(
            f"UPDATE _items SET ({', '.join(columns)}) = ({marks(len(columns))}) WHERE item_id = ?",
            (*(cells[0] for cells in columns.values()), item_id),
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

    def _write_calls(self, calls: Columns) -> None:
        calls.update(
            source_id=[self.source_id] * len(calls["key"]),
            session_id=self._sessions.of(calls["session_id"]),
            record_id=self._records.of(calls["record_id"]),
            loop_id=self._loops.of(calls["loop_number"]),
            key=[key ^ self._salt for key in calls["key"]],
            cost_usd=list(map(self.transaction.prices.cost, *(calls[name] for name in PRICED_COLUMNS))),
        )
        insert_columns(self.db, "INSERT OR REPLACE INTO _calls", calls)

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
