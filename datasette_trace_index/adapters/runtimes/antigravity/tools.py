"""Antigravity's tool arguments and results."""

import json
import re
from typing import Any

from datasette_trace_index.adapters import (
    FileAction,
    Json,
    embedded,
    epoch_ms,
    local_path,
    mapping,
    string,
    without_surrogates,
)

_FILE_TOOLS: dict[str | None, tuple[str, FileAction]] = {
    "view_file": ("AbsolutePath", "read"),
    "read_file": ("Path", "read"),
    "write_to_file": ("TargetFile", "write"),
    "replace_file_content": ("TargetFile", "edit"),
    "multi_replace_file_content": ("TargetFile", "edit"),
    "edit_file": ("Path", "edit"),
}
# Anchored, because the command's own output follows and may hold the same words.
_HEADER = re.compile(
    r"(?:Created At: (?P<created>\S+)\s++)?(?:Completed At: (?P<completed>\S+))?\s*+"
    r"(?:(?P<success>The command completed successfully)"
    r"|(?:The command failed with exit code:|(?:The c|C)ommand exited with code) (?P<code>-?\d{1,10})\b)?"
)
_OPENING = 300  # characters, within which Antigravity's own words end
_CHILD = re.compile(r'"conversationId":\s*"([^"]+)"')


def arguments_of(call: Json, is_full: bool) -> Json:
    """In the short transcript each value is JSON inside a string. Plain values must stay as they are."""
    arguments = mapping(embedded(call.get("args")))
    values = arguments.values()
    if is_full or any(type(value) is not str for value in values):
        return arguments
    if not any(value.startswith(('"', "[")) for value in values):
        return arguments
    return {name: _decoded(value) for name, value in arguments.items()}


def _decoded(value: str) -> Any:
    decoded = embedded(value)
    if decoded is not value or not value.startswith('"'):
        return decoded
    # A string that was cut can lack its closing quote, and hold the marker's raw line breaks.
    for closed in (value, value + '"'):
        try:
            return without_surrogates(json.loads(closed, strict=False))
        except ValueError:
            continue
    return value


def touched_files(name: str | None, arguments: Json) -> list[tuple[str, FileAction]]:
    member, action = _FILE_TOOLS.get(name, ("", "read"))
    path = local_path(arguments.get(member)) if member else None
    return [(path, action)] if path else []


def result_members(record: Json) -> Json:
    """What a result step says of its outcome, as members of a `tool.output`."""
    header = _HEADER.match(string(record.get("content")) or "")
    said = header.groupdict() if header else {}
    code = "0" if said.get("success") else said.get("code")
    exit_code = int(code) if code else None
    failed = None if exit_code is None else exit_code != 0
    created, completed = epoch_ms(said.get("created")), epoch_ms(said.get("completed"))
    cut = record.get("truncated_fields")
    return {
        "exit_code": exit_code,
        "failed": record.get("status") == "ERROR" or failed,
        "duration_ms": completed - created if created and completed and completed >= created else None,
        "runtime_truncated": (type(cut) is list and "content" in cut) or None,
    }


def task_started(text: str | None) -> str | None:
    """The id of the background task that a command became."""
    started = (text or "")[:_OPENING].partition("Tool is running as a background task with task id: ")[2]
    return started.split(maxsplit=1)[0] if started.strip() else None


def task_outcome(message: str) -> Json:
    """From the message that a background task sends when it ends; empty if it gives no exit code."""
    said = result_members({"content": message[:_OPENING].partition(" finished with result:")[2].lstrip()})
    return {} if said["exit_code"] is None else {"exit_code": said["exit_code"], "failed": said["failed"]}


def children_named(text: str | None) -> list[str]:
    return _CHILD.findall(text or "")
