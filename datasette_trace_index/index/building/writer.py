"""The one writer: it applies what workers have read to the archive and the index, and commits them in that order."""

import os
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

from ..prices.price_list import PriceList
from ..storage.archive import DAMAGED_ARCHIVE, Archive
from ..storage.catalog import CONTENT_COLUMNS, UNCONFIRMED, Content, content_values, locator
from ..storage.database import connect, is_damage
from ..storage.locations import archive_path
from ..storage.sql import column, marks, scalar
from .ingest import FileTask, Projected, Settings, TaskResult
from .matching import neighbours
from .rows import Batch
from .source_writer import SourceWriter
from .spool import Bytes, Side, Spool
from .supersession import holds_all_of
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
        self._redundant_versions: list[int] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """Whatever was not committed is rolled back."""
        with ThreadPoolExecutor() as threads:
            list(threads.map(_close, self.connections))

    @property
    def connections(self) -> list[sqlite3.Connection]:
        return [self.db, self.archive.db] if self.archive else [self.db]

    @property
    def transaction(self) -> Transaction:
        if self._transaction is None:
            self._transaction = Transaction(self.db, self.prices)
            if self.archive:
                self.archive.db.execute("BEGIN IMMEDIATE")
        return self._transaction

    def commit(self, meanwhile: Callable[[], bool] = lambda: False) -> float:
        """Returns the seconds that settling took. While the disk is waited for, `meanwhile` is called until
        it is False; it must leave these connections alone."""
        if self._transaction is None:
            return 0
        with ThreadPoolExecutor() as thread:
            archived = thread.submit(self.archive.db.execute, "COMMIT") if self.archive else None
            settling = self._transaction.finish()
            if archived:
                archived.result()
            committed = thread.submit(self._transaction.commit)
            while not committed.done() and meanwhile():
                pass
            committed.result()
        self._transaction = None
        if self.archive and self._redundant_versions:
            with self.archive.db:
                self.archive.db.execute("BEGIN IMMEDIATE")
                while self._redundant_versions:
                    self.archive.drop_version(self._redundant_versions.pop())
        return settling

    def is_outdated(self, result: TaskResult) -> bool:
        """Whether a Source that bears on this file has been written since the worker looked."""
        if result.found is None or not isinstance(result.task, FileTask):
            return False
        return neighbours(self.db, result.task.path, result.found) != result.near

    def apply(self, result: TaskResult, spool: Spool) -> None:
        transaction, task = self.transaction, result.task
        if result.status != "indexed":
            if isinstance(task, FileTask):
                self._note_unread(task.path, result)
            return
        if result.retired:
            transaction.remove_source(result.retired.source_id)
            if self.archive:
                self.archive.supersede(result.retired.content.lineage)
        source_id = self._write_source(result, spool)
        if isinstance(task, FileTask):
            self._note_file(task.path, source_id, result)
        elif result.content:
            self._note_archived_paths(source_id, result)

    def _write_source(self, result: TaskResult, spool: Spool) -> int:
        source, projected = result.source, result.projected
        content = result.content or (source.content if source else None)
        assert content is not None
        source_id = source.source_id if source else 0
        owner, superseded = self._open_version(result, content)
        version_id = owner
        writer = None
        if projected:
            source_id = self._describe(source_id, content, projected, result)
            writer = SourceWriter(
                self.transaction, source_id, content.runtime, projected.is_whole, self.settings.max_text_bytes
            )
            if source and projected.is_whole:
                writer.start_over()
            if projected.state:
                self.db.execute("INSERT OR REPLACE INTO _resume VALUES (?, ?)", (source_id, projected.state))
        for entry in spool.entries(result.span):
            if isinstance(entry, Batch):
                assert writer is not None
                writer.write(entry)
            elif self.archive and isinstance(entry, Side):
                owner = self.archive.add_side(content.lineage, entry.name, entry.stamp)
            elif self.archive and isinstance(entry, Bytes):
                self.archive.add_chunk(owner, entry.start, entry.compressed)
        if self.archive and superseded and holds_all_of(self.archive, version_id, superseded):
            self._redundant_versions.append(superseded)
        return source_id

    def _open_version(self, result: TaskResult, content: Content) -> tuple[int, int | None]:
        """The version that takes the Source's new bytes, and the one that it supersedes."""
        if self.archive is None or not self.settings.archive or result.content is None:
            return 0, None
        if not result.is_new_version:
            return self.archive.extend(content), None
        superseded = self.archive.supersede(content.lineage) if result.change != "new" else None
        return self.archive.add(content), superseded

    def _describe(self, source_id: int, content: Content, projected: Projected, result: TaskResult) -> int:
        values = (
            source_id or None,
            result.source.locator if result.source else content.origin,
            projected.consumed,
            self.settings.archive or result.from_archive,
            self.settings.rules(content.runtime),
            *content_values(content),
        )
        cursor = self.db.execute(
            f"INSERT OR REPLACE INTO _sources (source_id, locator, consumed, archived, rules, {CONTENT_COLUMNS})"
            f" VALUES ({marks(len(values))})",
            values,
        )
        return cursor.lastrowid or 0

    def _note_file(self, path: str, source_id: int, result: TaskResult) -> None:
        assert result.found is not None
        encoded = os.fsencode(path)
        before = scalar(self.db, "SELECT source_id FROM _files WHERE path = ?", encoded)
        vacated = []
        if result.source and result.change != "shorter":
            others = column(
                self.db, "SELECT path FROM _files WHERE source_id = ? AND path != ?", source_id, encoded
            )
            if result.change == "rewritten":
                self.db.execute(
                    "UPDATE _files SET length = 0, stamp = '' WHERE source_id = ? AND stamp != ?",
                    (source_id, UNCONFIRMED),
                )
            vacated = [other for other in others if not os.path.lexists(other)]
            self.db.executemany("DELETE FROM _files WHERE path = ?", [(other,) for other in vacated])
        self.db.execute(
            "INSERT OR REPLACE INTO _files VALUES (?, ?, 'indexed', NULL, ?, ?, ?)",
            (encoded, result.stamp, result.found.runtime, source_id, result.held),
        )
        if result.source:
            self.relocate(source_id)
        if before not in (None, source_id):
            self.relocate(before)
        content = result.content or (result.source.content if result.source else None)
        if self.archive and self.settings.archive and content:
            self.archive.note_path(
                content.lineage, path, result.held, moved=result.source is not None and before != source_id
            )

    def _note_unread(self, path: str, result: TaskResult) -> None:
        """The row keeps its Source, so that checking a Record can say what has become of the file."""
        if result.status == "forgotten":
            self.db.execute("DELETE FROM _files WHERE path = ?", (os.fsencode(path),))
            return
        self.db.execute(
            """INSERT INTO _files VALUES (?1, ?2, ?3, ?4, NULL, NULL, 0) ON CONFLICT (path) DO UPDATE
               SET stamp = ?2, status = ?3, message = ?4, runtime = NULL, length = 0,
                   source_id = CASE WHEN stamp != ?5 THEN source_id END""",
            (os.fsencode(path), result.stamp, result.status, result.message, UNCONFIRMED),
        )

    def _note_archived_paths(self, source_id: int, result: TaskResult) -> None:
        """Let the archive and the index each learn the paths that only the other knows."""
        content = result.content
        version = self.archive.current(content.lineage) if self.archive and content else None
        if self.archive is None or version is None or content is None:
            return
        if result.is_new_version:
            for path, length in self.db.execute(
                "SELECT path, length FROM _files WHERE source_id = ?", (source_id,)
            ):
                self.archive.note_path(content.lineage, os.fsdecode(path), length, moved=False)
        elif result.source is None or result.source.content.revision < content.revision:
            self.db.executemany(
                "INSERT OR REPLACE INTO _files VALUES (?, ?, 'indexed', NULL, ?, ?, ?)",
                [
                    (os.fsencode(path), UNCONFIRMED, content.runtime, source_id, length)
                    for path, length in self.archive.paths(version.version_id)
                ],
            )
            self.relocate(source_id)

    def relocate(self, source_id: int) -> None:
        """Keep the locator on a file that holds the whole Source, if one does."""
        sql = "SELECT path FROM _files JOIN _sources USING (source_id, length) WHERE source_id = ? ORDER BY path"
        whole = [locator(os.fsdecode(path)) for path in column(self.db, sql, source_id)]
        if (
            whole
            and scalar(self.db, "SELECT locator FROM _sources WHERE source_id = ?", source_id) not in whole
        ):
            self.db.execute("UPDATE _sources SET locator = ? WHERE source_id = ?", (whole[0], source_id))


def _close(db: sqlite3.Connection) -> None:
    with closing(db), suppress(sqlite3.Error):
        if db.total_changes and not db.in_transaction:
            # A server's open connections would keep the log at its largest. One that is reading is not waited for.
            db.executescript("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)")


def explain_write_failure(index: Path, error: sqlite3.Error | OSError) -> str:
    if isinstance(error, sqlite3.Error) and is_damage(error):
        return (
            f"{index} or its archive is damaged: {error}. `trace-index build --rebuild` makes the index again."
            f" If that is what failed, {archive_path(index)} is damaged. {DAMAGED_ARCHIVE}"
        )
    return (
        f"Cannot write to {index}: {error}. Nothing that was indexed is lost: check the space and the"
        " permissions of its folder, and run this again."
    )
