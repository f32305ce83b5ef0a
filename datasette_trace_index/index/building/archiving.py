"""The writer's work on the archive for one task."""

import os
import sqlite3
from collections.abc import Iterator

import msgspec

from ..archive.archive import Archive
from ..archive.chunks import add_chunk, compressor, join_last_chunks
from ..archive.sides import SideVersion
from ..archive.succession import Succession
from ..storage.catalog import NOTE_SUPERSEDED, SUPERSEDED_COLUMNS, Content
from ..storage.sql import question_marks
from .spool import Bytes, Side
from .tasks import TaskResult


class Archiving:
    """Give it the task's spooled entries in order, and then call `finish`."""

    def __init__(self, archive: Archive, content: Content, result: TaskResult) -> None:
        self._archive, self._content, self._result = archive, content, result
        self._succession: Succession | None = None
        self._side: SideVersion | None = None
        self._version_id = 0
        if result.is_new_version:
            self._succession = Succession(archive, content)
            self._version_id = self._succession.version_id
        elif result.content and not result.from_archive:
            self._version_id = archive.extend(content)
        if result.source and result.source.content.metadata != content.metadata:
            self._keep_replaced_metadata(result.source.content)

    def take(self, entry: Bytes | Side) -> None:
        if isinstance(entry, Side):
            self._finish_side()
            key, name = self._content.archive_key, os.fsdecode(entry.name)
            self._side = self._archive.sides.add(key, name, entry.stamp, entry.length)
        else:
            owner = self._side.owner if self._side else self._version_id
            add_chunk(self._archive.db, owner, entry.start, entry.compressed)

    def finish(self, superseded_records: int) -> None:
        self._finish_side()
        if self._succession:
            rewrite = self._result.rewrite
            is_routine = bool(rewrite and rewrite.in_place and not superseded_records)
            self._succession.finish(is_routine=is_routine or self._content.is_told)
        elif self._version_id:
            join_last_chunks(self._archive.db, self._version_id, self._content.length)

    def _finish_side(self) -> None:
        if self._side:
            self._archive.sides.drop_prefixes(self._content.archive_key, self._side)
        self._side = None

    def _keep_replaced_metadata(self, earlier: Content) -> None:
        now = msgspec.msgpack.decode(self._content.metadata)
        for name, data in msgspec.msgpack.decode(earlier.metadata).items():
            if not now.get(name, data).startswith(data):
                self.take(Side(os.fsencode(name), "", len(data)))
                self.take(Bytes(0, compressor()(data)))
        self._finish_side()


def archive_superseded(db: sqlite3.Connection, archive: Archive, source_id: int, key: int) -> None:
    """Give the archive the index's list of a Source's superseded Records."""
    archive.db.execute("DELETE FROM superseded_records WHERE archive_key = ?", (key,))
    archive.db.executemany(
        f"INSERT INTO superseded_records (archive_key, {SUPERSEDED_COLUMNS}) VALUES ({question_marks(9)})",
        db.execute(f"SELECT ?, {SUPERSEDED_COLUMNS} FROM _superseded WHERE source_id = ?", (key, source_id)),
    )


def index_superseded(
    db: sqlite3.Connection, archive: Archive, source_id: int, key: int, record_ids: Iterator[int]
) -> None:
    """Give the index those that only the archive knows, and the archive's account of the others."""
    known: dict[bytes, list[int]] = {}
    for record_id, fingerprint in db.execute(
        "SELECT record_id, fingerprint FROM _superseded WHERE source_id = ? ORDER BY 1 DESC", (source_id,)
    ):
        known.setdefault(fingerprint, []).append(record_id)
    sql = f"SELECT fingerprint, {SUPERSEDED_COLUMNS} FROM superseded_records WHERE archive_key = ? ORDER BY rowid"
    for fingerprint, *row in archive.db.execute(sql, (key,)):
        record_id = known[fingerprint].pop() if known.get(fingerprint) else next(record_ids)
        db.execute(NOTE_SUPERSEDED, (record_id, source_id, *row))
