"""Tool calls, delegations and their results."""

import re

from msgspec import json

from datasette_trace_index.adapters import (
    FileAction,
    ItemRef,
    Json,
    Projection,
    count,
    has_images,
    integer,
    mapping,
    node_of,
    string,
    text_of,
)

from .edits import applied_edits
from .notifications import HAND_BACK
from .thread import EarlyResult, Thread

_SHELLS = {"Bash": "bash", "PowerShell": "powershell"}
_FILE_TOOLS: dict[str, tuple[str, FileAction]] = {
    "Read": ("file_path", "read"),
    "Write": ("file_path", "write"),
    "Edit": ("file_path", "edit"),
    "MultiEdit": ("file_path", "edit"),
    "NotebookRead": ("notebook_path", "read"),
    "NotebookEdit": ("notebook_path", "edit"),
}
_LINKS = frozenset({"agentId", "backgroundTaskId", "taskId"})
_DURATIONS = frozenset({"durationSeconds", "durationMs", "totalDurationMs"})
_RECEIPTS = ("Async agent launched", "Spawned successfully", "Fork started")
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})\b")
_CUT = re.compile(r"\[\d+ (?:lines|characters) truncated\]")


def tool_use(thread: Thread, block: Json, cwd: str | None, out: Projection) -> ItemRef:
    name, arguments = string(block.get("name")), block.get("input")
    given = mapping(arguments)
    if name in ("Agent", "Task"):
        # A forked subagent opens with a copy of this call, in a line that has a new id.
        item = _delegate(thread, given, thread.response and f"{thread.response}/{block.get('id')}", out)
    elif name == "SendMessage":
        item = _send_message(thread, given, out)
    elif name in _SHELLS:
        command = string(given.get("command"))
        scripts = [(_SHELLS[name], command)] if command else []
        item = out.tool_call(name, arguments, scripts=scripts, working_directory=cwd)
    else:
        member, action = _FILE_TOOLS.get(name or "", ("", "read"))
        path = member and string(given.get(member))
        item = out.tool_call(name, arguments, files=[(path, action)] if path else None, working_directory=cwd)
    if (call_id := node_of(block.get("id"))) is not None:
        thread.calls[call_id] = item
        if thread.early_results and (early := thread.early_results.pop(call_id, None)):
            out.amend(early.item, call=item)
            _link(thread, item, early.agent, early.task, out)
    return item


def tool_result(thread: Thread, block: Json, details: Json, out: Projection) -> ItemRef:
    """`block` is what the model saw; `details` is the same result in typed fields."""
    call_id, content = node_of(block.get("tool_use_id")), block.get("content")
    call = thread.calls.get(call_id or 0)
    text = text_of(content) or text_of([details.get("stdout"), details.get("stderr")])
    # Success is the default, but a tool that the provider ran tells its failure in its content.
    failed = (
        block.get("is_error") is True if block.get("type") == "tool_result" or "is_error" in block else None
    )
    agent = task = None
    if not _LINKS.isdisjoint(details):
        agent = string(details.get("agentId"))
        task = string(details.get("backgroundTaskId") or details.get("taskId"))
    if call is not None and (agent or task):
        _link(thread, call, agent, task, out)
    if call is not None and "structuredPatch" in details:
        out.edited(call, applied_edits(details))
    if not failed and _is_report(thread, call, details, text):
        peer = thread.child_id(agent) if agent else thread.delegations.get(call or 0)
        if text and HAND_BACK in text:
            text = text_of(details.get("content")) or text
        item = out.add("subagent.report", text, peer=peer, has_images=has_images(content))
    else:
        item = out.add(
            "tool.output",
            text,
            call=call,
            failed=failed,
            exit_code=_exit_code(details, text if failed else None),
            duration_ms=None if _DURATIONS.isdisjoint(details) else _duration(details),
            runtime_truncated=_truncated(details, text or ""),
        )
    if call is None and call_id is not None:
        thread.early_results[call_id] = EarlyResult(item, agent, task)
    return item


def claim_task(thread: Thread, task: str | None, child: str, out: Projection) -> None:
    """Link an inline subagent, which names no call, to the delegation that has its words."""
    if waiting := thread.unclaimed_tasks.get(node_of(task) or 0):
        call = waiting.pop(0)
        thread.delegations[call] = child
        out.amend(call, peer=child, heuristic=True)


def link_child(thread: Thread, call: ItemRef | None, agent: str, out: Projection) -> None:
    child = thread.agents[agent] = thread.child_id(agent)
    if call is not None and thread.delegations.get(call, child) != child:
        thread.delegations[call] = child
        out.amend(call, peer=child)


def _link(thread: Thread, call: ItemRef, agent: str | None, task: str | None, out: Projection) -> None:
    if agent:
        link_child(thread, call, agent, out)
    if task:
        # Tools that look at a task name it too; it belongs to the one that started it.
        thread.background.setdefault(task, call)


def _delegate(thread: Thread, given: Json, key: str | None, out: Projection) -> ItemRef:
    task = string(given.get("prompt"))
    item = out.add("agent.delegation", task or string(given.get("description")), key=key)
    thread.delegations[item] = None
    if (digest := node_of(task)) is not None:
        thread.unclaimed_tasks.setdefault(digest, []).append(item)
    if name := string(given.get("name")):
        thread.named[name] = item
    return item


def _send_message(thread: Thread, given: Json, out: Projection) -> ItemRef:
    recipient = string(given.get("to") or given.get("recipient")) or ""
    peer = thread.agents.get(recipient) or thread.delegations.get(thread.named.get(recipient, -1))
    text = string(given.get("message")) or string(given.get("content")) or json.encode(given).decode()
    return out.add("agent.delegation", text, peer=peer)


def _is_report(thread: Thread, call: ItemRef | None, details: Json, text: str | None) -> bool:
    """True for a subagent's answer, False for the receipt of one that works on in the background."""
    status = details.get("status")
    if call not in thread.delegations:
        return call is None and status == "completed" and "agentId" in details
    if status is not None:
        return bool(status == "completed")
    return not (text or "").startswith(_RECEIPTS)


def _exit_code(details: Json, error: str | None) -> int | None:
    if error and (found := _EXIT_CODE.match(error)):
        return int(found[1])
    # Only tools that look at a background command have the field.
    return integer(mapping(details.get("task", details)).get("exitCode"))


def _duration(details: Json) -> int | None:
    seconds = details.get("durationSeconds")
    if type(seconds) is float or type(seconds) is int:
        return count(seconds * 1000)
    return count(details.get("durationMs", details.get("totalDurationMs")))


def _truncated(details: Json, text: str) -> bool | None:
    if details.get("persistedOutputPath") or text.startswith("<persisted-output>"):
        return True
    if type(stated := details.get("truncated")) is bool:
        return stated
    # A file that is read may quote the marker.
    return True if "file" not in details and " truncated]" in text and _CUT.search(text) else None
