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
from ..storage.derived import derive_all
from ..storage.locations import spool_folder
from ..storage.relatives import archived_as, sharing_files, with_subagents
from ..storage.sql import IDS, column, get_meta, id_list, set_meta
from .ingest import Settings
from .writer import Writer, explain_write_failure


def forget(index: Path, session_ids: list[int], on_wait: Callable[[str], None] | None = None) -> None:
    """Forget Sessions with their subagents. A file is forgotten whole or not at all."""
    try:
        with write_lock(index, on_wait), Writer(index, Settings(0, archive=False), PriceList()) as writer:
            db = writer.db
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
            _bury(writer, session_ids)
            shutil.rmtree(spool_folder(index), ignore_errors=True)
            for damaged in index.resolve().parent.glob(f"{escape(index.resolve().name)}.damaged-*"):
                damaged.unlink()
            if not finish_scrubbing(writer):
                raise TraceIndexError(
                    f"The Sessions are gone, but a program that is reading {index} keeps their bytes in its"
                    " write-ahead log. Close it and run `trace-index build`."
                )
    except (sqlite3.DatabaseError, OSError) as error:
        raise TraceIndexError(explain_write_failure(index, error)) from error


def _bury(writer: Writer, session_ids: list[int]) -> None:
    db = writer.transaction.db
    names: set[tuple[str, str | bytes]] = {*archived_as(db, session_ids).names}
    # A Source whose id was in its path is known elsewhere only by its first Record.
    heads = f"SELECT runtime, head FROM _parts JOIN _sources USING (source_id) WHERE session_id IN {IDS}"
    names.update(db.execute(heads, (id_list(session_ids),)))
    db.executemany("INSERT OR IGNORE INTO _tombstones VALUES (?)", [(tombstone(*name),) for name in names])
    _copy_tombstones(writer)
    _remove_buried(writer)
    writer.commit()


def share_tombstones(writer: Writer) -> None:
    """Either file may have been away, or be an older copy, when a Session was forgotten."""
    if _copy_tombstones(writer):
        _remove_buried(writer)


def _copy_tombstones(writer: Writer) -> bool:
    """Give each file those of the other. True if either lacked any."""
    held = [set(column(db, "SELECT digest FROM _tombstones")) for db in writer.connections]
    every = set().union(*held)
    for db, own in zip(writer.connections, held, strict=True):
        db.executemany("INSERT INTO _tombstones VALUES (?)", [(digest,) for digest in every - own])
    return any(own != every for own in held)


def _remove_buried(writer: Writer) -> None:
    db, archive = writer.db, writer.archive
    buried = set(column(db, "SELECT digest FROM _tombstones"))
    rows = db.execute(
        """SELECT lineage, s.runtime, native_id FROM _parts JOIN _sessions s USING (session_id)
           JOIN _sources USING (source_id) WHERE number = 0"""
    )
    lineages = {lineage for lineage, *name in rows if tombstone(*name) in buried}
    for _, _, content in archive.versions() if archive else ():
        if tombstone(content.runtime, content.identity or content.head) in buried:
            lineages.add(content.lineage)
    for lineage in lineages:
        if archive:
            archive.drop_lineage(lineage)
        for source_id in column(db, "SELECT source_id FROM _sources WHERE lineage = ?", lineage):
            writer.transaction.remove_source(source_id)
    if lineages:
        # Paths of side files carry Session ids. The next build lists those that remain.
        db.execute("DELETE FROM _files WHERE source_id IS NULL")
        set_meta(db, "scrubbing", True)


def finish_scrubbing(writer: Writer) -> bool:
    """Rewrite everything that can keep deleted bytes: the search index, free pages and the logs.
    False if a reader is in the way; the next build tries again."""
    if not get_meta(writer.db, "scrubbing"):
        return True
    derive_all(writer.transaction.db)
    writer.commit()
    for db in writer.connections:
        db.execute("PRAGMA temp_store = FILE")  # VACUUM makes a copy of the whole file
        db.execute("VACUUM")
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            return False
    set_meta(writer.db, "scrubbing", False)
    return True
