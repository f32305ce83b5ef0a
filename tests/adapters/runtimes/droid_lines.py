"""Lines as Factory Droid writes them."""

MAIN, OTHER = (f"{digit * 8}-0000-4000-8000-000000000000" for digit in "12")


def header(id=MAIN, **members):
    return {"type": "session_start", "id": id, "title": "New Session", "cwd": "/w", **members}


def numbered(*bodies, prefix="m"):
    return [
        {"id": f"{prefix}{n}", "timestamp": f"2026-03-01T10:{n:02}:00Z", **body}
        for n, body in enumerate(bodies)
    ]


def message(role, *blocks, **members):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return {"type": "message", "message": {"role": role, "content": content, **members}}


def user(*blocks, **members):
    return message("user", *blocks, **members)


def reply(*blocks, model="claude-sonnet-4-5"):
    return message("assistant", *blocks, modelId=model, reasoningEffort="high")


def call(name, **arguments):
    return reply({"type": "tool_use", "id": "c", "name": name, "input": arguments})


def result(content, **members):
    return user({"type": "tool_result", "tool_use_id": "c", "content": content, **members})


def outcome(reason):
    return {"type": "agent_turn_outcome", "reason": reason}
