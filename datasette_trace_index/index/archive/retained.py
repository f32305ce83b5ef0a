"""Reading a Source again as it was indexed."""

import sqlite3
from collections.abc import Iterator

import msgspec

from ...adapters.reader import Projector
from ...adapters.registry import adapters
from ...sources.places import opener
from ...sources.streams import Opener
from ..storage.catalog import Content, KnownSource, paths_of
from .archive import Archive


def retained(
    db: sqlite3.Connection, archive: Archive | None, key: int, source: KnownSource | None
) -> Iterator[tuple[Content, str | None, Opener]]:
    """Each place that may still hold a Source's bytes: the archive (no path), then its files.
    The caller checks the bytes against the content's digest."""
    version = archive.current(key) if archive else None
    if archive and version and (source is None or version.content.revision >= source.content.revision):
        yield version.content, None, archive.opener(version.version_id)
    if source:
        for path in paths_of(db, source.source_id):
            yield source.content, path, opener(path, adapters())
    elif archive and version:
        for path, _ in archive.paths(version.version_id):
            yield version.content, path, opener(path, adapters())


def projector_for(content: Content, state: bytes | None = None) -> Projector:
    metadata = msgspec.msgpack.decode(content.metadata)
    return Projector(adapters()[content.runtime], content.first_path, content.identity, metadata, state)
