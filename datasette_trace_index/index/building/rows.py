"""Facts to rows: bounding text, parsing shell and encoding JSON, all of which a worker can do."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Struct, structs
from xxhash import xxh3_64_intdigest as hash64

from ...adapters.facts import (
    PLACE_BITS,
    CallUsage,
    Description,
    Facts,
    ItemFact,
    ItemRef,
    LoopFact,
    Rewind,
    SessionFact,
    Spawn,
)
from ...adapters.reader import RecordFact
from ...model.semantic import ShellCall, ToolCall, ToolOutput
from ...shell.heredocs import heredoc_edits
from ...shell.parsing import parse_fragments
from ..storage.blobs import Blob, encode_blob
from ..storage.sql import Rows, Table
from ..storage.stored_edits import pack_edits

# Where a name ends in `_id` or `_ids`, a worker puts the Source's own number for the thing (a Blob's
# digest), which the writer exchanges for its id. The writer also fills `source_id` and `cost_usd`.
RECORDS = Table(
    "INSERT OR FAIL INTO _records",
    *("source_id", "record_id", "position", "start", "stop", "fingerprint", "occurred_at", "native_locator"),
)
PARTS = Table(
    "INSERT OR REPLACE INTO _parts",
    *("source_id", "session_id", "identity_record_id", "forked_native_id", "forked_record_id"),
    *("parent_native_id", "parent_record_id", "number", "created_at", "last_active_at", "items", "reordered"),
    *Description.__struct_fields__,
)
LOOPS = Table(
    "INSERT OR REPLACE INTO _loops",
    *("source_id", "loop_id", "session_id", "start_record_id", "end_record_id", "number", "position"),
    *("native_id", "started_at", "outcome", "model", "effort", "context_window"),
    *("key", "claim", "git_branch"),
)
ITEMS = Table(
    "INSERT OR FAIL INTO _items",
    *("source_id", "item_id", "session_id", "record_id", "record_ids", "blob_id", "loop_id", "call_item_id"),
    *("ref", "loop_number", "call_ref", "seq", "position", "loop_position", "occurred_at", "role"),
    *("heuristic", "tool_name", "exit_code", "failed", "duration_ms", "peer", "key", "claim", "value"),
    "edits",
)
# Each with the member of a CallFact that fills it.
_CALL_MEMBERS = {
    "session_id": "session",
    "record_id": "record",
    "loop_id": "loop",
    "loop_number": "loop",
    **{name: name for name in ("claim", "model", "occurred_at", "is_lower_bound", "is_rollup")},
    **{name: name for name in ("git_branch", "provider", "tier", "recorded_cost_usd")},
    "item_ref": "item",
    **{name: f"usage.{name}" for name in CallUsage.__struct_fields__},
}
CALLS = Table("INSERT OR REPLACE INTO _calls", "source_id", "cost_usd", "key", *_CALL_MEMBERS)
_call_members = attrgetter(*_CALL_MEMBERS.values())
# SQLite's JSON functions refuse deeper values, which would fail every query that meets one.
_MAX_ARGUMENT_DEPTH = 500
_encode = msgspec.json.Encoder().encode


class Items(Struct):
    rows: Rows
    blobs: dict[bytes, Blob]  # by digest
    size: int  # of their texts and values


class Batch(Struct, tag=True):
    """A run of one Source's Records, ready to store."""

    records: Rows
    parts: Rows  # `session_id` is the native id
    loops: Rows
    items: Items
    calls: Rows
    amendments: list[tuple[ItemRef, bytes]]  # as JSON, which holds whatever an argument does
    rewinds: list[Rewind]
    spawns: list[Spawn]
    problems: list[tuple[str, str, int, int]]  # kind, what, how many Records, and the first
    # Only of a telling: `abandoned` and `benign` for each Item that is either.
    told: list[tuple[int, int, ItemRef]] | None = None


def encode_batch(records: list[RecordFact], facts: Facts, runtime: str, max_text_bytes: int) -> Batch:
    # Equal native ids in two Runtimes are not one event.
    salt = hash64(runtime.encode()) >> 1
    problems = _counted("unknown", facts.unknown) + _counted("damaged", facts.damaged)
    items = encode_items(facts.items.values(), max_text_bytes)
    amendments = [(ref, _encode(change)) for ref, change in facts.amendments]
    batch = Batch([], [], [], items, [], amendments, facts.rewinds, facts.spawns, problems)
    for record in records:
        batch.records += 0, record[0], *record
    for session in facts.sessions.values():
        batch.parts += _part_row(session)
    for loop in facts.loops.values():
        batch.loops += _loop_row(loop, salt)
    for call in facts.calls.values():
        batch.calls += 0, None, call.key ^ salt, *_call_members(call)
    return batch


def _counted(kind: str, problems: list[tuple[str, int]]) -> list[tuple[str, str, int, int]]:
    positions: dict[str, list[int]] = {}
    for what, position in problems:
        positions.setdefault(what, []).append(position)
    return [(kind, what, len(each), each[0]) for what, each in positions.items()]


def _part_row(session: SessionFact) -> tuple[Any, ...]:
    return (
        *(0, session.native_id, session.identity_record),
        *(session.forked_from or (None, None)),
        *(session.delegated_from or (None, None)),
        *(session.number, session.created_at, session.last_active_at, session.items, session.reordered),
        *structs.astuple(session.description),
    )


def _loop_row(loop: LoopFact, salt: int) -> tuple[Any, ...]:
    return (
        *(0, loop.number, loop.session, loop.start_record, loop.end_record, loop.number, loop.position),
        *(loop.native_id, loop.started_at, loop.outcome, *structs.astuple(loop.model)),
        *(loop.key ^ salt, loop.claim, loop.git_branch),
    )


def encode_items(items: Iterable[ItemFact], max_text_bytes: int) -> Items:
    rows: Rows = []
    blobs, size = {}, 0
    for item in items:
        ref, role, value, place = item.ref, item.role, item.value, item.placement
        digest = content = edits = tool_name = exit_code = failed = duration_ms = None
        if item.text is not None:
            blob = encode_blob(item.text, max_text_bytes)
            digest, content = blob[0], blob[4]
            blobs[digest] = blob
        if isinstance(value, ToolCall):
            tool_name = value.tool_name
            call = bound_call(value, item.scripts, max_text_bytes)
            encoded = content = _encode(call)
            fragments = call.shell_fragments if isinstance(call, ShellCall) else ()
            edits = pack_edits(item.edits or heredoc_edits(fragments), encoded, max_text_bytes)
        else:
            encoded = _encode(value)
            if type(value) is ToolOutput:
                exit_code, duration_ms = value.exit_code, value.duration_ms
                failed = None if value.failed is None else int(value.failed)
        if content is not None:
            size += len(content)
        rows += (
            0,
            ref,
            item.session,
            ref >> PLACE_BITS,
            item.witnesses,
            digest,
            place.loop,
            item.call,
            ref,
            place.loop,
            item.call,
            place.seq,
            place.position,
            place.loop_position,
            item.occurred_at,
            role,
            1 if item.heuristic else 0,
            tool_name,
            exit_code,
            failed,
            duration_ms,
            item.peer,
            item.key,
            item.claim,
            encoded.decode(),
            edits,
        )
    return Items(rows, blobs, size)


def bound_call(call: ToolCall, scripts: list[tuple[str, str]] | None, max_text_bytes: int) -> ToolCall:
    """Arguments are whole or left out; scripts become fragments."""
    changes: dict[str, Any] = {}
    if call.arguments is not None:
        changes["arguments"] = _whole_arguments(call.arguments, max_text_bytes)
    if scripts:
        changes["shell_fragments"] = [
            fragment for script in scripts for fragment in parse_fragments(*script, max_text_bytes)
        ]
    return structs.replace(call, **changes)


def _whole_arguments(arguments: Any, max_text_bytes: int) -> msgspec.Raw | None:
    try:
        encoded = _encode(arguments)
    except RecursionError:
        return None
    if len(encoded) > max_text_bytes or (len(encoded) > 2 * _MAX_ARGUMENT_DEPTH and _is_too_deep(arguments)):
        return None
    return msgspec.Raw(encoded)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_MAX_ARGUMENT_DEPTH):
        level = [
            member
            for parent in level
            if type(parent) in (dict, list)
            for member in (parent.values() if type(parent) is dict else parent)
        ]
        if not level:
            return False
    return True
