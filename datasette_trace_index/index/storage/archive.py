"""The archive: a second SQLite file that holds, compressed, the very bytes that were indexed."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import zstandard

from ...errors import TraceIndexError
from .catalog import CONTENT_COLUMNS, Content, content_values
from .database import NOTHING_TO_LOSE, connect, create_private, is_damage
from .locations import archive_path
from .sql import column, marks, scalar

_APPLICATION_ID = 0x54524941  # "TRIA"
_FORMAT = 1
DAMAGED_ARCHIVE = (
    "Move it away and keep it: the next build archives the traces on disk, and the index keeps its facts."
)
_SCHEMA = f"""
{NOTHING_TO_LOSE};
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE _meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE _tombstones (digest BLOB PRIMARY KEY) WITHOUT ROWID;
-- A Source's versions share a lineage. A version grows; a rewrite supersedes it.
CREATE TABLE versions (
    version_id INTEGER PRIMARY KEY AUTOINCREMENT, superseded INTEGER NOT NULL DEFAULT 0,
    runtime TEXT, identity TEXT, origin TEXT, is_document INTEGER, head BLOB, metadata BLOB,
    lineage INTEGER, revision INTEGER, length INTEGER, digest BLOB
);
CREATE INDEX versions_by_lineage ON versions (lineage, superseded, revision);
CREATE TABLE paths (
    version_id INTEGER, path BLOB, length INTEGER, noted_at INTEGER, PRIMARY KEY (version_id, path)
) WITHOUT ROWID;
CREATE TABLE sides (
    side_id INTEGER PRIMARY KEY AUTOINCREMENT, lineage INTEGER, name BLOB, stamp TEXT, UNIQUE (lineage, name)
);
-- Each is one zstd frame. `owner` is a version_id, or a side_id negated.
CREATE TABLE chunks (owner INTEGER, start INTEGER, data BLOB, UNIQUE (owner, start));
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {_FORMAT};
COMMIT;
"""


class Version(NamedTuple):
    version_id: int
    superseded: bool
    content: Content


def compressor() -> Callable[[bytes], bytes]:
    """For one thread."""
    # Traces repeat long stretches, far apart: this is a tenth quicker than level 1, and about as small.
    parameters = zstandard.ZstdCompressionParameters.from_level(
        1, min_match=7, hash_log=13, window_log=21, write_checksum=True
    )
    return zstandard.ZstdCompressor(compression_params=parameters).compress


class ArchivedBytes:
    """A version or a side file as a stream. Raises OSError where the archive is damaged."""

    def __init__(self, db: sqlite3.Connection, owner: int) -> None:
        self._db, self._owner = db, owner
        self._offset = self._start = 0
        self._plain = b""

    def seek(self, offset: int, /) -> int:
        self._offset = offset
        return offset

    def read(self, size: int, /) -> bytes:
        pieces = []
        while size > 0 and (0 <= self._offset - self._start < len(self._plain) or self._load()):
            piece = self._plain[self._offset - self._start : self._offset - self._start + size]
            pieces.append(piece)
            self._offset += len(piece)
            size -= len(piece)
        return b"".join(pieces)

    def _load(self) -> bool:
        try:
            row = self._db.execute(
                "SELECT start, data FROM chunks WHERE owner = ? AND start <= ? ORDER BY start DESC LIMIT 1",
                (self._owner, self._offset),
            ).fetchone()
            if row is None or (self._plain and row[0] == self._start):
                return False
            self._start, self._plain = row[0], zstandard.decompress(row[1])
        except (zstandard.ZstdError, sqlite3.DatabaseError) as error:
            raise OSError(f"the archive is damaged ({error})") from error
        return bool(self._offset < self._start + len(self._plain))


class Archive:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    @classmethod
    def open(cls, index: Path, *, write: bool = False) -> "Archive | None":
        """The archive beside an index, if there is one."""
        path = archive_path(index)
        if not path.exists():
            return None
        db = connect(path, write=write)
        try:
            found = scalar(db, "PRAGMA application_id"), scalar(db, "PRAGMA user_version")
            is_empty = not scalar(db, "SELECT count(*) FROM sqlite_master")
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            found, is_empty = (None, None), False
        if found == (_APPLICATION_ID, _FORMAT):
            return cls(db)
        db.close()
        if is_empty:
            return None
        if found[0] == _APPLICATION_ID:
            raise TraceIndexError(f"A newer trace-index wrote {path}. Upgrade to open it.")
        raise TraceIndexError(f"{path} is damaged or is not an archive. {DAMAGED_ARCHIVE}")

    @classmethod
    def prepare(cls, index: Path) -> None:
        if archive := cls.open(index):
            archive.close()
            return
        create_private(archive_path(index))
        with closing(connect(archive_path(index), write=True)) as db:
            db.executescript(_SCHEMA)

    def close(self) -> None:
        self.db.close()

    # Reading

    def versions(self, where: str = "1", *parameters: object) -> list[Version]:
        rows = self.db.execute(
            f"SELECT version_id, superseded, {CONTENT_COLUMNS} FROM versions WHERE {where} ORDER BY version_id",
            parameters,
        )
        return [Version(row[0], bool(row[1]), Content(*row[2:])) for row in rows]

    def current(self, lineage: int) -> Version | None:
        return next(iter(self.versions("lineage = ? AND NOT superseded", lineage)), None)

    def revisions(self) -> dict[int, int]:
        """The revision that is held of each lineage."""
        return dict(self.db.execute("SELECT lineage, revision FROM versions WHERE NOT superseded"))

    def open_version(self, version_id: int) -> AbstractContextManager[ArchivedBytes]:
        return nullcontext(ArchivedBytes(self.db, version_id))

    def paths(self, version_id: int) -> list[tuple[str, int]]:
        """Each file that held the version and how much of it, the fullest first."""
        rows = self.db.execute(
            "SELECT path, length FROM paths WHERE version_id = ? ORDER BY length DESC, path", (version_id,)
        )
        return [(os.fsdecode(path), length) for path, length in rows]

    def last_holder(self) -> dict[str, int]:
        """The current version that was last seen at each path."""
        sql = "SELECT path, version_id FROM paths JOIN versions USING (version_id) WHERE NOT superseded ORDER BY noted_at"
        return {os.fsdecode(path): version_id for path, version_id in self.db.execute(sql)}

    def damaged_chunks(self) -> int:
        """Each frame carries a checksum."""
        damaged, decompress = 0, zstandard.ZstdDecompressor().decompress
        for (data,) in self.db.execute("SELECT data FROM chunks"):
            try:
                decompress(data)
            except zstandard.ZstdError:
                damaged += 1
        return damaged

    def sides(self, lineage: int) -> Iterator[tuple[str, str, ArchivedBytes]]:
        """Name, stamp and bytes of each attached file."""
        rows = self.db.execute("SELECT side_id, name, stamp FROM sides WHERE lineage = ?", (lineage,))
        for side_id, name, stamp in rows.fetchall():
            yield os.fsdecode(name), stamp, ArchivedBytes(self.db, -side_id)

    # Writing, inside the caller's transaction

    def extend(self, content: Content) -> int:
        """Record that a lineage's current version is now `content`, and return its id."""
        version_id = self._current_id(content.lineage)
        values = content_values(content)
        self.db.execute(
            f"UPDATE versions SET ({CONTENT_COLUMNS}) = ({marks(len(values))}) WHERE version_id = ?",
            (*values, version_id),
        )
        return int(version_id)

    def add(self, content: Content) -> int:
        values = content_values(content)
        cursor = self.db.execute(
            f"INSERT INTO versions ({CONTENT_COLUMNS}) VALUES ({marks(len(values))})", values
        )
        return cursor.lastrowid or 0

    def supersede(self, lineage: int) -> int | None:
        """Keep a lineage's current version only as history; its id, if there was one."""
        version_id: int | None = self._current_id(lineage)
        if version_id:
            self.db.execute("UPDATE versions SET superseded = 1 WHERE version_id = ?", (version_id,))
        return version_id

    def add_chunk(self, owner: int, start: int, compressed: bytes) -> None:
        self.db.execute("INSERT INTO chunks VALUES (?, ?, ?)", (owner, start, compressed))

    def add_side(self, lineage: int, name: bytes, stamp: str) -> int:
        """Replace an attached file, and return the owner of its chunks."""
        self._drop_sides("lineage = ? AND name = ?", lineage, name)
        cursor = self.db.execute("INSERT INTO sides VALUES (NULL, ?, ?, ?)", (lineage, name, stamp))
        return -(cursor.lastrowid or 0)

    def note_path(self, lineage: int, path: str, length: int, *, moved: bool) -> None:
        """Remember a file that holds `length` bytes of a lineage. If it may have `moved` here, forget
        the places that are now empty and held no more."""
        version_id = self._current_id(lineage)
        if version_id is None:
            return
        for other, held in self.paths(version_id) if moved else ():
            if held <= length and not os.path.lexists(other):
                self.db.execute(
                    "DELETE FROM paths WHERE version_id = ? AND path = ?", (version_id, os.fsencode(other))
                )
        # A file that was cut is restored as it was at its longest.
        self.db.execute(
            "INSERT INTO paths VALUES (?, ?, ?, ?) ON CONFLICT (version_id, path)"
            " DO UPDATE SET length = max(length, excluded.length), noted_at = excluded.noted_at",
            (version_id, os.fsencode(path), length, time.time_ns()),
        )

    def drop_version(self, version_id: int) -> None:
        for table, key in (("chunks", "owner"), ("paths", "version_id"), ("versions", "version_id")):
            self.db.execute(f"DELETE FROM {table} WHERE {key} = ?", (version_id,))

    def drop_lineage(self, lineage: int) -> None:
        for version_id in column(self.db, "SELECT version_id FROM versions WHERE lineage = ?", lineage):
            self.drop_version(version_id)
        self._drop_sides("lineage = ?", lineage)

    def _drop_sides(self, where: str, *parameters: object) -> None:
        self.db.execute(
            f"DELETE FROM chunks WHERE owner IN (SELECT -side_id FROM sides WHERE {where})", parameters
        )
        self.db.execute(f"DELETE FROM sides WHERE {where}", parameters)

    def _current_id(self, lineage: int) -> Any:
        return scalar(
            self.db, "SELECT version_id FROM versions WHERE lineage = ? AND NOT superseded", lineage
        )
