"""Who owns history that several Sessions hold. For all the others it is inherited."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable

from ...adapters.facts import RETOLD, Claim
from ..storage.derived import DerivedRows
from ..storage.sql import IDS, column, id_list
from .ties import least_connected

_RANKS = 1 << 20
_NOT_IMPORTED = f"({Claim.OWN:d}, {Claim.UNSTATED:d}, {Claim.REPLAYED:d})"
# In SQL, the Sessions of a family in order: `rank.key` is the rank, and `rank.value` the session_id.
_RANKED = "json_each(?1) rank CROSS JOIN {} fact ON fact.session_id = rank.value"
_OPENING = "(SELECT blob_id FROM _items WHERE loop_id = {}.loop_id AND loop_position = 0 AND twin_of IS NULL)"
# In SQL, whether the Loop `fact` replays `original`, where no id and no model call is left to show it:
# both began in the same millisecond, with the same words.
_REPLAYS = f"""fact.claim = {Claim.REPLAYED:d} AND original.claim IN {_NOT_IMPORTED}
    AND original.started_at = fact.started_at AND original.source_id != fact.source_id
    AND original.session_id != fact.session_id AND {_OPENING.format("original")} = {_OPENING.format("fact")}
    AND NOT EXISTS (SELECT 1 FROM _calls WHERE loop_id = fact.loop_id)"""
# In SQL, whether `fact` is a copy although its key is new: some forks and all imports give history new ids.
_IS_COPY = {
    "_calls": "0",
    "_loops": f"""(claim = {Claim.REPLAYED:d} AND (SELECT min(inherited) FROM _calls WHERE loop_id = fact.loop_id))
        OR EXISTS (SELECT 1 FROM _loops original CROSS JOIN json_each(?1) elder ON elder.value = original.session_id
            WHERE {_REPLAYS} AND (original.claim, elder.key) < (fact.claim, rank.key))
        OR (claim = {Claim.IMPORTED:d} AND started_at <= (
            SELECT max(last_active_at) FROM _sessions WHERE session_id IN (SELECT value FROM json_each(?1))
            AND runtime != (SELECT runtime FROM _sessions WHERE session_id = fact.session_id)))""",
    "_items": f"claim = {Claim.REPLAYED:d} AND (SELECT inherited FROM _loops WHERE loop_id = fact.loop_id)",
}

# The native id of the Session that owns the end of the replay, and the Record that shows it.
ReplayedFrom = tuple[str, int] | None


def settle_ownership(
    db: sqlite3.Connection, touched: set[int], derived: DerivedRows
) -> dict[int, ReplayedFrom]:
    """Settle each family that a touched Session is or was in, and return the members."""
    groups = _sharing_keys(db, touched)
    members = {session_id for group in groups for session_id in group}
    members.update(
        column(
            db,
            f"SELECT session_id FROM _sessions WHERE family IN (SELECT family FROM _sessions WHERE session_id IN {IDS})",
            id_list(members | touched),
        )
    )
    if not members:
        return {}
    db.execute("CREATE TEMP TABLE IF NOT EXISTS owners (key INTEGER PRIMARY KEY, rank INTEGER)")
    settled: dict[int, ReplayedFrom] = {}
    for family in _families(members, groups if members <= touched else _sharing_keys(db, members)):
        settled |= _settle_family(db, family, derived)
    return settled


def _sharing_keys(db: sqlite3.Connection, sessions: set[int]) -> list[set[int]]:
    """Sets of Sessions that share a model call or a Loop. Any one Item would not do: unrelated
    Sessions can open with the same stock line, id and all."""
    groups: list[set[int]] = []
    for table in ("_calls", "_loops"):
        sql = f"""SELECT DISTINCT group_concat(session_id) FROM {table}
                  WHERE key IN (SELECT key FROM {table} WHERE session_id IN {IDS})
                  GROUP BY key HAVING count(*) > 1"""
        groups += [set(map(int, ids.split(","))) for ids in column(db, sql, id_list(sessions))]
    retold = [{copy, original} for copy, original, *_ in _retellings(db, sessions)]
    copied = _imports(db, sessions) + _replays(db, sessions) + retold
    return [group for group in groups if len(group) > 1] + copied


def _retellings(db: sqlite3.Connection, sessions: Iterable[int]) -> list[tuple[int, int, int, int]]:
    """Where an export lies beside a trace of the same native id: its Session and the trace's, its Source, and the
    time up to which it is a copy. The longest copy comes first."""
    sql = f"""SELECT copy.session_id, original.session_id, retold.source_id,
                  iif(retold.last_active_at > told.last_active_at, told.last_active_at, 1 << 62)
              FROM _sessions copy CROSS JOIN _parts retold ON retold.session_id = copy.session_id
              CROSS JOIN _sessions original ON original.native_id = copy.native_id
              CROSS JOIN _parts told ON told.session_id = original.session_id
              WHERE copy.native_id IN (SELECT native_id FROM _sessions WHERE session_id IN {IDS})
                AND retold.second_hand = {RETOLD} AND told.second_hand IS NOT {RETOLD} ORDER BY 4 DESC"""
    return db.execute(sql, (id_list(sessions),)).fetchall()


def _imports(db: sqlite3.Connection, sessions: set[int]) -> list[set[int]]:
    """Pairs of a Session and the one that it was imported from: each has a request of the same second and words."""
    words = "(SELECT blob_id FROM _items WHERE loop_id = {}.loop_id AND role = 'human.request')".format
    sql = f"""SELECT DISTINCT copy.session_id, original.session_id FROM _loops copy CROSS JOIN _loops original
              WHERE copy.claim = {Claim.IMPORTED:d}
                AND original.claim IN {_NOT_IMPORTED}
                AND original.started_at BETWEEN copy.started_at AND copy.started_at + 999
                AND (copy.session_id IN {IDS} OR original.session_id IN {IDS})
                AND {words("copy")} = {words("original")}"""
    return [set(pair) for pair in db.execute(sql, [id_list(sessions)] * 2)]


def _replays(db: sqlite3.Connection, sessions: set[int]) -> list[set[int]]:
    """Pairs of a Session and one that it replays under new ids."""
    sql = f"""SELECT fact.session_id, original.session_id
              FROM _loops fact INDEXED BY _loops_by_session CROSS JOIN _loops original
              WHERE fact.session_id IN {IDS} AND {_REPLAYS}
              UNION SELECT fact.session_id, original.session_id
              FROM _loops original INDEXED BY _loops_by_session CROSS JOIN _loops fact
              WHERE original.session_id IN {IDS} AND {_REPLAYS}"""
    return [set(pair) for pair in db.execute(sql, [id_list(sessions)] * 2)]


def _families(members: set[int], groups: list[set[int]]) -> Iterable[frozenset[int]]:
    families = defaultdict(set)
    for member, least in least_connected([*groups, *([member] for member in members)]).items():
        families[least].add(member)
    return map(frozenset, families.values())


def _settle_family(
    db: sqlite3.Connection, family: frozenset[int], derived: DerivedRows
) -> dict[int, ReplayedFrom]:
    order = _by_seniority(db, family)
    ranked = id_list(order)
    db.execute(
        f"UPDATE _sessions SET family = ? WHERE session_id IN {IDS}",
        (min(family) if len(family) > 1 else None, ranked),
    )
    retold = " ".join(f"WHEN {source_id} THEN {until}" for *_, source_id, until in _retellings(db, family))
    # In this order, since a Loop can follow its model calls, and an Item its Loop.
    for table, id_column in (("_calls", "call_id"), ("_loops", "loop_id"), ("_items", "item_id")):
        facts, is_copy = _RANKED.format(table), _IS_COPY[table]
        if retold:
            time = "started_at" if table == "_loops" else "occurred_at"
            is_copy = f"({is_copy}) OR ifnull({time}, 0) <= CASE source_id {retold} END"
        db.execute("DELETE FROM temp.owners")
        # A Session that says it only replays a fact yields to one that does not, whatever their ages.
        db.execute(
            f"INSERT INTO temp.owners SELECT fact.key, min(claim * {_RANKS} + rank.key) % {_RANKS}"
            f" FROM {facts} GROUP BY fact.key",
            (ranked,),
        )
        flipped = column(
            db,
            f"SELECT {id_column} FROM {facts} CROSS JOIN temp.owners owner ON owner.key = fact.key"
            f" WHERE inherited != (claim = {Claim.INHERITED:d}"
            f" OR claim > 0 AND (owner.rank != rank.key OR coalesce({is_copy}, 0)))",
            ranked,
        )
        if table == "_items":
            derived.withdraw(flipped)
        db.execute(
            f"UPDATE {table} SET inherited = NOT inherited WHERE {id_column} IN {IDS}", (id_list(flipped),)
        )
        if table == "_calls":
            replayed_from = {session_id: _replayed_from(db, session_id, order) for session_id in order}
    return replayed_from


def _by_seniority(db: sqlite3.Connection, family: frozenset[int]) -> list[int]:
    """The Session that began first comes first.

    An undeclared fork copies its parent's times, so a tie is decided where the two histories part:
    the one that stops there, or else goes on first, is the elder.
    """
    sql = f"""SELECT session_id, coalesce((SELECT min(created_at) FROM _parts WHERE session_id = s.session_id), 1 << 62),
                     native_id FROM _sessions s WHERE session_id IN {IDS}"""
    members = db.execute(sql, (id_list(family),)).fetchall()
    began_then = Counter(created_at for _, created_at, _ in members)
    times = """SELECT started_at FROM _loops WHERE session_id = ?1 AND started_at
               UNION SELECT occurred_at FROM _calls WHERE session_id = ?1 AND occurred_at ORDER BY 1"""

    def age(member: tuple[int, int, str]) -> tuple[int, list[int], str]:
        session_id, created_at, native_id = member
        return created_at, column(db, times, session_id) if began_then[created_at] > 1 else [], native_id

    return [member[0] for member in sorted(members, key=age)]


def _replayed_from(db: sqlite3.Connection, session_id: int, order: list[int]) -> ReplayedFrom:
    """Call while `temp.owners` holds the family's model calls."""
    last = db.execute(
        """SELECT owner.rank, record_id FROM _calls c CROSS JOIN temp.owners owner USING (key)
           WHERE session_id = ? AND inherited AND twin_of IS NULL ORDER BY occurred_at DESC, key LIMIT 1""",
        (session_id,),
    ).fetchone()
    if last is None or order[last[0]] == session_id:
        return None
    return column(db, "SELECT native_id FROM _sessions WHERE session_id = ?", order[last[0]])[0], last[1]
