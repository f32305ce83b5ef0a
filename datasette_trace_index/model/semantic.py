"""The 17 roles, and the shape of the value that each one selects."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from .shell import ShellFragment
from .text import TextContent

# Numbers stay below 2^53, so that they are exact in SQLite and in JavaScript.
MAX_INTEGER = 2**53 - 1
Integer = Annotated[int, Meta(ge=-MAX_INTEGER, le=MAX_INTEGER)]
Count = Annotated[int, Meta(ge=0, le=MAX_INTEGER)]

EvidenceStrength = Literal["structural", "heuristic"]
FileAction = Literal["read", "write", "edit", "delete"]
Role = Literal[
    "human.request",
    "human.steering",
    "agent.commentary",
    "agent.final_answer",
    "agent.reasoning",
    "agent.tool_call",
    "agent.tool_call.shell",
    "agent.delegation",
    "tool.output",
    "subagent.activity",
    "subagent.report",
    "runtime.instructions",
    "runtime.context",
    "runtime.state",
    "runtime.notice",
    "runtime.unknown",
    "runtime.compaction_summary",
]


class Value(Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """A member that is None was not said, and is left out of the JSON."""


class Message(Value, frozen=True):
    has_images: bool
    text: TextContent | None = None


class Reasoning(Value, frozen=True):
    representation: Literal["full", "summary", "unavailable"]
    text: TextContent | None = None


class FileTouch(Value, frozen=True):
    path: str
    action: FileAction


class ToolCall(Value, frozen=True):
    tool_name: str | None = None
    arguments: Any = None
    working_directory: str | None = None
    files: list[FileTouch] | None = None


class ShellCall(ToolCall, frozen=True, kw_only=True):
    shell_fragments: list[ShellFragment]


class Delegation(Message, frozen=True):
    child_session_id: int | None = None


class ToolOutput(Value, frozen=True):
    call_item_id: int | None = None
    text: TextContent | None = None
    exit_code: Integer | None = None
    failed: bool | None = None
    duration_ms: Count | None = None
    runtime_truncated: bool | None = None
    runtime_output_tokens: Count | None = None


class SubagentActivity(Message, frozen=True):
    subagent_session_id: int | None = None


class SubagentReport(Message, frozen=True):
    source_session_id: int | None = None


class Instructions(Value, frozen=True):
    text: TextContent | None = None
    category: (
        Literal["project", "user", "skill", "permission", "collaboration", "plugin", "tool_catalog"] | None
    ) = None


class Context(Message, frozen=True):
    category: Literal["environment", "memory", "file", "session_reference", "internal"] | None = None


class CompactionSummary(Value, frozen=True):
    summary: TextContent | None = None


SHAPES: dict[Role, type[Value]] = {
    "human.request": Message,
    "human.steering": Message,
    "agent.commentary": Message,
    "agent.final_answer": Message,
    "agent.reasoning": Reasoning,
    "agent.tool_call": ToolCall,
    "agent.tool_call.shell": ShellCall,
    "agent.delegation": Delegation,
    "tool.output": ToolOutput,
    "subagent.activity": SubagentActivity,
    "subagent.report": SubagentReport,
    "runtime.instructions": Instructions,
    "runtime.context": Context,
    "runtime.state": Message,
    "runtime.notice": Message,
    "runtime.unknown": Message,
    "runtime.compaction_summary": CompactionSummary,
}


def _member_by_role(*names: str) -> dict[Role, str]:
    return {role: name for role, shape in SHAPES.items() for name in names if name in shape.__struct_fields__}


# The member that holds a role's TextContent, and the one that names another Session.
TEXT_MEMBER = _member_by_role("text", "summary")
SESSION_MEMBER = _member_by_role("child_session_id", "subagent_session_id", "source_session_id")


class Semantic(Struct, frozen=True, gc=False):
    role: Role
    value: Value
    evidence_strength: EvidenceStrength

    @property
    def text(self) -> TextContent | None:
        member = TEXT_MEMBER.get(self.role)
        return getattr(self.value, member) if member else None


def validate_value(role: Role, members: Mapping[str, Any]) -> Value:
    """The typed value of `role`; raises `msgspec.ValidationError` if the members do not fit it."""
    return msgspec.convert(members, SHAPES[role])


class _Envelope(Struct, forbid_unknown_fields=True):
    role: Role
    value: dict[str, Any]
    evidence_strength: EvidenceStrength


_decode_envelope = msgspec.json.Decoder(_Envelope).decode


def parse_semantic(document: str | bytes, text: Mapping[str, Any] | None = None) -> Semantic:
    """Read and validate the JSON form, which has its TextContent in place unless that is given apart."""
    envelope = _decode_envelope(document)
    if text is not None:
        envelope.value[TEXT_MEMBER.get(envelope.role, "text")] = text
    return Semantic(envelope.role, validate_value(envelope.role, envelope.value), envelope.evidence_strength)
