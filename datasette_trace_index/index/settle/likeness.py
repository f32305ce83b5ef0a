"""Knowing a told fact for one that another Source has.

A snapshot withholds the keys of Loops and Items, and one of numbers only hides native ids that hold words. So a
told fact takes the key of one that is like it, in its Session or a relative. Twins and ownership then go by keys.
"""

import sqlite3
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache
from typing import NamedTuple

from ...adapters.facts import Claim
from ...model.native_ids import opaque_id
from ..storage.derived import DerivedRows
from ..storage.marks import copy_marks
from ..storage.origins import Standing
from ..storage.sql import IDS, column, id_list, scalar

# Those from here up were made up for a telling. The least key prevails, and so a true one does.
MADE_UP_KEYS = 0x7FF << 52
_OF_LOOP = "(SELECT {} FROM _loops WHERE source_id = f.source_id AND number = f.loop_number)".format
_LOOP_NAME = _OF_LOOP("native_id")
# What was queued has the time at which it was, but a fork's copy has not. Its Loop's time is the same in both.
_ITEM_TIME = f"""coalesce(iif(role IN ('human.request', 'agent.delegation', 'subagent.report'),
                              {_OF_LOOP("started_at")}, NULL), occurred_at)"""
# A role that a later Record, or another Session, can change.
_ROLE = """CASE role WHEN 'agent.delegation' THEN 'human.request'
                   WHEN 'agent.final_answer' THEN 'agent.commentary' ELSE role END"""
# For each table: its id, a fact's time, its kind, its Loop's native id, and its order.
_FACTS = {
    "_calls": ("call_id", "occurred_at", "ifnull(input, '') || ' ' || output", _LOOP_NAME, "call_id"),
    "_loops": ("loop_id", "started_at", "''", "native_id", "number"),
    "_items": ("item_id", _ITEM_TIME, _ROLE, _LOOP_NAME, "seq"),
}
_RELATIVES = f"""
    SELECT other.session_id FROM _calls one CROSS JOIN _calls other USING (key) WHERE one.session_id IN {IDS}
    UNION SELECT other.session_id FROM _loops one CROSS JOIN _loops other USING (started_at, native_id)
    WHERE one.session_id IN {IDS} AND other.claim IN ({", ".join(f"{claim:d}" for claim in Claim)})"""


class _Fact(NamedTuple):
    standing: int
    key: int
    id: int
    session_id: int
    in_session: Hashable  # what it has in common with itself in another Source of its Session
    in_family: Hashable | None  # and with a copy in a relative


def match_tellings(db: sqlite3.Connection, touched: set[int], derived: DerivedRows) -> None:
    """Adds to `touched` the Sessions that it changes."""
    lowest = scalar(db, "SELECT max(standing) FROM _sources WHERE standing > 0") or Standing.OWN
    if lowest == Standing.NUMBERS:
        _reveal_ids(db, touched, derived)
    if lowest < Standing.INDEXED:
        return
    sources = f"""SELECT count(*) > 1 AND max(standing) >= ? FROM _parts JOIN _sources USING (source_id)
                  WHERE session_id IN {IDS}"""
    for family in list(_families(db, touched)):
        if scalar(db, sources, Standing.INDEXED, id_list(family)):
            for table in _FACTS:
                touched.update(_share_keys(db, table, family))


def _reveal_ids(db: sqlite3.Connection, touched: set[int], derived: DerivedRows) -> None:
    """Once any Source has given a Session's native id, it takes the place of the opaque one."""
    names = db.execute(
        """SELECT runtime, native_id FROM _sessions
           UNION SELECT runtime, parent_native_id FROM _parts JOIN _sources USING (source_id)
                 WHERE parent_native_id NOTNULL
           UNION SELECT runtime, forked_native_id FROM _parts JOIN _sources USING (source_id)
                 WHERE forked_native_id NOTNULL"""
    )
    plain = {(runtime, hidden): name for runtime, name in names if (hidden := opaque_id(name)) != name}
    told = db.execute(
        """SELECT source_id, session_id, s.runtime, native_id, p.parent_native_id, p.forked_native_id
           FROM _sources CROSS JOIN _parts p USING (source_id) CROSS JOIN _sessions s USING (session_id)
           WHERE standing > 0 AND standing = ?""",
        (Standing.NUMBERS,),
    )
    for source_id, session_id, runtime, *hidden in told.fetchall():
        native_id, *links = (plain.get((runtime, name), name) for name in hidden)
        if [native_id, *links] == hidden:
            continue
        db.execute(
            "UPDATE _parts SET (parent_native_id, forked_native_id) = (?, ?) WHERE source_id = ?",
            (*links, source_id),
        )
        db.execute(
            "UPDATE OR IGNORE _sessions SET native_id = ? WHERE session_id = ?", (native_id, session_id)
        )
        named = scalar(
            db, "SELECT session_id FROM _sessions WHERE native_id = ? AND runtime = ?", native_id, runtime
        )
        copy_marks(db, runtime, hidden[0], native_id)
        derived.withdraw(column(db, "SELECT item_id FROM _items WHERE source_id = ?", source_id))
        db.execute(
            "UPDATE _items SET peer = ? WHERE source_id = ? AND peer = ?", (native_id, source_id, hidden[0])
        )
        for table in ("_parts", "_loops", "_items", "_calls"):
            db.execute(
                f"UPDATE {table} SET session_id = ? WHERE session_id = ? AND source_id = ?",
                (named, session_id, source_id),
            )
        touched.update((session_id, named))


def _families(db: sqlite3.Connection, sessions: set[int]) -> Iterator[set[int]]:
    waiting = set(sessions)
    while waiting:
        family, found = set[int](), {waiting.pop()}
        while found:
            family |= found
            found = set(column(db, _RELATIVES, *[id_list(found)] * 2)) - family
        waiting -= family
        yield family


def _share_keys(db: sqlite3.Connection, table: str, family: set[int]) -> set[int]:
    """Returns the Sessions in which a key changed."""
    facts = sorted(_facts(db, table, family), key=lambda fact: (fact.standing >= Standing.INDEXED, fact.key))
    keys: dict[Hashable, int] = {}
    changed = set()
    for fact in facts:
        key = fact.key
        if fact.standing >= Standing.INDEXED and (table != "_calls" or key >= MADE_UP_KEYS):
            key = keys.get(fact.in_session, keys.get(fact.in_family, key))
        keys.setdefault(fact.in_session, key)
        if fact.in_family:
            keys.setdefault(fact.in_family, key)
        if key != fact.key:
            db.execute(f"UPDATE OR IGNORE {table} SET key = ? WHERE {_FACTS[table][0]} = ?", (key, fact.id))
            changed.add(fact.session_id)
    return changed


def _facts(db: sqlite3.Connection, table: str, family: set[int]) -> Iterator[_Fact]:
    *columns, order = _FACTS[table]
    rows = db.execute(
        f"""SELECT standing, key, source_id, session_id, {", ".join(columns)}
            FROM {table} f CROSS JOIN _sources USING (source_id) WHERE session_id IN {IDS} ORDER BY {order}""",
        (id_list(family),),
    )
    seen: Counter[Hashable] = Counter()
    opaque = cache(opaque_id)
    for standing, key, source_id, session_id, id, time, kind, loop in rows:
        seen[source_id, session_id, time, kind] += 1
        likeness = time, kind, seen[source_id, session_id, time, kind]
        yield _Fact(
            standing, key, id, session_id, (session_id, likeness), time and (opaque(loop or ""), likeness)
        )
