"""Droid's tool calls and their results."""

import re

from msgspec import Struct

from datasette_trace_index.adapters import (
    Edit,
    ItemRef,
    Json,
    Projection,
    apply_patch,
    embedded,
    mapping,
    mappings,
    replacements,
    string,
    text_of,
    unified_diff,
    usual_script,
    whole_file,
)

_SHELL, _DELEGATING = "Execute", "Task"
_EDITING = ("Create", "Edit", "ApplyPatch")
_MARKS = {"added": "+", "removed": "-", "unchanged": " "}
_EXIT_CODE = re.compile(r"\[Process exited with code (-?\d{1,10})\]")
_REPORT = re.compile(r"session_id: (\S+)\s*")
_TASK_ID = re.compile(r"^task_id: (\S+)", re.M)
_LAUNCHED = "Task launched in background."
_CANCELLED = "Tool execution cancelled by user"
_TRUNCATED = "[Output truncated. Showing first "


def asked_edits(name: str | None, arguments: object) -> list[Edit]:
    given = mapping(arguments)
    path = given.get("file_path")
    if name == "Create":
        return whole_file(path, given.get("content"))
    if name == "Edit":
        return replacements(path, [(given.get("old_str"), given.get("new_str"))])
    return apply_patch(arguments) if name == "ApplyPatch" else []


class Calls(Struct):
    waiting: dict[str, tuple[ItemRef, str | None]] = {}  # by id: the call, and its tool
    are_answered: bool = False  # a result has come, and no response since

    def add_call(self, block: Json, out: Projection) -> None:
        name, arguments = string(block.get("name")), block.get("input")
        given = mapping(arguments)
        if name == _DELEGATING:
            item = out.add("agent.delegation", string(given.get("prompt")))
        elif name == _SHELL and (command := string(given.get("command"))):
            item = out.tool_call(name, arguments, scripts=usual_script(command, out))
        else:
            path = string(given.get("file_path")) if name == "Read" else None
            item = out.tool_call(name, arguments, files=[(path, "read")] if path else None)
        self.waiting[string(block.get("id")) or ""] = item, name

    def add_result(self, block: Json, out: Projection) -> None:
        self.are_answered = True
        call, name = self.waiting.pop(string(block.get("tool_use_id")) or "", (None, None))
        text = text_of(block.get("content")) or ""
        # A tool that changes a file answers in JSON, which older versions write in place of `is_error`.
        answer = mapping(embedded(text)) if name in _EDITING else {}
        failed = is_error if type(is_error := block.get("is_error")) is bool else None
        if type(answer.get("success")) is bool:
            failed = not answer["success"]
        if call is not None and name == _DELEGATING and not failed:
            _add_task_result(call, text, out)
            return
        if call is not None:
            out.edited(call, _applied_edits(answer))
        exit_code = None
        if name == _SHELL:
            stated = _EXIT_CODE.fullmatch(text.rstrip().rpartition("\n")[2])
            exit_code = int(stated[1]) if stated else None
            # Without a code, a result that is no error says only that the command was started.
            failed = (failed or None) if exit_code is None else exit_code != 0
        out.add(
            "tool.output",
            text or None,
            call=call,
            exit_code=exit_code,
            failed=failed,
            runtime_truncated=_TRUNCATED in text or None,
        )
        if text.removeprefix("Error: ").startswith(_CANCELLED) and out.in_loop:
            out.end_loop("interrupted")


def add_task_report(text: str, out: Projection) -> None:
    """From the message that tells of a background task's end."""
    child = _TASK_ID.search(text)
    report = text.partition("\noutput: ")[2].rpartition('\n\nBackground task "')[0]
    out.add("subagent.report", report or text or None, peer=child[1] if child else None)


def _add_task_result(call: ItemRef, text: str, out: Projection) -> None:
    is_launch = text.startswith(_LAUNCHED)
    named = _TASK_ID.search(text) if is_launch else _REPORT.match(text)
    child = named[1] if named else None
    out.amend(call, peer=child)
    if is_launch:
        out.add("subagent.activity", text, peer=child)
    else:
        out.add("subagent.report", text[named.end() if named else 0 :] or None, peer=child)


def _applied_edits(answer: Json) -> list[Edit]:
    """From an Edit's whole lines, which show each place that `change_all` changed. A long list of them is cut."""
    lines = [
        _MARKS.get(str(line.get("type")), " ") + str(line.get("content")) if "lineNumber" in line else "@@"
        for line in mappings(answer.get("diffLines"))
    ]
    is_whole = lines and "[... truncated " not in str(answer["diffLines"])
    return unified_diff(answer.get("file_path"), "\n".join(["@@", *lines])) if is_whole else []
