"""Bringing the index level with its archive and with today's rules, before and after any file is read."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from ...adapters.registry import adapters
from ...model.text import DEFAULT_MAX_TEXT_BYTES
from ...sources.places import is_gone, is_in_store
from ...sources.streams import stamp_if_any
from ..archive.archive import Archive
from ..storage.catalog import UNCONFIRMED, paths_of
from ..storage.database import connect
from ..storage.derived import derive_all
from ..storage.sql import column, get_meta, has_table, set_meta
from ..storage.trust import is_own_index, note_own_index
from .forget import share_tombstones
from .tasks import RetainedTask, Settings
from .writer import Writer


def settings_of(index: Path, max_text_bytes: int | None, archive_on: bool | None, *, mend: bool) -> Settings:
    """Those given now, else those that the index remembers, else its archive."""
    remembered: dict[str, int] = {}
    if archive := Archive.open(index):
        with closing(archive):
            remembered.update(archive.db.execute("SELECT key, value FROM _meta"))
    with closing(connect(index, write=False)) as db:
        remembered.update(db.execute("SELECT key, value FROM _meta"))
    return Settings(
        max_text_bytes or remembered.get("max_text_bytes", DEFAULT_MAX_TEXT_BYTES),
        bool(remembered.get("archive", True) if archive_on is None else archive_on),
        mend,
    )


def reconcile(writer: Writer, index: Path) -> list[RetainedTask]:
    """Settle what is not about files. Returns the Sources for which the archive is ahead."""
    db, transaction, settings = writer.db, writer.begin(), writer.settings
    for each in writer.connections:
        set_meta(each, "max_text_bytes", settings.max_text_bytes)
        set_meta(each, "archive", settings.archive)
    if not is_own_index(db, index):
        _unconfirm_foreign_paths(db)
    if not has_table(db, "item_search"):
        derive_all(db)
    transaction.reprice()
    rules = ", ".join(f"{runtime} {adapter.rules}" for runtime, adapter in adapters().items())
    if settings.mend or get_meta(db, "adapters") != rules:
        _look_again(db)
        set_meta(db, "adapters", rules)
    if settings.mend:
        db.execute("UPDATE _sources SET rules = ''")
    share_tombstones(writer)
    behind = _compare_with_archive(db, writer.archive)
    writer.commit()
    note_own_index(db, index)
    return behind


def _look_again(db: sqlite3.Connection) -> None:
    """Other rules may recognise what was skipped, and may take other rows from a store."""
    db.execute(
        """UPDATE _files SET stamp = '' WHERE stamp != ? AND (status != 'indexed'
           OR source_id IN (SELECT source_id FROM _sources WHERE layout = 'rows'))""",
        (UNCONFIRMED,),
    )


def _unconfirm_foreign_paths(db: sqlite3.Connection) -> None:
    """An index from elsewhere can name any path. A stamp that still fits was taken on this machine."""
    for path, stamp in db.execute("SELECT path, stamp FROM _files").fetchall():
        now = "" if is_in_store(os.fsdecode(path)) else stamp_if_any(os.fsdecode(path))
        if not (now and str(stamp).startswith(now)):
            db.execute("UPDATE _files SET stamp = ? WHERE path = ?", (UNCONFIRMED, path))


def _compare_with_archive(db: sqlite3.Connection, archive: Archive | None) -> list[RetainedTask]:
    held = archive.revisions() if archive else {}
    if archive:
        _adopt_keys(db, archive, held)
    for key, revision, archived in db.execute(
        "SELECT archive_key, revision, archived FROM _sources"
    ).fetchall():
        in_archive = held.get(key, 0)
        if (in_archive >= revision) != archived:
            db.execute("UPDATE _sources SET archived = NOT archived WHERE archive_key = ?", (key,))
        if in_archive <= revision:
            held.pop(key, None)
    versions = sorted(filter(None, map(archive.current, held))) if archive else []
    return [RetainedTask(content.archive_key, content.length, content.first_path) for *_, content in versions]


def _adopt_keys(db: sqlite3.Connection, archive: Archive, held: dict[int, int]) -> None:
    """An archive from another build has other keys for the same Sources."""
    same_content = "SELECT archive_key FROM _sources WHERE head = ? AND identity = ? AND digest = ? LIMIT 1"
    unknown = held.keys() - column(db, "SELECT archive_key FROM _sources")
    for *_, content in filter(None, map(archive.current, unknown)):
        for key in column(db, same_content, content.head, content.identity, content.digest):
            if key not in held:
                db.execute(
                    "UPDATE _sources SET archive_key = ?, revision = ? WHERE archive_key = ?",
                    (content.archive_key, content.revision, key),
                )


def stale_sources(db: sqlite3.Connection, settings: Settings) -> list[RetainedTask]:
    """Those made under other rules or missing from the archive, if their bytes may still be had."""
    rows = db.execute(
        "SELECT source_id, archive_key, length, locator, runtime, rules, archived FROM _sources"
    )
    rules = {runtime: settings.rules(runtime) for runtime in adapters()}
    return [
        RetainedTask(key, length, locator)
        for source_id, key, length, locator, runtime, made_under, archived in rows
        if runtime in rules
        and (made_under != rules[runtime] or (settings.archive and not archived))
        and (archived or not all(map(is_gone, paths_of(db, source_id, holding=length))))
    ]
