"""What a tool's output says about itself: Codex writes the outcome into the text."""

import re
from typing import Any

from datasette_trace_index.adapters import Json, count, embedded, integer, mapping, string, text_of

# The members of a `tool.output`, with its `text`.
Outcome = dict[str, Any]

_HEADER_OPENINGS = ("Chunk ID: ", "Command: ", "Wall time", "Exit code: ", "Script ")
_HEADER = re.compile(
    r"(?:Chunk ID: .*\n)?"
    r"(?:Script (?P<script>completed|failed|terminated|running).*\n)?"
    r"(?:Exit code: (?P<code>-?\d{1,15})\n)?"
    r"(?:Wall time:? (?P<seconds>\d{1,9}(?:\.\d+)?) seconds(?: \(.*\))?\n)?"
    r"(?:Process exited with code (?P<exited>-?\d{1,15})\n)?"
    r"(?:Process running with session ID (?P<process>\S+)\n)?"
    r"(?:Original token count: (?P<tokens>\d{1,15})\n)?"
    r"(?P<lines>Total output lines: \d+\n)?"
    r"Output:\n{0,1}"
)
_CUT_OPENINGS = ("Total output lines: ", "Warning: truncated output")
_CUT = re.compile(r"…\d+ (?:tokens|chars) truncated…|\[\.\.\. omitted \d+ of \d+ lines \.\.\.\]")
_REFUSAL = re.compile(
    r"(?:apply_patch verification|exec_command|write_stdin|unified_exec|collab \w+|resources/\w+) failed"
    r"|failed to parse function arguments|failed in sandbox|execution error|unsupported (?:custom tool )?call"
    r"|(?:exec command|patch) rejected|tool call error"
)


def of_output(output: object, is_code_mode: bool) -> tuple[Outcome, str | None]:
    """The outcome, and the id of the process if it is still running."""
    if type(output) is dict:
        success = output.get("success")
        outcome, process = of_output(output.get("content") or output.get("output"), is_code_mode)
        return ({"failed": not success} if type(success) is bool else {}) | outcome, process
    text = text_of(output)
    if text is None:
        return {}, None
    if text.startswith(_HEADER_OPENINGS):
        # An echoed command can span lines, and hold anything.
        start = text.find("\nChunk ID: ") + 1 if text.startswith("Command: ") else 0
        if header := _HEADER.match(text, start):
            body = text[header.end() :]
            return _of_header(header, body.removeprefix("\n") if is_code_mode else body), header["process"]
    elif text.startswith('{"output":'):
        wrapped = mapping(embedded(text))
        if metadata := mapping(wrapped.get("metadata")):
            return _of_text(string(wrapped["output"])) | _of_metadata(metadata), None
    elif _REFUSAL.match(text):
        return {"text": text, "failed": True}, None
    return _of_text(text), None


def exited(code: int | None) -> Outcome:
    return {} if code is None else {"exit_code": code, "failed": code != 0}


def of_event(event: Json, text: str | None) -> Outcome:
    """From the typed fields of a `*_end` event or a completed item."""
    outcome: Outcome = {"text": text}
    status, success = event.get("status"), event.get("success")
    if type(success) is bool:
        outcome["failed"] = not success
    elif status in ("completed", "failed", "declined"):
        outcome["failed"] = status != "completed"
    if duration := mapping(event.get("duration")):
        nanos = (count(duration.get("secs")) or 0) * 10**9 + (count(duration.get("nanos")) or 0)
        outcome["duration_ms"] = count(nanos / 10**6)
    if text and "output truncated for persistence" in text:
        outcome["runtime_truncated"] = True
    return outcome | exited(integer(event.get("exit_code")))


def _of_metadata(metadata: Json) -> Outcome:
    seconds = metadata.get("duration_seconds")
    duration = count(seconds * 1000) if isinstance(seconds, int | float) else None
    return exited(integer(metadata.get("exit_code"))) | {"duration_ms": duration}


def _of_header(header: re.Match[str], body: str) -> Outcome:
    script, code, seconds, exit_code, process, tokens, lines = header.groups()
    outcome = _of_text(body or None)
    if code := code or exit_code:
        outcome["exit_code"] = int(code)
        outcome["failed"] = outcome["exit_code"] != 0
    elif script in ("completed", "failed"):
        outcome["failed"] = script == "failed"
    # For a command that is still running, the time is only that of the wait.
    if seconds and not process and script != "running":
        outcome["duration_ms"] = round(float(seconds) * 1000)
    if tokens:
        outcome["runtime_output_tokens"] = int(tokens)
    if lines:
        outcome["runtime_truncated"] = True
    return outcome


def _of_text(text: str | None) -> Outcome:
    if text and (text.startswith(_CUT_OPENINGS) or _is_cut_in_the_middle(text)):
        return {"text": text, "runtime_truncated": True}
    return {"text": text}


def _is_cut_in_the_middle(text: str) -> bool:
    return (("…" in text and " truncated…" in text) or "[... omitted " in text) and bool(_CUT.search(text))
