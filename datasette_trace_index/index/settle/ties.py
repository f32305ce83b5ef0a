"""What could make the facts of one Source depend on another's, told from either alone.

Sources that share no tie can be built apart, and give the rows that they would give together. A tie decides
nothing, so one too many is harmless. Each rule of this package that looks at a second Source needs one here.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

from xxhash import xxh3_64_intdigest as hash64

from ...adapters.facts import Claim
from ...model.native_ids import opaque_id

T = TypeVar("T", int, str, tuple[int, str])

# Its Sessions, and those that it names: twins, links and adoption. An id may be hidden in a snapshot.
_NAMES = """
    SELECT native_id FROM _parts JOIN _sessions USING (session_id) WHERE source_id = ?1
    UNION SELECT parent_native_id FROM _parts WHERE source_id = ?1
    UNION SELECT forked_native_id FROM _parts WHERE source_id = ?1
    UNION SELECT child_native_id FROM _spawns WHERE source_id = ?1
    UNION SELECT peer FROM _items WHERE source_id = ?1"""
# Ownership.
_KEYS = """
    SELECT key FROM _calls WHERE session_id IN (SELECT session_id FROM _parts WHERE source_id = ?1) AND +source_id = ?1
    UNION SELECT key FROM _loops WHERE source_id = ?1"""
# Likeness, imports and replays.
_LOOPS = """
    SELECT started_at, native_id, claim,
        (SELECT digest FROM _items JOIN _blobs USING (blob_id) WHERE loop_id = l.loop_id AND role = 'human.request')
    FROM _loops l WHERE source_id = ? AND started_at NOTNULL"""


def ties_of(db: sqlite3.Connection, source_id: int) -> set[int]:
    keys = {key for (key,) in db.execute(_KEYS, (source_id,))}
    return keys | {hash64(ascii(tie).encode()) for tie in _other_ties(db, source_id)}


def least_connected(sets: Iterable[Collection[T]]) -> dict[T, T]:
    """For each member, the least that a chain of these sets leads to."""
    parent: dict[T, T] = {}

    def root(member: T) -> T:
        while parent.setdefault(member, member) != member:
            parent[member] = parent[parent[member]]
            member = parent[member]
        return member

    for members in sets:
        roots = {root(member) for member in members}
        parent.update(dict.fromkeys(roots, min(roots)))
    return {member: root(member) for member in parent}


def _other_ties(db: sqlite3.Connection, source_id: int) -> Iterator[object]:
    yield from (opaque_id(name) for (name,) in db.execute(_NAMES, (source_id,)) if name)
    for started_at, native_id, claim, request in db.execute(_LOOPS, (source_id,)):
        if native_id:
            yield started_at, opaque_id(native_id)
        if request:
            yield started_at // 1000, request
            if claim == Claim.IMPORTED:
                yield (started_at + 999) // 1000, request
