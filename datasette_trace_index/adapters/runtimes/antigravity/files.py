"""Where Antigravity's files lie, and what their place and its shared files tell."""

import re
from itertools import pairwise
from pathlib import Path, PurePath
from urllib.parse import unquote

from ...shared_files import shared_json, shared_lookup
from ...values import Json, mapping, string

APPLICATIONS = ("antigravity-cli", "antigravity")
DATABASE_SUFFIXES = (".db", ".pb")
_TRANSCRIPT = re.compile(r"transcript(_full)?\.jsonl(\.zst)?")
_GENERATED = ".system_generated"


def conversation_folder(path: str) -> Path | None:
    """`<id>`, of `brain/<id>/.system_generated/logs/FILE`. A copy may lack `brain` or the dot-folder."""
    logs = Path(path).parent
    if logs.name != "logs":
        return None
    if logs.parent.name == _GENERATED:
        return logs.parent.parent
    return logs.parent if logs.parent.parent.name == "brain" else None


def is_full(path: str) -> bool:
    return PurePath(path).name.startswith("transcript_full.")


def skip_reason(path: str) -> str | None:
    if "antigravity" not in path and _GENERATED not in path:
        return None  # asked of every file, so most are settled without parsing the path
    file = Path(path)
    folders = file.parts[:-1]
    if file.suffix in DATABASE_SUFFIXES and folders[-1:] == ("conversations",):
        application = file.parent.parent
        if application.name not in APPLICATIONS:
            return None
        if any((application / "brain" / file.stem / _GENERATED / "logs").glob("transcript*.jsonl*")):
            return "Antigravity's own store of a conversation whose transcript is read"
        return "an unread Antigravity conversation: it is encrypted or in a database, and has no transcript"
    in_brain = any(outer in APPLICATIONS and inner == "brain" for outer, inner in pairwise(folders[:-1]))
    if (in_brain or _GENERATED in folders) and not (
        conversation_folder(path) and _TRANSCRIPT.fullmatch(file.name)
    ):
        return "a chunk copy or working file of an Antigravity conversation"
    return None


def description(path: str) -> Json:
    """The conversation's title and workspace, which no transcript holds."""
    folder = conversation_folder(path)
    if folder is None or folder.parent.name != "brain":
        return {}
    application = folder.parent.parent
    listed = mapping(shared_json(application / "cache" / "conversation_metadata.json").get("conversations"))
    summary = mapping(mapping(listed.get(folder.name)).get("summary"))
    uris = summary.get("WorkspaceURIs")
    workspaces = shared_lookup(application / "history.jsonl", "conversationId", "workspace")
    found = {
        "title": string(summary.get("Title")),
        "workspace": workspaces.get(folder.name)
        or (local_path(uris[0]) if uris and type(uris) is list else None),
    }
    return {name: value for name, value in found.items() if value}


def local_path(location: object) -> str | None:
    """From a path or a `file:` URI, written on any system."""
    text = string(location)
    if text is None or not text.startswith("file://"):
        return text
    return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(text.removeprefix("file://")))
