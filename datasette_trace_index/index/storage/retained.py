"""Reading a Source again as it was indexed."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager

import msgspec

from ...adapters.reader import Projector
from ...adapters.registry import adapters
from ...sources.framing import Stream, open_source
from .archive import Archive
from .catalog import Content, KnownSource, paths_of


def retained(
    db: sqlite3.Connection, archive: Archive | None, lineage: int, source: KnownSource | None
) -> Iterator[tuple[Content, str | None, AbstractContextManager[Stream]]]:
    """Each place that may still hold a Source's bytes: the archive (no path), then its files."""
    version = archive.current(lineage) if archive else None
    if archive and version and (source is None or version.content.revision >= source.content.revision):
        yield version.content, None, archive.open_version(version.version_id)
    if source:
        for path in paths_of(db, source.source_id):
            yield source.content, path, open_source(path)


def projector_for(content: Content, state: bytes | None = None) -> Projector:
    metadata = msgspec.msgpack.decode(content.metadata)
    return Projector(adapters()[content.runtime], content.origin, content.identity, metadata, state)
