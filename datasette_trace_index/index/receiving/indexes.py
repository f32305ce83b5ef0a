"""The Sessions of a received index or snapshot, each as a telling."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from typing import TypeVar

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
from ..storage.relations import RECORD_IDS
from ..storage.sql import IDS, column, get_meta, id_list, scalar
from ..storage.stored_calls import decode_call
from ..storage.stored_edits import pack_edits
from .files import REPLACED, KeptOpen, blaming_the_file, open_received
from .offers import Listed, Offer
from .telling import Telling, ToldCall, ToldItem, ToldLoop, ToldRecord, ToldSession, encode_telling

T = TypeVar("T")

# The members of a ToldCall that are columns of `_calls` as they stand.
_OF_A_CALL = [
    name for name in ToldCall.__struct_fields__ if name not in ("record", "loop", "item", "key", "claim")
]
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
    + " ".join(_OF_A_CALL),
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
def offer_session(files: KeptOpen, path: str, name: str) -> Iterator[Offer]:
    runtime, _, native_id = name.partition("/")
    with files.reading(path, "index", _TABLES) as db, blaming_the_file():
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


def _places(ids: Iterable[int]) -> dict[int | None, int]:
    return {id: place for place, id in enumerate(ids)}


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
        self._id, *members = row
        self._session = ToldSession(*members)
        sql = "SELECT min(standing) FROM _parts JOIN _sources USING (source_id) WHERE session_id = ?"
        self.standing = Standing(max(_standing(db), scalar(db, sql, self._id)))

    def tell(self) -> bytes:
        session, loops, items, calls = self._session, self._loops(), self._items(), self._calls()
        records = self._records(
            [
                *(session.identity_record, session.forked_record, session.parent_record),
                *(each for loop in loops.values() for each in (loop.start_record, loop.end_record)),
                *(each for item in items.values() for each in item.witnesses),
                *(call.record for call in calls.values()),
            ]
        )
        # So far they refer to each other by this index's ids.
        record_at, loop_at, item_at = _places(records), _places(loops), _places(items)
        session.identity_record = record_at[session.identity_record]
        session.forked_record = record_at.get(session.forked_record)
        session.parent_record = record_at.get(session.parent_record)
        for loop in loops.values():
            loop.start_record, loop.end_record = record_at[loop.start_record], record_at.get(loop.end_record)
        for item in items.values():
            item.witnesses = [record_at[id] for id in item.witnesses if id in record_at]
            item.loop, item.call = loop_at.get(item.loop), item_at.get(item.call)
        for call in calls.values():
            call.record = record_at[call.record]
            call.loop, call.item = loop_at.get(call.loop), item_at.get(call.item)
        told_records = [ToldRecord(occurred_at, len(raw)) for occurred_at, raw in records.values()]
        telling = Telling(session, told_records, [*loops.values()], [*items.values()], [*calls.values()])
        return encode_telling(telling, [raw for _, raw in records.values()])

    def _by_id(self, make: Callable[..., T], sql: str) -> dict[int, T]:
        return {id: make(*members) for id, *members in self._db.execute(sql, (self._id,))}

    def _loops(self) -> dict[int, ToldLoop]:
        return self._by_id(
            ToldLoop,
            f"""SELECT loop_id, start_record_id, end_record_id, native_id, started_at, outcome, model, effort,
                    context_window, git_branch, {_CLAIM}
                FROM _loops WHERE session_id = ? AND twin_of IS NULL ORDER BY position""",
        )

    def _items(self) -> dict[int, ToldItem]:
        items = self._by_id(
            lambda witnesses, *members: ToldItem(msgspec.json.decode(witnesses, type=list[int]), *members),
            f"""SELECT item_id, {RECORD_IDS}, loop_id, call_item_id, role, occurred_at, heuristic, abandoned, benign,
                    {_CLAIM}, peer, value, edits, text, full_bytes, estimated_tokens
                FROM _items i LEFT JOIN _blobs USING (blob_id) WHERE session_id = ? AND twin_of IS NULL
                ORDER BY position""",
        )
        # An index that reads its own snapshot would else gain a witness for each Item at every update.
        sql = """SELECT record_id FROM _parts JOIN _sources USING (source_id) JOIN _records USING (source_id)
                 WHERE session_id = ? AND standing >= ?"""
        told = set(column(self._db, sql, self._id, Standing.INDEXED))
        for item_id, item in items.items():
            item.witnesses = [id for id in item.witnesses if id not in told] or item.witnesses
            if item.role.startswith("agent.tool_call"):
                self._complete_call(item_id, item)
        return items

    def _calls(self) -> dict[int, ToldCall]:
        # A snapshot of format 1 has row ids for keys.
        key = "NULL" if self._is_first_format and is_snapshot(self._db) else "key"
        return self._by_id(
            ToldCall,
            f"""SELECT call_id, record_id, loop_id,
                    (SELECT coalesce(twin_of, item_id) FROM _items WHERE source_id = c.source_id AND ref = c.item_ref),
                    {key}, claim, {", ".join(_OF_A_CALL)}
                FROM _calls c WHERE session_id = ? AND twin_of IS NULL AND NOT inherited ORDER BY record_id, key""",
        )

    def _records(self, record_ids: list[int | None]) -> dict[int, tuple[int | None, bytes]]:
        """Each one's time, and its bytes if they came along and are sound."""
        rows = self._db.execute(
            f"""SELECT record_id, occurred_at, fingerprint,
                    (SELECT CAST(bytes AS BLOB) FROM _evidence WHERE record_id = r.record_id)
                FROM _records r WHERE record_id IN {IDS} ORDER BY source_id, position""",
            (id_list(filter(None, record_ids)),),
        )
        return {
            record_id: (occurred_at, raw if raw and blake3(raw).digest() == fingerprint else b"")
            for record_id, occurred_at, fingerprint, raw in rows
        }

    def _complete_call(self, item_id: int, item: ToldItem) -> None:
        """Give a tool call what this kind of file keeps elsewhere, or not at all."""
        if self.standing == Standing.NUMBERS and item.role == "agent.tool_call.shell":
            programs = column(
                self._db, "SELECT program FROM _commands WHERE item_id = ? ORDER BY number", item_id
            )
            value = msgspec.json.decode(item.value) | {"shell_fragments": list(map(_nothing_but, programs))}
            item.value, item.edits = msgspec.json.encode(value).decode(), None
        elif self._is_first_format:
            call = decode_call(item.value)
            made = adapter_for(self._runtime).edits(call.tool_name, call.arguments)
            item.edits = pack_edits(
                made or heredoc_edits(call.shell_fragments), item.value, DEFAULT_MAX_TEXT_BYTES
            )


def _nothing_but(program: str | None) -> dict[str, object]:
    """A shell fragment of which only the program is known."""
    invocations = [{"program": program, "argv": [program]}] if program else []
    return {
        "text": {"value": "", "full_bytes": 0, "estimated_tokens": 0},
        "language": "shell",
        "completeness": "partial",
        "statements": [{"range": {"start": 0, "end": 0}, "invocations": invocations, "redirects": []}],
    }
