"""Gemini CLI's tool calls and their results."""

import re
from typing import Any

import msgspec

from datasette_trace_index.adapters import (
    FileAction,
    ItemRef,
    Json,
    Projection,
    embedded,
    has_images,
    mapping,
    string,
    text_of,
    usual_script,
)

from .edits import applied_edits

_SHELL = "run_shell_command"
_DELEGATING = ("invoke_agent", "delegate_to_agent")
_FILE_ACTIONS: dict[str | None, FileAction] = {"read_file": "read", "write_file": "write", "replace": "edit"}
_FAILED = {"success": False, "error": True, "cancelled": True}
_EXIT_CODE = re.compile(r"^Exit Code: (?:(-?\d{1,10})|\(none\))$", re.M)
# What Gemini CLI may write after the command's own output.
_TRAILER = re.compile(r"(?:Exit Code|Signal|Background PIDs|Process Group PGID): |</\w+>$|$")
_UNFINISHED = ("Command moved to background", "Command is running in background", "Command was ")
_TRUNCATED = ("Output too large.", "<tool_output_masked>")


def file_path(call: Json) -> str | None:
    arguments = mapping(call.get("args"))
    return string(arguments.get("file_path")) or string(arguments.get("absolute_path"))


def is_delegation(call: Json) -> bool:
    return bool(call.get("agentId")) or call.get("name") in _DELEGATING


def add_call(call: Json, key: str, out: Projection) -> ItemRef:
    name, arguments = string(call.get("name")), mapping(call.get("args"))
    if is_delegation(call):
        task = string(arguments.get("prompt")) or _as_text(arguments)
        return out.add("agent.delegation", task, key=key)
    if name == _SHELL and (command := string(arguments.get("command"))):
        folder = string(arguments.get("dir_path") or arguments.get("directory"))
        scripts = usual_script(command, out)
        return out.tool_call(name, arguments, scripts=scripts, working_directory=folder, key=key)
    path, action = file_path(call), _FILE_ACTIONS.get(name)
    return out.tool_call(name, call.get("args"), files=[(path, action)] if path and action else None, key=key)


def submitted(calls: list[Json]) -> str | None:
    """The answer that a subagent gave as the argument of its last call; "" if that has no words."""
    done = (call for call in calls if call.get("name") == "complete_task" and call.get("status") == "success")
    return next((_words_in(call.get("args")) or "" for call in done), None)


def _words_in(result: object) -> str | None:
    """Without the objects of one member that a subagent's schema wraps them in."""
    while type(result) is dict and len(result) == 1:
        (result,) = result.values()
    return string(result) or _as_text(result)


def has_result(call: Json) -> bool:
    return call.get("result") is not None or str(call.get("status")) in _FAILED


def add_result(call: Json, item: ItemRef | None, key: str, out: Projection) -> ItemRef:
    result = call.get("result")
    text = result_text(result) or string(call.get("resultDisplay"))
    failed = _FAILED.get(str(call.get("status")))
    child = string(call.get("agentId"))
    if child:
        out.spawned(child)
    if child and not failed:
        text = _words_in(embedded(mapping(call.get("resultDisplay")).get("result"))) or text
        return out.add("subagent.report", text, peer=child, key=key, has_images=has_images(result))
    if item is not None:
        out.edited(item, applied_edits(call))
    exit_code = exit_code_in(text, failed) if text and call.get("name") == _SHELL else None
    if exit_code is not None:
        failed = failed or exit_code != 0
    elif call.get("name") == _SHELL:
        # The status says only that the command was started.
        failed = failed or None
    is_cut = text is not None and any(marker in text for marker in _TRUNCATED)
    return out.add(
        "tool.output",
        text,
        call=item,
        key=key,
        exit_code=exit_code,
        failed=failed,
        runtime_truncated=is_cut or None,
    )


def result_text(result: object) -> str | None:
    texts = []
    for part in result if type(result) is list else [result]:
        if response := mapping(mapping(mapping(part).get("functionResponse")).get("response")):
            said = response.get("output", response.get("error", response))
            texts.append(said if type(said) is str else _as_text(said))
        else:
            texts.append(text_of(part))
    return text_of(texts)


def _as_text(value: Any) -> str | None:
    return msgspec.json.encode(value).decode() if value else None


def exit_code_in(text: str, failed: bool | None = None) -> int | None:
    """Only the closing lines count: the command's own output may hold the same words."""
    if text.endswith("</hook_context>"):
        text = text.rpartition("\n\n<hook_context>")[0] or text
    text = text.removeprefix("<untrusted_context>\n")
    for line in reversed(text.rsplit("\n", 8)):
        if match := _EXIT_CODE.match(line):
            return int(match[1]) if match[1] else None
        if line.startswith("Signal: ") and line not in ("Signal: (none)", "Signal: 0"):
            return None
        if not _TRAILER.match(line):
            break
    # Later versions write the line only when the code is not 0.
    is_whole = not any(marker in text for marker in _TRUNCATED)
    return 0 if failed is False and is_whole and not text.startswith(_UNFINISHED) else None
