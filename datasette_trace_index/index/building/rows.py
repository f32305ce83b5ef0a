"""Facts to rows: bounding text, parsing shell and encoding JSON, all of which a worker can do."""

from typing import Any

import msgspec
from msgspec import Struct, structs

from ...adapters.facts import CallFact, Facts, ItemFact
from ...adapters.reader import RecordFact
from ...adapters.shell import parse_fragments
from ...model.semantic import ToolCall, ToolOutput
from ..storage.blobs import Blob, encode_blob

Row = tuple[Any, ...]
# The Session's number, the witnesses' positions if there are several, the digest of its Blob, and ITEM_COLUMNS.
EncodedItem = tuple[int, list[int] | None, bytes | None, Row]

ITEM_COLUMNS = (
    "ref, loop_number, call_ref, seq, position, loop_position, occurred_at, role, heuristic,"
    " tool_name, exit_code, failed, duration_ms, peer, key, origin, value"
)
PRICED_COLUMNS = "model, occurred_at, input, cached, cache_write, cache_write_1h, output, is_rollup"
CALL_COLUMNS = f"loop_number, origin, is_lower_bound, reasoning, {PRICED_COLUMNS}"
# SQLite's JSON functions refuse deeper values, which would fail every query that meets one.
_MAX_ARGUMENT_DEPTH = 500
_encode = msgspec.json.Encoder().encode


class Batch(Struct):
    """A run of one Source's Records, ready to store."""

    records: list[RecordFact]
    blobs: list[Blob]
    items: list[EncodedItem]
    calls: list[Row]  # the Session's number, the Record's position, the key, and CALL_COLUMNS
    facts: Facts  # all the rest


def encode_batch(records: list[RecordFact], facts: Facts, max_text_bytes: int) -> Batch:
    blobs: dict[str, Blob] = {}
    items = [encode_item(item, blobs, max_text_bytes) for item in facts.items.values()]
    calls = list(map(_encode_call, facts.calls.values()))
    facts.items, facts.calls = {}, {}
    return Batch(records, list(blobs.values()), items, calls, facts)


def _encode_call(call: CallFact) -> Row:
    usage = call.usage
    return (
        call.session,
        call.record,
        call.key,
        call.loop,
        call.origin,
        int(call.is_lower_bound),
        usage.reasoning,
        call.model,
        call.occurred_at,
        usage.input,
        usage.cached,
        usage.cache_write,
        usage.cache_write_1h,
        usage.output,
        int(call.is_rollup),
    )


def encode_item(item: ItemFact, blobs: dict[str, Blob], max_text_bytes: int) -> EncodedItem:
    """Its text is added to `blobs`."""
    value, place, text = item.value, item.placement, item.text
    digest = tool_name = exit_code = failed = duration_ms = None
    if text is not None:
        blob = blobs.get(text)
        if blob is None:
            blob = blobs[text] = encode_blob(text, max_text_bytes)
        digest = blob[0]
    if type(value) is ToolOutput:
        exit_code, duration_ms = value.exit_code, value.duration_ms
        failed = None if value.failed is None else int(value.failed)
    elif isinstance(value, ToolCall):
        tool_name = value.tool_name
        value = bound_call(value, item.scripts, max_text_bytes)
    row = (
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
    return item.session, item.witnesses, digest, row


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
