"""A telling: what another index or a snapshot says of one Session, as a Source that can be archived and projected.

Its bytes are a heading, a line for each Record (empty unless the Record's bytes came along), and a line of JSON.
Records, Loops and Items refer to each other by their places in the lists. Archives keep tellings, so members
may only be added, at the end and with a default.
"""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from ...model.semantic import Count, Integer, Role

HEADING = b"trace-index telling\n"
Claim = Annotated[int, Meta(ge=0, le=4)]
Flag = Literal[0, 1]


class _Row(Struct, array_like=True, gc=False):
    pass


class ToldSession(_Row):
    native_id: str
    identity_record: Count
    forked_native_id: str | None
    forked_record: Count | None
    parent_native_id: str | None
    parent_record: Count | None
    created_at: Integer | None
    last_active_at: Integer | None
    name: str | None
    working_directory: str | None
    project_root: str | None
    git_branch: str | None
    repository: str | None
    housekeeping: Flag


class ToldRecord(_Row):
    occurred_at: Integer | None
    length: Count


class ToldLoop(_Row):
    start_record: Count
    end_record: Count | None
    native_id: str | None
    started_at: Integer | None
    outcome: Literal["completed", "interrupted", "failed"] | None
    model: str | None
    effort: str | None
    context_window: Integer | None
    git_branch: str | None
    claim: Claim


class ToldItem(_Row):
    witnesses: Annotated[list[Count], Meta(min_length=1)]
    loop: Count | None
    call: Count | None
    role: Role
    occurred_at: Integer | None
    heuristic: Flag
    abandoned: Flag
    benign: Flag
    claim: Claim
    peer: str | None
    value: str
    edits: str | None
    text: str | None
    full_bytes: Count | None
    estimated_tokens: Count | None


class ToldCall(_Row):
    record: Count
    loop: Count | None
    item: Count | None
    key: Annotated[int, Meta(ge=-(1 << 63), le=(1 << 63) - 1)] | None
    claim: Claim
    model: str | None
    occurred_at: Integer | None
    is_lower_bound: Flag
    is_rollup: Flag
    git_branch: str | None
    provider: str | None
    tier: str | None
    recorded_cost_usd: float | None
    input: Count | None
    cached: Count | None
    cache_write: Count | None
    cache_write_1h: Count | None
    output: Count
    reasoning: Count | None


class Telling(_Row):
    session: ToldSession
    records: list[ToldRecord]
    loops: list[ToldLoop]
    items: list[ToldItem]
    calls: list[ToldCall]


_decode = msgspec.json.Decoder(Telling).decode


def encode_telling(telling: Telling, evidence: list[bytes]) -> bytes:
    """Its members are checked only when it is decoded."""
    return HEADING + b"\n".join([*evidence, msgspec.json.encode(telling)])


def decode_telling(data: bytes) -> Telling:
    return _decode(memoryview(data)[data.rindex(b"\n") :])
