"""The model's responses. One is written as several lines, each of which repeats its usage."""

from datasette_trace_index.adapters import (
    ItemRef,
    Json,
    Projection,
    count,
    mapping,
    mappings,
    node_of,
    string,
    text_of,
)

from .thread import Thread
from .tools import tool_result, tool_use

_SYNTHETIC = "<synthetic>"
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
_FINISHED = ("end_turn", "stop_sequence")


def assistant_line(thread: Thread, record: Json, out: Projection) -> list[ItemRef]:
    message = mapping(record.get("message"))
    content, model = message.get("content"), string(message.get("model"))
    if record.get("isApiErrorMessage"):
        return _api_error(thread, content, out)
    if model == _SYNTHETIC and text_of(content) == "No response requested.":
        return [out.add("runtime.notice", text_of(content), heuristic=True)]
    response = _response_id(record, message)
    if response != thread.response or response is None:
        _begin_response(thread, response, out)
    if not thread.is_linked and record.get("parentUuid"):
        thread.is_linked = True
    thread.worked_at, thread.left_off = out.at, False
    items = []
    for block in content if type(content) is list else [content]:
        block = block if type(block) is dict else {"type": "text", "text": block}
        if (item := _block(thread, block, record, out)) is not None:
            items.append(item)
        if block.get("name") == "SubagentHandback" and (report := _handed_back(block)):
            thread.answer = out.add("agent.commentary", report)
            items.append(thread.answer)
    if model != _SYNTHETIC:
        out.model(model, string(record.get("effort")))
        _count_usage(thread, message, response, model, out)
    _settle(thread, "synthetic" if model == _SYNTHETIC else message.get("stop_reason"), out)
    return items


def repeated_line(thread: Thread, record: Json, out: Projection) -> None:
    """A line that is written again may have a later count."""
    message = mapping(record.get("message"))
    if (model := string(message.get("model"))) != _SYNTHETIC:
        _count_usage(thread, message, _response_id(record, message), model, out)


def _count_usage(
    thread: Thread, message: Json, response: str | None, model: str | None, out: Projection
) -> None:
    """Keep the largest count of a response. Without a stop reason it was taken as streaming began."""
    usage = mapping(message.get("usage"))
    output = count(usage.get("output_tokens"))
    if output is None:
        return
    key = response or f"{thread.native_id}/{out.fingerprint.hex()}"
    node, counted = node_of(key) or 0, (output, message.get("stop_reason") is not None)
    if counted <= thread.counted.get(node, (-1, False)):
        return
    thread.counted[node] = counted
    _count(key, model, usage, output, not counted[1], out)
    # An advisor is another model, and the response's own figures leave it out.
    for place, step in enumerate(mappings(usage["iterations"]) if "iterations" in usage else ()):
        if step.get("type") == "advisor_message" and (advice := count(step.get("output_tokens"))) is not None:
            _count(f"{key}/{place}", string(step.get("model")), step, advice, False, out)


def _count(
    key: str, model: str | None, usage: Json, output: int, is_lower_bound: bool, out: Projection
) -> None:
    fresh = count(usage.get("input_tokens"))
    cached = count(usage.get("cache_read_input_tokens"))
    written = count(usage.get("cache_creation_input_tokens"))
    out.usage(
        key,
        model,
        is_lower_bound=is_lower_bound,
        input=None if fresh is None else fresh + (cached or 0) + (written or 0),
        cached=cached,
        cache_write=written,
        cache_write_1h=count(mapping(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")),
        output=output,
        reasoning=count(mapping(usage.get("output_tokens_details")).get("thinking_tokens")),
    )


def _response_id(record: Json, message: Json) -> str | None:
    return string(message.get("id")) or string(record.get("requestId")) or string(record.get("uuid"))


def _handed_back(call: Json) -> str | None:
    """Some subagents give their answer as a call's argument."""
    return string(mapping(call.get("input")).get("message"))


def _api_error(thread: Thread, content: object, out: Projection) -> list[ItemRef]:
    if thread.guessed_end or not out.in_loop:
        thread.resume_work(out)
    item = out.add("runtime.notice", text_of(content))
    thread.response = thread.answer = None
    thread.end(out, "failed")
    return [item]


def _begin_response(thread: Thread, response: str | None, out: Projection) -> None:
    # Early versions warm the cache up with a subagent whose prompt they do not write.
    is_unasked = thread.is_subagent and out.loop is None and out.session.forked_from is None
    lone_reply = is_unasked and not out.session.description.housekeeping
    if lone_reply != thread.lone_reply:
        thread.lone_reply = lone_reply
        out.describe(housekeeping=lone_reply)
    thread.resume_work(out)
    thread.response, thread.answer, thread.calls_tools = response, None, False


def _block(thread: Thread, block: Json, record: Json, out: Projection) -> ItemRef | None:
    kind = block.get("type")
    if kind in _CALLS:
        if kind == "tool_use":
            thread.calls_tools = True
        thread.answer = None
        return tool_use(thread, block, string(record.get("cwd")), out)
    if kind == "text":
        text = string(block.get("text"))
        if text is None or text.isspace():
            return None
        item = out.add("agent.commentary", text)
        thread.answer = None if thread.calls_tools else item
        return item
    if kind in ("thinking", "redacted_thinking"):
        text = string(block.get("thinking"))
        return out.add("agent.reasoning", text, representation="full" if text else "unavailable")
    if "tool_use_id" in block:  # the result of a tool that the provider ran
        return tool_result(thread, block, {}, out)
    if kind == "fallback":
        return None
    out.unknown(f"assistant/{kind}")
    return out.add("runtime.unknown", text) if (text := text_of(block)) else None


def _settle(thread: Thread, stop_reason: object, out: Projection) -> None:
    """End the Loop if the response so far looks like its last. A later line may take that back."""
    loop = out.loop
    if loop is None or loop.outcome == "interrupted":
        return
    if thread.calls_tools:
        if loop.end_record is not None:
            thread.go_on(out)
    elif stop_reason in _FINISHED:
        thread.end(out, "completed")
    elif stop_reason == "refusal":
        thread.end(out, "failed")
    elif stop_reason is None and thread.answer is not None:
        thread.end(out, "completed", guessed=True)
    elif thread.guessed_end:
        thread.go_on(out)
