"""Telling a person's words from the text that Claude Code sends down the same channel."""

import re
from typing import Literal

from msgspec import Struct

from datasette_trace_index.adapters import ATTRIBUTES

Kind = Literal[
    "words",
    "command",
    "command_output",
    "caveat",
    "shell",
    "memory",
    "ide",
    "reminder",
    "notification",
    "teammate",
    "fork_rules",
    "wake_up",
    "interruption",
    "hook_feedback",
    "summary",
]


class Part(Struct, gc=False):
    kind: Kind
    text: str


# Tags that the person's words may come before or after.
_WRAPPERS: dict[str, Kind] = {
    "system-reminder": "reminder",
    "system_instruction": "reminder",
    "user-prompt-submit-hook": "reminder",
    "session-start-hook": "reminder",
    "local-command-caveat": "caveat",
    "fork-boilerplate": "fork_rules",
    "ide_opened_file": "ide",
    "ide_selection": "ide",
    "ide_diagnostics": "ide",
}
# Openings that speak for the whole text.
_OPENINGS: dict[str, Kind] = {
    "<command-name>": "command",
    "<command-message>": "command",
    "<local-command-stdout>": "command_output",
    "<local-command-stderr>": "command_output",
    "Caveat: The messages below were generated": "caveat",
    "<bash-input>": "shell",
    "<bash-stdout>": "shell",
    "<bash-stderr>": "shell",
    "<user-memory-input>": "memory",
    "<task-notification>": "notification",
    "<agent-notification>": "wake_up",
    "<bash-notification>": "wake_up",
    "<channel source=": "wake_up",
    "<scheduled-task name=": "wake_up",
    "<tick>": "wake_up",
    "<teammate-message ": "teammate",
    "<agent-message ": "teammate",
    "<cross-session-message ": "teammate",
    "Another Claude session sent a message": "teammate",
    "[Request interrupted by user": "interruption",
    "Stop hook feedback:": "hook_feedback",
    "This session is being continued from a previous conversation": "summary",
}
_OPENING = re.compile(
    rf"\s*(?:<({'|'.join(_WRAPPERS)}){ATTRIBUTES}>|({'|'.join(map(re.escape, _OPENINGS))})"
    rf"|<({'|'.join(tag[1:-1] for tag in _OPENINGS if tag.endswith('>'))}){ATTRIBUTES}>)"
)
_REMINDER, _REMINDER_END = "\n<system-reminder", "</system-reminder>"


def split(content: object) -> list[Part]:
    """The parts of a message. The person's words, from however many blocks, are one and come first."""
    words: list[str] = []
    parts: list[Part] = []
    for block in content if type(content) is list else [content]:
        text = block.get("text") if type(block) is dict else block
        if type(text) is str and (rest := _peel(text, parts)).strip():
            words.append(rest)
    return [Part("words", "\n".join(words)), *parts] if words else parts


def tagged(text: str, tag: str) -> str | None:
    """What the first element of this name holds."""
    inner, closed, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    return inner.strip() or None if closed else None


def _peel(text: str, parts: list[Part]) -> str:
    """Move the injected text to `parts`, and return the rest."""
    start = 0
    while found := _OPENING.match(text, start):
        wrapper, opening, tag = found.groups()
        if not wrapper:
            kind = _OPENINGS[opening or f"<{tag}>"]
            rest = text[start:].lstrip() if start else text
            parts.append(Part(kind, _as_typed(rest) if kind == "command" else rest))
            return ""
        end = text.find(f"</{wrapper}>", found.end())
        if end < 0:
            break
        end += len(wrapper) + len("</>")
        parts.append(Part(_WRAPPERS[wrapper], text[start:end].lstrip()))
        start = end
    rest = text[start:].lstrip() if start else text
    if rest.rstrip().endswith(_REMINDER_END) and (cut := _trailing_reminders(rest)) is not None:
        parts.append(Part("reminder", rest[cut:].strip()))
        return rest[:cut].rstrip()
    return rest


def _trailing_reminders(text: str) -> int | None:
    cut, end = None, len(text.rstrip())
    while text.endswith(_REMINDER_END, 0, end) and (start := text.rfind(_REMINDER, 0, end)) >= 0:
        cut = end = start
        while end and text[end - 1].isspace():
            end -= 1
    return cut


def _as_typed(text: str) -> str:
    """`/name arguments`."""
    name = tagged(text, "command-name")
    if name is None:
        return text
    arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
    return f"/{name.removeprefix('/')} {arguments}".rstrip()
