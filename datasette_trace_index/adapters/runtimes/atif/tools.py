"""Tool calls in a trajectory. Any agent may have made them, so they are known by their usual names and arguments."""

import re
import shlex

from datasette_trace_index.adapters import (
    Edit,
    ItemRef,
    Json,
    Projection,
    apply_patch,
    count,
    embedded,
    integer,
    mapping,
    mappings,
    replacements,
    string,
    text_of,
    whole_file,
)

_SHELL = re.compile(r"(?:^|_)(?:bash|shell|terminal)(?:_|$)|^(?:exec|execute|run)(?:_commands?)?$", re.I)
_READING = ("read", "read_file", "view", "view_file")
_CHANGING = re.compile("write|edit|replace|create", re.I)
_PATHS = ("file_path", "filePath", "path", "absolute_path", "target_file")
_OLD = ("old_string", "old_str", "oldString", "oldText", "old_text")
_NEW = ("new_string", "new_str", "newString", "newText", "new_text")
# As Claude Code, Codex, Gemini CLI, OpenHands and mini-SWE-agent write it, on a line of its own.
_EXIT_CODE = re.compile(
    r"^(?:\[exit_code\] |Exit [Cc]ode:? |Process exited with code |\[Command finished with exit code |<returncode>)"
    r"(-?\d{1,9})(?:\]|</returncode>)?$",
    re.M,
)


def first_of(members: Json, *names: str) -> object:
    return next((members[name] for name in names if members.get(name) is not None), None)


def asked_edits(name: str | None, arguments: object) -> list[Edit]:
    if name == "apply_patch":
        return apply_patch(mapping(arguments).get("patchText") or arguments)
    if not _CHANGING.search(name or ""):
        return []
    given = mapping(arguments)
    path, steps = first_of(given, *_PATHS), mappings(given.get("edits")) or [given]
    return whole_file(path, first_of(given, "file_text", "content", "contents")) or replacements(
        path, [(first_of(step, *_OLD), first_of(step, *_NEW)) for step in steps]
    )


def add_call(call: Json, key: str, out: Projection) -> tuple[ItemRef, bool]:
    """Returns the call, and whether it runs a command."""
    name, arguments = string(call.get("function_name")), embedded(call.get("arguments"))
    given = mapping(arguments)
    if _SHELL.search(name or "") and (script := _script(first_of(given, "command", "cmd", "keystrokes"))):
        folder = string(first_of(given, "workdir", "cwd", "working_directory"))
        scripts = [("bash", script)]
        return out.tool_call(name, arguments, scripts=scripts, working_directory=folder, key=key), True
    is_reading = (name or "").lower() in _READING or given.get("command") == "view"
    path = string(first_of(given, *_PATHS)) if is_reading else None
    return out.tool_call(name, arguments, files=[(path, "read")] if path else None, key=key), False


def add_output(result: Json, call: ItemRef | None, is_shell: bool, key: str, out: Projection) -> None:
    text, extra = text_of(result.get("content")), mapping(result.get("extra"))
    exit_code = integer(extra.get("exit_code"))
    if exit_code is None and is_shell and (said := _EXIT_CODE.search(text or "")):
        exit_code = int(said[1])
    failed = first_of(extra, "is_error", "tool_result_is_error")
    if type(failed) is not bool:
        is_marked = "[error] tool reported failure" in (text or "")
        failed = is_marked or (None if exit_code is None else exit_code != 0)
    duration = count(extra.get("duration_ms"))
    out.add("tool.output", text, call=call, exit_code=exit_code, failed=failed, duration_ms=duration, key=key)


def _script(command: object) -> str | None:
    if type(command) is not list:
        return (string(command) or "").removesuffix("\n") or None
    words = list(map(str, command))
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)
