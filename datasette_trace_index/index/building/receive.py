"""Which Source a received one is. A trace that was read here is never changed by it.

1. If a Source is equal to it or starts with it, it is that Source.
2. If it starts with a received Source, that has grown.
3. Otherwise it is a rewrite of the Source that the same file gave before, if no other file gave that too.
4. Otherwise it is a new Source.
"""

import os
import sqlite3
from contextlib import AbstractContextManager

import msgspec
from msgspec import structs

from ...sources.recognition import Recognition
from ..receiving.files import KeptOpen, blaming_the_file
from ..receiving.offers import Offer
from ..storage.catalog import Content, KnownSource, known_source, known_sources, new_archive_key
from ..storage.origins import Standing
from ..storage.sql import scalar
from .matching import Match, Neighbours, as_prefix
from .tasks import ReceivedTask


def open_offer(files: KeptOpen, task: ReceivedTask) -> AbstractContextManager[Offer]:
    from ..receiving.archives import offer_source
    from ..receiving.indexes import offer_session

    return (offer_source if task.kind == "archive" else offer_session)(files, task.path, task.name)


def neighbours_of_arrival(db: sqlite3.Connection, task: ReceivedTask, found: Recognition) -> Neighbours:
    name = found.runtime, found.identity
    previous = known_source(
        db,
        """source_id = (SELECT source_id FROM _arrivals WHERE path = ? AND name = ?) AND runtime = ? AND identity = ?
           AND standing > 0 AND (SELECT count(*) FROM _arrivals WHERE source_id = _sources.source_id) = 1""",
        os.fsencode(task.path),
        task.name,
        *name,
    )
    return Neighbours(
        known_sources(db, "head = ? AND runtime = ? AND identity = ?", found.head, *name), previous
    )


def match_offer(db: sqlite3.Connection, offer: Offer, found: Recognition, near: Neighbours) -> Match:
    offered = offer.content
    candidates = sorted(near.candidates, key=lambda source: source.content.standing)
    for source in candidates:
        if (source.content.digest, source.content.is_told) == (offered.digest, offered.is_told):
            return Match("same", source, offered.length)
    for source in () if offered.is_told else candidates:
        matched = None if source.content.is_told else as_prefix(db, offer.opened, found, source)
        if matched and (matched.change != "grown" or source.content.standing != Standing.OWN):
            return matched
    if near.previous and _may_replace(db, offer, near.previous):
        return Match("rewritten", near.previous)
    return Match("new")


def _may_replace(db: sqlite3.Connection, offer: Offer, previous: KnownSource) -> bool:
    """A rewritten trace leaves its superseded Records behind. A telling leaves nothing, so it must not tell less."""
    if offer.content.standing != previous.content.standing:
        return False
    if not offer.content.is_told:
        return True
    from ..receiving.telling import decode_telling

    with offer.opened() as stream, blaming_the_file():
        telling = decode_telling(stream.read(offer.content.length))
    sql = """SELECT items <= ?
                 AND (SELECT count(*) FROM _calls WHERE session_id = p.session_id AND source_id = p.source_id) <= ?
                 AND (SELECT count(fingerprint) FROM _records WHERE source_id = p.source_id) <= ?
             FROM _parts p WHERE source_id = ?"""
    evidence = sum(record.length > 0 for record in telling.records)
    return bool(scalar(db, sql, len(telling.items), len(telling.calls), evidence, previous.source_id))


def content_as_received(offered: Content, origin: str, matched: Match) -> Content:
    """Its length and digest are of the bytes already known."""
    fresh = structs.replace(
        offered, archive_key=new_archive_key(), revision=1, length=0, digest=b"", origin=origin
    )
    if matched.source is None:
        return fresh
    known = matched.source.content
    if matched.change == "rewritten":
        return structs.replace(
            fresh, archive_key=known.archive_key, revision=known.revision, origin=known.origin
        )
    sides, theirs = (
        msgspec.msgpack.decode(each.metadata, type=dict[str, bytes]) for each in (known, offered)
    )
    sides |= {name: data for name, data in theirs.items() if not sides.get(name, b"").startswith(data)}
    return structs.replace(known, metadata=msgspec.msgpack.encode(sides))
