"""What Gemini CLI's file tools changed."""

from datasette_trace_index.adapters import (
    Edit,
    Json,
    mapping,
    new_file,
    replacements,
    unified_diff,
    whole_file,
)


def asked_edits(name: str | None, arguments: object) -> list[Edit]:
    given = mapping(arguments)
    if name == "write_file":
        return whole_file(given.get("file_path"), given.get("content"))
    if name == "replace":
        return replacements(given.get("file_path"), [(given.get("old_string"), given.get("new_string"))])
    return []


def applied_edits(call: Json) -> list[Edit]:
    """From what the person was shown, which knows what was overwritten. Its diff can leave out changes of
    white space, so the two versions of the file come first."""
    path, shown = mapping(call.get("args")).get("file_path"), mapping(call.get("resultDisplay"))
    if shown.get("originalContent"):
        return replacements(path, [(shown["originalContent"], shown.get("newContent"))])
    if "originalContent" in shown:
        return new_file(path, shown.get("newContent"))
    return [] if call.get("name") == "write_file" else unified_diff(path, shown.get("fileDiff") or None)
