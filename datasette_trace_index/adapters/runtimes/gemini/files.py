"""Where Gemini CLI's files lie, and what their place tells."""

import os
import re
from pathlib import PurePosixPath, PureWindowsPath

from datasette_trace_index.adapters import mapping, shared_json

PROJECT_ROOT = ".project_root"
_SET_ASIDE = r"\.jsonl?\.(?:tmp|unreadable)-[^.]+$"
_MAX_PATH_LENGTH = 4096


def project_folder(path: str) -> str | None:
    """`<project>`, of `<project>/chats/FILE` or a subagent's `<project>/chats/<parent id>/FILE`."""
    above, name = os.path.split(os.path.dirname(path))
    if name != "chats":
        above, name = os.path.split(above)
    return above if name == "chats" else None


def parent_session(path: str) -> str | None:
    above, name = os.path.split(os.path.dirname(path))
    return name if os.path.basename(above) == "chats" else None


def is_set_aside(path: str) -> bool:
    if ".tmp-" not in path and ".unreadable-" not in path:
        return False  # asked of every file
    return re.search(_SET_ASIDE, path) is not None and project_folder(path) is not None


def named_root(content: bytes) -> str | None:
    """The folder in a `.project_root`, unless that holds anything else."""
    root = content[:_MAX_PATH_LENGTH].decode("utf-8-sig", "replace").strip()
    is_absolute = root.startswith("/") or PureWindowsPath(root).is_absolute()
    return root if is_absolute and not re.search(r"[\0-\x1f]", root) else None


def registered_root(path: str) -> str | None:
    """The project's path in `projects.json`. Its folder has a short name or, if older, the path's hash."""
    project = project_folder(path) or ""
    tmp, folder = os.path.split(project)
    home, name = os.path.split(tmp)
    if name != "tmp" or os.access(f"{project}{os.sep}{PROJECT_ROOT}", os.F_OK):
        return None
    projects = mapping(shared_json(f"{home}{os.sep}projects.json").get("projects"))
    return next((root for root, name in projects.items() if folder in (name, _hash(root))), None)


def proven_root(file: str, project_hash: str) -> str | None:
    """The folder above a file whose hash is the project's."""
    if len(file) > _MAX_PATH_LENGTH:
        return None
    folders = (PurePosixPath if file.startswith("/") else PureWindowsPath)(file).parents
    return next((str(folder) for folder in folders if _hash(str(folder)) == project_hash), None)


def _hash(root: str) -> str:
    import hashlib  # it loads OpenSSL, and few Sessions need it

    return hashlib.sha256(root.encode()).hexdigest()
