"""Copying whatever can still be read out of a damaged archive."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..storage.database import connect, create_private
from ..storage.sql import PAGE_BYTES, question_marks, scalar
from .opening import APPLICATION_ID, DEFINITIONS, connect_tolerantly

# Past so many unreadable rows on end, which is several pages of them, the rest is tried from the table's other end.
_MOST_MISSES = 20_000


def salvage(damaged: Path, target: Path) -> None:
    """`target` becomes a sound archive in the same format; an empty file if not even the tables' names are left."""
    create_private(target)
    with closing(connect_tolerantly(damaged)) as old, closing(connect(target, write=True)) as new:
        try:
            objects = old.execute(DEFINITIONS).fetchall()
        except sqlite3.DatabaseError:
            return
        new.executescript(f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA journal_mode = WAL; BEGIN")
        for kind, name, sql in objects:
            new.execute(sql)
            for row in _readable_rows(old, name, "WITHOUT ROWID" not in sql) if kind == "table" else ():
                new.execute(f'INSERT OR IGNORE INTO "{name}" VALUES ({question_marks(len(row))})', row)
        # Their ids could be given out again.
        new.execute(
            "DELETE FROM chunks WHERE owner NOT IN (SELECT version_id FROM versions UNION SELECT -side_id FROM sides)"
        )
        new.execute("DELETE FROM paths WHERE version_id NOT IN (SELECT version_id FROM versions)")
        new.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        new.execute(f"PRAGMA user_version = {scalar(old, 'PRAGMA user_version'):d}")
        new.execute("COMMIT")


def _readable_rows(db: sqlite3.Connection, table: str, has_rowid: bool) -> Iterator[tuple[Any, ...]]:
    """From each end, as far as the damage allows. Where rows have ids, a damaged page is stepped over."""
    if not has_rowid:
        for order in ("ASC", "DESC"):
            with suppress(sqlite3.DatabaseError):
                yield from db.execute(f'SELECT * FROM "{table}" ORDER BY 1 {order}')
        return
    rowid = misses = 0
    while misses < _MOST_MISSES:
        try:
            row = db.execute(
                f'SELECT rowid, * FROM "{table}" WHERE rowid > ? ORDER BY 1 LIMIT 1', (rowid,)
            ).fetchone()
        except sqlite3.DatabaseError:
            rowid, misses = rowid + 1, misses + 1
            continue
        if row is None:
            return
        rowid, misses = max(row[0], rowid + 1), 0
        yield row[1:]
    with suppress(sqlite3.DatabaseError):
        for row in db.execute(f'SELECT rowid, * FROM "{table}" WHERE rowid > ? ORDER BY 1 DESC', (rowid,)):
            yield row[1:]
