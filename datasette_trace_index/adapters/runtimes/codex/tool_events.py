"""Tool results as the interface showed them. Within Code Mode they are the only trace of a call."""

from msgspec import json

from datasette_trace_index.adapters import (
    PLACE_BITS,
    Json,
    Projection,
    local_path,
    mapping,
    string,
    text_of,
    uri_path,
)

from . import outcomes, subagents
from .edits import applied_edits
from .outcomes import Outcome
from .state import Call, Rollout
from .tools import add_call, add_output
from .tracks import EVENT, MODEL
from .turns import follow, note_work

_NOT_ARGUMENTS = ("type", "id", "kind", "result", "results")
_COLLAB_TOOLS = {
    "collab_agent_spawn_end": "spawn_agent",
    "collab_agent_interaction_end": "send_input",
    "collab_waiting_end": "wait_agent",
    "collab_close_end": "close_agent",
    "collab_resume_end": "resume_agent",
    "wait": "wait_agent",
}
COLLAB_EVENTS = tuple(kind for kind in _COLLAB_TOOLS if kind.endswith("_end"))


def command_end(rollout: Rollout, event: Json, out: Projection) -> None:
    call_id = _call_id(event, out)
    if call_id not in rollout.calls:
        # The person's own command comes again as a message, and a poll is no new command.
        if event.get("source") in ("user_shell", "unified_exec_interaction"):
            return
        call_id = rollout.running_script or call_id
    call = rollout.calls.get(call_id)
    if call is None:
        follow(rollout, event, out)
        arguments = {"command": event.get("command"), "workdir": _path(event.get("cwd"))}
        call = add_call(rollout, call_id, "exec_command", arguments, out)
    text = string(event.get("aggregated_output")) or _streams(event) or string(event.get("formatted_output"))
    if call.name == "write_stdin":
        add_output(call_id, call, {"text": text}, out)
    else:
        _end(rollout, event, call_id, call, outcomes.of_event(event, text), out)


def patch_end(rollout: Rollout, event: Json, out: Projection) -> None:
    call_id = _call_id(event, out)
    call = rollout.calls.get(call_id)
    if call is None:
        call = add_call(rollout, call_id, "apply_patch", {"changes": mapping(event.get("changes"))}, out)
    else:
        out.edited(call.item, applied_edits(event))
    outcome = outcomes.of_event(event, _streams(event))
    # The output that follows may add an exit code and a duration, so this does not count as the end.
    add_output(call_id, call, outcome, out)


def mcp_end(rollout: Rollout, event: Json, out: Projection) -> None:
    call_id, invocation = _call_id(event, out), mapping(event.get("invocation")) or event
    name = f"mcp__{invocation.get('server')}__{invocation.get('tool')}"
    call = rollout.calls.get(call_id) or add_call(rollout, call_id, name, invocation.get("arguments"), out)
    result = mapping(event.get("result"))
    error = string(result.get("Err")) or string(mapping(event.get("error")).get("message"))
    result = mapping(result.get("Ok")) or result
    outcome = outcomes.of_event(event, error or text_of(result.get("content")))
    if error or result:
        outcome["failed"] = bool(error or result.get("isError") or outcome.get("failed"))
    _end(rollout, event, call_id, call, outcome, out)


def dynamic_request(rollout: Rollout, event: Json, out: Projection) -> None:
    add_call(rollout, _call_id(event, out), string(event.get("tool")), event.get("arguments"), out)


def dynamic_end(rollout: Rollout, event: Json, out: Projection) -> None:
    call_id, name = _call_id(event, out), string(event.get("tool"))
    call = rollout.calls.get(call_id) or add_call(rollout, call_id, name, event.get("arguments"), out)
    text = text_of(event.get("content_items")) or string(event.get("error"))
    _end(rollout, event, call_id, call, outcomes.of_event(event, text), out)


def image_viewed(rollout: Rollout, event: Json, out: Projection) -> None:
    call_id = _call_id(event, out)
    if call := rollout.calls.get(call_id):
        out.witness(call.item)
    else:
        add_call(rollout, call_id, "view_image", {"path": _path(event.get("path"))}, out)


def collab_end(rollout: Rollout, event: Json, out: Projection) -> None:
    call_id, kind = _call_id(event, out), string(event.get("tool")) or event["type"]
    receivers = event.get("receiver_thread_ids")
    child = string(event.get("new_thread_id") or event.get("receiver_thread_id"))
    if type(receivers) is list and len(receivers) == 1:
        child = string(receivers[0])
    call = rollout.calls.get(call_id)
    name = _COLLAB_TOOLS.get(kind, kind)
    if call is None:
        arguments = {"message": event.get("prompt"), "target": child}
        call = add_call(rollout, call_id, name, {k: v for k, v in arguments.items() if v}, out)
    has_failed = event.get("status") == "failed" or (name == "spawn_agent" and child is None)
    add_output(call_id, call, {"failed": True} if has_failed else {}, out)
    if name in subagents.DELEGATING_TOOLS:
        out.amend(call.item, peer=child)  # its status is from before this task
    elif statuses := mapping(event.get("statuses") or event.get("agents_states")):
        subagents.read_statuses(rollout, statuses, out)
    elif child:
        subagents.read_statuses(rollout, {child: event.get("status")}, out)


def hosted_call(rollout: Rollout, call: Json, out: Projection) -> None:
    _hosted(rollout, call, MODEL, out)


def hosted_end(rollout: Rollout, event: Json, out: Projection) -> None:
    if call := rollout.calls.get(_call_id(event, out)):
        out.witness(call.item)
    else:
        _hosted(rollout, event, EVENT, out)


def extension_item(rollout: Rollout, item: Json, out: Projection) -> None:
    arguments = {name: member for name, member in item.items() if name not in _NOT_ARGUMENTS}
    call_id = _call_id(item, out)
    if call := rollout.calls.get(call_id):
        out.witness(call.item)
    else:
        call = add_call(rollout, call_id, string(item.get("kind")), arguments, out)
        if results := item.get("results"):
            add_output(call_id, call, {"text": json.encode(results).decode()}, out)


def _hosted(rollout: Rollout, record: Json, track: int, out: Projection) -> None:
    """A tool that the provider runs has no output, and often no id: its two Records are neighbours."""
    is_search = record["type"].lower().startswith("web")
    arguments = record.get("action") if is_search else None
    if arguments is None:
        arguments = {name: record[name] for name in ("query", "revised_prompt") if record.get(name)} or None
    if rollout.hosted:
        item, first_track = rollout.hosted
        rollout.hosted = None
        if first_track != track and (first_track == EVENT or item >> PLACE_BITS == out.position - 1):
            out.witness(item)
            out.amend(item, arguments=arguments)
            return
    note_work(rollout, out)
    rollout.hosted = (out.tool_call("web_search" if is_search else "image_generation", arguments), track)


def _end(rollout: Rollout, event: Json, call_id: str, call: Call, outcome: Outcome, out: Projection) -> None:
    follow(rollout, event, out)
    call.has_ended = "failed" in outcome
    add_output(call_id, call, outcome, out)


def _call_id(event: Json, out: Projection) -> str:
    return string(event.get("call_id") or event.get("callId") or event.get("id")) or out.fingerprint.hex()


def _streams(event: Json) -> str | None:
    return text_of([event.get("stdout"), event.get("stderr")])


def _path(value: object) -> str | None:
    """Spelled as in the rest of the rollout."""
    path = uri_path(value)
    return path.replace("/", "\\") if path and path[1:2] == ":" else local_path(value)
