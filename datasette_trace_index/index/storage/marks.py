"""The user's marks as they are kept: under names that outlive every id, and alike in the index and the archive.

Of two that set the same thing the later holds, and a removal is a mark with no value. So copies can be
joined in any order, and an older one brings nothing back.
"""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from ...adapters.facts import PLACE_MASK
from ...model.objects import MarkKind
from .catalog import is_forgotten, tombstones_for
from .sql import column, has_table, scalar


class KeptMark(NamedTuple):
    runtime: str
    native_id: str
    item: str  # from `item_address`; '' on the Session itself
    kind: MarkKind
    slot: str  # tells one tag from another; there is one mark of each other kind
    value: str | None
    marked_at: int

    @property
    def subject(self) -> tuple[str, ...]:
        """Equal for two marks of which one would replace the other."""
        return self.runtime, self.native_id, self.item, self.kind, self.slot


def kept_marks(db: sqlite3.Connection) -> set[KeptMark]:
    """Of an index or an archive."""
    rows = db.execute("SELECT * FROM _kept_marks") if has_table(db, "_kept_marks") else ()
    return {KeptMark(*row) for row in rows}


def keep_marks(db: sqlite3.Connection, marks: Iterable[KeptMark]) -> None:
    """But for those of forgotten Sessions. The next commit of a build puts them into effect."""
    db.executemany(
        """INSERT INTO _kept_marks SELECT ?, ?, ?, ?, ?, ?, ?
           WHERE NOT EXISTS (SELECT 1 FROM _tombstones WHERE digest IN (?, ?))
           ON CONFLICT (runtime, native_id, item, kind, slot)
           DO UPDATE SET value = excluded.value, marked_at = excluded.marked_at
           WHERE (excluded.marked_at, ifnull(excluded.value, '')) > (marked_at, ifnull(value, ''))""",
        [(*mark, *tombstones_for(mark.runtime, mark.native_id)) for mark in marks],
    )


def copy_marks(db: sqlite3.Connection, runtime: str, native_id: str, new_native_id: str) -> None:
    rows = db.execute("SELECT * FROM _kept_marks WHERE runtime = ? AND native_id = ?", (runtime, native_id))
    keep_marks(db, [KeptMark(*row)._replace(native_id=new_native_id) for row in rows])


def share_marks(index: sqlite3.Connection, archive: sqlite3.Connection) -> None:
    """Give each file those of the other, as either may have been lost, or busy."""
    in_index, in_archive = kept_marks(index), kept_marks(archive)
    keep_marks(index, in_archive - in_index)
    keep_marks(archive, in_index - in_archive)


def drop_forgotten_marks(db: sqlite3.Connection) -> bool:
    """True if there were any."""
    tombstones = set(column(db, "SELECT digest FROM _tombstones"))
    names = db.execute("SELECT DISTINCT runtime, native_id FROM _kept_marks")
    forgotten = [name for name in names if is_forgotten(tombstones, *name)]
    db.executemany("DELETE FROM _kept_marks WHERE runtime = ? AND native_id = ?", forgotten)
    return bool(forgotten)


def item_address(db: sqlite3.Connection, session_id: int, item_id: int) -> str | None:
    """Its first witness's fingerprint and its place there; and its key, for a Record that changes in place."""
    address: str | None = scalar(
        db,
        f"SELECT fingerprint || ' ' || place || ' ' || key FROM ({_ADDRESSES}) WHERE item_id = ?2",
        session_id,
        item_id,
    )
    return address


def item_at(db: sqlite3.Connection, session_id: int, address: str) -> int | None:
    item_id: int | None = scalar(
        db,
        f"""SELECT item_id FROM (
                SELECT item_id, is_present, fingerprint = ?2 AND place = ?3 + 0 AS same_bytes, key = ?4 + 0 AS same_key
                FROM ({_ADDRESSES}))
            WHERE same_bytes OR same_key ORDER BY is_present DESC, same_bytes DESC, same_key DESC, item_id""",
        session_id,
        *address.split(),
    )
    return item_id


# Of a Session's Items, and of those that a rewrite took away, whose links lead to their superseded Records.
# Where a Record was received without its bytes, the Item's order and time stand for its fingerprint.
_ADDRESSES = f"""
    SELECT coalesce(twin_of, item_id) AS item_id, 1 AS is_present,
        hex(ifnull(fingerprint, seq || ' ' || ifnull(i.occurred_at, ''))) AS fingerprint,
        ref & {PLACE_MASK} AS place, key
    FROM _items i JOIN _records USING (record_id) WHERE session_id = ?1
    UNION ALL
    SELECT item_id, 0, hex(fingerprint), place, 0
    FROM _parts JOIN _former_items USING (source_id) JOIN _superseded USING (record_id) WHERE session_id = ?1"""
