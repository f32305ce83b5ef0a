"""Tool calls and their results."""

import re
from typing import Any

from datasette_trace_index.adapters import (
    FileAction,
    ItemRef,
    Json,
    Projection,
    apply_patch,
    embedded,
    files_of,
    integer,
    mapping,
    mappings,
    string,
    text_of,
)

from . import agents
from .state import Agent, Call, Log

_SHELLS = ("bash", "powershell")
_SHELL_POLLS = frozenset(f"{verb}_{shell}" for verb in ("read", "write", "stop") for shell in _SHELLS)
_FILE_ACTIONS: dict[object, FileAction] = {
    "view": "read",
    "create": "write",
    "edit": "edit",
    "str_replace": "edit",
    "insert": "edit",
}
# Copilot closes a command's output with a note in angle brackets.
_NOTE_LENGTH = 400
_EXITED = re.compile(r"<(?:[^<>]* completed|exited) with exit code (-?\d{1,15})>\s*$")
_RUNNING = re.compile(r"<command [^<>]*?(?:shellId|sessionId): ([^\s<>]+)[^<>]*>\s*$")


def request(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    """A call is written twice: in the response that asks for it, and when it starts."""
    call_id = string(data.get("toolCallId"))
    if call := log.calls.get(call_id or ""):
        out.witness(call.item)
        return
    name, arguments = string(data.get("name") or data.get("toolName")), embedded(data.get("arguments"))
    fields = mapping(arguments)
    target = string(fields.get("agent_id") or fields.get("shellId") or fields.get("sessionId"))
    if name == "task":
        item = out.add("agent.delegation", string(fields.get("prompt")))
        is_background = fields.get("mode") == "background"
        title = string(fields.get("description"))
        call = Call(item, name, agent.id, string(fields.get("name")), is_background, title)
    elif name == "write_agent":
        item = out.add("agent.delegation", string(fields.get("message")), peer=agents.native_id(log, target))
        call = Call(item, name, agent.id)
    else:
        call = Call(_add_call(log, name, arguments, out), name, agent.id, target)
    if call_id:
        log.calls[call_id] = call


def _add_call(log: Log, name: str | None, arguments: object, out: Projection) -> ItemRef:
    fields = mapping(arguments)
    if name in _SHELLS:
        command = string(fields.get("command"))
        return out.tool_call(name, arguments, scripts=[(name, command)] if command else [])
    files = files_of(apply_patch(arguments)) if name == "apply_patch" else []
    action = _FILE_ACTIONS.get(string(fields.get("command")) if name == "str_replace_editor" else name)
    if action and (path := string(fields.get("path"))):
        files = [(path, action)]
    return out.tool_call(name, arguments, files=files, working_directory=log.directory if files else None)


def user_requested(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    """The person's own `!` command."""
    out.add("runtime.context", string(mapping(data.get("arguments")).get("command")), category="internal")


def complete(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    call_id, success = string(data.get("toolCallId")), data.get("success")
    result, error = data.get("result"), data.get("error")
    text = text_of(mapping(result).get("content")) or string(result)
    text = text or string(mapping(error).get("message")) or string(error)
    if data.get("isUserRequested") is True:
        out.add("runtime.context", text, category="internal")
        return
    call = log.calls.pop(call_id or "", None)
    if call and success is not False and _add_report(log, call_id, call, data, text, out):
        return
    outcome: dict[str, Any] = {"failed": not success} if type(success) is bool else {}
    if text and text.startswith("Output too large to read at once"):
        outcome["runtime_truncated"] = True
    if call and (call.name in _SHELLS or call.name in _SHELL_POLLS):
        _add_shell_output(log, call, data, text, outcome, out)
    else:
        out.add("tool.output", text, call=call.item if call else None, **outcome)


def _add_report(
    log: Log, call_id: str | None, call: Call, data: Json, text: str | None, out: Projection
) -> bool:
    if call.name == "task" and not call.is_background:
        out.add("subagent.report", text, peer=agents.native_id(log, call_id))
        return True
    if call.name != "read_agent" or text is None:
        return False
    status = mapping(mapping(data.get("toolTelemetry")).get("properties")).get("status")
    if status in ("idle", "completed") or text.startswith(("Agent is idle", "Agent completed")):
        out.add("subagent.report", text, heuristic=status is None, peer=agents.native_id(log, call.target))
        return True
    return False


def _add_shell_output(
    log: Log, call: Call, data: Json, text: str | None, outcome: dict[str, Any], out: Projection
) -> None:
    note = (text or "")[-_NOTE_LENGTH:]
    note = note[note.rfind("<") :]
    code = _exit_code(data, note)
    if code is None:
        # `success` only says that the shell took the command.
        if call.name in _SHELLS and not outcome.get("failed"):
            outcome.pop("failed", None)
    elif call.name not in _SHELLS and (first := log.shells.pop(call.target or "", None)) is not None:
        # An exit that a poll saw is the outcome of the command, and not of the poll.
        out.witness(first)
        out.amend(first, exit_code=code, failed=code != 0)
    else:
        outcome |= {"exit_code": code, "failed": outcome.get("failed") or code != 0}
    item = out.add("tool.output", text, call=call.item, **outcome)
    if code is None and call.name in _SHELLS:
        running = _RUNNING.match(note)
        if shell := running[1] if running else call.target:
            log.shells[shell] = item


def _exit_code(data: Json, note: str) -> int | None:
    if (stated := integer(mapping(data.get("shellExecution")).get("exitCode"))) is not None:
        return stated
    for block in mappings(mapping(data.get("result")).get("contents")):
        if block.get("type") in ("shell_exit", "terminal") and "exitCode" in block:
            return integer(block["exitCode"])
    if exited := _EXITED.match(note):
        return int(exited[1])
    return integer(mapping(mapping(data.get("toolTelemetry")).get("metrics")).get("exit_code"))


def shell_completed(log: Log, kind: Json, out: Projection) -> None:
    """A notification can be the only word of how a background command ended."""
    code = integer(kind.get("exitCode"))
    if code is not None and (first := log.shells.get(string(kind.get("shellId")) or "")) is not None:
        out.witness(first)
        out.amend(first, exit_code=code, failed=code != 0)
