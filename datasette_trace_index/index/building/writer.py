"""The one writer: it applies what workers have read to the archive and the index, and commits them in that order."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

from msgspec.structs import astuple

from ..archive.archive import Archive
from ..prices.price_list import PriceList
from ..storage.catalog import CONTENT_COLUMNS, Content, KnownSource, known_source, paths_of
from ..storage.database import connect, is_damage
from ..storage.marks import share_marks
from ..storage.sql import question_marks
from .archiving import Archiving, archive_superseded, index_superseded
from .arrivals import note_arrival
from .holders import Holders
from .matching import neighbours
from .naming import set_origin
from .receive import neighbours_of_arrival
from .rows import Batch
from .source_writer import SourceWriter
from .spool import Spool
from .tasks import FileTask, Projected, ReceivedTask, RetainedTask, Settings, TaskResult
from .transaction import Transaction


class Writer:
    def __init__(self, index: Path, settings: Settings, prices: PriceList) -> None:
        self.settings, self.prices = settings, prices
        self.db = connect(index, write=True)
        self.archive = Archive.open(index, write=True)
        # A power cut may cost the index its last commits, which the archive then gives back.
        self.db.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8192;"
            "PRAGMA secure_delete = OFF"
        )
        if self.archive:
            self.archive.db.execute("PRAGMA synchronous = FULL")
        for db in self.connections:
            # A short log leaves little to copy at the end, when nothing else goes on.
            db.executescript("PRAGMA wal_autocheckpoint = 256; PRAGMA journal_size_limit = 67108864")
        self._transaction: Transaction | None = None
        self.holders = Holders(self.db, self.archive)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """Whatever was not committed is rolled back."""
        with ThreadPoolExecutor() as threads:
            list(threads.map(_close, self.connections))

    @property
    def connections(self) -> list[sqlite3.Connection]:
        return [self.db, self.archive.db] if self.archive else [self.db]

    def begin(self) -> Transaction:
        """The transaction on both files, which is begun if none is open."""
        if self._transaction is None:
            self._transaction = Transaction(self.db, self.prices)
            if self.archive:
                self.archive.db.execute("BEGIN IMMEDIATE")
        return self._transaction

    def commit(self) -> float:
        """Returns the seconds that settling took."""
        if self._transaction is None:
            return 0
        if self.archive:
            share_marks(self.db, self.archive.db)
        with ThreadPoolExecutor() as thread:
            archived = thread.submit(self.archive.db.execute, "COMMIT") if self.archive else None
            settling = self._transaction.finish()
            if archived:
                archived.result()
        self._transaction.commit()
        self._transaction = None
        return settling

    def is_outdated(self, result: TaskResult) -> bool:
        """Whether a Source that bears on this file has been written since the worker looked."""
        if result.earlier:
            source = self._continued(result.earlier)
            return source is None or source.content != result.earlier
        if result.found and isinstance(result.task, ReceivedTask):
            return neighbours_of_arrival(self.db, result.task, result.found) != result.near
        if result.found is None or not isinstance(result.task, FileTask):
            return False
        return neighbours(self.db, result.task.path, result.found) != result.near

    def apply(self, result: TaskResult, spool: Spool) -> None:
        self.begin()
        if result.earlier:
            result.source = self._continued(result.earlier)
        task, content = result.task, result.content or (result.source and result.source.content)
        if content:
            source_id = self._write_source(content, result, spool)
            if isinstance(task, FileTask):
                if task.origin != content.origin and task.path not in paths_of(
                    self.db, source_id, unconfirmed=True
                ):
                    set_origin(self.begin(), self.archive, source_id, [content.origin, task.origin])
                self.holders.note(task.path, source_id, content, result, archive=self.settings.archive)
            elif isinstance(task, ReceivedTask):
                archive = self.archive if self.settings.archive else None
                note_arrival(self.db, self.begin(), archive, task, source_id, result)
            else:
                self.holders.exchange(source_id, content, result)
        elif isinstance(task, FileTask) and result.state == "forgotten":
            self.holders.remove(task.path)
        elif isinstance(task, FileTask):
            self.holders.note_unread(task.path, result.state, result.message, result.stamp)

    def _continued(self, earlier: Content) -> KnownSource | None:
        return known_source(self.db, "archive_key = ?", earlier.archive_key)

    def _write_source(self, content: Content, result: TaskResult, spool: Spool) -> int:
        transaction, archive = self.begin(), self.archive
        source_id = result.source.source_id if result.source else 0
        archiving = Archiving(archive, content, result) if archive and self.settings.archive else None
        facts = None
        if projected := result.projected:
            source_id = self._describe(source_id, content, projected, result)
            facts = SourceWriter(
                transaction, source_id, content.runtime, projected.is_whole, self.settings.max_text_bytes
            )
            if result.source and projected.is_whole:
                facts.start_over(result.source, result.rewrite)
            if projected.state:
                self.db.execute("INSERT OR REPLACE INTO _resume VALUES (?, ?)", (source_id, projected.state))
        for entry in spool.entries(result.span):
            if isinstance(entry, Batch):
                assert facts is not None
                facts.write(entry)
            elif archiving:
                archiving.take(entry)
        superseded_records = facts.finish() if facts else 0
        if archiving:
            archiving.finish(superseded_records)
        if archive and result.source and result.is_new_version:
            archive_superseded(self.db, archive, source_id, content.archive_key)
        elif archive and isinstance(result.task, RetainedTask):
            index_superseded(self.db, archive, source_id, content.archive_key, transaction.record_ids)
        return source_id

    def _describe(self, source_id: int, content: Content, projected: Projected, result: TaskResult) -> int:
        values = (
            source_id or None,
            result.source.locator if result.source else content.first_path,
            projected.consumed,
            self.settings.archive or result.from_archive,
            self.settings.rules(content.runtime),
            *astuple(content),
        )
        cursor = self.db.execute(
            f"INSERT OR REPLACE INTO _sources (source_id, locator, consumed, archived, rules, {CONTENT_COLUMNS})"
            f" VALUES ({question_marks(len(values))})",
            values,
        )
        return cursor.lastrowid or 0


def _close(db: sqlite3.Connection) -> None:
    with closing(db), suppress(sqlite3.Error):
        if db.total_changes and not db.in_transaction:
            # A server's open connections would keep the log at its largest. One that is reading is not waited for.
            db.executescript("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)")


def explain_write_failure(index: Path, error: sqlite3.Error | OSError) -> str:
    if isinstance(error, sqlite3.Error) and is_damage(error):
        return (
            f"{index} or its archive is damaged: {error}. `trace-index build --rebuild` mends both,"
            " if there is an archive. If there is none, move the index away and build again."
        )
    return (
        f"Cannot write to {index}: {error}. Nothing that was indexed is lost: check the space and the"
        " permissions of its folder, and run this again."
    )
