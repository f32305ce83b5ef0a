"""Where Gemini CLI's files lie, and what their place tells."""

import hashlib
import re
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from ...shared_files import shared_json
from ...values import mapping

PROJECT_ROOT = ".project_root"
_SET_ASIDE = re.compile(r"\.jsonl?\.(?:tmp|unreadable)-[^.]+$")
_MAX_PATH_LENGTH = 4096


def project_folder(path: str) -> Path | None:
    """`<project>`, of `<project>/chats/FILE` or a subagent's `<project>/chats/<parent id>/FILE`."""
    return next((folder.parent for folder in Path(path).parents[:2] if folder.name == "chats"), None)


def parent_session(path: str) -> str | None:
    folder = PurePath(path).parent
    return folder.name if folder.parent.name == "chats" else None


def is_set_aside(path: str) -> bool:
    return _SET_ASIDE.search(path) is not None and project_folder(path) is not None


def registered_root(path: str) -> str | None:
    """The project's path in `projects.json`. Its folder has a short name or, if older, the path's hash."""
    project = project_folder(path)
    if project is None or project.parent.name != "tmp" or (project / PROJECT_ROOT).exists():
        return None
    projects = mapping(shared_json(project.parent.parent / "projects.json").get("projects"))
    return next((root for root, name in projects.items() if project.name in (name, _hash(root))), None)


def proven_root(file: str, project_hash: str) -> str | None:
    """The folder above a file whose hash is the project's."""
    if len(file) > _MAX_PATH_LENGTH:
        return None
    folders = (PurePosixPath if file.startswith("/") else PureWindowsPath)(file).parents
    return next((str(folder) for folder in folders if _hash(str(folder)) == project_hash), None)


def _hash(root: str) -> str:
    return hashlib.sha256(root.encode()).hexdigest()
