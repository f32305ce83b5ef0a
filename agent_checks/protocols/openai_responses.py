"""OpenAI's Responses API."""

import json

from .wire import OPAQUE, Encoded, Json, Reply, Request


def read(path: str, body: Json) -> Request:
    items = body["input"]
    # Tools are declared beside the input or in one of its items, and singly or in a namespace.
    declared = [tool for holder in (body, *items) for tool in holder.get("tools", [])]
    tools = {tool["name"]: None for tool in declared if "name" in tool}
    return Request(
        model=body["model"],
        is_streamed=body.get("stream", False),
        prompts=[item for item in items if item.get("role") == "user" or item.get("type") == "agent_message"],
        tools=tools | {tool["name"]: group["name"] for group in declared for tool in group.get("tools", [])},
        schema=body.get("text", {}).get("format", {}).get("schema"),
    )


def write(request: Request, reply: Reply) -> Encoded:
    tokens = reply.tokens
    items = _items(request, reply)
    head = {"object": "response", "id": f"resp_{reply.id}", "model": request.model}
    usage = {
        "input_tokens": tokens.input,
        "input_tokens_details": {"cached_tokens": tokens.cached, "cache_write_tokens": tokens.cache_write},
        "output_tokens": tokens.output,
        "output_tokens_details": {"reasoning_tokens": tokens.reasoning},
        "total_tokens": tokens.input + tokens.output,
    }
    whole = head | {"status": "completed", "output": items, "usage": usage}
    events: list[Json] = [{"type": "response.created", "response": head | {"status": "in_progress"}}]
    for index, item in enumerate(items):
        events += [
            {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
            for stage in ("added", "done")
        ]
    return Encoded([*events, {"type": "response.completed", "response": whole}], whole)


def _items(request: Request, reply: Reply) -> list[Json]:
    items: list[Json] = []
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        items.append(
            {"type": "reasoning", "id": f"rs_{reply.id}", "summary": summary, "encrypted_content": OPAQUE}
        )
    if reply.text:
        items.append(
            {
                "type": "message",
                "id": f"msg_{reply.id}",
                "role": "assistant",
                "phase": "commentary" if reply.call else "final_answer",
                "content": [{"type": "output_text", "text": reply.text}],
            }
        )
    if call := reply.call:
        item: Json = {"id": f"fc_{reply.id}", "call_id": f"call_{reply.id}", "name": call.name}
        if namespace := request.tools.get(call.name):
            item["namespace"] = namespace
        if isinstance(call.arguments, str):
            items.append(item | {"type": "custom_tool_call", "input": call.arguments})
        else:
            items.append(item | {"type": "function_call", "arguments": json.dumps(call.arguments)})
    return items
