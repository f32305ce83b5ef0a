"""Several Sources of one Session: facts with equal keys become one, and positions are given again."""

import sqlite3
from collections import Counter
from typing import Any

import msgspec

from ...adapters.facts import PLACE_BITS
from ..storage.derived import DerivedRows
from ..storage.origins import Standing
from ..storage.sql import column, id_list, swap_ids
from .sessions import PARTS_IN_ORDER

Row = sqlite3.Row
# The rows that several Sources gave for one fact. The first is the one that is shown.
RowsOfOneFact = list[Row]
_STANDING = "(SELECT standing FROM _sources WHERE source_id = {}.source_id)"


def merge_twins(db: sqlite3.Connection, session_id: int, derived: DerivedRows) -> None:
    sources = column(db, f"SELECT source_id {PARTS_IN_ORDER}", session_id)
    loop_ids = _merge_loops(db, session_id, sources)
    _merge_items(db, session_id, sources, loop_ids, derived)
    if len(sources) > 1 or column(db, "SELECT merged FROM _sessions WHERE session_id = ?", session_id)[0]:
        _merge_calls(db, session_id, sources, loop_ids)
    _abandon_reverted(db, session_id)
    db.execute("UPDATE _sessions SET merged = ? WHERE session_id = ?", (len(sources) > 1, session_id))


def _abandon_reverted(db: sqlite3.Connection, session_id: int) -> None:
    """What each Source holds past the point that a later one goes on from."""
    written_at = "(SELECT occurred_at FROM _records WHERE record_id = {}.identity_record_id)".format
    cuts = db.execute(
        f"""SELECT earlier.source_id, min(later.continues_at) - coalesce(earlier.continues_at, 0)
            FROM _parts earlier JOIN _parts later USING (session_id)
            WHERE session_id = ? AND later.continues_at IS NOT NULL
              AND {_STANDING.format("earlier")} BETWEEN {_STANDING.format("later")} AND {Standing.ARCHIVED:d}
              AND {written_at("later")} > {written_at("earlier")}
            GROUP BY 1""",
        (session_id,),
    )
    db.executemany(
        f"UPDATE _items SET abandoned = 1 WHERE source_id = ? AND ref >> {PLACE_BITS} >= ? AND NOT abandoned",
        cuts.fetchall(),
    )


def _twins(db: sqlite3.Connection, sql: str, session_id: int, sources: list[int]) -> list[RowsOfOneFact]:
    """Group rows by key, in the first Source's order; what only a later one has goes before its next shared row.

    `sql` gives one Source's rows in order, each with `id`, `key` and a `worth` that picks the one to show.
    """
    cursor = db.cursor()
    cursor.row_factory = sqlite3.Row
    groups: dict[tuple[int, int], RowsOfOneFact] = {}
    order: list[tuple[int, int]] = []
    for source_id in sources:
        seen: Counter[int] = Counter()
        before: dict[tuple[int, int], list[tuple[int, int]]] = {}
        run: list[tuple[int, int]] = []
        for row in cursor.execute(sql, (session_id, source_id)).fetchall():
            seen[row["key"]] += 1
            name = row["key"], seen[row["key"]]
            if name in groups:
                before[name], run = run, []
            else:
                run.append(name)
            groups.setdefault(name, []).append(row)
        order = [each for name in order for each in (*before.get(name, ()), name)] + run
    return [sorted(groups[name], key=lambda row: -row["worth"]) for name in order]


def _keep_oldest_id(db: sqlite3.Connection, table: str, id_column: str, twins: RowsOfOneFact) -> list[int]:
    """The row that is shown takes the id that the fact has had longest. Returns each row's id."""
    ids = [row["id"] for row in twins]
    oldest = ids.index(min(ids))
    if oldest:
        swap_ids(db, table, id_column, ids[0], ids[oldest])
        ids[0], ids[oldest] = ids[oldest], ids[0]
    return ids


def _merge_loops(db: sqlite3.Connection, session_id: int, sources: list[int]) -> dict[tuple[int, Any], int]:
    """Returns the public id of each Source's Loops."""
    sql = """SELECT loop_id AS id, key, end_record_id IS NOT NULL AS worth, source_id, number, position, twin_of
             FROM _loops WHERE session_id = ? AND source_id = ? ORDER BY number"""
    public = {}
    for position, twins in enumerate(_twins(db, sql, session_id, sources)):
        ids = _keep_oldest_id(db, "_loops", "loop_id", twins)
        for row, loop_id in zip(twins, ids, strict=True):
            public[row["source_id"], row["number"]] = ids[0]
            settled = position, None if loop_id == ids[0] else ids[0]
            if settled != (row["position"], row["twin_of"]):
                db.execute(
                    "UPDATE _loops SET position = ?, twin_of = ? WHERE loop_id = ?", (*settled, loop_id)
                )
    return public


def _merge_items(
    db: sqlite3.Connection,
    session_id: int,
    sources: list[int],
    loop_ids: dict[tuple[int, Any], int],
    derived: DerivedRows,
) -> None:
    settled_columns = "twin_of, position, loop_id, loop_position, call_item_id, merged_record_ids"
    # The fullest wins: a Runtime that writes a fact twice cuts one of the two. Standing comes before that.
    worth = f"""coalesce((SELECT full_bytes FROM _blobs WHERE blob_id = i.blob_id), 0) + length(value)
               + (role = 'agent.final_answer') * 0.5 - {_STANDING.format("i")} * (1 << 40)"""
    sql = f"""SELECT {settled_columns}, item_id AS id, key, {worth if len(sources) > 1 else 0} AS worth,
                     source_id, ref, loop_number, call_ref, record_id, record_ids
              FROM _items i WHERE session_id = ? AND source_id = ? ORDER BY seq"""
    groups = _twins(db, sql, session_id, sources)
    derived.withdraw(row["id"] for twins in groups if not _shows_the_same(twins) for row in twins)
    group_ids = [_keep_oldest_id(db, "_items", "item_id", twins) for twins in groups]
    public = {
        (row["source_id"], row["ref"]): ids[0]
        for twins, ids in zip(groups, group_ids, strict=True)
        for row in twins
    }
    in_loop: Counter[int] = Counter()
    changes = []
    for position, (twins, ids) in enumerate(zip(groups, group_ids, strict=True)):
        loop_id = loop_ids.get((twins[0]["source_id"], twins[0]["loop_number"]))
        loop_position = None
        if loop_id is not None:
            loop_position = in_loop[loop_id]
            in_loop[loop_id] += 1
        for row, item_id in zip(twins, ids, strict=True):
            shown = item_id == ids[0]
            settled = (
                None if shown else ids[0],
                position,
                loop_id,
                loop_position,
                public.get((row["source_id"], row["call_ref"])),
                _all_witnesses(twins) if shown and len(twins) > 1 else None,
            )
            if settled != row[:6]:
                changes.append((*settled, item_id))
    db.executemany(f"UPDATE _items SET ({settled_columns}) = (?, ?, ?, ?, ?, ?) WHERE item_id = ?", changes)


def _shows_the_same(twins: RowsOfOneFact) -> bool:
    shown = twins[0]
    return shown["twin_of"] is None and all(
        row["twin_of"] is not None and row["id"] > shown["id"] for row in twins[1:]
    )


def _all_witnesses(twins: RowsOfOneFact) -> str:
    own = (
        msgspec.json.decode(row["record_ids"]) if row["record_ids"] else [row["record_id"]] for row in twins
    )
    return id_list(sorted({record_id for record_ids in own for record_id in record_ids}))


def _merge_calls(
    db: sqlite3.Connection, session_id: int, sources: list[int], loop_ids: dict[tuple[int, Any], int]
) -> None:
    sql = f"""SELECT call_id AS id, key, source_id, loop_number, twin_of, loop_id, is_lower_bound,
                  {_STANDING.format("c")} = {Standing.OWN:d} AS is_ours, output * 2 + (NOT is_lower_bound) AS worth
              FROM _calls c WHERE session_id = ? AND source_id = ?"""
    for twins in _twins(db, sql, session_id, sources):
        # A count that was read here yields to a received one only if it is not final.
        if any(row["is_ours"] and not row["is_lower_bound"] for row in twins):
            twins.sort(key=lambda row: not row["is_ours"])
        for row in twins:
            settled = (
                None if row is twins[0] else twins[0]["id"],
                loop_ids.get((row["source_id"], row["loop_number"])),
            )
            if settled != (row["twin_of"], row["loop_id"]):
                db.execute(
                    "UPDATE _calls SET twin_of = ?, loop_id = ? WHERE call_id = ?", (*settled, row["id"])
                )
