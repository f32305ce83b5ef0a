"""Source, Record and Item, as the relations of the same names publish them, and a model call's usage."""

from typing import Literal

from msgspec import Struct, json

from .semantic import Count, Role, Semantic, ShellCall, ToolCall
from .shell import ByteRange

Outcome = Literal["completed", "interrupted", "failed"]
# What a user can put on a Session or an Item.
MarkKind = Literal["star", "tag", "name", "note"]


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


class Usage(Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """`input` includes `cached` and `cache_write`; `output` includes `reasoning`."""

    output: Count
    input: Count | None = None
    cached: Count | None = None
    cache_write: Count | None = None
    reasoning: Count | None = None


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
