"""Qwen Code's tool calls and their results, which descend from Gemini CLI's."""

import re

from msgspec import Struct

from datasette_trace_index.adapters import (
    Edit,
    ItemRef,
    Json,
    Projection,
    count,
    integer,
    mapping,
    runs_on_windows,
    string,
    unified_diff,
)

from ..gemini import edits as gemini_edits
from ..gemini.tools import exit_code_in, file_path, result_text

_SHELL = "run_shell_command"
_DELEGATING = ("agent", "task")
# The form around a command's output, in its earlier and later wordings.
_OUTPUT_LABEL = re.compile(r"^Directory: .*\nOutput(?: \(stdout and stderr combined\))?: ", re.M)
_PLAIN_ENDING = re.compile(
    r"\n(?:Execution )?Error: \(none\)\nExit Code: \d+\nSignal: (?:\(none\)|0)(?:\nBackground PIDs: \(none\))?\Z"
)
_LAST_LINE = "\nProcess Group PGID: "
_REMINDER = "If this command created or rewrote a deliverable"
_LAUNCHED = "Background agent launched"
_TRUNCATED = ("Tool output was too large and has been truncated", "<persisted-output>", "Output too large (")


def asked_edits(name: str | None, arguments: object) -> list[Edit]:
    return gemini_edits.asked_edits("replace" if name == "edit" else name, arguments)


class _Call(Struct, array_like=True):
    item: ItemRef
    name: str | None
    path: str | None
    child: str | None
    duration_ms: int | None = None


class Calls(Struct):
    """Those that have no result yet, by id."""

    waiting: dict[str, _Call] = {}

    def add_call(self, call: Json, family: str, out: Projection) -> None:
        id, name, arguments = string(call.get("id")), string(call.get("name")), mapping(call.get("args"))
        path, child = file_path(call), None
        if name in _DELEGATING:
            child = _child(family, arguments.get("subagent_type"), id)
            item = out.add("agent.delegation", string(arguments.get("prompt")), peer=child)
        elif name == _SHELL and (command := string(arguments.get("command"))):
            scripts = [("cmd" if runs_on_windows(out) else "bash", command)]
            folder = string(arguments.get("directory"))
            item = out.tool_call(name, arguments, scripts=scripts, working_directory=folder)
        else:
            item = out.tool_call(
                name, call.get("args"), files=[(path, "read")] if path and name == "read_file" else None
            )
        self.waiting[id or name or ""] = _Call(item, name, path, child)

    def note_duration(self, event: Json) -> None:
        if call := self.waiting.get(string(event.get("call_id")) or ""):
            call.duration_ms = count(event.get("duration_ms"))

    def add_results(self, content: list[Json], outcome: Json, family: str, out: Projection) -> None:
        answers = [part for part in content if mapping(part.get("functionResponse"))]
        for part in answers:
            # Early versions put several results in a line, and `outcome` cannot be for them all.
            self._add_result(part, outcome if len(answers) == 1 else {}, family, out)
        if outcome.get("status") == "cancelled" and not self.waiting and out.in_loop:
            out.end_loop("interrupted")

    def _add_result(self, part: Json, outcome: Json, family: str, out: Projection) -> None:
        answer, shown = part["functionResponse"], mapping(outcome.get("resultDisplay"))
        id, name, text = string(answer.get("id")), string(answer.get("name")), result_text(part)
        call = self.waiting.pop(id or "", None) or self.waiting.pop(name or "", None)
        is_error = "error" in mapping(answer.get("response"))
        failed: bool | None = is_error or outcome.get("status") in ("error", "cancelled")
        if name in _DELEGATING and not failed:
            child = _child(family, shown["subagentName"], id) if "subagentName" in shown else None
            if call:
                out.amend(call.item, peer=child)
                child = child or call.child
            is_launch = (text or "").startswith(_LAUNCHED)
            out.add("subagent.activity" if is_launch else "subagent.report", text, peer=child)
            return
        exit_code = None
        if name == _SHELL:
            form, notes = _form_and_notes(text or "")
            exit_code = integer(shown.get("exitCode")) if "exitCode" in shown else exit_code_in(form)
            # The status is `success` for a command that goes on in the background, and for grep's exit 1.
            failed = failed or (None if exit_code is None else exit_code != 0)
            if (printed := _printed(form)) is not None:
                text = "\n\n".join(filter(None, (printed, *notes))) or None
        if call:
            out.edited(call.item, _applied_edits(call, shown))
        duration = call.duration_ms if call else None
        out.add(
            "tool.output",
            text,
            call=call.item if call else None,
            exit_code=exit_code,
            failed=failed,
            duration_ms=count(outcome.get("durationMs")) if duration is None else duration,
            runtime_truncated=shown.get("truncated") is True or (text or "").startswith(_TRUNCATED) or None,
        )


def _child(family: str, kind: object, call_id: str | None) -> str | None:
    """A subagent's id is made of its kind and the id of the call that started it."""
    return call_id and f"{family}/{string(kind) or 'general-purpose'}-{call_id}"


def _form_and_notes(text: str) -> tuple[str, list[str]]:
    """A command's result up to the form's last line, and the paragraphs of news that follow that."""
    form, last_line, rest = text.rpartition(_LAST_LINE)
    if not last_line:
        return text, []
    return form, [note for note in rest.split("\n\n")[1:] if not note.startswith(_REMINDER)]


def _printed(form: str) -> str | None:
    """A command's own output, if the form around it says no more than its exit code."""
    label, ending = _OUTPUT_LABEL.search(form), _PLAIN_ENDING.search(form)
    if not (label and ending):
        return None
    output = form[label.end() : ending.start()]
    return "" if output == "(empty)" else output


def _applied_edits(call: _Call, shown: Json) -> list[Edit]:
    """Of a large file, Qwen Code cuts the middle out of both versions, and then out of the diff."""
    if not shown.get("truncatedForSession"):
        return gemini_edits.applied_edits(
            {"name": call.name, "args": {"file_path": call.path}, "resultDisplay": shown}
        )
    is_usable = shown.get("originalContent") and not shown.get("fileDiffTruncated")
    return unified_diff(call.path, shown.get("fileDiff")) if is_usable else []
