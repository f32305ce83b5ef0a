"""Removing Sessions from the index, the search index and the archive, leaving no byte behind."""

import shutil
import sqlite3
from collections.abc import Callable
from glob import escape
from pathlib import Path

from ...errors import TraceIndexError
from ..prices.price_list import PriceList
from ..storage.catalog import tombstone
from ..storage.database import is_snapshot, write_lock
from ..storage.listings import list_everything
from ..storage.locations import spool_folder
from ..storage.relatives import lineages_of, sharing_files, with_subagents
from ..storage.sql import IDS, column, get_meta, id_list, set_meta
from .ingest import Settings
from .store import Store, explain_write_failure


def forget(index: Path, session_ids: list[int], on_wait: Callable[[str], None] | None = None) -> None:
    """Forget Sessions with their subagents. A file is forgotten whole or not at all."""
    try:
        with write_lock(index, on_wait), Store(index, Settings(0, archive=False), PriceList()) as store:
            db = store.db
            session_ids = with_subagents(db, session_ids)
            if is_snapshot(db):
                raise TraceIndexError(f"{index} is a snapshot. Write a new one without these Sessions.")
            if others := sharing_files(db, session_ids):
                names = column(
                    db, f"SELECT native_id FROM _sessions WHERE session_id IN {IDS}", id_list(others)
                )
                raise TraceIndexError(
                    f"A selected Session is written inside the file of {names[0]}, which is not selected."
                    " Forget that Session too. Nothing was removed."
                )
            _remove(store, session_ids)
            shutil.rmtree(spool_folder(index), ignore_errors=True)
            for damaged in index.resolve().parent.glob(f"{escape(index.resolve().name)}.damaged-*"):
                damaged.unlink()
            if not finish_scrubbing(store):
                raise TraceIndexError(
                    f"The Sessions are gone, but a program that is reading {index} keeps their bytes in its"
                    " write-ahead log. Close it and run `trace-index build`."
                )
    except (sqlite3.OperationalError, OSError) as error:
        raise TraceIndexError(explain_write_failure(index, error)) from error


def _remove(store: Store, session_ids: list[int]) -> None:
    db, archive, transaction, ids = store.db, store.archive, store.transaction, id_list(session_ids)
    sessions = db.execute(
        f"SELECT runtime, native_id FROM _sessions WHERE session_id IN {IDS}", (ids,)
    ).fetchall()
    for each in store.connections:
        each.executemany(
            "INSERT OR IGNORE INTO _tombstones VALUES (?)", [(tombstone(*row),) for row in sessions]
        )
    if archive:
        # By identity too, for versions whose Source has since been overwritten by another.
        named = set(sessions)
        lineages = {
            v.content.lineage for v in archive.versions() if (v.content.runtime, v.content.identity) in named
        }
        for lineage in lineages | lineages_of(db, session_ids):
            archive.drop_lineage(lineage)
    for source_id in column(db, f"SELECT DISTINCT source_id FROM _parts WHERE session_id IN {IDS}", ids):
        transaction.remove_source(source_id)
    # Paths of side files carry Session ids. The next build lists those that remain.
    db.execute("DELETE FROM _files WHERE source_id IS NULL")
    set_meta(db, "scrubbing", True)
    store.commit()


def finish_scrubbing(store: Store) -> bool:
    """Rewrite everything that can keep deleted bytes: the search index, free pages and the logs.
    False if a reader is in the way; the next build tries again."""
    if not get_meta(store.db, "scrubbing"):
        return True
    list_everything(store.transaction.db)
    store.commit()
    for db in store.connections:
        db.execute("PRAGMA temp_store = FILE")  # VACUUM makes a copy of the whole file
        db.execute("VACUUM")
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            return False
    set_meta(store.db, "scrubbing", False)
    return True
