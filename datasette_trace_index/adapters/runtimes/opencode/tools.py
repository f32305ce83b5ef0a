"""OpenCode's `tool` parts, each of which holds a call and, once it is over, its result."""

import re
from collections import Counter

from datasette_trace_index.adapters import (
    Edit,
    ItemRef,
    Json,
    Projection,
    apply_patch,
    count,
    epoch_ms,
    integer,
    mapping,
    mappings,
    new_file,
    replacements,
    string,
    unified_diff,
    usual_script,
    whole_file,
)

# In versions 1 and 2.
_SHELLS, _DELEGATING = ("bash", "shell"), ("task", "subagent")
_TASK = re.compile(r'<(?:task id|subagent sessionID)="([^"]+)" state="(\w+)"')
_REPORT = re.compile(r"<(task_result|task_error|subagent)\b[^\n]*>\n(.*)\n</\1>", re.S)
_CUT_SHORT = re.compile(r"<(?:\w+_)?metadata>\n(?:\w+ tool terminated command|User aborted the command)")
_REFUSED = "The user rejected permission to use this specific tool call."


def asked_edits(name: str | None, arguments: object) -> list[Edit]:
    given = mapping(arguments)
    if name == "write":
        return whole_file(_path(given), given.get("content"))
    if name in ("edit", "multiedit"):
        changes = mappings(given.get("edits")) or [given]
        return replacements(_path(given), [(c.get("oldString"), c.get("newString")) for c in changes])
    return apply_patch(given.get("patchText")) if name in ("apply_patch", "patch") else []


def was_refused(part: Json) -> bool:
    """Which stops the agent."""
    return str(mapping(part.get("state")).get("error")).endswith(_REFUSED)


def add_call(part: Json, key: str, out: Projection) -> None:
    name, state = string(part.get("tool")), mapping(part.get("state"))
    if state.get("status") == "pending":
        return  # the model is still writing its arguments
    given, metadata = mapping(state.get("input")), mapping(state.get("metadata"))
    if name in _DELEGATING:
        child = string(metadata.get("sessionId"))
        call = out.add("agent.delegation", string(given.get("prompt")), key=key, peer=child)
    elif name in _SHELLS and (command := string(given.get("command"))):
        scripts, folder = usual_script(command, out), string(given.get("workdir"))
        call = out.tool_call(name, given, scripts=scripts, working_directory=folder, key=key)
    else:
        path = _path(given) if name == "read" else None
        call = out.tool_call(name, given, files=[(path, "read")] if path else None, key=key)
        if name in ("edit", "write"):
            out.edited(call, _applied_edits(given, metadata))
    if state.get("status") in ("completed", "error"):
        _add_result(call, name, state, f"{key}/result", out)


def add_background_report(text: str, key: str, out: Projection) -> bool:
    """Whether this synthetic text tells of the end of a subagent that worked in the background."""
    if task := _TASK.match(text):
        out.add("subagent.report", _report_in(text), key=key, peer=task[1], heuristic=True)
    return task is not None


def _add_result(call: ItemRef, name: str | None, state: Json, key: str, out: Projection) -> None:
    metadata, time = mapping(state.get("metadata")), mapping(state.get("time"))
    start, end = epoch_ms(time.get("start")), epoch_ms(time.get("end"))
    out.at = end or out.at
    text = string(state.get("output")) or ""
    # A call that could not be understood is stored as a completed one of the tool `invalid`.
    failed: bool | None = state["status"] == "error" or name == "invalid"
    if state["status"] == "error":
        text = "\n".join(filter(None, (string(metadata.get("output")), string(state.get("error")))))
    if name in _DELEGATING and not failed:
        is_running = (task[2] if (task := _TASK.match(text)) else metadata.get("status")) == "running"
        child = string(metadata.get("sessionId"))
        out.add(
            "subagent.activity" if is_running else "subagent.report", _report_in(text), key=key, peer=child
        )
        return
    exit_code = integer(metadata.get("exit")) if name in _SHELLS else None
    if name in _SHELLS and not failed:
        is_cut_short = any((_CUT_SHORT.search(text), metadata.get("timeout"), metadata.get("signal")))
        failed = (is_cut_short or None) if exit_code is None else exit_code != 0
    out.add(
        "tool.output",
        text or None,
        key=key,
        call=None if name in _DELEGATING else call,
        exit_code=exit_code,
        failed=failed,
        duration_ms=count(end - start) if start and end else None,
        runtime_truncated=metadata.get("truncated") is True or None,
    )


def _path(given: Json) -> str | None:
    return string(given.get("filePath") or given.get("path"))


def _report_in(text: str) -> str | None:
    report = _REPORT.search(text)
    return (report[2] if report else text) or None


def _applied_edits(given: Json, metadata: Json) -> list[Edit]:
    """The result's diff has whole lines, each place that `replaceAll` changed and, in Kilo, what a write replaced."""
    diff = string(mapping(metadata.get("filediff")).get("patch") or metadata.get("diff")) or ""
    if "\n@@ " not in diff:
        return new_file(_path(given), given.get("content")) if metadata.get("exists") is False else []
    lines = diff[diff.index("\n@@ ") + 1 :].split("\n")
    indent = _lost_indent(lines, given)
    whole = [
        line[0] + indent + line[1:] if line[:1] in "+- " and line[1:].strip() else line for line in lines
    ]
    return unified_diff(_path(given), "\n".join(whole), "write" if "content" in given else "edit")


def _lost_indent(lines: list[str], given: Json) -> str:
    """OpenCode takes the indent that all lines share out of a diff. A line of the arguments shows what it was."""
    shown = {line[1:].strip(): line[1:] for line in lines}
    times = Counter(line[1:].strip() for line in lines)
    texts = [(string(given.get(name)) or "").split("\n") for name in ("newString", "content", "oldString")]
    # A text can start in the middle of a line, so first lines are the last resort.
    for line in [line for text in texts for line in text[1:]] + [text[0] for text in texts]:
        if (words := line.strip()) and times[words] == 1 and line.endswith(shown[words]):
            return line.removesuffix(shown[words])
    return ""
