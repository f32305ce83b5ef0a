"""Source, Record, Session, Loop and Item, as the relations of the same names publish them."""

from typing import Literal

from msgspec import Struct, json

from .semantic import Count, Role, Semantic, ShellCall, ToolCall
from .shell import ByteRange

Outcome = Literal["completed", "interrupted", "failed"]


class Source(Struct, frozen=True):
    source_id: int
    locator: str
    runtime: str


class Record(Struct, frozen=True):
    record_id: int
    source_id: int
    source_position: int
    content_range: ByteRange
    fingerprint: str | None  # None only where a snapshot withholds it
    occurred_at: int | None


class SessionLink(Struct, frozen=True, omit_defaults=True):
    native_id: str
    record_id: int
    session_id: int | None = None


class Session(Struct, frozen=True):
    session_id: int
    runtime: str
    native_id: str
    identity_record_id: int
    created_at: int | None
    name: str | None
    working_directory: str | None
    source_ids: list[int]
    forked_from: SessionLink | None
    delegated_from: SessionLink | None
    last_active_at: int | None
    git_branch: str | None
    repository: str | None
    project: str | None
    housekeeping: bool


class LoopEnd(Struct, frozen=True, omit_defaults=True):
    record_id: int
    outcome: Outcome | None = None


class Model(Struct, frozen=True, omit_defaults=True):
    id: str
    effort: str | None = None
    context_window: Count | None = None


class Usage(Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """`input` includes `cached` and `cache_write`; `output` includes `reasoning`."""

    output: Count
    input: Count | None = None
    cached: Count | None = None
    cache_write: Count | None = None
    reasoning: Count | None = None


class Loop(Struct, frozen=True):
    loop_id: int
    session_id: int
    session_position: int
    native_id: str | None
    start_record_id: int
    end: LoopEnd | None
    model: Model | None
    usage: Usage | None
    inherited: bool


class Item(Struct, frozen=True):
    item_id: int
    session_id: int
    loop_id: int | None
    loop_position: int | None
    occurred_at: int | None
    record_ids: list[int]
    semantic: Semantic
    inherited: bool
    abandoned: bool

    @property
    def role(self) -> Role:
        return self.semantic.role

    @property
    def text(self) -> str | None:
        """As in `timeline`: its bounded text; for a tool call, the command or else the arguments."""
        value, text = self.semantic.value, self.semantic.text
        if isinstance(value, ShellCall):
            return value.shell_fragments[0].text.value if value.shell_fragments else None
        if isinstance(value, ToolCall) and value.arguments is not None:
            return value.arguments if type(value.arguments) is str else json.encode(value.arguments).decode()
        return text.value if text else None
