"""Which Source a file is. Files of which one is a prefix of the other are one; copies that diverge are two."""

import os
import sqlite3
from typing import Literal

from blake3 import blake3
from msgspec import Struct

from ...sources.framing import blocks, framer_for, open_source
from ...sources.recognition import Recognition
from ..storage.catalog import KnownSource, known_sources, locator, paths_of
from ..storage.sql import scalar

Change = Literal["new", "same", "shorter", "grown", "rewritten"]


class Neighbours(Struct):
    """All that a match depends on in the index. If it is still equal later, the match still stands."""

    candidates: list[KnownSource]
    # The Source of this Session that the same path held in full, if any.
    previous: KnownSource | None


class Match(Struct):
    change: Change
    source: KnownSource | None = None
    held: int = 0  # the bytes that file and Source have in common
    prefix: blake3 | None = None  # has hashed them
    retired: KnownSource | None = None  # overwritten with another Source's bytes


def neighbours(db: sqlite3.Connection, path: str, found: Recognition) -> Neighbours:
    is_known = """SELECT EXISTS (SELECT 1 FROM _sources WHERE head = ?)
                      OR EXISTS (SELECT 1 FROM _files WHERE path = ?)"""
    if not scalar(db, is_known, found.head, os.fsencode(path)):
        return Neighbours([], None)
    candidates = known_sources(
        db,
        "head = ?1 AND runtime = ?2" + (" AND identity IN (?3, '')" if found.identity else " AND ?3 = ''"),
        found.head,
        found.runtime,
        found.identity,
    )
    previous = known_sources(
        db,
        """source_id = (SELECT source_id FROM _files WHERE path = ?1) AND runtime = ?2 AND identity IN (?3, '')
           AND (locator = ?4 OR length = (SELECT length FROM _files WHERE path = ?1))""",
        os.fsencode(path),
        found.runtime,
        found.identity,
        locator(path),
    )
    return Neighbours(candidates, previous[0] if previous else None)


def match(db: sqlite3.Connection, path: str, found: Recognition, near: Neighbours) -> Match:
    previous = near.previous
    ordered = sorted(near.candidates, key=lambda candidate: candidate != previous)
    matched = next(
        filter(None, (_compare(db, path, found, candidate) for candidate in ordered)), Match("new")
    )
    if previous is None or matched.source == previous or _has_other_copy(db, path, previous):
        return matched
    if matched.source is None:
        return Match("rewritten", previous)
    matched.retired = previous
    return matched


def _compare(db: sqlite3.Connection, path: str, found: Recognition, source: KnownSource) -> Match | None:
    prefix, held, has_more = _hash_prefix(path, source.content.length)
    if held < source.content.length:
        return Match("shorter", source, held) if _has_its_records(db, path, found, source) else None
    if prefix.digest() != source.content.digest:
        return None
    return Match("grown" if has_more else "same", source, held, prefix)


def _hash_prefix(path: str, length: int) -> tuple[blake3, int, bool]:
    prefix, held = blake3(), 0
    with open_source(path) as stream:
        for block in blocks(stream, length):
            prefix.update(block)
            held += len(block)
        return prefix, held, bool(stream.read(1))


def _has_its_records(db: sqlite3.Connection, path: str, found: Recognition, source: KnownSource) -> bool:
    sql = "SELECT start, fingerprint FROM _records WHERE source_id = ? ORDER BY position"
    indexed = iter(db.execute(sql, (source.source_id,)).fetchall())
    framer = framer_for(found.is_document)
    with open_source(path) as stream:
        for block in blocks(stream):
            if any(
                next(indexed, None) != (start, fingerprint) for start, _, fingerprint, _ in framer.feed(block)
            ):
                return False
    # The cut may fall between a line and its CR.
    return all(
        next(indexed, None) in ((start, fingerprint), (start, blake3(bytes(raw or b"") + b"\r").digest()))
        for start, _, fingerprint, raw in framer.finish()
    )


def _has_other_copy(db: sqlite3.Connection, path: str, source: KnownSource) -> bool:
    for other in paths_of(db, source.source_id):
        try:
            if (
                other != path
                and _hash_prefix(other, source.content.length)[0].digest() == source.content.digest
            ):
                return True
        except OSError:
            continue
    return False
