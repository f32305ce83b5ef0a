"""A Source's versions in the archive, and the places that held them."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, Self

from msgspec.structs import astuple

from ...sources.places import is_gone
from ...sources.streams import Opener, Stream, starts_with
from ..storage.catalog import CONTENT_COLUMNS, Content
from ..storage.locations import archive_path
from ..storage.sql import column, question_marks, scalar
from .chunks import Chunks, apply_patch, damage_as_os_error, drop_chunks
from .opening import connect_archive, create_archive
from .sides import Sides


class Version(NamedTuple):
    version_id: int
    superseded: bool
    content: Content


class Archive:
    """Whatever writes does so inside the caller's transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db, self.sides = db, Sides(db)
        self._last_patched = 0, b""

    @classmethod
    def open(cls, index: Path, *, write: bool = False) -> Self | None:
        """The archive beside an index, if there is one."""
        db = connect_archive(archive_path(index), write=write)
        return cls(db) if db else None

    @classmethod
    def prepare(cls, index: Path, *, create: bool) -> None:
        """Migrate it, or create it if asked. The caller holds the write lock."""
        if archive := cls.open(index, write=True):
            archive.close()
        elif create:
            create_archive(archive_path(index))

    def close(self) -> None:
        self.db.close()

    # Reading

    def versions(self, where: str = "1", *parameters: object) -> list[Version]:
        rows = self.db.execute(
            f"SELECT version_id, superseded, {CONTENT_COLUMNS} FROM versions WHERE {where} ORDER BY version_id",
            parameters,
        )
        return [Version(row[0], bool(row[1]), Content(*row[2:])) for row in rows]

    def newest_first(self, where: str = "1") -> list[Version]:
        """Source by Source: the order in which patches are quickest to read."""
        return sorted(self.versions(where), key=lambda each: (each.content.archive_key, -each.version_id))

    def current(self, key: int) -> Version | None:
        return next(iter(self.versions("archive_key = ? AND superseded = 0", key)), None)

    def revisions(self) -> dict[int, int]:
        """The revision that is held of each Source."""
        return dict(self.db.execute("SELECT archive_key, revision FROM versions WHERE NOT superseded"))

    def version_at(self, key: int, revision: int) -> int | None:
        """The version that a Source was at in that revision; or the last, if the archive is behind."""
        sql = """SELECT coalesce(min(iif(revision >= ?, version_id, NULL)), max(version_id))
                 FROM versions WHERE archive_key = ?"""
        version_id: int | None = scalar(self.db, sql, revision, key)
        return version_id

    def opener(self, version_id: int) -> Opener:
        return partial(self._open, version_id)

    @contextmanager
    def _open(self, version_id: int) -> Iterator[Stream]:
        patched = self._patched(version_id)
        yield Chunks(self.db, version_id) if patched is None else BytesIO(patched)

    def _patched(self, version_id: int) -> bytes | None:
        """None unless it is kept as a patch. Its base may be one too, so it is quickest to read the newest first."""
        sql = """SELECT base_id, base_length, (SELECT data FROM chunks WHERE owner = version_id)
                 FROM versions WHERE version_id = ? AND base_id > version_id"""
        patches, base_id = [], version_id
        with damage_as_os_error():
            while base_id != self._last_patched[0] and (row := self.db.execute(sql, (base_id,)).fetchone()):
                base_id = row[0]
                patches.append(row[1:])
        if base_id == self._last_patched[0]:
            data = self._last_patched[1]
        elif patches:
            data = Chunks(self.db, base_id).read(patches[-1][0])
        else:
            return None
        for base_length, patch in reversed(patches):
            data = apply_patch(patch, data[:base_length])
        self._last_patched = version_id, data
        return data

    def is_whole(self, version: Version) -> bool:
        return starts_with(self.opener(version.version_id), version.content.length, version.content.digest)

    def paths(self, version_id: int) -> list[tuple[str, int]]:
        """Each place that held the version and how much of it, the fullest first."""
        rows = self.db.execute(
            "SELECT path, length FROM paths WHERE version_id = ? ORDER BY length DESC, path", (version_id,)
        )
        return [(os.fsdecode(path), length) for path, length in rows]

    def last_holders(self) -> dict[str, int]:
        """The key of the Source that was last seen at each place."""
        sql = "SELECT path, archive_key FROM paths JOIN versions USING (version_id) ORDER BY noted_at"
        return {os.fsdecode(path): key for path, key in self.db.execute(sql)}

    # Writing

    def add(self, content: Content) -> int:
        values = astuple(content)
        cursor = self.db.execute(
            f"INSERT INTO versions ({CONTENT_COLUMNS}) VALUES ({question_marks(len(values))})", values
        )
        return cursor.lastrowid or 0

    def extend(self, content: Content) -> int:
        """Record that a Source's current version is now `content`, and return its id."""
        version_id = self._current_id(content.archive_key)
        values = astuple(content)
        self.db.execute(
            f"UPDATE versions SET ({CONTENT_COLUMNS}) = ({question_marks(len(values))}) WHERE version_id = ?",
            (*values, version_id),
        )
        return version_id or 0

    def note_path(self, key: int, path: str, length: int, *, moved: bool) -> None:
        """Remember a place that holds `length` bytes of a Source. If it may have `moved` here, forget
        the places that are now empty and held no more."""
        version_id = self._current_id(key)
        if version_id is None:
            return
        for other, held in self.paths(version_id) if moved else ():
            if held <= length and is_gone(other):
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
        drop_chunks(self.db, version_id)
        for table in ("paths", "versions"):
            self.db.execute(f"DELETE FROM {table} WHERE version_id = ?", (version_id,))

    def drop_source(self, key: int) -> None:
        for version_id in column(self.db, "SELECT version_id FROM versions WHERE archive_key = ?", key):
            self.drop_version(version_id)
        for side in self.sides.of(key):
            self.sides.drop(side)
        self.db.execute("DELETE FROM superseded_records WHERE archive_key = ?", (key,))

    def _current_id(self, key: int) -> int | None:
        sql = "SELECT version_id FROM versions WHERE archive_key = ? AND superseded = 0"
        version_id: int | None = scalar(self.db, sql, key)
        return version_id
