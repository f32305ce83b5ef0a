"""Which Source a file is. There is one rule, and it never takes a Source away:

1. A file that starts with a Source, or that a Source starts with, is that Source.
2. Otherwise it is a rewrite of the Source that its place held, if the two have some history in common
   and no other file still holds that Source.
3. Otherwise it is a new Source, even of a Session that is known.
"""

import os
import sqlite3
from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from typing import Literal

import msgspec
from blake3 import blake3
from msgspec import Struct

from ...adapters.facts import PLACE_BITS, ItemFact, ItemRef
from ...adapters.registry import adapters
from ...sources.framing import framer_for
from ...sources.places import locator, opener
from ...sources.recognition import Recognition
from ...sources.records import records
from ...sources.streams import Opener, blocks, hash_next, starts_with
from ..archive.growth import extends
from ..storage.catalog import KnownSource, known_source, known_sources, paths_of
from ..storage.sql import column, scalar

Change = Literal["new", "same", "shorter", "grown", "rewritten"]


class Neighbours(Struct):
    """All that a match depends on in the index. If it is still equal later, the match still stands."""

    candidates: list[KnownSource]
    # The Source of this Session that the same place held in full, if any.
    previous: KnownSource | None


class Match(Struct):
    change: Change  # "rewritten" still depends on `Rewrite.shares_history`
    source: KnownSource | None = None
    held: int = 0  # the bytes that file and Source have in common
    prefix: blake3 | None = None  # has hashed them


class Rewrite(Struct):
    """How a Source's new bytes stand to its stored facts."""

    shares_history: bool
    # Its Runtime changes Records in place, so they are known by locator, and Items and Loops by key.
    in_place: bool = False
    lost: list[ItemRef] = []  # the Items that such a change took back


def neighbours(db: sqlite3.Connection, path: str, found: Recognition) -> Neighbours:
    is_known = """SELECT EXISTS (SELECT 1 FROM _sources WHERE head = ?)
                      OR EXISTS (SELECT 1 FROM _files WHERE path = ?)"""
    if not scalar(db, is_known, found.head, os.fsencode(path)):
        return Neighbours([], None)
    candidates = known_sources(
        db,
        "standing = 0 AND head = ?1 AND runtime = ?2"
        + (" AND identity IN (?3, '')" if found.identity else " AND ?3 = ''"),
        found.head,
        found.runtime,
        found.identity,
    )
    previous = known_source(
        db,
        """source_id = (SELECT source_id FROM _files WHERE path = ?1) AND runtime = ?2 AND identity IN (?3, '')
           AND (locator = ?4 OR length = (SELECT length FROM _files WHERE path = ?1))""",
        os.fsencode(path),
        found.runtime,
        found.identity,
        locator(path),
    )
    return Neighbours(candidates, previous)


def match(db: sqlite3.Connection, path: str, opened: Opener, found: Recognition, near: Neighbours) -> Match:
    previous = near.previous
    for candidate in sorted(near.candidates, key=lambda candidate: candidate != previous):
        if matched := as_prefix(db, opened, found, candidate):
            return matched
    if previous is None or _has_other_copy(db, path, previous):
        return Match("new")
    return Match("rewritten", previous)


def as_prefix(
    db: sqlite3.Connection, opened: Opener, found: Recognition, source: KnownSource
) -> Match | None:
    with opened() as stream:
        prefix, held = hash_next(stream, source.content.length)
        has_more = bool(stream.read(1))
    if held < source.content.length:
        return Match("shorter", source, held) if _has_its_records(db, opened, found, source) else None
    if prefix.digest() != source.content.digest:
        return None
    if has_more and found.layout == "changes":
        return Match("rewritten", source)  # a further line may change any part of the document
    return Match("grown" if has_more else "same", source, held, prefix)


def _has_its_records(db: sqlite3.Connection, opened: Opener, found: Recognition, source: KnownSource) -> bool:
    sql = "SELECT start, fingerprint FROM _records WHERE source_id = ? ORDER BY position"
    indexed = iter(db.execute(sql, (source.source_id,)).fetchall())
    framer = framer_for(found.layout)
    with opened() as stream:
        for block in blocks(stream):
            for (start, _, fingerprint, *_), _ in records(framer.feed(block)):
                if next(indexed, None) != (start, fingerprint):
                    return False
    # The cut may fall between a line and its CR.
    return all(
        next(indexed, None) in ((start, fingerprint), (start, blake3(bytes(raw or b"") + b"\r").digest()))
        for (start, _, fingerprint, raw, _), _ in records(framer.finish())
    )


def _has_other_copy(db: sqlite3.Connection, path: str, source: KnownSource) -> bool:
    return any(
        starts_with(opener(other, adapters()), source.content.length, source.content.digest)
        for other in paths_of(db, source.source_id)
        if other != path
    )


def compare_lines(db: sqlite3.Connection, source_id: int, fingerprints: Collection[bytes]) -> Rewrite:
    """A line with neither a time nor an Item, such as a setting, is written alike by any continuation.
    So it is no sign of a common history."""
    sql = f"""SELECT fingerprint FROM _records r WHERE source_id = ? AND (occurred_at IS NOT NULL OR EXISTS (
                  SELECT 1 FROM _items WHERE source_id = r.source_id
                  AND ref >= r.position << {PLACE_BITS} AND ref < (r.position + 1) << {PLACE_BITS}))"""
    telling = column(db, sql, source_id)
    return Rewrite(not telling or any(fingerprint in fingerprints for fingerprint in telling))


def compare_in_place(
    db: sqlite3.Connection, source_id: int, fingerprints: Collection[bytes], items: Iterable[ItemFact]
) -> Rewrite:
    """Bytes change here at every save, so the Items decide: each must still be there, and may only have gone on."""
    by_key: defaultdict[int, deque[ItemFact]] = defaultdict(deque)
    for item in items:
        by_key[item.key].append(item)
    stored = db.execute(
        """SELECT ref, key, fingerprint, text, value FROM _items i JOIN _records USING (record_id)
           LEFT JOIN _blobs USING (blob_id) WHERE i.source_id = ? ORDER BY ref""",
        (source_id,),
    )
    rewrite = Rewrite(False, in_place=True)
    for ref, key, fingerprint, text, value in stored:
        successor = by_key[key].popleft() if by_key[key] else None
        rewrite.shares_history |= successor is not None
        if fingerprint not in fingerprints and not (successor and _goes_on(successor, text, value)):
            rewrite.lost.append(ref)
    rewrite.shares_history |= not rewrite.lost
    return rewrite


def _goes_on(item: ItemFact, text: str | None, value: str) -> bool:
    arguments = msgspec.json.decode(value).get("arguments")
    return extends(item.text, text) and extends(getattr(item.value, "arguments", None), arguments)
