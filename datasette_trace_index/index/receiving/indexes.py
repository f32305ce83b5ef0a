"""The Sessions of a received index or snapshot, each as a telling."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from typing import Any

import msgspec
from blake3 import blake3

from ...adapters.facts import Claim
from ...adapters.registry import adapter_for
from ...model.text import DEFAULT_MAX_TEXT_BYTES
from ...shell.heredocs import heredoc_edits
from ...sources.places import locator
from ..storage.catalog import Content
from ..storage.database import is_snapshot
from ..storage.origins import LOCAL, Standing
from ..storage.sql import IDS, get_meta, id_list, scalar
from ..storage.stored_calls import decode_call
from ..storage.stored_edits import pack_edits
from .files import REPLACED, blaming_the_file, open_received
from .offers import Listed, Offer
from .telling import ToldCall, encode_telling

_TABLES = {
    "_meta": "key value",
    "_sources": "source_id archive_key=lineage standing=0",
    "_parts": "source_id session_id created_at",
    "_sessions": "session_id runtime native_id identity_record_id forked_native_id forked_record_id parent_native_id"
    " parent_record_id last_active_at name working_directory project_root checkout_root git_branch repository"
    " repository_key housekeeping origin='local' items loops failures outcome input output",
    "_records": "record_id source_id position occurred_at fingerprint",
    "_evidence": "record_id bytes",
    "_loops": "loop_id session_id position start_record_id end_record_id native_id started_at outcome model effort"
    " context_window git_branch claim=origin inherited twin_of",
    "_items": "item_id session_id position source_id ref record_id record_ids merged_record_ids loop_id call_item_id"
    " role occurred_at heuristic abandoned benign=0 claim=origin inherited peer value edits blob_id twin_of",
    "_blobs": "blob_id text full_bytes estimated_tokens",
    "_calls": "call_id session_id source_id record_id loop_id item_ref key claim=origin inherited twin_of "
    + " ".join(ToldCall.__struct_fields__[5:]),
    "_commands": "item_id number program",
}
_CLAIM = f"iif(inherited, {Claim.INHERITED:d}, claim)"
# About how much trace an Item stands for, to share out the work.
_ITEM_BYTES = 2000


def list_sessions(path: str, archived: Collection[str]) -> list[Listed]:
    """But for those whose Sources are all among `archived`, the names in the archive beside it."""
    with open_received(path, "index", _TABLES) as db, blaming_the_file():
        sql = "SELECT session_id, '' || archive_key FROM _parts JOIN _sources USING (source_id)"
        wanted = {session_id for session_id, key in db.execute(sql) if key not in archived}
        # A snapshot of format 1 has no origins in its rows.
        owner, standing = str(get_meta(db, "origin") or LOCAL), _standing(db)
        has_evidence = scalar(db, "SELECT EXISTS (SELECT 1 FROM _evidence)")
        rows = db.execute(
            """SELECT session_id, runtime || '/' || native_id, origin, ifnull(items, 0), loops, failures, outcome,
                      input, output, last_active_at, name, repository_key, parent_native_id, forked_native_id
               FROM _sessions ORDER BY last_active_at"""
        )
        return [
            Listed(
                str(name),
                blake3(ascii([standing, has_evidence, items, figures]).encode()).hexdigest(16),
                _ITEM_BYTES * int(items),
                owner if origin == LOCAL else str(origin),
            )
            for session_id, name, origin, items, *figures in rows
            if session_id in wanted
        ]


@contextmanager
def offer_session(path: str, name: str) -> Iterator[Offer]:
    runtime, _, native_id = name.partition("/")
    with open_received(path, "index", _TABLES) as db, blaming_the_file():
        teller = _Teller(db, runtime, native_id)
        data = teller.tell()
    head, no_sides = blake3(name.encode()).digest(16), msgspec.msgpack.encode({})
    content = Content(runtime, native_id, f"{locator(path)}#{native_id}", "lines", head, no_sides, 0)
    content.length, content.digest, content.standing = len(data), blake3(data).digest(), teller.standing
    yield Offer(content, partial(BytesIO, data))


def _standing(db: sqlite3.Connection) -> Standing:
    if get_meta(db, "numbers_only"):
        return Standing.NUMBERS
    return Standing.REDACTED if is_snapshot(db) else Standing.INDEXED


def _places(rows: list[Any]) -> dict[int, int]:
    """By the id in each row's first column."""
    return {row[0]: place for place, row in enumerate(rows)}


class _Teller:
    """It tells what the index shows: no hidden twin, and no inherited model call."""

    def __init__(self, db: sqlite3.Connection, runtime: str, native_id: str) -> None:
        self._db, self._runtime = db, runtime
        self._is_first_format = scalar(db, "PRAGMA user_version") == 1
        row = db.execute(
            """SELECT session_id, native_id, identity_record_id, forked_native_id, forked_record_id, parent_native_id,
                   parent_record_id, (SELECT min(created_at) FROM _parts WHERE session_id = s.session_id),
                   last_active_at, name, working_directory, coalesce(checkout_root, project_root), git_branch,
                   coalesce(repository, repository_key), housekeeping
               FROM _sessions s WHERE native_id = ? AND runtime = ?""",
            (native_id, runtime),
        ).fetchone()
        if row is None:
            raise OSError(REPLACED)
        self._id, *self._session = row
        sql = "SELECT min(standing) FROM _parts JOIN _sources USING (source_id) WHERE session_id = ?"
        self.standing = Standing(max(_standing(db), scalar(db, sql, self._id)))

    def tell(self) -> bytes:
        loops = self._rows(
            f"""SELECT loop_id, start_record_id, end_record_id, native_id, started_at, outcome, model, effort,
                    context_window, git_branch, {_CLAIM}
                FROM _loops WHERE session_id = ? AND twin_of IS NULL ORDER BY position"""
        )
        items = self._rows(
            f"""SELECT item_id, coalesce(merged_record_ids, record_ids, '[' || record_id || ']'), loop_id, call_item_id,
                    role, occurred_at, heuristic, abandoned, benign, {_CLAIM}, peer, value, edits, text, full_bytes,
                    estimated_tokens
                FROM _items LEFT JOIN _blobs USING (blob_id) WHERE session_id = ? AND twin_of IS NULL ORDER BY position"""
        )
        # A snapshot of format 1 has row ids for keys.
        key = "NULL" if self._is_first_format and is_snapshot(self._db) else "key"
        calls = self._rows(
            f"""SELECT record_id, loop_id,
                    (SELECT coalesce(twin_of, item_id) FROM _items WHERE source_id = c.source_id AND ref = c.item_ref),
                    {key}, {", ".join(ToldCall.__struct_fields__[4:])}
                FROM _calls c WHERE session_id = ? AND twin_of IS NULL AND NOT inherited ORDER BY record_id, key"""
        )
        for item in items:
            item[1] = msgspec.json.decode(item[1], type=list[int])
            if item[4].startswith("agent.tool_call"):
                item[11:13] = self._call(item[0], item[4], *item[11:13])
        session = self._session
        records = self._cited(
            [
                *session[1:6:2],
                *(record_id for loop in loops for record_id in loop[1:3]),
                *(record_id for item in items for record_id in item[1]),
                *(call[0] for call in calls),
            ]
        )
        record, loop_at, item_at = _places(records), _places(loops), _places(items)
        session[1:6:2] = map(record.get, session[1:6:2])
        for loop in loops:
            loop[:3] = map(record.get, loop[1:3])
        for item in items:
            item[:4] = (
                [record[id] for id in item[1] if id in record],
                loop_at.get(item[2]),
                item_at.get(item[3]),
            )
        for call in calls:
            call[:3] = record[call[0]], loop_at.get(call[1]), item_at.get(call[2])
        evidence = [
            raw if raw and blake3(raw).digest() == fingerprint else b"" for *_, fingerprint, raw in records
        ]
        told_records = [(each[1], len(raw)) for each, raw in zip(records, evidence, strict=True)]
        return encode_telling((session, told_records, loops, items, calls), evidence)

    def _rows(self, sql: str) -> list[list[Any]]:
        return list(map(list, self._db.execute(sql, (self._id,))))

    def _cited(
        self, record_ids: list[int | None]
    ) -> list[tuple[int, int | None, bytes | None, bytes | None]]:
        sql = f"""SELECT record_id, occurred_at, fingerprint,
                      (SELECT CAST(bytes AS BLOB) FROM _evidence WHERE record_id = r.record_id)
                  FROM _records r WHERE record_id IN {IDS} ORDER BY source_id, position"""
        return self._db.execute(sql, (id_list(filter(None, record_ids)),)).fetchall()

    def _call(self, item_id: int, role: str, value: str, edits: str | None) -> tuple[str, str | None]:
        """A tool call's value and edits, with what this kind of file keeps elsewhere or not at all."""
        if self.standing == Standing.NUMBERS and role == "agent.tool_call.shell":
            sql = "SELECT program FROM _commands WHERE item_id = ? ORDER BY number"
            fragments = [_nothing_but(program) for (program,) in self._db.execute(sql, (item_id,))]
            return msgspec.json.encode(
                msgspec.json.decode(value) | {"shell_fragments": fragments}
            ).decode(), None
        if self._is_first_format:
            call = decode_call(value)
            made = adapter_for(self._runtime).edits(call.tool_name, call.arguments)
            edits = pack_edits(made or heredoc_edits(call.shell_fragments), value, DEFAULT_MAX_TEXT_BYTES)
        return value, edits


def _nothing_but(program: str | None) -> dict[str, object]:
    """A shell fragment of which only the program is known."""
    invocations = [{"program": program, "argv": [program]}] if program else []
    return {
        "text": {"value": "", "full_bytes": 0, "estimated_tokens": 0},
        "language": "shell",
        "completeness": "partial",
        "statements": [{"range": {"start": 0, "end": 0}, "invocations": invocations, "redirects": []}],
    }
