"""One transaction on the index: the ids it gives out, and what it must settle before it commits."""

import sqlite3
import time
from itertools import count

from ..prices.price_list import PriceList
from ..settle import settle
from ..settle.marks import place_marks
from ..storage.derived import DerivedRows
from ..storage.sql import IDS, column, get_meta, id_list, scalar, set_meta, swap_ids
from .new_rows import NewRows

# Of `_calls`: what `PriceList.cost` takes.
PRICED_COLUMNS = (
    "model",
    "occurred_at",
    "input",
    "cached",
    "cache_write",
    "cache_write_1h",
    "output",
    "is_rollup",
    "provider",
    "tier",
    "recorded_cost_usd",
)
_COUNTERS = ("next_record_id", "next_loop_id", "next_item_id")


class Transaction:
    def __init__(self, db: sqlite3.Connection, prices: PriceList) -> None:
        db.execute("BEGIN IMMEDIATE")
        self._db, self.prices = db, prices
        self.new_rows = NewRows(db)
        self.derived = DerivedRows(db)
        self.touched: set[int] = set()  # Sessions
        self.loose_blobs: set[int] = set()  # each has lost a reference
        self._counters = [count(get_meta(db, name) or 1) for name in _COUNTERS]
        self.record_ids, self.loop_ids, self.item_ids = self._counters

    def flushed(self) -> sqlite3.Connection:
        """The connection, once it has every row that was waiting."""
        self.new_rows.insert()
        return self._db

    def touch_session(self, runtime: str, native_id: str) -> int:
        name = runtime, native_id
        session_id: int = scalar(
            self._db, "SELECT session_id FROM _sessions WHERE runtime = ? AND native_id = ?", *name
        )
        if not session_id:
            session_id = (
                self._db.execute("INSERT INTO _sessions (runtime, native_id) VALUES (?, ?)", name).lastrowid
                or 0
            )
        self.touched.add(session_id)
        return session_id

    def touch_spawned(self, source_id: int) -> None:
        sql = "SELECT s.session_id FROM _spawns JOIN _sessions s ON native_id = child_native_id WHERE source_id = ?"
        self.touched.update(column(self.flushed(), sql, source_id))

    def hand_over_ids(self, source_id: int) -> None:
        """A fact that another Source also holds keeps its public id there."""
        db = self.flushed()
        for table, name in (("_items", "item_id"), ("_loops", "loop_id")):
            pairs = db.execute(
                f"""SELECT shown.{name}, min(hidden.{name}) FROM _parts p
                    JOIN _sessions s ON s.session_id = p.session_id AND s.merged
                    JOIN {table} hidden ON hidden.session_id = p.session_id AND hidden.source_id != ?1
                    JOIN {table} shown ON shown.{name} = hidden.twin_of AND shown.source_id = ?1
                    WHERE p.source_id = ?1 GROUP BY 1""",
                (source_id,),
            ).fetchall()
            if table == "_items":
                self.derived.withdraw(each for pair in pairs for each in pair)
            for shown, hidden in pairs:
                swap_ids(db, table, name, shown, hidden)

    def remove_facts(self, source_id: int) -> None:
        db = self.flushed()
        sessions = column(db, "SELECT session_id FROM _parts WHERE source_id = ?", source_id)
        self.touched.update(sessions)
        self.touch_spawned(source_id)
        self.derived.withdraw(column(db, "SELECT item_id FROM _items WHERE source_id = ?", source_id))
        self.loose_blobs.update(
            column(db, "SELECT blob_id FROM _items WHERE source_id = ? AND blob_id IS NOT NULL", source_id)
        )
        db.execute(
            f"DELETE FROM _calls WHERE session_id IN {IDS} AND source_id = ?", (id_list(sessions), source_id)
        )
        for table in ("_items", "_loops", "_parts", "_spawns", "_problems", "_records", "_resume"):
            db.execute(f"DELETE FROM {table} WHERE source_id = ?", (source_id,))

    def remove_source(self, source_id: int) -> None:
        self.hand_over_ids(source_id)
        self.remove_facts(source_id)
        for table in ("_superseded", "_former_items", "_files", "_arrivals", "_sources"):
            self.flushed().execute(f"DELETE FROM {table} WHERE source_id = ?", (source_id,))

    def reprice(self) -> None:
        """Work every cost out again if the prices have changed."""
        db = self.flushed()
        if get_meta(db, "prices") == self.prices.stamp:
            return
        db.create_function("cost", len(PRICED_COLUMNS), self.prices.cost, deterministic=True)
        db.execute(f"UPDATE _calls SET cost_usd = cost({', '.join(PRICED_COLUMNS)})")
        self.touched.update(column(db, "SELECT session_id FROM _sessions"))
        set_meta(db, "prices", self.prices.stamp)

    def finish(self) -> float:
        """Call before `commit`. Returns the seconds that settling took."""
        db, started = self.flushed(), time.monotonic()
        settled = settle(db, self.touched, self.derived) if self.touched else set()
        settling = time.monotonic() - started
        db.execute(
            f"DELETE FROM _blobs WHERE blob_id IN {IDS}"
            " AND NOT EXISTS (SELECT 1 FROM _items WHERE blob_id = _blobs.blob_id)",
            (id_list(self.loose_blobs),),
        )
        for name, counter in zip(_COUNTERS, self._counters, strict=True):
            set_meta(db, name, next(counter))
        self.derived.publish(settled | place_marks(db, settled))
        return settling

    def commit(self) -> None:
        self._db.execute("COMMIT")
