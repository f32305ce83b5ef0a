"""Pi's tool calls."""

import re

from datasette_trace_index.adapters import (
    FileAction,
    ItemRef,
    Json,
    Projection,
    count,
    mapping,
    string,
)

_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,9})")
_FILE_ACTIONS: dict[str | None, FileAction] = {"read": "read", "write": "write", "edit": "edit"}


def tool_call(block: Json, out: Projection) -> ItemRef:
    name, arguments = string(block.get("name")), block.get("arguments")
    given = mapping(arguments)
    if name in ("bash", "powershell"):
        command = string(given.get("command"))
        return out.tool_call(name, arguments, scripts=[(name, command)] if command else [])
    action, path = _FILE_ACTIONS.get(name), string(given.get("path"))
    return out.tool_call(name, arguments, files=[(path, action)] if path and action else None)


def nested_call(call: Json, out: Projection) -> None:
    """One that a script made. Of its result, only the outcome and any error are kept."""
    item, status, error = tool_call(call, out), call.get("status"), string(call.get("error"))
    if status in ("ok", "error"):
        duration = count(call.get("durationMs"))
        out.add(
            "tool.output",
            error,
            call=item,
            failed=status == "error",
            exit_code=exit_code(error),
            duration_ms=duration,
        )


def exit_code(error: str | None) -> int | None:
    found = _EXIT_CODE.fullmatch((error or "").rstrip().rpartition("\n")[2])
    return int(found[1]) if found else None
