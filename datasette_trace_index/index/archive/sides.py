"""Side files in the archive. As with Sources, a version is let go only for one that starts with all its bytes."""

import os
import sqlite3
from contextlib import nullcontext
from typing import NamedTuple

from ...sources.streams import Opener, hash_next, starts_with
from .chunks import Chunks, drop_chunks


class SideVersion(NamedTuple):
    side_id: int
    name: str  # its path from the Source's folder
    stamp: str
    length: int

    @property
    def owner(self) -> int:
        """Of its chunks."""
        return -self.side_id


class Sides:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def of(self, key: int, name: str | None = None) -> list[SideVersion]:
        """The oldest first."""
        where, parameters = ("", (key,)) if name is None else ("AND name = ?", (key, os.fsencode(name)))
        rows = self._db.execute(
            f"SELECT side_id, name, stamp, length FROM sides WHERE archive_key = ? {where} ORDER BY 1",
            parameters,
        )
        return [SideVersion(side_id, os.fsdecode(name), *rest) for side_id, name, *rest in rows]

    def opener(self, side: SideVersion) -> Opener:
        return lambda: nullcontext(Chunks(self._db, side.owner))

    def digest(self, side: SideVersion) -> bytes | None:
        """None if it is damaged."""
        try:
            hasher, length = hash_next(Chunks(self._db, side.owner))
        except OSError:
            return None
        return hasher.digest() if length >= side.length else None

    def add(self, key: int, name: str, stamp: str, length: int) -> SideVersion:
        """Add its chunks next, and then call `drop_prefixes`."""
        values = key, os.fsencode(name), stamp, length
        cursor = self._db.execute("INSERT INTO sides VALUES (NULL, ?, ?, ?, ?)", values)
        return SideVersion(cursor.lastrowid or 0, name, stamp, length)

    def drop_prefixes(self, key: int, new: SideVersion) -> None:
        """Of two versions of which one starts with the other, keep the longer."""
        for old in self.of(key, new.name)[:-1]:
            shorter, longer = (new, old) if new.length < old.length else (old, new)
            digest = self.digest(shorter)
            is_mended = digest is None and old.length == new.length
            if is_mended or (digest and starts_with(self.opener(longer), shorter.length, digest)):
                self.drop(shorter)
                self._db.execute("UPDATE sides SET stamp = ? WHERE side_id = ?", (new.stamp, longer.side_id))
                if shorter is new:
                    return

    def drop(self, side: SideVersion) -> None:
        drop_chunks(self._db, side.owner)
        self._db.execute("DELETE FROM sides WHERE side_id = ?", (side.side_id,))
