"""Noting which place holds which Source, in the index and the archive."""

import os
import sqlite3
from functools import cached_property

from ...sources.places import is_gone, locator
from ..archive.archive import Archive
from ..storage.catalog import UNCONFIRMED, Content
from ..storage.sql import column, scalar
from .tasks import TaskResult

# The state of a store's own row in `_files`. Each of its Sessions has a row too.
LISTED = "listed"
_NOTE = "INSERT OR REPLACE INTO _files VALUES (?, ?, 'indexed', ?, ?, ?, ?)"


class Holders:
    def __init__(self, db: sqlite3.Connection, archive: Archive | None) -> None:
        self._db, self._archive = db, archive

    def note(self, path: str, source_id: int, content: Content, result: TaskResult, *, archive: bool) -> None:
        db, encoded = self._db, os.fsencode(path)
        before = scalar(db, "SELECT source_id FROM _files WHERE path = ?", encoded)
        if result.source and result.change != "shorter":
            if result.change == "rewritten":
                # Any other file held a start of the old bytes, and is matched afresh.
                db.execute(
                    "UPDATE _files SET length = 0, stamp = '' WHERE source_id = ? AND stamp != ?",
                    (source_id, UNCONFIRMED),
                )
            others = column(
                db, "SELECT path FROM _files WHERE source_id = ? AND path != ?", source_id, encoded
            )
            vacated = [(other,) for other in others if is_gone(os.fsdecode(other))]
            db.executemany("DELETE FROM _files WHERE path = ?", vacated)
        db.execute(_NOTE, (encoded, result.stamp, result.message, content.runtime, source_id, result.held))
        if result.source:
            self.relocate(source_id)
        if before not in (None, source_id):
            self.relocate(before)
        if self._archive and archive:
            moved = result.source is not None and before != source_id
            self._archive.note_path(content.archive_key, path, result.held, moved=moved)

    def note_unread(self, path: str, state: str, message: str | None, stamp: str) -> None:
        """The row keeps its Source, so that checking a Record can say what has become of the file."""
        self._db.execute(
            """INSERT INTO _files VALUES (?1, ?2, ?3, ?4, NULL, NULL, 0) ON CONFLICT (path) DO UPDATE
               SET stamp = ?2, status = ?3, message = ?4, runtime = NULL, length = 0,
                   source_id = CASE WHEN stamp != ?5 THEN source_id END""",
            (os.fsencode(path), stamp, state, message, UNCONFIRMED),
        )

    def remove(self, path: str) -> None:
        source_id = scalar(self._db, "SELECT source_id FROM _files WHERE path = ?", os.fsencode(path))
        self._db.execute("DELETE FROM _files WHERE path = ?", (os.fsencode(path),))
        self.relocate(source_id)

    def exchange(self, source_id: int, content: Content, result: TaskResult) -> None:
        """Let the archive and the index each learn the places that only the other knows."""
        db, archive = self._db, self._archive
        version = archive.current(content.archive_key) if archive else None
        if archive is None or version is None:
            return
        if result.source is None or result.source.content.revision < content.revision:
            paths = archive.paths(version.version_id)
            for path, length in paths:
                if self._last_holders.get(path, content.archive_key) == content.archive_key:
                    db.execute(
                        _NOTE, (os.fsencode(path), UNCONFIRMED, None, content.runtime, source_id, length)
                    )
            self._choose_locator(source_id, [path for path, length in paths if length == content.length])
            self.relocate(source_id)
        elif result.is_new_version:
            for path, length in db.execute(
                "SELECT path, length FROM _files WHERE source_id = ?", (source_id,)
            ):
                archive.note_path(content.archive_key, os.fsdecode(path), length, moved=False)

    @cached_property
    def _last_holders(self) -> dict[str, int]:
        return self._archive.last_holders() if self._archive else {}

    def relocate(self, source_id: int) -> None:
        """Keep the locator on a place that holds the whole Source, if one does."""
        sql = "SELECT path FROM _files JOIN _sources USING (source_id, length) WHERE source_id = ? ORDER BY path"
        self._choose_locator(source_id, [os.fsdecode(path) for path in column(self._db, sql, source_id)])

    def _choose_locator(self, source_id: int, paths: list[str]) -> None:
        locators = list(map(locator, paths))
        if (
            locators
            and scalar(self._db, "SELECT locator FROM _sources WHERE source_id = ?", source_id)
            not in locators
        ):
            self._db.execute("UPDATE _sources SET locator = ? WHERE source_id = ?", (locators[0], source_id))
