"""What the Runtime itself adds to the conversation: `system` lines and attachments."""

from collections.abc import Iterator
from typing import Any

from datasette_trace_index.adapters import ItemRef, Json, Projection, Role, mapping, node_of, string, text_of

from .prompts import queued_command
from .thread import Thread

_TURN_ENDS = ("turn_duration", "stop_hook_summary")
_SYSTEM_NOTICES = (
    None,
    "agents_killed",
    "api_error",
    "api_metrics",
    "away_summary",
    "bridge_status",
    "compact_boundary",
    "informational",
    "local_command",
    "memory_saved",
    "microcompact_boundary",
    "model_consent_fallback",
    "model_refusal_fallback",
    "model_refusal_no_fallback",
    "scheduled_task_fire",
)
_ERROR_TEXT = ("error.error.error.message", "error.error.message", "error.message", "error.cause.code")

# A role, its category, and where the text is: the first of these paths that leads to some.
Shape = tuple[Role, str | None, tuple[str, ...]]
_CATALOG: Shape = (
    "runtime.instructions",
    "tool_catalog",
    ("content", "addedLines", "addedBlocks", "removedNames", "removedTypes"),
)
_FILE: Shape = (
    "runtime.context",
    "file",
    ("content.file.content", "snippet", "content", "planContent", "files.diagnostics.message", "filename"),
)
_MODE: Shape = ("runtime.state", None, ("type",))
_TODO: Shape = ("runtime.notice", None, ("content.subject", "content.content", "content"))
_HOOK: Shape = (
    "runtime.notice",
    None,
    ("content", "blockingError.blockingError", "message", "response.systemMessage", "stderr"),
)
_REMINDER: Shape = ("runtime.notice", None, ("text", "content", "newDate", "date"))
_ENVIRONMENT: Shape = ("runtime.context", "environment", ("text",))
_SILENT: Shape = ("runtime.notice", None, ())
_ANY_TEXT = ("content", "text", "message", "prompt", "content.content")
_UNKNOWN: Shape = ("runtime.unknown", None, _ANY_TEXT)
_ATTACHMENTS: dict[str, Shape] = {
    "skill_listing": _CATALOG,
    "deferred_tools_delta": _CATALOG,
    "agent_listing_delta": _CATALOG,
    "mcp_instructions_delta": _CATALOG,
    "nested_memory": ("runtime.instructions", "project", ("content.content",)),
    "command_permissions": ("runtime.instructions", "permission", ("allowedTools",)),
    "instructions": ("runtime.instructions", "project", ("files.content",)),
    "prompt_snapshot": ("runtime.instructions", None, ("systemPrompt",)),
    "output_style_instructions": ("runtime.instructions", None, ("text", "content")),
    "dynamic_skill": ("runtime.instructions", "tool_catalog", ("skillNames",)),
    "current_session_memory": ("runtime.context", "memory", ("content",)),
    "environment": _ENVIRONMENT,
    "session_context": _ENVIRONMENT,
    "model": _ENVIRONMENT,
    "invoked_skills": ("runtime.instructions", "skill", ("skills.content",)),
    "relevant_memories": ("runtime.context", "memory", ("memories.content",)),
    "file": _FILE,
    "directory": _FILE,
    "pdf_reference": _FILE,
    "already_read_file": _FILE,
    "edited_text_file": _FILE,
    "compact_file_reference": _FILE,
    "plan_file_reference": _FILE,
    "opened_file_in_ide": _FILE,
    "selected_lines_in_ide": _FILE,
    "diagnostics": _FILE,
    "edited_image_file": _FILE,
    "mcp_resource": ("runtime.context", "file", ("content.contents.text", "uri")),
    "output_style": ("runtime.state", None, ("style",)),
    "ultra_effort_enter": _MODE,
    "ultra_effort_exit": _MODE,
    "plan_mode": _MODE,
    "plan_mode_exit": _MODE,
    "plan_mode_reentry": _MODE,
    "auto_mode": _MODE,
    "auto_mode_exit": _MODE,
    "task_reminder": _TODO,
    "todo": _TODO,
    "task_status": ("runtime.notice", None, ("deltaSummary", "description")),
    "todo_reminder": _TODO,
    "async_hook_response": _HOOK,
    "goal_status": ("runtime.notice", None, ("reason", "condition")),
    **dict.fromkeys(
        (
            "batching_reminder_sent",
            "compaction_reminder",
            "critical_system_reminder",
            "date",
            "date_change",
            "read_truncation_notice",
            "silent_turn_reminder",
            "total_tokens_reminder",
            "verify_plan_reminder",
        ),
        _REMINDER,
    ),
    **dict.fromkeys(
        (
            "advisor_stripped",
            "advisor_tool",
            "agent_mention",
            "bash_output_audience_note",
            "budget_usd",
            "companion_intro",
            "credential_org",
            "deferred_tools_record",
            "inlined_image_paths",
            "max_turns_reached",
            "output_token_usage",
            "remote_session_change",
            "skill_mention",
            "structured_output",
            "thinking_drop",
            "thinking_stripped",
            "token_usage",
            "ultrathink_effort",
            "workflow_size_guideline_change",
        ),
        _SILENT,
    ),
}


def system_line(thread: Thread, record: Json, out: Projection) -> list[ItemRef]:
    subtype = record.get("subtype")
    if subtype in _TURN_ENDS:
        thread.stopped(out)
        return []
    role: Role = "runtime.notice"
    if subtype not in _SYSTEM_NOTICES:
        role = "runtime.unknown"
        out.unknown(f"system/{subtype}")
    text = _first_text(record, ("content", *_ERROR_TEXT))
    if text is None and subtype != "api_error":
        return []
    if subtype not in ("local_command", "away_summary"):
        thread.keep_in_loop(out)
    elif thread.command is not None:
        thread.command.ran_locally = True
    return [out.add(role, text)]


def attachment_line(thread: Thread, record: Json, out: Projection) -> list[ItemRef]:
    attachment = mapping(record.get("attachment"))
    kind = string(attachment.get("type")) or ""
    if kind == "queued_command":
        return queued_command(thread, attachment, out)
    if kind == "goal_status" and attachment.get("met") is False and not attachment.get("sentinel"):
        thread.refuse_end(out)
    if attachment.get("hookName") == "SessionStart:resume":
        thread.left_off = True
    shape = _ATTACHMENTS.get(kind) or (_HOOK if kind.startswith("hook_") else _UNKNOWN)
    if shape is _UNKNOWN:
        out.unknown(f"attachment/{kind}")
    role, category, paths = shape
    # Late versions also write the words that the model was shown for it.
    text = _first_text(attachment, paths) or _first_text(record, ("rendered.content",))
    if text is None:
        return []
    if kind == "prompt_snapshot":
        return [_system_prompt(thread, text, out)]
    thread.keep_in_loop(out)
    members: dict[str, Any] = {"category": category} if category else {}
    if shape is _FILE:
        members["has_images"] = mapping(attachment.get("content")).get("type") == "image"
    return [out.add(role, text, **members)]


def _system_prompt(thread: Thread, text: str, out: Projection) -> ItemRef:
    """It is written again, with the tools, after the first response."""
    words = node_of(text) or 0
    if words in thread.system_prompts:
        out.witness(thread.system_prompts[words])
    else:
        thread.keep_in_loop(out)
        thread.system_prompts[words] = out.add("runtime.instructions", text)
    return thread.system_prompts[words]


def unknown_line(record: Json, out: Projection) -> list[ItemRef]:
    out.unknown(record.get("type"))
    text = _first_text(record, (*_ANY_TEXT, "message.content", "message.content.text", "content.text"))
    return [out.add("runtime.unknown", text)] if text else []


def _first_text(value: Json, paths: tuple[str, ...]) -> str | None:
    for path in paths:
        name, _, rest = path.partition(".")
        if (member := value.get(name)) and (text := text_of(list(_strings(member, rest)))):
            return text
    return None


def _strings(value: object, path: str) -> Iterator[str]:
    """The strings at a dotted path, which goes through every member of a list."""
    if type(value) is list:
        for member in value:
            yield from _strings(member, path)
    elif type(value) is dict:
        name, _, rest = (path or "text").partition(".")
        yield from _strings(value.get(name), rest)
    elif type(value) is str and not path:
        yield value
