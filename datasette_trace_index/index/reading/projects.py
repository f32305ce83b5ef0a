"""Which recorded folders a typed project stands for."""

import os
import re
import sqlite3
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

_WINDOWS = re.compile(r"[A-Za-z]:(?:/|$)|//")
_INNER_WORKTREE = re.compile(r"/(?:\.claude/worktrees|\.worktrees)/[^/]+/$")


class _Place(NamedTuple):
    project: str
    directory: str
    repository: str
    recorded_directory: str | None
    recorded_project: str | None

    @property
    def is_worktree(self) -> bool:
        return not self.directory.startswith(self.project) or bool(_INNER_WORKTREE.search(self.directory))


def project_folders(db: sqlite3.Connection, typed: str, follow_links: bool) -> tuple[list[str], list[str]]:
    """The values of `project`, and those of `working_directory`, that select its Sessions."""
    rows = db.execute("SELECT DISTINCT project, working_directory, repository FROM _sessions")
    places = [
        _Place(_folder(project), _folder(directory or project), _name(url or ""), directory, project)
        for project, directory, url in rows
        if project
    ]
    name = _name(typed)
    readings: list[Callable[[], set[str]]] = [lambda: _as_paths(typed, follow_links)]
    is_absolute = typed.startswith(("/", "\\")) or _WINDOWS.match(_folder(typed))
    if name.strip("/") and not is_absolute:
        readings += [
            lambda: {p.project for p in places if p.repository.endswith(name) or _is_named(p.project, name)},
            lambda: {p.project for p in places if _tail(p.repository) == _tail(name) and ":" in typed},
            lambda: {p.directory for p in places if _is_named(p.directory, name)},
        ]
    for reading in readings:
        folders = reading()
        folders |= {place.project for place in places if place.directory in folders and place.is_worktree}
        roots = tuple(folders)
        projects = {p.recorded_project for p in places if p.project.startswith(roots)}
        directories = {p.recorded_directory for p in places if p.directory.startswith(roots)}
        if projects or directories:
            return sorted(filter(None, projects)), sorted(filter(None, directories))
    return [], []


def _as_paths(typed: str, follow_links: bool) -> set[str]:
    """As typed, since it can be another machine's path, and as this machine reads it."""
    here = os.path.expanduser("~") + typed[1:] if typed[:2] in ("~", "~/", "~\\") else typed
    paths = {typed, os.path.abspath(here.replace("\\", "/"))}
    if follow_links:
        paths.add(os.path.realpath(here))
    return set(map(_folder, paths))


def _folder(path: str) -> str:
    """One spelling of a folder, ending in a slash so that `app` is no prefix of `app2`."""
    path = unicodedata.normalize("NFC", path).replace("\\", "/")
    return (path.lower() if _WINDOWS.match(path) else path).rstrip("/") + "/"


def _name(text: str) -> str:
    """A name or a repository's address, between slashes."""
    return f"/{_folder(text).lower().replace(':', '/').strip('/').removesuffix('.git')}/"


def _is_named(folder: str, name: str) -> bool:
    return f"/{folder.lower()}".endswith(name)


def _tail(address: str) -> list[str]:
    """Owner and name, which an SSH address and an HTTPS one share."""
    return address.split("/")[-3:]
