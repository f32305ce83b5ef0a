"""Text that Codex itself sends through the user's and the developer's channels."""

import re

from datasette_trace_index.adapters import Json, Role, mapping, opening_of, text_of

Kind = tuple[Role, str | None]

_BY_OPENING: dict[str, Kind] = {
    "# AGENTS.md instructions": ("runtime.instructions", "project"),
    "<user_instructions>": ("runtime.instructions", "user"),
    "<permissions instructions>": ("runtime.instructions", "permission"),
    "<skills_instructions>": ("runtime.instructions", "skill"),
    "<skill>": ("runtime.instructions", "skill"),
    "<collaboration_mode>": ("runtime.instructions", "collaboration"),
    "<multi_agent_mode>": ("runtime.instructions", "collaboration"),
    "You are `/root": ("runtime.instructions", "collaboration"),
    "<plugins_instructions>": ("runtime.instructions", "plugin"),
    "<apps_instructions>": ("runtime.instructions", "plugin"),
    "<recommended_plugins>": ("runtime.instructions", "plugin"),
    "<app-context>": ("runtime.instructions", None),
    "<environments_instructions>": ("runtime.instructions", None),
    "<context_window>": ("runtime.notice", None),
    "<external_": ("runtime.context", None),
    "<environment_context>": ("runtime.context", "environment"),
    "## Memory": ("runtime.context", "memory"),
    "<user_shell_command>": ("runtime.context", "internal"),
    "<user_action>": ("runtime.context", "internal"),
    "<codex_internal_context": ("runtime.context", "internal"),
    "<goal_context>": ("runtime.context", "internal"),
    "<turn_aborted>": ("runtime.notice", None),
    "<model_switch>": ("runtime.notice", None),
    "<hook_prompt": ("runtime.notice", None),
    "Warning: ": ("runtime.notice", None),
    "<subagent_notification>": ("subagent.report", None),
    "Another language model started to solve this problem": ("runtime.compaction_summary", None),
}
_OPENINGS = tuple(_BY_OPENING)
# What the desktop app sends to start a turn, just as it sends a person's request.
_RELAYED: dict[str, Role] = {"codex_delegation": "agent.delegation", "heartbeat": "runtime.notice"}
_TAG = re.compile(r"\s*<([a-z]+(?:[_-][a-z]+)+)[ >]")
_IMAGE_WRAPPER = re.compile(r"<image(?: name=.*)?>|</image>")
_EDITOR_REQUEST = re.compile(r"^## My request(?: for Codex)?:\s*", re.MULTILINE)
_EDITOR_OPENING = re.compile(r"\s*(?:# |<in-app-browser-context)")
_DIRECTORY = re.compile(r"<cwd>([^<\n]+)</cwd>|Current working directory: ([^\r\n]+)")
_SHELL = re.compile(r"<shell>([^<\n]+)</shell>")


def kind_of(text: str) -> Kind | None:
    """None if nothing in the text marks it as injected."""
    if (start := opening_of(text)).startswith(_OPENINGS):
        return next(kind for opening, kind in _BY_OPENING.items() if start.startswith(opening))
    tag = _TAG.match(text)
    return ("runtime.unknown", None) if tag and text.rstrip().endswith(f"</{tag[1]}>") else None


def labelled(message: Json) -> dict[str, Role]:
    """The blocks that late versions label as something other than a person's, by their text."""
    labels = mapping(message.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    blocks = message.get("content")
    if type(labels) is not list or type(blocks) is not list or len(labels) != len(blocks):
        return {}
    return {
        text: "runtime.instructions" if label.endswith("instructions") else "runtime.context"
        for label, block in zip(labels, blocks, strict=True)
        if type(label) is str and "." in label and not label.startswith("user.") and (text := text_of(block))
    }


def relayed_role(text: str) -> Role | None:
    """For a task from another thread, or an automation's prompt."""
    if not text.startswith("<"):
        return None
    tag = opening_of(text)[1:32].partition(">")[0]
    return _RELAYED[tag] if tag in _RELAYED and text.rstrip().endswith(f"</{tag}>") else None


def is_image_wrapper(text: str) -> bool:
    return _IMAGE_WRAPPER.fullmatch(text) is not None


def split_editor_context(text: str) -> tuple[str | None, str]:
    """What an editor or the desktop app put ahead of a request, and the person's own words."""
    heading = _EDITOR_OPENING.match(text) and _EDITOR_REQUEST.search(text)
    return (text[: heading.start()], text[heading.end() :]) if heading else (None, text)


def environment(text: str) -> tuple[str | None, str | None]:
    """The working directory and the shell that an `<environment_context>` names."""
    directory, shell = _DIRECTORY.search(text), _SHELL.search(text)
    return (directory[1] or directory[2]) if directory else None, shell[1] if shell else None
