"""OpenCode 2's messages, which hold their own parts. Each is restated as version 1 has it, so both follow the same rules."""

from datasette_trace_index.adapters import Json, Outcome, Projection, mapping, mappings, string

from . import tools
from .conversation import Conversation, is_inherited, time_of
from .usage import count_call

_OUTCOMES: dict[object, Outcome] = {
    "succeeded": "completed",
    "failed": "failed",
    "interrupted": "interrupted",
}
_TO_A_SUBAGENT = "You are a subagent spawned by another session.\n"
# A message that had to wait is dated when the response before it ends.
_STEERING_MS = 2000


def add_message(message: Json, conversation: Conversation, out: Projection) -> None:
    at, text = time_of(message), string(message.get("text")) or ""
    kind = message.get("type")
    key = f"{kind}/{at}"
    out.at, out.key, out.replayed = at, key, is_inherited(at, out)
    match kind:
        case "user" | "synthetic":
            conversation.add_message(message | {"role": "user"}, out, steering_ms=_STEERING_MS)
            words = text.removeprefix(_TO_A_SUBAGENT)
            conversation.add_part({"type": "text", "text": words, "synthetic": kind == "synthetic"}, out)
            for file in mappings(message.get("files")):
                conversation.add_part(file | {"type": "file"}, out)
        case "assistant":
            conversation.add_message(_response(message), out)
            for part in mappings(message.get("content")):
                add_part(part, conversation, out)
        case "system" | "skill":
            out.add("runtime.context", text or None)
        case "shell":
            _add_persons_command(message, key, out)
        case "compaction":
            if message.get("status") == "completed":
                out.add("runtime.compaction_summary", string(message.get("summary")))
            model = mapping(message.get("model"))
            count_call(
                key, _response(message), string(model.get("id")), string(model.get("providerID")), False, out
            )
        case "idle":
            if out.in_loop:
                if error := string(mapping(message.get("error")).get("message")):
                    out.add("runtime.notice", error)
                out.end_loop(_OUTCOMES.get(string(message.get("outcome"))))
        case "agent-switched" | "model-switched" | "location-switched":
            pass
        case _:
            out.unknown(f"session_message/{kind}")


def add_part(part: Json, conversation: Conversation, out: Projection) -> None:
    time = mapping(part.get("time"))
    span = {"start": time.get("created")} | ({"end": time["completed"]} if "completed" in time else {})
    if part.get("type") == "tool":
        part = {"type": "tool", "tool": part.get("name"), "state": _state(part) | {"time": span}}
    elif time:
        part = part | {"time": span, "metadata": part.get("native")}
    conversation.add_part(part, out)


def _response(message: Json) -> Json:
    model, error = mapping(message.get("model")), mapping(message.get("error"))
    name = "MessageAbortedError" if error.get("type") == "aborted" else error.get("type")
    return message | {
        "role": "assistant",
        "model": {"modelID": model.get("id"), "providerID": model.get("providerID")},
        "variant": None if model.get("variant") == "default" else model.get("variant"),
        "error": error and {"name": name, "data": error},
        "reasoning_is_apart": True,
    }


def _state(call: Json) -> Json:
    state = mapping(call.get("state"))
    metadata = mapping(state.get("metadata"))
    output = "\n".join(filter(None, (string(each.get("text")) for each in mappings(state.get("content")))))
    restated = {
        "output": output,
        "sessionId": metadata.get("sessionID"),
        "exists": not output.startswith("Created file"),
        "diff": next((each.get("patch") for each in mappings(metadata.get("files"))), None),
    }
    return state | {
        "status": "pending" if state.get("status") == "streaming" else state.get("status"),
        "output": output,
        "error": mapping(state.get("error")).get("message"),
        "metadata": restated | metadata,
    }


def _add_persons_command(message: Json, key: str, out: Projection) -> None:
    is_between_loops, is_over = not out.in_loop, message.get("status") != "running"
    if is_between_loops:
        out.open_loop(string(message.get("id")))
    state = {
        "status": "completed" if is_over else "running",
        "input": {"command": message.get("command")},
        "output": mapping(message.get("output")).get("output"),
        "metadata": mapping(message.get("output")) | {"exit": message.get("exit")},
    }
    tools.add_call({"tool": "shell", "state": state}, key, out)
    if is_between_loops:
        out.end_loop("completed")
