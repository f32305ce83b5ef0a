"""OpenAI's Chat Completions API."""

import json
import time

from .wire import Encoded, Json, Reply, Request


def read(path: str, body: Json) -> Request:
    return Request(
        model=body["model"],
        is_streamed=body.get("stream", False),
        prompts=[message["content"] for message in body["messages"] if message["role"] == "user"],
        tools={tool["function"]["name"]: None for tool in body.get("tools", [])},
        schema=body.get("response_format", {}).get("json_schema", {}).get("schema"),
    )


def write(request: Request, reply: Reply) -> Encoded:
    tokens = reply.tokens
    message: Json = {"role": "assistant", "content": reply.text or None}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if call := reply.call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        message["tool_calls"] = [
            {"type": "function", "index": 0, "id": f"call_{reply.id}", "function": function}
        ]
    usage = {
        "prompt_tokens": tokens.input,
        "prompt_tokens_details": {"cached_tokens": tokens.cached, "cache_write_tokens": tokens.cache_write},
        "completion_tokens": tokens.output,
        "completion_tokens_details": {"reasoning_tokens": tokens.reasoning},
        "total_tokens": tokens.input + tokens.output,
    }
    finish_reason = "tool_calls" if reply.call else "stop"

    def completion(kind: str, **choice: object) -> Json:
        head = {
            "object": kind,
            "id": f"chatcmpl-{reply.id}",
            "created": int(time.time()),
            "model": request.model,
        }
        return head | {"choices": [{"index": 0, **choice}]}

    return Encoded(
        [
            completion("chat.completion.chunk", delta=message, finish_reason=None),
            completion("chat.completion.chunk", delta={}, finish_reason=finish_reason) | {"usage": usage},
        ],
        completion("chat.completion", message=message, finish_reason=finish_reason) | {"usage": usage},
    )
