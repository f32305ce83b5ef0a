"""Lines as Qwen Code writes them."""

TOKENS = {
    "promptTokenCount": 100,
    "cachedContentTokenCount": 60,
    "candidatesTokenCount": 30,
    "thoughtsTokenCount": 10,
    "totalTokenCount": 130,
}


def lines(*bodies, session="s", prefix="u", **envelope):
    return [
        {
            "uuid": f"{prefix}{n}",
            "parentUuid": f"{prefix}{n - 1}" if n else None,
            "sessionId": session,
            "timestamp": f"2026-03-01T10:{n:02}:00Z",
            "cwd": "/w",
            "gitBranch": "trunk",
            **envelope,
            **body,
        }
        for n, body in enumerate(bodies)
    ]


def message(kind, *parts, **members):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    return {"type": kind, "message": {"parts": parts}, **members}


def user(*parts, **members):
    return message("user", *parts, **members)


def reply(*parts, **members):
    return message("assistant", *parts, **{"model": "qwen3", "usageMetadata": TOKENS, **members})


def call(name, id="c", **arguments):
    return {"functionCall": {"id": id, "name": name, "args": arguments}}


def result(name, response, id="c", **outcome):
    return message(
        "tool_result",
        {"functionResponse": {"id": id, "name": name, "response": response}},
        toolCallResult=outcome,
    )


def system(subtype, **payload):
    return {"type": "system", "subtype": subtype, "systemPayload": payload}


def event(name, **members):
    return system("ui_telemetry", uiEvent={"event.name": f"qwen-code.{name}", **members})
