"""What Codex's patches changed."""

from datasette_trace_index.adapters import Edit, Json, apply_patch, mapping, string, unified_diff, whole_file

SHELL_TOOLS = frozenset({"exec_command", "shell_command", "shell", "local_shell", "container.exec"})


def asked_edits(name: str | None, arguments: object) -> list[Edit]:
    """A patch goes to its own tool, or to a program of that name."""
    given = mapping(arguments)
    if name == "apply_patch":
        return applied_edits(given) or apply_patch(arguments)
    if name not in SHELL_TOOLS:
        return []
    command = given.get("cmd") or given.get("command")
    script = "\n".join(map(str, command)) if type(command) is list else string(command) or ""
    is_patch = "*** Begin Patch" in script and ("apply_patch" in script or "applypatch" in script)
    return apply_patch(script) if is_patch else []


def applied_edits(event: Json) -> list[Edit]:
    """From the report of a patch, which has line numbers and what a deleted file held."""
    edits = []
    for path, reported in mapping(event.get("changes")).items():
        change = mapping(reported)
        if (kind := change.get("type")) in ("add", "delete"):
            edits += whole_file(path, change.get("content") or "", "write" if kind == "add" else "delete")
        else:
            destination, diff = string(change.get("move_path")), change.get("unified_diff") or ""
            edits += unified_diff(destination or path, diff, moved_from=destination and path)
    return edits
