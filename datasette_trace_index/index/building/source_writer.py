"""Storing one Source's batches, under the ids that its facts had before."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import msgspec

from ...adapters.facts import PLACE_BITS, Amendment, Claim, ItemFact, Placement
from ...model.semantic import TEXT_MEMBER, validate_value
from ..storage.blobs import store_blobs
from ..storage.catalog import KnownSource
from ..storage.sql import Rows, Table, column, dicts, id_list, question_marks, scalar
from ..storage.stored_edits import unpack_edits
from .former_ids import FormerIds
from .matching import Rewrite
from .rows import CALLS, ITEMS, LOOPS, PARTS, RECORDS, Batch, Items, encode_items
from .transaction import PRICED_COLUMNS, Transaction


class _Ids(dict[Any, Any]):
    """Ids by a Source's own numbers. One that an earlier batch gave out is read from the index."""

    def __init__(self, look_up: Callable[[str, int], int | None], selection: str) -> None:
        self[None] = None
        self._look_up, self._selection = look_up, selection

    def __missing__(self, number: int) -> int | None:
        found = self[number] = self._look_up(self._selection, number)
        return found

    def of(self, numbers: Iterable[int | None]) -> Iterable[Any]:
        return map(self.__getitem__, numbers)

    def put_in(self, rows: Rows, table: Table, *columns: str) -> None:
        for name in columns:
            rows[table.at[name]] = self.of(rows[table.at[name]])


class SourceWriter:
    def __init__(
        self, transaction: Transaction, source_id: int, runtime: str, is_whole: bool, max_text_bytes: int
    ) -> None:
        """Unless the batches are the whole Source, they go on from its stored facts."""
        self.transaction, self.source_id, self.runtime = transaction, source_id, runtime
        self.is_whole, self.max_text_bytes = is_whole, max_text_bytes
        self._former: FormerIds | None = None
        self._look_up = partial(_look_up, transaction, source_id)
        self._sessions = _Ids(self._look_up, "session_id FROM _parts WHERE number")
        self._loops = _Ids(self._look_up, "loop_id FROM _loops WHERE number")

    def start_over(self, source: KnownSource, rewrite: Rewrite | None) -> None:
        """Remove the Source's facts, remembering their ids."""
        self.transaction.hand_over_ids(self.source_id)
        self._former = FormerIds(self.transaction.flushed(), source, rewrite)
        self.transaction.remove_facts(self.source_id)

    def finish(self) -> int:
        """Returns how many Records were superseded."""
        return self._former.keep_the_rest(self.transaction.flushed()) if self._former else 0

    def write(self, batch: Batch) -> None:
        self._records = _Ids(self._look_up, "record_id FROM _records WHERE position")
        self._items = _Ids(self._look_up, "item_id FROM _items WHERE ref")
        self._write_records(batch.records)
        self._write_parts(batch.parts)
        self._write_loops(batch.loops)
        self._write_items(batch.items)
        for ref, change in batch.amendments:
            self._amend(ref, change)
        self._write_calls(batch.calls)
        self._write_rewinds_spawns_and_problems(batch)
        if batch.told is not None:
            self._write_told(batch.told)
        if self.transaction.new_rows.is_full:
            self.transaction.new_rows.insert()

    def _write_told(self, flags: list[tuple[int, int, int]]) -> None:
        """What a trace's later Records and relatives would have settled."""
        db, own = self.transaction.flushed(), f"source_id = {self.source_id}"
        db.executemany(f"UPDATE _items SET abandoned = ?, benign = ? WHERE {own} AND ref = ?", flags)
        for table in ("_loops", "_items"):
            db.execute(f"UPDATE {table} SET inherited = 1 WHERE {own} AND +claim = {Claim.INHERITED:d}")

    def _add(self, table: Table, rows: Rows) -> None:
        rows[table.at["source_id"]] = [self.source_id] * (len(rows) // len(table.columns))
        self.transaction.new_rows.add(table, rows)

    def _write_records(self, rows: Rows) -> None:
        at = RECORDS.at
        positions = rows[at["position"]]
        names = (rows[at[name]] for name in ("start", "fingerprint", "native_locator"))
        former = map(self._former.record, *names) if self._former else None
        ids = _given_out(self.transaction.record_ids, len(positions), former)
        self._records.update(zip(positions, ids, strict=True))
        rows[at["record_id"]] = ids
        self._add(RECORDS, rows)

    def _write_parts(self, rows: Rows) -> None:
        at = PARTS.at
        ids = [
            self.transaction.touch_session(self.runtime, native_id) for native_id in rows[at["session_id"]]
        ]
        self._sessions.update(zip(rows[at["number"]], ids, strict=True))
        rows[at["session_id"]] = ids
        self._records.put_in(rows, PARTS, "identity_record_id", "forked_record_id", "parent_record_id")
        self._add(PARTS, rows)

    def _write_loops(self, rows: Rows) -> None:
        at, loops = LOOPS.at, self._loops
        self._records.put_in(rows, LOOPS, "start_record_id", "end_record_id")
        self._sessions.put_in(rows, LOOPS, "session_id")
        self.transaction.touched.update(rows[at["session_id"]])
        for number, start, key in zip(
            *(rows[at[name]] for name in ("number", "start_record_id", "key")), strict=True
        ):
            if not (loops.get(number) if self.is_whole else loops[number]):
                loops[number] = (self._former and self._former.loop(start, key)) or next(
                    self.transaction.loop_ids
                )
        loops.put_in(rows, LOOPS, "loop_id")
        self._add(LOOPS, rows)

    def _write_items(self, items: Items) -> None:
        rows, transaction = items.rows, self.transaction
        refs = rows[ITEMS.at["ref"]]
        witnesses = (self._records[ref >> PLACE_BITS] for ref in refs)
        former = map(self._former.item, witnesses, refs, rows[ITEMS.at["key"]]) if self._former else None
        ids = _given_out(transaction.item_ids, len(refs), former)
        self._items.update(zip(refs, ids, strict=True))
        self._link_items(rows)
        self._add(ITEMS, rows)
        transaction.new_rows.add_blobs(items.blobs, items.size)
        transaction.derived.pending.update(ids)

    def _link_items(self, rows: Rows) -> None:
        """Put in the ids of all that they refer to, but for Blobs."""
        records, witnesses = self._records, ITEMS.at["record_ids"]
        self._items.put_in(rows, ITEMS, "item_id", "call_item_id")
        self._sessions.put_in(rows, ITEMS, "session_id")
        self._loops.put_in(rows, ITEMS, "loop_id")
        records.put_in(rows, ITEMS, "record_id")
        rows[witnesses] = [several and id_list(records.of(several)) for several in rows[witnesses]]

    def _amend(self, ref: int, change: bytes) -> None:
        """Apply to a stored Item what the Projection applies to one still in memory."""
        db, item_id = self.transaction.flushed(), self._items[ref]
        if item_id is None:
            return
        sql = "SELECT i.*, number FROM _items i JOIN _parts USING (source_id, session_id) WHERE item_id = ?"
        (stored,) = dicts(db, sql, item_id)
        item = self._restore(stored)
        try:
            item.amend(msgspec.json.decode(change, type=Amendment))
        except msgspec.ValidationError:
            return
        self.transaction.derived.withdraw([item_id])
        self.transaction.touched.add(stored["session_id"])
        self.transaction.loose_blobs.add(stored["blob_id"] or 0)
        encoded = encode_items([item], self.max_text_bytes)
        self._link_items(encoded.rows)
        row: dict[str, Any] = dict(zip(ITEMS.columns, encoded.rows, strict=True), source_id=self.source_id)
        kept_text = stored["blob_id"] if item.role in TEXT_MEMBER else None
        row["blob_id"] = store_blobs(db, encoded.blobs)[row["blob_id"]] or kept_text
        del row["item_id"]
        db.execute(
            f"UPDATE _items SET ({', '.join(row)}) = ({question_marks(len(row))}) WHERE item_id = ?",
            (*row.values(), item_id),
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
            edits=unpack_edits(row["edits"], row["value"]),
            call=row["call_ref"],
            peer=row["peer"],
            key=row["key"],
            claim=row["claim"],
            witnesses=row["record_ids"] and column(self.transaction.flushed(), positions, row["record_ids"]),
        )

    def _write_calls(self, rows: Rows) -> None:
        self._sessions.put_in(rows, CALLS, "session_id")
        # A Record of one Session can complete the calls of another.
        self.transaction.touched.update(rows[CALLS.at["session_id"]])
        self._records.put_in(rows, CALLS, "record_id")
        self._loops.put_in(rows, CALLS, "loop_id")
        priced = [rows[CALLS.at[name]] for name in PRICED_COLUMNS]
        rows[CALLS.at["cost_usd"]] = map(self.transaction.prices.cost, *priced)
        self._add(CALLS, rows)

    def _write_rewinds_spawns_and_problems(self, batch: Batch) -> None:
        transaction = self.transaction
        for rewind in batch.rewinds:
            transaction.flushed().execute(
                "UPDATE _items SET abandoned = ?1 WHERE session_id = ?2 AND source_id = ?3"
                " AND seq >= ?4 AND seq < ?5 AND abandoned != ?1",
                (rewind.abandoned, self._sessions[rewind.session], self.source_id, rewind.start, rewind.end),
            )
        for spawn in batch.spawns:
            transaction.flushed().execute(
                "INSERT INTO _spawns VALUES (?, ?, ?, ?)",
                (self.source_id, self._sessions[spawn.session], spawn.child, self._records[spawn.record]),
            )
        if batch.spawns:
            transaction.touch_spawned(self.source_id)
        for kind, what, records, first in batch.problems:
            transaction.flushed().execute(
                "INSERT INTO _problems VALUES (?, ?, ?, ?, ?) ON CONFLICT (source_id, kind, what)"
                " DO UPDATE SET records = records + excluded.records",
                (self.source_id, kind, what, records, self._records[first]),
            )


def _look_up(transaction: Transaction, source_id: int, selection: str, number: int) -> Any:
    return scalar(transaction.flushed(), f"SELECT {selection} = ? AND source_id = ?", number, source_id)


def _given_out(fresh: Iterator[int], count: int, former: Iterable[int | None] | None) -> list[int]:
    """The id that each had, or else a new one."""
    return [id or next(fresh) for id in former] if former else list(islice(fresh, count))
