"""Copilot Chat's tool calls. Each is written twice: as the chat shows it, and as the model made it."""

import re
from collections.abc import Iterator

from msgspec import Struct

from datasette_trace_index.adapters import (
    Edit,
    ItemRef,
    Json,
    Projection,
    apply_patch,
    count,
    embedded,
    first_string,
    integer,
    mapping,
    mappings,
    new_file,
    replacements,
    runs_on_windows,
    sketched_edit,
    string,
    uri_path,
)

SUBAGENT = "runSubagent"
_SHELL = "run_in_terminal"
# Where the model's name for a tool is not the chat's in snake case.
_MODEL_NAMES = {
    "fetch_web_page": "fetch_webpage",
    "find_files": "file_search",
    "find_text_in_files": "grep_search",
    "insert_edit": "insert_edit_into_file",
    "list_directory": "list_dir",
    "multi_replace_string": "multi_replace_string_in_file",
    "replace_string": "replace_string_in_file",
    "search_codebase": "semantic_search",
}
_EXIT_CODE = re.compile(r"^Command exited with code (\d{1,9})\s*\Z", re.M)
_FAILURES = (
    *("ERROR while calling tool", "ERROR: ", "String replacement failed", "Applying patch failed"),
    "The user cancelled the tool call.",
)
_DENIED, _SKIPPED = 0, 5


class Call(Struct):
    name: str
    shown: Json = {}  # a part of the response
    made: Json = {}  # a call in a round, which only a finished request has

    @property
    def details(self) -> Json:
        return mapping(self.shown.get("toolSpecificData"))

    @property
    def arguments(self) -> object:
        return embedded(self.made.get("arguments") or self.details.get("rawInput"))


def shown_call(part: Json) -> Call:
    name = string(part.get("toolId")) or ""
    if name.startswith("copilot_"):
        name = re.sub("(?=[A-Z])", "_", name.removeprefix("copilot_")).lower()
    return Call(_MODEL_NAMES.get(name, name), part)


def made_call(call: Json) -> Call:
    return Call(string(call.get("name")) or "", made=call)


def asked_edits(name: str | None, arguments: object) -> list[Edit]:
    given = mapping(arguments)
    match name:
        case "create_file":  # which refuses a file that exists
            return new_file(given.get("filePath"), given.get("content"))
        case "replace_string_in_file" | "multi_replace_string_in_file":
            return [
                edit
                for step in mappings(given.get("replacements")) or [given]
                for edit in replacements(
                    step.get("filePath"), [(step.get("oldString"), step.get("newString"))]
                )
            ]
        case "insert_edit_into_file":
            return sketched_edit(given.get("filePath"), given.get("code"))
        case "apply_patch":
            return apply_patch(arguments)
    return []


def add_call(call: Call, key: str, out: Projection) -> ItemRef:
    given, line = mapping(call.arguments), mapping(call.details.get("commandLine"))
    if call.name == _SHELL or call.details.get("kind") == "terminal":
        said = line.get("userEdited"), given.get("command"), line.get("original"), call.details.get("command")
        if command := first_string(*said):
            language = call.details.get("language") or ("pwsh" if runs_on_windows(out) else "sh")
            scripts = [("powershell" if language in ("pwsh", "powershell") else "bash", command)]
            folder = uri_path(call.details.get("cwd"))
            return out.tool_call(
                call.name, call.arguments, scripts=scripts, working_directory=folder, key=key
            )
    path = string(given.get("filePath")) or _shown_path(call.shown) if call.name == "read_file" else None
    return out.tool_call(call.name, call.arguments, files=[(path, "read")] if path else None, key=key)


def add_output(call: Call, item: ItemRef, text: str | None, key: str, out: Projection) -> None:
    """`text` is what the model was given."""
    state = mapping(call.details.get("terminalCommandState"))
    result = mapping(call.shown.get("resultDetails"))
    exit_code, confirmed = integer(state.get("exitCode")), call.shown.get("isConfirmed")
    if exit_code is None and call.name == _SHELL and (said := _EXIT_CODE.search(text or "")):
        exit_code = int(said[1])
    is_refused = confirmed is False or mapping(confirmed).get("type") in (_DENIED, _SKIPPED)
    is_error = result.get("isError") or call.shown.get("resultError") or is_refused
    failed = None if exit_code is None else exit_code != 0
    if is_error or (exit_code is None and (text or "").startswith(_FAILURES)):
        failed = True
    if text or failed is not None:
        duration = count(state.get("duration"))
        out.add(
            "tool.output", text, call=item, exit_code=exit_code, failed=failed, duration_ms=duration, key=key
        )


def shown_output(call: Call) -> str | None:
    blocks = mappings(mapping(call.shown.get("resultDetails")).get("output"))
    texts = [string(block.get("value")) or "" for block in blocks if block.get("isText")]
    return string(mapping(call.details.get("terminalCommandOutput")).get("text")) or "\n".join(texts) or None


def result_text(result: object) -> str | None:
    """Each block is text, or a tree of the prompt's elements with text at its leaves."""
    pieces: list[str] = []
    for block in mappings(mapping(result).get("content")):
        value = block.get("value")
        root = {"text": value, "lineBreakBefore": True} if type(value) is str else mapping(value).get("node")
        for leaf in _leaves(mapping(root)):
            if leaf.get("lineBreakBefore") and pieces and not pieces[-1].endswith("\n"):
                pieces.append("\n")
            pieces.append(leaf["text"])
    return "".join(pieces) or None


def _leaves(node: Json) -> Iterator[Json]:
    if string(node.get("text")):
        yield node
    for child in mappings(node.get("children")):
        yield from _leaves(child)


def _shown_path(part: Json) -> str | None:
    return uri_path(next(iter(mapping(mapping(part.get("invocationMessage")).get("uris"))), None))
