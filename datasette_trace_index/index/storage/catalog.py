"""What the index and the archive know of a Source's bytes."""

import os
import sqlite3
from collections.abc import Set

from blake3 import blake3
from msgspec import Struct

from ...model.native_ids import opaque_id
from ...sources.framing import Layout
from .origins import LOCAL, Standing
from .sql import column, question_marks

# The stamp of a `_files` row that no build on this machine has confirmed. A server never opens such a path.
UNCONFIRMED = "?"
SESSION_TOMBSTONE_BYTES = 16
# Of a superseded Record, alike in the index and the archive.
SUPERSEDED_COLUMNS = "revision, position, start, stop, fingerprint, occurred_at, native_locator, seen_at"
NOTE_SUPERSEDED = f"""
INSERT OR REPLACE INTO _superseded (record_id, source_id, {SUPERSEDED_COLUMNS}) VALUES ({question_marks(10)})
"""


class Content(Struct):
    """One state of a Source. With its bytes, this is enough to project it."""

    runtime: str
    identity: str  # the main Session's native id, or ""
    first_path: str  # the one that its adapter is told, since a path can carry identity
    layout: Layout
    head: bytes
    metadata: bytes  # small side files, by name
    archive_key: int  # a random name that the index and the archive share
    revision: int = 1  # rises at every change, and so tells which of the two is ahead
    length: int = 0
    digest: bytes = b""
    origin: str = LOCAL
    standing: int = Standing.OWN

    @property
    def is_told(self) -> bool:
        """Whether its bytes are a telling (receiving/telling.py), and not a trace."""
        return self.standing >= Standing.INDEXED


class KnownSource(Struct):
    source_id: int
    locator: str
    consumed: int
    archived: bool
    rules: str
    content: Content


CONTENT_COLUMNS = ", ".join(Content.__struct_fields__)


def known_source(db: sqlite3.Connection, where: str, *parameters: object) -> KnownSource | None:
    return next(iter(known_sources(db, where, *parameters)), None)


def known_sources(db: sqlite3.Connection, where: str, *parameters: object) -> list[KnownSource]:
    rows = db.execute(
        f"SELECT source_id, locator, consumed, archived, rules, {CONTENT_COLUMNS} FROM _sources"
        f" WHERE {where} ORDER BY source_id",
        parameters,
    )
    return [KnownSource(row[0], row[1], row[2], row[3], row[4], Content(*row[5:])) for row in rows]


def paths_of(
    db: sqlite3.Connection, source_id: int, *, holding: int = 0, unconfirmed: bool = False
) -> list[str]:
    """The places that a build found to hold a Source, or so many bytes of it; the fullest first."""
    sql = "SELECT path FROM _files WHERE source_id = ? AND length >= ? AND (stamp != ? OR ?) ORDER BY length DESC, path"
    return [os.fsdecode(path) for path in column(db, sql, source_id, holding, UNCONFIRMED, unconfirmed)]


def new_archive_key() -> int:
    return int.from_bytes(os.urandom(8)) >> 1


def tombstones_for(runtime: str, name: str | bytes) -> list[bytes]:
    """A Session also has one for the id that it has in a snapshot of numbers only."""
    names: list[str | bytes] = [name, opaque_id(name).encode()] if isinstance(name, str) else [name]
    return [tombstone(runtime, each) for each in names]


def is_forgotten(tombstones: Set[bytes], runtime: str, name: str | bytes) -> bool:
    return bool(tombstones) and not tombstones.isdisjoint(tombstones_for(runtime, name))


def tombstone(runtime: str, name: str | bytes) -> bytes:
    """For a Session's native id, or for a Source's head. Their lengths tell the two apart."""
    if isinstance(name, bytes):
        return blake3(runtime.encode() + b"\0" + name).digest(SESSION_TOMBSTONE_BYTES + 4)
    return blake3(f"{runtime}\0{name}".encode()).digest(SESSION_TOMBSTONE_BYTES)
