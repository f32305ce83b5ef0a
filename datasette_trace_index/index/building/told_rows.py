"""A telling as rows. It may be anybody's, so every value and every reference is checked here."""

from collections import Counter
from itertools import accumulate
from typing import Any

import msgspec
from blake3 import blake3
from msgspec import structs
from xxhash import xxh3_64_intdigest as hash64

from ...adapters.facts import PLACE_BITS, Claim
from ...model.semantic import SESSION_MEMBER, SHAPES, TEXT_MEMBER, ToolCall, Value
from ..receiving.telling import HEADING, Telling, ToldItem, decode_telling
from ..settle.likeness import MADE_UP_KEYS
from ..storage.blobs import Blob, encode_blob
from ..storage.sql import Rows, Table
from ..storage.stored_edits import decode_edits
from .rows import CALLS, ITEMS, LOOPS, PARTS, Batch, Items, bound_call

_DECODERS = {role: msgspec.json.Decoder(shape).decode for role, shape in SHAPES.items()}
_NOT_STORED = {
    role: {
        name: None
        for name in shape.__struct_fields__
        if name in (TEXT_MEMBER.get(role), SESSION_MEMBER.get(role), "call_item_id")
    }
    for role, shape in SHAPES.items()
}
_LARGEST_BOUND = 256 << 20  # arguments stay as they came, since Edits refer to places in them


def encode_told(data: bytes, runtime: str, native_id: str, max_text_bytes: int) -> Batch:
    """Raises ValueError or LookupError unless it is a sound telling of that Session."""
    telling = decode_telling(data)
    if telling.session.native_id != native_id:
        raise ValueError("it tells of another Session")
    return _Encoder(telling, f"{runtime}/{native_id}", max_text_bytes).batch(data)


def _row(table: Table, members: dict[str, Any]) -> Rows:
    return list(map(members.get, table.columns))


class _Encoder:
    def __init__(self, telling: Telling, name: str, max_text_bytes: int) -> None:
        self._telling, self._name, self._max_text_bytes = telling, name, max_text_bytes
        # Indexing one of these checks a reference.
        self._records, self._loops = range(len(telling.records)), range(len(telling.loops))
        self._refs: list[int] = []
        places: Counter[int] = Counter()
        for item in telling.items:
            first = self._records[item.witnesses[0]]
            self._refs.append(first << PLACE_BITS | places[first])
            places[first] += 1

    def batch(self, data: bytes) -> Batch:
        rows = self._record_rows(data), self._part(), self._loop_rows(), self._items(), self._calls()
        batch = Batch(*rows, amendments=[], rewinds=[], spawns=[], problems=[])
        flags: list[tuple[int, int, int]] = [
            (item.abandoned, item.benign, ref)
            for item, ref in zip(self._telling.items, self._refs, strict=True)
            if item.abandoned or item.benign
        ]
        claims = (each.claim for facts in (self._telling.loops, self._telling.items) for each in facts)
        batch.told = flags if flags or Claim.INHERITED in claims else None
        return batch

    def _key(self, *what: object) -> int:
        """Until `likeness` finds the fact in another Source. Two tellings can have other facts at one place."""
        return MADE_UP_KEYS | hash64(msgspec.msgpack.encode((self._name, what))) >> 12

    def _record_rows(self, data: bytes) -> Rows:
        records, rows = self._telling.records, Rows()
        starts = accumulate((record.length + 1 for record in records), initial=len(HEADING))
        for position, (record, start) in enumerate(zip(records, starts, strict=False)):
            if (stop := start + record.length) > len(data):
                raise ValueError("a Record lies past its end")
            fingerprint = blake3(data[start:stop]).digest() if record.length else None
            rows += 0, position, position, start, stop, fingerprint, record.occurred_at, None
        return rows

    def _part(self) -> Rows:
        session = self._telling.session
        members: dict[str, Any] = structs.asdict(session) | {
            "session_id": session.native_id,
            "number": 0,
            "reordered": 0,
        }
        members |= {"items": len(self._refs), "identity_record_id": self._records[session.identity_record]}
        for link in ("forked", "parent"):
            if members[f"{link}_native_id"]:
                members[f"{link}_record_id"] = self._records[members[f"{link}_record"] or 0]
        return _row(PARTS, members)

    def _loop_rows(self) -> Rows:
        rows: Rows = []
        for number, loop in enumerate(self._telling.loops):
            members = structs.asdict(loop) | dict.fromkeys(("loop_id", "number", "position"), number)
            members |= {
                "session_id": 0,
                "start_record_id": self._records[loop.start_record],
                "key": self._key(number, loop.started_at),
            }
            members["end_record_id"] = loop.end_record and self._records[loop.end_record]
            rows += _row(LOOPS, members)
        return rows

    def _calls(self) -> Rows:
        rows: Rows = []
        for number, call in enumerate(self._telling.calls):
            members = structs.asdict(call) | {"session_id": 0, "record_id": self._records[call.record]}
            members["loop_id"] = members["loop_number"] = call.loop and self._loops[call.loop]
            members["item_ref"] = None if call.item is None else self._refs[call.item]
            members["key"] = (
                self._key(number, call.occurred_at, call.output) if call.key is None else call.key
            )
            rows += _row(CALLS, members)
        return rows

    def _items(self) -> Items:
        items = Items([], {}, 0)
        in_loop: Counter[int | None] = Counter()
        for position, (item, ref) in enumerate(zip(self._telling.items, self._refs, strict=True)):
            value, digest = _value(item), None
            encoded = msgspec.json.encode(value).decode()
            if item.text is not None and item.role in TEXT_MEMBER:
                blob = self._blob(item, item.text)
                digest, items.blobs[blob[0]] = blob[0], blob
            items.size += len(encoded) + len(item.text or "")
            loop = item.loop and self._loops[item.loop]
            call = None if item.call is None or item.role != "tool.output" else self._refs[item.call]
            witnesses = [self._records[each] for each in item.witnesses]
            has_edits = isinstance(value, ToolCall) and item.edits and decode_edits(item.edits)
            members = {
                "tool_name": getattr(value, "tool_name", None),
                "exit_code": getattr(value, "exit_code", None),
                "failed": getattr(value, "failed", None),
                "duration_ms": getattr(value, "duration_ms", None),
                "occurred_at": item.occurred_at,
                "role": item.role,
                "heuristic": item.heuristic,
                "claim": item.claim,
                "item_id": ref,
                "ref": ref,
                "session_id": 0,
                "record_id": item.witnesses[0],
                "record_ids": witnesses if len(witnesses) > 1 else None,
                "blob_id": digest,
                "loop_id": loop,
                "loop_number": loop,
                "loop_position": None if loop is None else in_loop[loop],
                "call_item_id": call,
                "call_ref": call,
                "seq": position,
                "position": position,
                "peer": item.peer if item.role in SESSION_MEMBER else None,
                "key": self._key(position, item.occurred_at, item.role),
                "value": encoded,
                "edits": item.edits if has_edits else None,
            }
            in_loop[loop] += 1
            items.rows += _row(ITEMS, members)
        return items

    def _blob(self, item: ToldItem, text: str) -> Blob:
        digest, _, held, _, published = blob = encode_blob(text, self._max_text_bytes)
        if (whole := item.full_bytes or 0) <= held:
            return blob
        # It was cut already, so it must not share a Blob with a text that ends there.
        digest = blake3(digest + whole.to_bytes(8)).digest(len(digest))
        return digest, 1, whole, item.estimated_tokens or 0, published


def _value(item: ToldItem) -> Value:
    """Without a text or an id of its own, as values are stored."""
    value: Value = _DECODERS[item.role](item.value)
    if isinstance(value, ToolCall):
        return bound_call(value, None, _LARGEST_BOUND)
    return structs.replace(value, **_NOT_STORED[item.role])
