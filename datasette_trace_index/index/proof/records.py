"""A Record as a reader wants it: its place, the facts that cite it, and what it holds."""

import sqlite3
from typing import Any

import msgspec

from ...adapters.facts import PLACE_BITS
from ...errors import NotFound
from ...model.objects import Record, Source
from ...model.shell import ByteRange
from ...sources.decoding import decode
from ..storage.sql import IDS, column, dicts, id_list, scalar

_SHARED = "source_id, position, start, stop, fingerprint, occurred_at, native_locator"
_ONE_RECORD = f"""(SELECT {_SHARED} FROM _records WHERE record_id = ?1
                   UNION ALL SELECT {_SHARED} FROM _superseded WHERE record_id = ?1)"""


class CitingFacts(msgspec.Struct):
    items: list[dict[str, Any]]
    loops: list[dict[str, Any]]
    sessions: list[dict[str, Any]]
    model_calls: list[dict[str, Any]]


def load_record(db: sqlite3.Connection, record_id: int) -> tuple[Record, Source]:
    """A superseded one too, with the place that it last had."""
    sql = f"""SELECT source_id, position, start, stop, fingerprint, occurred_at, locator, runtime
              FROM {_ONE_RECORD} JOIN _sources USING (source_id)"""
    row = db.execute(sql, (record_id,)).fetchone() if 0 <= record_id < 1 << 63 else None
    if row is None:
        raise NotFound(f"There is no Record {record_id}. An Item's `record_ids` lists its Records.")
    source_id, position, start, end, fingerprint, occurred_at, locator, runtime = row
    digits = fingerprint.hex() if isinstance(fingerprint, bytes) else None
    record = Record(record_id, source_id, position, ByteRange(start, end), digits, occurred_at)
    return record, Source(source_id, locator, runtime)


def native_locator(db: sqlite3.Connection, record_id: int) -> str | None:
    found: str | None = scalar(db, f"SELECT native_locator FROM {_ONE_RECORD}", record_id)
    return found


def citing_facts(db: sqlite3.Connection, record: Record) -> CitingFacts:
    record_id, source_id, first = record.record_id, record.source_id, record.source_position << PLACE_BITS
    # An Item is stored under its first witness; few have others.
    item_ids = column(
        db,
        """SELECT coalesce(twin_of, item_id) FROM _items WHERE source_id = ?1 AND ref >= ?2 AND ref < ?3
               AND record_id = ?4
           UNION SELECT coalesce(twin_of, item_id) FROM _items i WHERE source_id = ?1 AND record_ids IS NOT NULL
               AND instr(record_ids, ?4) AND ?4 IN (SELECT value FROM json_each(i.record_ids))""",
        source_id,
        first,
        first + (1 << PLACE_BITS),
        record_id,
    )
    return CitingFacts(
        items=dicts(
            db,
            f"SELECT item_id, session_id, role, evidence_strength FROM timeline WHERE item_id IN {IDS} ORDER BY position",
            id_list(item_ids),
        ),
        loops=dicts(
            db,
            """SELECT loop_id, session_id, CASE ?2 WHEN start_record_id THEN 'start' ELSE 'end' END AS cited_as
               FROM _loops WHERE source_id = ?1 AND twin_of IS NULL AND ?2 IN (start_record_id, end_record_id)""",
            source_id,
            record_id,
        ),
        sessions=dicts(
            db,
            """SELECT session_id, runtime, native_id, CASE ?2 WHEN identity_record_id THEN 'identity'
                      WHEN forked_record_id THEN 'forked_from' ELSE 'delegated_from' END AS cited_as
               FROM _sessions WHERE ?2 IN (identity_record_id, forked_record_id, parent_record_id)
               AND (session_id IN (SELECT session_id FROM _parts WHERE source_id = ?1)
                    OR native_id IN (SELECT child_native_id FROM _spawns WHERE source_id = ?1))""",
            source_id,
            record_id,
        ),
        model_calls=dicts(
            db, "SELECT session_id, model, input, output FROM model_calls WHERE record_id = ?", record_id
        ),
    )


def neighbours_of(db: sqlite3.Connection, record: Record) -> tuple[int | None, int | None]:
    """The ids of the Records before and after it in its Source."""
    sql = "SELECT record_id FROM _records WHERE source_id = ? AND position {} ? ORDER BY position {} LIMIT 1"
    place = record.source_id, record.source_position
    return scalar(db, sql.format("<", "DESC"), *place), scalar(db, sql.format(">", "ASC"), *place)


def sessions_in(db: sqlite3.Connection, source_id: int, most: int) -> list[dict[str, Any]]:
    sql = """SELECT session_id, runtime, native_id, s.name FROM _parts p JOIN _sessions s USING (session_id)
             WHERE source_id = ? ORDER BY number LIMIT ?"""
    return dicts(db, sql, source_id, most)


def sources_of(db: sqlite3.Connection, session_id: int) -> list[dict[str, Any]]:
    sql = (
        "SELECT DISTINCT source_id, locator FROM _parts JOIN _sources USING (source_id) WHERE session_id = ?"
    )
    return dicts(db, sql, session_id)


def readable_value(raw: bytes, max_string: int = 2000, max_members: int = 2000) -> tuple[Any, bool]:
    """A Record's value cut down to a readable size, and whether anything was cut. Damaged bytes come back as text."""
    left, was_cut = max_members, False

    def bounded(value: Any, depth: int) -> Any:
        nonlocal left, was_cut
        left -= 1
        if type(value) is str:
            left -= min(len(value), max_string) // 50
            if len(value) <= max_string:
                return value
            was_cut = True
            return f"{value[:max_string]}… [{len(value) - max_string:,} more characters]"
        if type(value) not in (list, dict):
            return value
        kept: dict[Any, Any] = {}
        for key, member in value.items() if type(value) is dict else enumerate(value):
            if left <= 0 or depth > 50:
                was_cut, kept["…"] = True, f"… [{len(value) - len(kept):,} more]"
                break
            kept[bounded(key, depth)] = bounded(member, depth + 1)
        return kept if type(value) is dict else list(kept.values())

    try:
        value = decode(raw)
    except (ValueError, RecursionError):
        value = raw.decode(errors="replace")
    return bounded(value, 0), was_cut
