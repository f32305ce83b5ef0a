"""What a tool call changed in files, from the shapes that Runtimes give their arguments."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

from ..adapters.values import embedded
from ..model.semantic import ShellCall, ToolCall

# "+", "-", " ", or "@" for a gap; then the text.
Line = tuple[str, str]

_PAIRS = (
    ("old_string", "new_string"),  # Claude Code, Gemini CLI
    ("old_str", "new_str"),  # Copilot CLI
    ("oldText", "newText"),  # Pi
    ("TargetContent", "ReplacementContent"),  # Antigravity
)
_LISTS = ("edits", "ReplacementChunks")
_CONTENTS = ("content", "file_text", "CodeContent", "new_source")
_PATCH_HEADING = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")
# Comparing takes more than quadratic time; past this many pairs of lines, one block replaces the other.
_MOST_PAIRS = 40_000
_CONTEXT = 3


class Change(NamedTuple):
    path: str
    note: str
    lines: list[Line]


def changes_of(call: ToolCall) -> list[Change]:
    arguments = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
    if isinstance(call, ShellCall) and not call.files:
        return []
    if patch := _patch_text(call, arguments):
        return _patched(patch)
    if call.files and isinstance(arguments.get("changes"), dict):
        return [
            _reported(path, change) for path, change in arguments["changes"].items() if type(change) is dict
        ]
    path = call.files[0].path if call.files else ""
    lines = [line for old, new in _replacements(arguments) for line in (("@", ""), *_compared(old, new))]
    if lines:
        return [Change(path, "every occurrence" if arguments.get("replace_all") else "", lines[1:])]
    content = next((arguments[name] for name in _CONTENTS if type(arguments.get(name)) is str), None)
    if content is not None and call.files and call.files[0].action != "read":
        return [Change(path, "written whole", _marked("+", content.splitlines()))]
    return []


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many lines or characters are the same at the start, and how many of the rest at the end."""
    head = sum(takewhile(bool, map(eq, old, new)))
    return head, sum(takewhile(bool, map(eq, old[head:][::-1], new[head:][::-1])))


def _patch_text(call: ToolCall, arguments: dict[str, Any]) -> str | None:
    command = arguments.get("command")
    texts = [arguments.get("input"), arguments.get("patch"), *(command if type(command) is list else ())]
    if isinstance(call, ShellCall):
        texts = [fragment.text.value for fragment in call.shell_fragments] + texts
    return next(
        (text for text in texts if call.files and type(text) is str and "*** Begin Patch" in text), None
    )


def _patched(patch: str) -> list[Change]:
    changes: list[Change] = []
    for line in patch.partition("\n*** End Patch")[0].splitlines():
        if heading := _PATCH_HEADING.match(line):
            if heading[1] == "Move to" and changes:
                changes[-1] = changes[-1]._replace(note=f"moved to {heading[2]}")
            else:
                note = {"Add File": "new", "Delete File": "deleted"}.get(heading[1], "")
                changes.append(Change(heading[2].strip(), note, []))
        elif changes and not line.startswith("***") and (changes[-1].lines or line != "@@"):
            changes[-1].lines.append(_diff_line(line))
    return changes


def _reported(path: str, change: dict[str, Any]) -> Change:
    """As Codex reports a patch that it applied."""
    if change.get("type") in ("add", "delete"):
        mark, note = ("+", "new") if change["type"] == "add" else ("-", "deleted")
        return Change(path, note, _marked(mark, str(change.get("content") or "").splitlines()))
    note = f"moved to {change['move_path']}" if change.get("move_path") else ""
    return Change(
        path, note, [_diff_line(line) for line in str(change.get("unified_diff") or "").splitlines()]
    )


def _diff_line(line: str) -> Line:
    if line.startswith("@@"):
        return "@", line[2:].strip()
    return (line[0], line[1:]) if line[:1] in ("+", "-", " ") else (" ", line)


def _replacements(arguments: dict[str, Any]) -> Iterator[tuple[str, str]]:
    edits = [arguments]
    for name in _LISTS:
        listed = embedded(arguments[name]) if type(arguments.get(name)) is str else arguments.get(name)
        edits += [edit for edit in listed if type(edit) is dict] if type(listed) is list else []
    for edit in edits:
        for old, new in _PAIRS:
            if type(edit.get(old, "")) is str and type(edit.get(new)) is str:
                yield edit.get(old, ""), edit[new]


def _compared(old_text: str, new_text: str) -> list[Line]:
    old, new = old_text.splitlines(), new_text.splitlines()
    head, tail = shared_ends(old, new)
    before, after = old[:head], old[len(old) - tail :]
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    lines = _marked(" ", before[-_CONTEXT:])
    if len(old) * len(new) > _MOST_PAIRS:
        lines += _marked("-", old) + _marked("+", new)
    else:
        for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            if kind == "equal":
                lines += _marked(" ", old[old_start:old_end])
            else:
                lines += _marked("-", old[old_start:old_end]) + _marked("+", new[new_start:new_end])
    return lines + _marked(" ", after[:_CONTEXT])


def _marked(mark: str, lines: list[str]) -> list[Line]:
    return [(mark, line) for line in lines]
