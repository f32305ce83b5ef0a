"""Where Cursor keeps its traces, and what a transcript's place tells."""

import re
from pathlib import Path

from datasette_trace_index.adapters import editor_user_folders, home_folder

_TRANSCRIPT = re.compile(
    r"(?:(?P<project>[^/]+)/agent-transcripts/(?:[^/]+/)*?)?(?:(?P<parent>[^/]+)/subagents/)?"
    r"(?P<id>[^/]+?)\.\w+(?:\.zst)?$"
)
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9]+")


def home() -> Path:
    return home_folder("CURSOR_CONFIG_DIR", ".cursor")


def roots() -> list[Path]:
    """Only the traces' own places: indexes, checkpoints and tool catalogues lie beside them."""
    return [
        *sorted(home().glob("projects/*/agent-transcripts")),
        home() / "chats",
        home() / "acp-sessions",
        home_folder("XDG_CONFIG_HOME", ".config") / "cursor" / "chats",
        *(user / "globalStorage" / "state.vscdb" for user in editor_user_folders("Cursor")),
    ]


def place_of(path: str) -> dict[str, str | None]:
    """A transcript's `id`, and where its folders tell them, its `project` and `parent`."""
    found = _TRANSCRIPT.search(path.replace("\\", "/"))
    return found.groupdict() if found else {}


def folder_named(project: str, path: str) -> str | None:
    """The folder on the way to `path` that Cursor would give this name. The name alone cannot be reversed."""
    for end in re.finditer(r"[/\\]|$", path):
        if _NOT_IN_NAMES.sub("-", path[: end.start()]).strip("-").lower() == project.lower():
            return path[: end.start()]
    return None
