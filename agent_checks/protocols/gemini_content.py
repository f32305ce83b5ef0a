"""Google's generateContent API, which has no count of cache writes."""

from .wire import OPAQUE, Encoded, Json, Reply, Request


def read(path: str, body: Json) -> Request:
    model, _, method = path.rpartition("/")[2].partition(":")
    return Request(
        model=model,
        is_streamed=method == "streamGenerateContent",
        prompts=[content["parts"] for content in body["contents"] if content.get("role") == "user"],
        tools={
            function["name"]: None
            for tool in body.get("tools", [])
            for function in tool.get("functionDeclarations", [])
        },
        schema=body.get("generationConfig", {}).get("responseJsonSchema"),
    )


def write(request: Request, reply: Reply) -> Encoded:
    tokens = reply.tokens
    parts: list[Json] = []
    if reply.reasoning:
        parts.append({"thought": True, "text": reply.reasoning})
    if reply.text:
        parts.append({"text": reply.text})
    if call := reply.call:
        parts.append(
            {"functionCall": {"name": call.name, "args": call.arguments}, "thoughtSignature": OPAQUE}
        )
    whole = {
        "responseId": reply.id,
        "modelVersion": request.model,
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": tokens.input,
            "cachedContentTokenCount": tokens.cached,
            "thoughtsTokenCount": tokens.reasoning,
            "candidatesTokenCount": tokens.output - tokens.reasoning,
            "totalTokenCount": tokens.input + tokens.output,
        },
    }
    return Encoded([whole], whole)
