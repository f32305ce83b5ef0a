"""What Claude Code's file tools changed."""

import re

from datasette_trace_index.adapters import (
    Edit,
    Json,
    mapping,
    mappings,
    new_file,
    replacements,
    string,
    unified_diff,
    whole_file,
)

_TEXTS = (
    "oldString",
    "newString",
    "old_string",
    "new_string",
    "content",
    "originalFile",
    "originalFileContents",
)
_NO_PLACE = dict.fromkeys(("oldStart", "oldLines", "newStart", "newLines"), 0)


def asked_edits(name: str | None, arguments: object) -> list[Edit]:
    given = mapping(arguments)
    path = given.get("file_path")
    if name == "Write":
        return whole_file(path, given.get("content"))
    if name in ("Edit", "MultiEdit"):
        steps = mappings(given.get("edits")) or [given]
        return replacements(path, [(step.get("old_string"), step.get("new_string")) for step in steps])
    if name == "NotebookEdit":
        return replacements(given.get("notebook_path"), [("", given.get("new_source"))])
    return []


def applied_edits(details: Json) -> list[Edit]:
    """From a result, which knows what was overwritten, every occurrence, and the whole of each line."""
    if details.get("type") == "create":
        return new_file(details.get("filePath"), details.get("content"))
    lines = []
    for hunk in mappings(details.get("structuredPatch")):
        lines.append("@@ -{oldStart},{oldLines} +{newStart},{newLines} @@".format_map(_NO_PLACE | hunk))
        lines += filter(string, hunk["lines"]) if type(hunk.get("lines")) is list else ()
    if not lines:
        is_unchanged = "content" in details and details["content"] == details.get("originalFile")
        return unified_diff(details.get("filePath"), "") if is_unchanged else []
    diff = "\n".join(_with_tabs(lines, details))
    return unified_diff(details.get("filePath"), diff, "write" if "content" in details else "edit")


def _with_tabs(lines: list[str], details: Json) -> list[str]:
    """The patch has two spaces for each tab that indents a line. The result's other texts are exact."""
    holders = [details, *mappings(details.get("edits"))]
    exact = "\n" + "\n".join(text for each in holders for name in _TEXTS if (text := string(each.get(name))))
    if "\n\t" not in exact:
        return lines
    spaced = set(re.findall(r"\n(  .*)", exact))
    return [line if line[1:3] != "  " or line[1:] in spaced else _tabbed(line) for line in lines]


def _tabbed(line: str) -> str:
    text = line[1:]
    tabs = (len(text) - len(text.lstrip(" "))) // 2
    return line[0] + "\t" * tabs + text[2 * tabs :]
