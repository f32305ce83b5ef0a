"""Removing Sessions from the index, the search index and the archive, leaving no byte behind."""

import shutil
import sqlite3
from collections.abc import Callable, Iterable
from glob import escape
from pathlib import Path

from ...errors import TraceIndexError
from ..build_log import changing_log, read_log
from ..prices.price_list import PriceList
from ..storage.catalog import is_forgotten, paths_of, tombstones_for
from ..storage.database import is_snapshot, write_lock
from ..storage.derived import derive_all
from ..storage.locations import migrated_copies, spool_folder
from ..storage.marks import drop_forgotten_marks
from ..storage.relatives import archived_as, sharing_files, with_subagents
from ..storage.sql import IDS, column, get_meta, id_list, set_meta
from .tasks import Settings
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
            _stop_looking_at_files(index, db, session_ids)
            _add_tombstones(writer, session_ids)
            writer.commit()
            for copies in spool_folder(index), migrated_copies():
                shutil.rmtree(copies, ignore_errors=True)
            for damaged in index.resolve().parent.glob(f"{escape(index.resolve().name)}.damaged-*"):
                damaged.unlink()
            if not finish_scrubbing(writer):
                raise TraceIndexError(
                    f"The Sessions are gone, but a program that is reading {index} keeps their bytes in its"
                    " write-ahead log. Close it and run `trace-index build`."
                )
    except (sqlite3.DatabaseError, OSError) as error:
        raise TraceIndexError(explain_write_failure(index, error)) from error


def _stop_looking_at_files(index: Path, db: sqlite3.Connection, session_ids: list[int]) -> None:
    """A trace that a build was given by name is remembered by its path, which holds the Session's id."""
    sources = column(db, f"SELECT source_id FROM _parts WHERE session_id IN {IDS}", id_list(session_ids))
    files = {path for source_id in sources for path in paths_of(db, source_id)}
    if named := [Path(each.path) for each in read_log(index).paths if each.path in files]:
        with changing_log(index) as log:
            log.drop(named)


def forget_subagents(writer: Writer, names: set[tuple[str, str]]) -> None:
    """Those that a build passed by because their parent is forgotten. It may have read their own subagents first."""
    db = writer.begin().flushed()
    if names:
        _insert_tombstones(db, names)
        sql = "SELECT session_id FROM _sessions WHERE runtime = ? AND parent_native_id = ?"
        _add_tombstones(writer, with_subagents(db, [id for name in names for id in column(db, sql, *name)]))
    writer.commit()
    finish_scrubbing(writer)


def _add_tombstones(writer: Writer, session_ids: list[int]) -> None:
    """And remove the Sources that they stand for."""
    db = writer.begin().flushed()
    names: set[tuple[str, str | bytes]] = {*archived_as(db, session_ids).names}
    for sql in (
        # A Source whose id was in its path is known elsewhere only by its first Record.
        f"SELECT runtime, head FROM _parts JOIN _sources USING (source_id) WHERE session_id IN {IDS}",
        # A subagent that is still to be found may not name its parent.
        f"""SELECT runtime, child_native_id FROM _spawns JOIN _sessions s USING (session_id) WHERE session_id IN {IDS}
            AND NOT EXISTS (SELECT 1 FROM _sessions WHERE native_id = child_native_id AND runtime = s.runtime)""",
    ):
        names.update(db.execute(sql, (id_list(session_ids),)))
    _insert_tombstones(db, names)
    _copy_tombstones(writer)
    _remove_forgotten(writer)


def _insert_tombstones(db: sqlite3.Connection, names: Iterable[tuple[str, str | bytes]]) -> None:
    digests = [(digest,) for name in names for digest in tombstones_for(*name)]
    db.executemany("INSERT OR IGNORE INTO _tombstones VALUES (?)", digests)


def share_tombstones(writer: Writer) -> None:
    """Either file may have been away, or be an older copy, when a Session was forgotten."""
    if _copy_tombstones(writer):
        _remove_forgotten(writer)


def _copy_tombstones(writer: Writer) -> bool:
    """Give each file those of the other. True if either lacked any."""
    held = [set(column(db, "SELECT digest FROM _tombstones")) for db in writer.connections]
    every = set().union(*held)
    for db, own in zip(writer.connections, held, strict=True):
        db.executemany("INSERT INTO _tombstones VALUES (?)", [(digest,) for digest in every - own])
    return any(own != every for own in held)


def _remove_forgotten(writer: Writer) -> None:
    db, archive = writer.db, writer.archive
    tombstones = set(column(db, "SELECT digest FROM _tombstones"))
    rows = db.execute(
        """SELECT archive_key, s.runtime, native_id FROM _parts JOIN _sessions s USING (session_id)
           JOIN _sources USING (source_id) WHERE number = 0"""
    )
    keys = {key for key, *name in rows if is_forgotten(tombstones, *name)}
    for _, _, content in archive.versions() if archive else ():
        if is_forgotten(tombstones, content.runtime, content.identity or content.head):
            keys.add(content.archive_key)
    if archive:
        archive.db.execute("DELETE FROM checkouts WHERE session IN (SELECT digest FROM _tombstones)")
    for key in keys:
        if archive:
            archive.drop_source(key)
        for source_id in column(db, "SELECT source_id FROM _sources WHERE archive_key = ?", key):
            writer.begin().remove_source(source_id)
    had_marks = [drop_forgotten_marks(each) for each in writer.connections]
    if keys or any(had_marks):
        # Paths of side files carry Session ids. The next build lists those that remain.
        db.execute("DELETE FROM _files WHERE source_id IS NULL")
        set_meta(db, "scrubbing", True)


def finish_scrubbing(writer: Writer) -> bool:
    """Rewrite everything that can keep deleted bytes: the search index, free pages and the logs.
    False if a reader is in the way; the next build tries again."""
    if not get_meta(writer.db, "scrubbing"):
        return True
    derive_all(writer.begin().flushed())
    writer.commit()
    for db in writer.connections:
        db.execute("PRAGMA temp_store = FILE")  # VACUUM makes a copy of the whole file
        db.execute("VACUUM")
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            return False
    set_meta(writer.db, "scrubbing", False)
    return True
