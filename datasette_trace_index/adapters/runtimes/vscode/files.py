"""Where VS Code keeps its chats, and what lies beside them."""

import os
import re
from pathlib import Path

from datasette_trace_index.adapters import (
    Extensions,
    Json,
    editor_user_folders,
    json_object,
    uri_path,
)

_EDITIONS = ("Code", "Code - Insiders", "VSCodium")
_IN_WORKSPACE = ("chatSessions", "GitHub.copilot-chat/transcripts")
_WORKSPACE = re.compile(r"(.*)[/\\](?:chatSessions|GitHub\.copilot-chat[/\\]transcripts)[/\\][^/\\]+$")


def roots() -> list[Path]:
    """Only the chats' own folders: extensions keep gigabytes of caches beside them."""
    found: list[Path] = []
    for user in editor_user_folders(*_EDITIONS):
        for profile in (user, *sorted(user.glob("profiles/*"))):
            found.append(profile / "globalStorage" / "emptyWindowChatSessions")
        for name in _IN_WORKSPACE:
            found += sorted(user.glob(f"workspaceStorage/*/{name}"))
    return found


def extensions() -> Extensions:
    user = editor_user_folders("Code")[0]
    return Extensions(user, Path.home() / ".copilot" / "skills", user / "mcp.json", "servers", _mcp_entry)


def _mcp_entry(command: list[str]) -> Json:
    return {"type": "stdio", "command": command[0], "args": command[1:]}


def workspace_files(path: str) -> list[str]:
    found = _WORKSPACE.match(path)
    return [os.path.join(found[1], "workspace.json")] if found else []


def workspace_folder(metadata: dict[str, bytes]) -> str | None:
    """For a workspace of several folders, the one that holds its file."""
    workspace = json_object(b"".join(metadata.values()))
    file = uri_path(workspace.get("workspace")) or ""
    holder = file.rpartition("/")[0] if file.endswith(".code-workspace") else None
    return uri_path(workspace.get("folder")) or holder
