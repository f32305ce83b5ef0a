"""A draft's relations by origin and month, with keys that are the same on every machine in place of ids.

A key is made from a Session's name, a time and a count. None holds a digest of text, which would confirm a
guess at a secret.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from blake3 import blake3

from ...model.native_ids import opaque_id
from ..storage.relations import RELATIONS, Column, Relation, semantic_sql
from ..storage.sql import IDS, column, id_list

# `timeline` has each text, so these would only repeat it. Blobs, being shared, belong to no origin or month.
# The last two have no rows of their own.
_NOT_EXPORTED = ("blobs", "items_resolved", "item_search", "selected_sessions", "typed")
KEYED_RELATIONS = tuple(relation for relation in RELATIONS if relation.name not in _NOT_EXPORTED)

_KINDS = ("session", "source", "loop", "item")
# For each kind, a Session's rows in order: the id and the time. A Source goes by the first Session in it.
_OF_A_SESSION = {
    "source": """SELECT source_id, (SELECT occurred_at FROM _records WHERE source_id = p.source_id
                     AND occurred_at NOTNULL ORDER BY position)
                 FROM _parts p JOIN _sources USING (source_id) WHERE session_id = ?
                     AND number = (SELECT min(number) FROM _parts WHERE source_id = p.source_id)
                 ORDER BY standing, length DESC, digest""",
    "loop": "SELECT loop_id, started_at FROM _loops WHERE session_id = ? AND twin_of IS NULL ORDER BY position",
    "item": "SELECT item_id, occurred_at FROM _items WHERE session_id = ? AND twin_of IS NULL ORDER BY position",
}
_MONTH = "strftime('%Y-%m', {} / 1000, 'unixepoch')".format
_IDS_IN_JSON = {
    "forked_from": ("session_id", "record_id"),
    "delegated_from": ("session_id", "record_id"),
    "end": ("record_id",),
}


def session_key(runtime: str, native_id: str) -> str:
    return blake3(f"{runtime}/{opaque_id(native_id)}".encode()).hexdigest(10)


def make_keys(index: sqlite3.Connection, draft: sqlite3.Connection) -> None:
    """From the index, so that what a draft leaves out or redacts changes no key."""
    draft.execute("BEGIN")
    for kind in _KINDS:
        draft.execute(f"CREATE TEMP TABLE {kind}_keys (id INTEGER PRIMARY KEY, key, origin, month)")
        draft.execute(f"CREATE INDEX {kind}_keys_in_order ON {kind}_keys (origin, month, key)")
    origins = dict(draft.execute("SELECT session_id, origin FROM _sessions"))
    sessions = index.execute(
        f"""SELECT session_id, runtime, native_id, ifnull({_MONTH("created_at")}, 'unknown') FROM _sessions
            WHERE session_id IN (SELECT session_id FROM _parts WHERE source_id IN {IDS})""",
        (id_list(column(draft, "SELECT source_id FROM _sources")),),
    )
    for session_id, runtime, native_id, month in sessions.fetchall():
        key, origin = session_key(runtime, native_id), origins.get(session_id)
        if origin:
            draft.execute("INSERT INTO session_keys VALUES (?, ?, ?, ?)", (session_id, key, origin, month))
        for kind in _OF_A_SESSION if origin else ["source"]:
            at_once: dict[int | None, int] = {}
            rows = []
            for id, at in index.execute(_OF_A_SESSION[kind], (session_id,)):
                at_once[at] = nth = at_once.get(at, -1) + 1
                rows.append((id, f"{key}-{at or 0}-{nth}", origin, at, month))
            draft.executemany(f"INSERT INTO {kind}_keys VALUES (?, ?, ?, ifnull({_MONTH('?')}, ?))", rows)
    draft.execute("UPDATE source_keys SET origin = (SELECT origin FROM _sources WHERE source_id = id)")
    draft.execute("COMMIT")


def keyed_columns(relation: Relation) -> list[Column]:
    """The origin is in the name of the folder."""
    return [each for each in relation.columns if each.name != "origin"]


def keyed_rows(draft: sqlite3.Connection, relation: Relation) -> Iterable[tuple[Any, ...]]:
    """Each is the origin, the month and then `keyed_columns`, by origin and month. Call `make_keys` first.

    No large relation is sorted, for which SQLite would map all its rows into memory.
    """
    names = [each.name for each in keyed_columns(relation)]
    # A row is filed with the first Session, Source, Loop or Item that it names.
    kind = next(kind for name in names if (kind := name.removesuffix("_id")) in _KINDS)
    columns = ", ".join("k.key" if name == f"{kind}_id" else _keyed(name) for name in names)
    if names[0] == "record_id":
        return _by_own_time(draft, relation, kind, columns)
    keys, rows = f"{kind}_keys k", f"{relation.name} r"
    outer, inner = (keys, rows) if kind in ("loop", "item") else (rows, keys)
    return draft.execute(
        f"""SELECT k.origin, k.month, {columns} FROM {outer} CROSS JOIN {inner} ON r.{kind}_id = k.id
            ORDER BY k.origin, k.month, k.key"""
    )


def _by_own_time(
    draft: sqlite3.Connection, relation: Relation, owner: str, columns: str
) -> Iterator[tuple[Any, ...]]:
    """Records or model calls: those of one Source or Session, in one month, at a time."""
    joined = f"{owner}_keys k CROSS JOIN {relation.name} r ON r.{owner}_id = k.id"
    its_month = f"ifnull({_MONTH('r.occurred_at')}, k.month)"
    parts = draft.execute(
        f"SELECT DISTINCT k.origin, {its_month}, k.key, k.id FROM {joined} ORDER BY 1, 2, 3"
    )
    sql = f"SELECT k.origin, ?2, {columns} FROM {joined} WHERE k.id = ?1 AND {its_month} = ?2"
    for _, month, _, id in parts.fetchall():
        yield from draft.execute(sql, (id, month))


def _keyed(name: str) -> str:
    """SQL for a column of the row `r`."""
    value = f'r."{name}"'
    if name == "semantic":
        semantic = semantic_sql("NULL", partial(_key, "item_id"), partial(_key, "session_id"))
        return f"(SELECT {semantic} FROM _items i WHERE i.item_id = r.item_id)"
    if name == "text":  # a call's arguments can be a bare number
        return f"CAST({value} AS TEXT)"
    if name in _IDS_IN_JSON:
        members = [(f"'$.{member}'", member) for member in _IDS_IN_JSON[name]]
        pairs = (f"{path}, {_key(member, f'json_extract({value}, {path})')}" for path, member in members)
        return f"json_replace({value}, {', '.join(pairs)})"
    if name.endswith("_ids"):
        return f"(SELECT json_group_array({_key(name[:-1], 'j.value')}) FROM json_each({value}) j)"
    return _key(name, value) if name.endswith("_id") and name != "native_id" else value


def _key(name: str, id: str) -> str:
    """SQL for the key of an id, whose kind is the end of its name."""
    kind = name.split("_")[-2]
    if kind == "record":
        return f"(SELECT key || '-' || position FROM _records JOIN source_keys ON id = source_id WHERE record_id = {id})"
    return f"(SELECT key FROM {kind}_keys WHERE id = {id})"
