"""Anthropic's Messages API."""

import json

from .wire import OPAQUE, Encoded, Json, Reply, Request


def read(path: str, body: Json) -> Request:
    return Request(
        model=body["model"],
        is_streamed=body.get("stream", False),
        prompts=[message["content"] for message in body["messages"] if message["role"] == "user"],
        tools={tool["name"]: None for tool in body.get("tools", [])},
        schema=body.get("output_config", {}).get("format", {}).get("schema"),
    )


def write(request: Request, reply: Reply) -> Encoded:
    tokens = reply.tokens
    prompt_usage = {
        "input_tokens": tokens.input - tokens.cached - tokens.cache_write,
        "cache_read_input_tokens": tokens.cached,
        "cache_creation_input_tokens": tokens.cache_write,
    }
    usage = prompt_usage | {
        "output_tokens": tokens.output,
        "output_tokens_details": {"thinking_tokens": tokens.reasoning},
    }
    head = {"type": "message", "id": f"msg_{reply.id}", "role": "assistant", "model": request.model}
    ending = {"stop_reason": "tool_use" if reply.call else "end_turn", "stop_sequence": None}
    blocks = _blocks(reply)

    # As from the real API, the first event has a provisional count of output, which must not be taken.
    opening: Json = head | {"content": [], "stop_reason": None, "usage": prompt_usage | {"output_tokens": 2}}
    events: list[Json] = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(blocks):
        events += [event | {"index": index} for event in _streamed(block)]
    events += [{"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]
    return Encoded(events, head | ending | {"content": blocks, "usage": usage})


def _blocks(reply: Reply) -> list[Json]:
    blocks: list[Json] = []
    if reply.reasoning:
        blocks.append({"type": "thinking", "thinking": reply.reasoning, "signature": OPAQUE})
    if reply.text:
        blocks.append({"type": "text", "text": reply.text})
    if call := reply.call:
        blocks.append(
            {"type": "tool_use", "id": f"toolu_{reply.id}", "name": call.name, "input": call.arguments}
        )
    return blocks


def _streamed(block: Json) -> list[Json]:
    if block["type"] == "tool_use":
        empty: Json = block | {"input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
    else:
        members = [name for name in block if name != "type"]
        empty = block | dict.fromkeys(members, "")
        deltas = [{"type": f"{name}_delta", name: block[name]} for name in members]
    return [
        {"type": "content_block_start", "content_block": empty},
        *({"type": "content_block_delta", "delta": delta} for delta in deltas),
        {"type": "content_block_stop"},
    ]
