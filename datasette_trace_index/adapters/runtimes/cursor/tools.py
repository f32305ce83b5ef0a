"""Cursor's tools. The model and the editor have different names for them, and both have changed."""

import re

from datasette_trace_index.adapters import (
    Edit,
    FileAction,
    Json,
    apply_patch,
    first_string,
    mapping,
    mappings,
    new_file,
    replacements,
    sketched_edit,
    string,
    unified_diff,
    whole_file,
)

_NAMES = {
    "shell": "Shell run_terminal_cmd run_terminal_command_v2",
    "read": "Read ReadFile read_file read_file_v2",
    "edit": "Write StrReplace MultiStrReplace ApplyPatch Edit MultiEdit write search_replace apply_patch edit_file"
    " edit_file_v2",
    "delete": "Delete delete_file",
    "task": "Task Subagent task task_v2",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_ACTIONS: dict[str, FileAction] = {"read": "read", "edit": "edit", "delete": "delete"}
_PATHS = ("path", "file_path", "target_file", "targetFile", "relativeWorkspacePath")
_FOLDERS = ("working_directory", "cwd", "target_directory")


def kind_of(name: str | None) -> str:
    return _KINDS.get(name or "", "other")


def path_in(arguments: Json) -> str | None:
    return first_string(*map(arguments.get, _PATHS))


def folder_in(arguments: Json) -> str | None:
    return first_string(*map(arguments.get, _FOLDERS))


def files_touched(name: str | None, arguments: Json) -> list[tuple[str, FileAction]] | None:
    """None for a call whose edits tell them."""
    path, action = path_in(arguments), _ACTIONS.get(kind_of(name))
    is_told = name in ("Write", "write", "ApplyPatch", "apply_patch")
    return [(path, action)] if path and action and not is_told else None


def asked_edits(name: str | None, arguments: object) -> list[Edit]:
    if kind_of(name) != "edit":
        return []
    given = mapping(arguments)
    path, steps = path_in(given), mappings(given.get("edits")) or [given]
    return (
        whole_file(path, given.get("contents"))
        or replacements(path, [(step.get("old_string"), step.get("new_string")) for step in steps])
        or sketched_edit(path, given.get("code_edit"))
        or apply_patch(arguments)
    )


def applied_edits(path: str | None, result: Json, contents: dict[str, str]) -> list[Edit]:
    """From the editor's result, which has a diff, or the keys in `contents` of the file before and after."""
    after = contents.get(str(result.get("afterContentId")))
    before = contents.get(str(result.get("beforeContentId")))
    if after is not None and before == "":
        return new_file(path, after)
    if after is not None:
        return replacements(path, [(before, after)]) if before else whole_file(path, after)
    hunks = "".join(map(_hunk, mappings(mapping(result.get("diff")).get("chunks"))))
    return unified_diff(path, hunks) if hunks else []


def _hunk(chunk: Json) -> str:
    place = (chunk.get(name, 0) for name in ("oldStart", "oldLines", "newStart", "newLines"))
    # Each line has a space after its mark.
    lines = re.sub(r"(?m)^(.) ", r"\1", string(chunk.get("diffString")) or "").removesuffix("\n")
    return "@@ -{},{} +{},{} @@\n{}\n".format(*place, lines)
