"""Tool calls and their outputs, as the model saw them."""

import json

from datasette_trace_index.adapters import (
    ItemRef,
    Json,
    Projection,
    Script,
    embedded,
    files_of,
    mapping,
    string,
)

from . import inputs, outcomes, subagents
from .edits import SHELL_TOOLS, asked_edits
from .outcomes import Outcome
from .scripts import scripts_in_code, scripts_of
from .state import Call, Rollout
from .tracks import ITEM, MODEL, digest
from .turns import note_work

_FORK_RECEIPT = "You are the newly spawned agent."


def function_call(rollout: Rollout, call: Json, out: Projection) -> None:
    add_call(rollout, _call_id(call), tool_name(call), embedded(call.get("arguments")), out)


def custom_call(rollout: Rollout, call: Json, out: Projection) -> None:
    add_call(rollout, _call_id(call), tool_name(call), call.get("input"), out)


def local_shell_call(rollout: Rollout, call: Json, out: Projection) -> None:
    add_call(rollout, _call_id(call), "local_shell", call.get("action"), out)


def tool_search_call(rollout: Rollout, call: Json, out: Projection) -> None:
    add_call(rollout, _call_id(call), "tool_search", call.get("arguments"), out)


def tool_name(call: Json) -> str | None:
    name, namespace = string(call.get("name")), call.get("namespace")
    if name and type(namespace) is str and namespace.startswith("mcp__"):
        return f"{namespace.removesuffix('__')}__{name}"
    return name


def _call_id(call: Json) -> str | None:
    return string(call.get("call_id")) or string(call.get("id"))


def add_call(
    rollout: Rollout, call_id: str | None, name: str | None, arguments: object, out: Projection
) -> Call:
    call = rollout.calls.get(call_id or "")
    # Some providers use an id again once its call has been answered.
    if call and not call.is_answered:
        out.witness(call.item)
        return call
    note_work(rollout, out)
    key = f"call:{call_id}" if call_id and call is None else None
    fields = mapping(arguments)
    target = string(fields.get("target")) or string(fields.get("id"))
    if name in subagents.DELEGATING_TOOLS:
        item = subagents.delegate(rollout, fields, target, key, out)
    else:
        item = _add_tool_call(rollout, call_id, name, arguments, key, out)
        if name == "write_stdin":
            target = str(fields.get("session_id"))
    call = Call(item, name, target, has_key=key is not None)
    if call_id:
        rollout.calls[call_id] = call
    return call


def _add_tool_call(
    rollout: Rollout,
    call_id: str | None,
    name: str | None,
    arguments: object,
    key: str | None,
    out: Projection,
) -> ItemRef:
    thread, fields = rollout.thread, mapping(arguments)
    scripts: list[Script] | None = None
    files = files_of(asked_edits(name, arguments))
    if name in SHELL_TOOLS:
        command = fields.get("cmd") or fields.get("command")
        if not (type(command) is list and len(command) == 2 and command[0] in ("apply_patch", "applypatch")):
            scripts = scripts_of(command, fields.get("shell"), thread)
    elif name == "view_image" and (path := string(fields.get("path"))):
        files = [(path, "read")]
    elif name == "exec" and type(arguments) is str and not thread.is_paginated:
        # Only a paginated rollout records the commands that a script ran.
        scripts = scripts_in_code(arguments, thread) or None
        rollout.running_script = call_id if scripts else None
    directory = None
    if scripts is not None or files:
        directory = string(fields.get("workdir") or fields.get("working_directory")) or thread.directory
    return out.tool_call(
        name,
        arguments,
        scripts=scripts,
        files=files,
        working_directory=directory,
        key=key,
        heuristic=name == "exec" and scripts is not None,
    )


def call_output(rollout: Rollout, result: Json, out: Projection) -> None:
    call_id = string(result.get("call_id"))
    call = rollout.calls.get(call_id or "")
    output = result.get("output")
    outcome, process = outcomes.of_output(output, call is not None and call.name == "exec")
    if call_id is None:
        _unasked_output(rollout, outcome, MODEL, out)
        return
    if call is None:
        out.add("tool.output", key=f"output:{call_id}", **outcome)
        return
    call.is_answered = True
    if call_id == rollout.running_script:
        rollout.running_script = None
    if call.name == "write_stdin":
        _hand_back_exit(rollout, call, outcome, out)
    elif process:
        rollout.processes[process] = call_id
    elif out.replayed and (outcome.get("text") or "").startswith(_FORK_RECEIPT):
        _end_replay(rollout, call_id, call, outcome["text"], out)
        return
    if call.has_ended:
        outcome = {name: outcome[name] for name in outcome.keys() - {"exit_code", "failed", "duration_ms"}}
    add_output(call_id, call, outcome, out)
    if call.name in subagents.AGENT_TOOLS:
        subagents.read_output(rollout, call, mapping(embedded(output)), out)


def output_item(rollout: Rollout, item: Json, out: Projection) -> None:
    call_id = string(item.get("call_id")) or string(item.get("id")) or ""
    call = rollout.calls.get(call_id)
    outcome, _ = outcomes.of_output(item.get("output"), call is not None and call.name == "exec")
    if call is None:
        _unasked_output(rollout, outcome, ITEM, out)
    else:
        add_output(call_id, call, outcome, out)


def _unasked_output(rollout: Rollout, outcome: Outcome, track: int, out: Projection) -> None:
    """An app can hand the model an output that answers no call, such as another thread's task."""
    text = outcome.get("text") or ""
    if inputs.relay(rollout, text, track, out):
        return
    if rollout.inputs.witness(digest(text), track, out) is None:
        rollout.inputs.offer(digest(text), track, out.add("tool.output", **outcome))


def tool_search_output(rollout: Rollout, result: Json, out: Projection) -> None:
    tools = json.dumps(result["tools"], ensure_ascii=False) if result.get("tools") else None
    call_output(rollout, {"call_id": result.get("call_id"), "output": tools}, out)


def add_output(call_id: str, call: Call, outcome: Outcome, out: Projection) -> None:
    """A call has one output, with the fullest text that any of its Records gives."""
    length = len(outcome.get("text") or "")
    if call.output is None:
        key = f"output:{call_id}" if call.has_key else None
        call.output = out.add("tool.output", key=key, call=call.item, **outcome)
    else:
        out.witness(call.output)
        if length <= call.output_length:
            outcome.pop("text", None)
        out.amend(call.output, **outcome)
    call.output_length = max(length, call.output_length)


def _hand_back_exit(rollout: Rollout, poll: Call, outcome: Outcome, out: Projection) -> None:
    """An exit that a poll saw is the outcome of the command, and not of the poll."""
    if "exit_code" not in outcome:
        return
    command = rollout.calls.get(rollout.processes.pop(poll.target or "", ""))
    if command and command.output is not None:
        out.witness(command.output)
        out.amend(command.output, exit_code=outcome.pop("exit_code"), failed=outcome.pop("failed"))


def _end_replay(rollout: Rollout, call_id: str, call: Call, text: str, out: Projection) -> None:
    """A child's copy of the call that spawned it is closed with words meant for the child."""
    add_output(call_id, call, {}, out)
    out.replayed = rollout.thread.is_replaying = False
    out.at = rollout.thread.replay_written_at
    out.add("runtime.notice", text, heuristic=True)
