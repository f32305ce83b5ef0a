"""Edits from the forms in which Runtimes give them. Each helper takes values of any type, as they stand
in a trace, and gives no Edit for those that it cannot use."""

import re
from collections.abc import Iterable

from ..model.edits import Edit, EditAction, as_new_file, compared, edit_of, marked, well_formed
from ..model.semantic import FileAction
from .values import mapping, string

_PATCH_HEADING = re.compile(
    r"\n\*\*\* (Add|Update|Delete) File: ([^\r\n]+)\r?(?:\n\*\*\* Move to: ([^\r\n]+)\r?)?"
)
_PATCH_ACTIONS: dict[str, EditAction] = {"Add": "write", "Update": "edit", "Delete": "delete"}
_BETWEEN_PATCHES = re.compile(r"\n\*\*\* End Patch.*?(?:\*\*\* Begin Patch|\Z)", re.S)
_PATCH_NOTE = re.compile(r"\n\*\*\* .*")
_ELISION = re.compile(r"^.*\.\.\. ?existing code ?\.\.\..*\n?", re.M)
_FIRST_HUNK = re.compile(r"^@@", re.M)


def replacements(path: object, pairs: Iterable[tuple[object, object]]) -> list[Edit]:
    """From pairs of an old text and the new one that took its place. Each may be part of a line."""
    hunks = [_replaced(old or "", new) for old, new in pairs if type(new) is str and type(old or "") is str]
    if not (name := string(path)) or not hunks:
        return []
    return [edit_of(name, "edit", "@@\n".join(filter(None, hunks)))]


def sketched_edit(path: object, sketch: object) -> list[Edit]:
    """From new code with comments in place of what stays. It does not tell what was removed."""
    return replacements(path, [("", _ELISION.sub("", sketch))]) if type(sketch) is str else []


def whole_file(path: object, content: object, action: EditAction = "write") -> list[Edit]:
    """From all that a file was given, or held when it was deleted."""
    if not (name := string(path)) or type(content) is not str:
        return []
    return [edit_of(name, action, marked("-" if action == "delete" else "+", content))]


def new_file(path: object, content: object) -> list[Edit]:
    """As `whole_file`, where the trace or the tool's own rules tell that nothing was overwritten."""
    return [as_new_file(edit) for edit in whole_file(path, content)]


def unified_diff(
    path: object, diff: object, action: EditAction = "edit", moved_from: str | None = None
) -> list[Edit]:
    """From the unified diff of one file, with or without its header."""
    if not (name := string(path)) or type(diff) is not str:
        return []
    first = _FIRST_HUNK.search(diff)
    return [edit_of(name, action, well_formed(diff[first.start() :]) if first else "", moved_from)]


def apply_patch(patch: object) -> list[Edit]:
    """From a `*** Begin Patch` text, or arguments that hold one as `input` or `patch`."""
    text = string(patch) or string(mapping(patch).get("input") or mapping(patch).get("patch")) or ""
    parts = _PATCH_HEADING.split("\n" + _BETWEEN_PATCHES.sub("", text))
    edits = []
    for at in range(1, len(parts), 4):
        verb, path, destination, body = parts[at : at + 4]
        hunks = well_formed(_PATCH_NOTE.sub("", body).removeprefix("\n"))
        moved_from = path.strip() if destination else None
        edits.append(edit_of((destination or path).strip(), _PATCH_ACTIONS[verb], hunks, moved_from))
    return edits


def files_of(edits: list[Edit]) -> list[tuple[str, FileAction]]:
    """A move deletes one file and writes another."""
    files: list[tuple[str, FileAction]] = []
    for edit in edits:
        if edit.moved_from:
            files += [(edit.moved_from, "delete"), (edit.path, "write")]
        else:
            files.append((edit.path, edit.action))
    return files


def _replaced(old: object, new: str) -> str:
    """Texts that both stop short of a line's end say nothing of the file's last newline."""
    texts = [str(old), new]
    if not any(text.endswith("\n") for text in texts):
        texts = [text and text + "\n" for text in texts]
    return compared(*texts)
