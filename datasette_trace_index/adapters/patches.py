"""The files that an `apply_patch` text names."""

import re

from ..model.semantic import FileAction

_HEADING = re.compile(r"\n\*\*\* (Add File|Update File|Delete File|Move to): ([^\r\n]+)")
_ACTIONS: dict[str, FileAction] = {
    "Add File": "write",
    "Update File": "edit",
    "Delete File": "delete",
    "Move to": "write",
}


def patched_files(arguments: object) -> list[tuple[str, FileAction]]:
    """From the patch itself, or arguments that hold it. A move deletes one file and writes another."""
    patch = (arguments.get("input") or arguments.get("patch")) if type(arguments) is dict else arguments
    if type(patch) is not str:
        return []
    files: list[tuple[str, FileAction]] = []
    for heading, path in _HEADING.findall("\n" + patch):
        if heading == "Move to" and files:
            files[-1] = (files[-1][0], "delete")
        files.append((path.strip(), _ACTIONS[heading]))
    return files
