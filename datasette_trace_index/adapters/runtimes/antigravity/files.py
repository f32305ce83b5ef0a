"""Where Antigravity's files lie, and what their place and its shared files tell."""

import os
import re
from itertools import pairwise
from pathlib import Path

from datasette_trace_index.adapters import Json, local_path, mapping, shared_json, shared_lookup, string

APPLICATIONS = ("antigravity-cli", "antigravity-ide", "antigravity")
DATABASE_SUFFIXES = (".db", ".pb")
_TRANSCRIPT = re.compile(r"transcript(_full)?\.jsonl(\.zst)?")
_GENERATED = ".system_generated"


def conversation_folder(path: str) -> str | None:
    """`<id>`, of `brain/<id>/.system_generated/logs/FILE`. A copy may lack `brain` or the dot-folder."""
    above, logs = os.path.split(os.path.dirname(path))
    if logs != "logs":
        return None
    outer, name = os.path.split(above)
    if name == _GENERATED:
        return outer
    return above if os.path.basename(outer) == "brain" else None


def is_full(path: str) -> bool:
    return os.path.basename(path).startswith("transcript_full.")


def skip_reason(path: str) -> str | None:
    if "antigravity" not in path and _GENERATED not in path:
        return None  # asked of every file, so most are settled without parsing the path
    *folders, name = path.replace(os.sep, "/").split("/")
    if name.endswith(DATABASE_SUFFIXES) and folders[-1:] == ["conversations"]:
        return _about_store(Path(path))
    if _TRANSCRIPT.fullmatch(name) and conversation_folder(path):
        return None
    in_brain = any(outer in APPLICATIONS and inner == "brain" for outer, inner in pairwise(folders[:-1]))
    if in_brain or _GENERATED in folders:
        return "a chunk copy or working file of an Antigravity conversation"
    return None


def _about_store(file: Path) -> str | None:
    application = file.parent.parent
    if application.name not in APPLICATIONS:
        return None
    if any((application / "brain" / file.stem / _GENERATED / "logs").glob("transcript*.jsonl*")):
        return "Antigravity's own store of a conversation whose transcript is read"
    return "an unread Antigravity conversation: it is encrypted or in a database, and has no transcript"


def description(path: str) -> Json:
    """The conversation's title and workspace, which no transcript holds."""
    brain, native_id = os.path.split(conversation_folder(path) or "")
    application, name = os.path.split(brain)
    if name != "brain":
        return {}
    listed = shared_json(os.path.join(application, "cache", "conversation_metadata.json"))
    summary = mapping(mapping(mapping(listed.get("conversations")).get(native_id)).get("summary"))
    uris = summary.get("WorkspaceURIs")
    workspaces = shared_lookup(os.path.join(application, "history.jsonl"), "conversationId", "workspace")
    found = {
        "title": string(summary.get("Title")),
        "workspace": workspaces.get(native_id)
        or (local_path(uris[0]) if uris and type(uris) is list else None),
    }
    return {name: value for name, value in found.items() if value}
