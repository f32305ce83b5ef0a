"""Facts to rows: bounding text, parsing shell and encoding JSON, all of which a worker can do."""

from collections.abc import Collection, Iterable
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Struct, structs

from ...adapters.facts import CallUsage, Facts, ItemFact
from ...adapters.reader import RecordFact
from ...adapters.shell import parse_fragments
from ...model.semantic import ToolCall, ToolOutput
from ..storage.blobs import Blob, encode_blob
from ..storage.sql import Columns

# Where a name ends in `_id` or `_ids`, the column holds the Source's own number for the thing
# (a Blob's digest), which the writer exchanges for its id.
_RECORD_COLUMNS = ("position", "start", "stop", "fingerprint", "occurred_at")
_ITEM_COLUMNS = (
    *("session_id", "record_ids", "blob_id", "ref", "loop_number", "call_ref", "seq", "position"),
    *("loop_position", "occurred_at", "role", "heuristic", "tool_name", "exit_code", "failed"),
    *("duration_ms", "peer", "key", "origin", "value"),
)
# Each with the member of a CallFact that fills it.
_CALL_COLUMNS = {
    "session_id": "session",
    "record_id": "record",
    "loop_number": "loop",
    **{name: name for name in ("key", "origin", "model", "occurred_at", "is_lower_bound", "is_rollup")},
    **{name: f"usage.{name}" for name in CallUsage.__struct_fields__},
}
_call_row = attrgetter(*_CALL_COLUMNS.values())
# SQLite's JSON functions refuse deeper values, which would fail every query that meets one.
_MAX_ARGUMENT_DEPTH = 500
_encode = msgspec.json.Encoder().encode


class Batch(Struct):
    """A run of one Source's Records, ready to store. A table with no rows has no columns."""

    records: Columns
    items: Columns
    blobs: dict[bytes, Blob]
    calls: Columns
    facts: Facts  # all the rest


def encode_batch(records: list[RecordFact], facts: Facts, max_text_bytes: int) -> Batch:
    items, blobs = encode_items(facts.items.values(), max_text_bytes)
    calls = _by_column(_CALL_COLUMNS, list(map(_call_row, facts.calls.values())))
    facts.items, facts.calls = {}, {}
    return Batch(_by_column(_RECORD_COLUMNS, records), items, blobs, calls, facts)


def _by_column(names: Collection[str], rows: Collection[tuple[Any, ...]]) -> Columns:
    return dict(zip(names, zip(*rows, strict=True), strict=True)) if rows else {}


def encode_items(items: Iterable[ItemFact], max_text_bytes: int) -> tuple[Columns, dict[bytes, Blob]]:
    """Their columns, and the Blobs of their texts by digest."""
    rows, blobs = [], {}
    for item in items:
        value, place = item.value, item.placement
        digest = tool_name = exit_code = failed = duration_ms = None
        if item.text is not None:
            blob = encode_blob(item.text, max_text_bytes)
            digest = blob[0]
            blobs[digest] = blob
        if type(value) is ToolOutput:
            exit_code, duration_ms = value.exit_code, value.duration_ms
            failed = None if value.failed is None else int(value.failed)
        elif isinstance(value, ToolCall):
            tool_name = value.tool_name
            value = bound_call(value, item.scripts, max_text_bytes)
        rows.append(
            (
                item.session,
                item.witnesses,
                digest,
                item.ref,
                place.loop,
                item.call,
                place.seq,
                place.position,
                place.loop_position,
                item.occurred_at,
                item.role,
                1 if item.heuristic else 0,
                tool_name,
                exit_code,
                failed,
                duration_ms,
                item.peer,
                item.key,
                item.origin,
                _encode(value).decode(),
            )
        )
    return _by_column(_ITEM_COLUMNS, rows), blobs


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
