"""The ids that a Source's facts had before it was projected again, and what becomes of those left over.

Over the same or longer bytes a Record is known by its start, an Item by its first witness and its place there,
and a Loop by its first Record. After a rewrite a Record is known by its fingerprint, wherever it now lies.
Where Records change in place, one that took nothing back is known by its locator, and Items and Loops by key.
"""

import sqlite3
import time
from collections import defaultdict, deque
from collections.abc import Hashable

from ...adapters.facts import PLACE_BITS, PLACE_MASK
from ..storage.catalog import NOTE_SUPERSEDED, KnownSource
from ..storage.sql import IDS, id_list
from .matching import Rewrite


class _Named:
    """Ids under one or more names. Each is given out once, and those of one name in the order of offering."""

    def __init__(self) -> None:
        self._ids: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        self.taken: set[int] = set()

    def offer(self, name: Hashable, id: int) -> None:
        self._ids[name].append(id)

    def take(self, *names: Hashable) -> int | None:
        for ids in map(self._ids.get, names):
            while ids:
                if (id := ids.popleft()) not in self.taken:
                    self.taken.add(id)
                    return id
        return None


class FormerIds:
    """Make it before the Source's facts are removed."""

    def __init__(self, db: sqlite3.Connection, source: KnownSource, rewrite: Rewrite | None) -> None:
        self._source, self._is_rewritten = source, rewrite is not None
        self._in_place = rewrite is not None and rewrite.in_place
        self._records, self._items, self._loops = _Named(), _Named(), _Named()
        lost, where = set(rewrite.lost if rewrite else ()), f"WHERE source_id = {source.source_id}"
        self._record_rows = db.execute(
            f"""SELECT record_id, position, start, stop, fingerprint, occurred_at, native_locator
                FROM _records {where} ORDER BY position"""
        ).fetchall()
        self._item_rows = db.execute(
            f"SELECT item_id, record_id, ref, key FROM _items {where} ORDER BY ref"
        ).fetchall()
        took_back = {ref >> PLACE_BITS for ref in lost}
        for record_id, position, start, _, fingerprint, _, locator in self._record_rows:
            self._records.offer((locator or None, fingerprint) if rewrite else start, record_id)
            if self._in_place and position not in took_back:
                self._records.offer(locator or "", record_id)
        for item_id, record_id, ref, key in self._item_rows:
            if ref not in lost:
                self._items.offer(key if self._in_place else (record_id, ref & PLACE_MASK), item_id)
        for loop_id, record_id, key in db.execute(
            f"SELECT loop_id, start_record_id, key FROM _loops {where} ORDER BY number"
        ):
            self._loops.offer(key if self._in_place else record_id, loop_id)
        if rewrite:
            self._offer_superseded(db, where)

    def _offer_superseded(self, db: sqlite3.Connection, where: str) -> None:
        """An edit can be undone."""
        for record_id, locator, fingerprint in db.execute(
            f"SELECT record_id, native_locator, fingerprint FROM _superseded {where} ORDER BY record_id"
        ):
            self._records.offer((locator or None, fingerprint), record_id)
        for item_id, *name in db.execute(f"SELECT item_id, record_id, place FROM _former_items {where}"):
            self._items.offer(tuple(name), item_id)

    def record(self, start: int, fingerprint: bytes, locator: str | None) -> int | None:
        if not self._is_rewritten:
            return self._records.take(start)
        return self._records.take((locator or None, fingerprint), locator or "")

    def item(self, record_id: int, ref: int, key: int) -> int | None:
        return self._items.take(key, (record_id, ref & PLACE_MASK))

    def loop(self, start_record_id: int, key: int) -> int | None:
        return self._loops.take(key if self._in_place else start_record_id)

    def keep_the_rest(self, db: sqlite3.Connection) -> int:
        """After a rewrite, the Records that are gone are superseded. Returns how many."""
        if not self._is_rewritten:
            return 0
        source_id, revision = self._source.source_id, self._source.content.revision
        now = time.time_ns() // 10**6
        for table, column, named in (
            ("_superseded", "record_id", self._records),
            ("_former_items", "item_id", self._items),
        ):
            db.execute(
                f"DELETE FROM {table} WHERE source_id = ? AND {column} IN {IDS}",
                (source_id, id_list(named.taken)),
            )
        gone = [
            (record_id, source_id, revision, *rest, now)
            for record_id, *rest in self._record_rows
            if record_id not in self._records.taken
        ]
        db.executemany(NOTE_SUPERSEDED, gone)
        db.executemany(
            "INSERT INTO _former_items VALUES (?, ?, ?, ?)",
            [
                (item_id, source_id, record_id, ref & PLACE_MASK)
                for item_id, record_id, ref, _ in self._item_rows
                if item_id not in self._items.taken
            ],
        )
        return len(gone)
