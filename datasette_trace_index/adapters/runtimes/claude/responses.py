"""The model's responses. One is written as several lines, each of which repeats its usage."""

import re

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

from .thread import Counted, Relayed, Thread
from .tools import tool_result, tool_use

_SYNTHETIC = "<synthetic>"
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
_FINISHED = ("end_turn", "stop_sequence")
_ANTHROPIC_ID = re.compile(r"msg_(?:[a-z]+_)?01[A-Za-z0-9]{22}")
_LONG_ID = 20


def assistant_line(thread: Thread, record: Json, out: Projection) -> list[ItemRef]:
    message = mapping(record.get("message"))
    content, model = message.get("content"), string(message.get("model"))
    if record.get("isApiErrorMessage"):
        return _api_error(thread, content, out)
    if model == _SYNTHETIC and text_of(content) == "No response requested.":
        return [out.add("runtime.notice", text_of(content), heuristic=True)]
    response = _response_key(thread, record, message, out)
    if response != thread.response:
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
    if items and thread.first_item is None:
        thread.first_item = items[0]
    if model != _SYNTHETIC:
        out.model(model, string(record.get("effort")))
        _count_usage(thread, message, response, thread.first_item, out)
    _settle(thread, "synthetic" if model == _SYNTHETIC else message.get("stop_reason"), out)
    return items


def repeated_line(thread: Thread, record: Json, out: Projection) -> None:
    """A line that is written again may have a later count."""
    message = mapping(record.get("message"))
    response = thread.relayed_lines.get(node_of(record.get("uuid")) or 0) or string(message.get("id"))
    if response and message.get("model") != _SYNTHETIC:
        _count_usage(thread, message, response, None, out)


def _response_key(thread: Thread, record: Json, message: Json, out: Projection) -> str:
    """What all the lines of one response share, in every copy, and no other response has."""
    line = out.key or f"{thread.native_id}/{out.fingerprint.hex()}"
    id = string(message.get("id")) or string(record.get("requestId")) or line
    if id == thread.response or _ANTHROPIC_ID.fullmatch(id):
        return id
    # A gateway's id may be that of other responses too, in this Session or in others.
    this = Relayed(id, _prompt_tokens(mapping(message.get("usage"))), string(message.get("stop_reason")))
    last, thread.relayed = thread.relayed, this
    if last is None or last.id != id:
        request = string(record.get("requestId")) or string(record.get("requestRef"))
        key = f"{id}/{request or (this.prompt_tokens if len(id) >= _LONG_ID else line)}"
    elif thread.response is None or _differ(last, this):
        key = f"{id}/{line}"
    else:
        key = thread.response
    thread.relayed_lines[node_of(record.get("uuid")) or 0] = key
    return key


def _differ(one: Relayed, other: Relayed) -> bool:
    """A line that is written while its response streams may lack either figure."""
    pairs = (one.prompt_tokens, other.prompt_tokens), (one.stop_reason, other.stop_reason)
    return any(first and second and first != second for first, second in pairs)


def _count_usage(
    thread: Thread, message: Json, key: str, first_item: ItemRef | None, out: Projection
) -> None:
    """Keep the largest count of a response. Without a stop reason it was taken as streaming began."""
    usage = mapping(message.get("usage"))
    output = count(usage.get("output_tokens"))
    if output is None:
        return
    node, counted = node_of(key) or 0, Counted(output, message.get("stop_reason") is not None, first_item)
    if before := thread.counted.get(node):
        counted.first_item = first_item if before.first_item is None else before.first_item
        if counted == before or (output, counted.is_final) < (before.output, before.is_final):
            return
    thread.counted[node] = counted
    _count(key, string(message.get("model")), usage, counted, out)
    # An advisor is another model, and the response's own figures leave it out.
    for place, step in enumerate(mappings(usage["iterations"]) if "iterations" in usage else ()):
        if step.get("type") == "advisor_message" and (advice := count(step.get("output_tokens"))) is not None:
            advised = Counted(advice, True, counted.first_item)
            _count(f"{key}/{place}", string(step.get("model")), step, advised, out)


def _count(key: str, model: str | None, usage: Json, counted: Counted, out: Projection) -> None:
    out.usage(
        key,
        model,
        is_lower_bound=not counted.is_final,
        item=counted.first_item,
        tier="fast" if usage.get("speed") == "fast" else string(usage.get("service_tier")),
        input=_prompt_tokens(usage),
        cached=count(usage.get("cache_read_input_tokens")),
        cache_write=count(usage.get("cache_creation_input_tokens")),
        cache_write_1h=count(mapping(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")),
        output=counted.output,
        reasoning=count(mapping(usage.get("output_tokens_details")).get("thinking_tokens")),
    )


def _prompt_tokens(usage: Json) -> int | None:
    fresh = count(usage.get("input_tokens"))
    cached = count(usage.get("cache_read_input_tokens")) or 0
    written = count(usage.get("cache_creation_input_tokens")) or 0
    return None if fresh is None else fresh + cached + written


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


def _begin_response(thread: Thread, response: str, out: Projection) -> None:
    # Early versions warm the cache up with a subagent whose prompt they do not write.
    is_unasked = thread.is_subagent and out.loop is None and out.session.forked_from is None
    lone_reply = is_unasked and not out.session.description.housekeeping
    if lone_reply != thread.lone_reply:
        thread.lone_reply = lone_reply
        out.describe(housekeeping=lone_reply)
    thread.resume_work(out)
    thread.response, thread.calls_tools = response, False
    thread.answer = thread.first_item = None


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
