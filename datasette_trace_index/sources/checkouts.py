"""The Git checkout that a folder is in. Its files are read, since running git would obey its configuration."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..model.repositories import repository_key

_MAX_FILE_BYTES = 1 << 20
# A section's header, or a `url` in it, which may be quoted and may have a comment after it.
_CONFIG_LINE = re.compile(r'^[ \t]*(?:\[(?:remote[ \t]+"(.*)"|.*?)\]|url\s*=\s*"?([^"\s;#]+))', re.I | re.M)


class Checkout(NamedTuple):
    root: str  # of the main work tree
    remote: str | None  # as a `repository_key`, which holds no credentials


def find_checkout(folder: str) -> Checkout | None:
    """None for a folder that is gone, or in no checkout."""
    if not is_local(folder) or not os.path.isdir(folder):
        return None
    top = top_of(Path(os.path.realpath(folder)))
    # A repository of dotfiles would make one project of everything in the home folder.
    if top is None or Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(top):
        return None
    # In a linked worktree or a submodule `.git` is a file, which names the real one.
    git = _pointed_to(top, _read(top / ".git").removeprefix("gitdir:")) or top / ".git"
    git = _pointed_to(git, _read(git / "commondir")) or git
    if not os.path.isfile(git / "config"):
        return None
    root = git.parent if git.name == ".git" else top
    return Checkout(os.fsencode(root).decode(errors="replace"), _remote(_read(git / "config")))


def top_of(path: Path) -> Path | None:
    """The top of the checkout that holds a path."""
    return next((folder for folder in (path, *path.parents) if os.path.exists(folder / ".git")), None)


def is_local(path: str) -> bool:
    """Whether a path from outside may be looked at. Even to look at a network share is to log in to it."""
    return os.path.isabs(path) and "\0" not in path and not re.match(r"[/\\]{2}", path)


def _pointed_to(base: Path, pointer: str) -> Path | None:
    target = os.path.normpath(os.path.join(base, pointer.strip()))
    return Path(target) if pointer.strip() and is_local(target) else None


def _read(path: Path) -> str:
    """Empty for anything but a readable file: a pipe would never end."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_MAX_FILE_BYTES)


def _remote(config: str) -> str | None:
    """`origin`, or else the first."""
    remotes: dict[str, str] = {}
    name = ""
    for section, url in _CONFIG_LINE.findall(config):
        if not url:
            name = section
        elif name and (key := repository_key(url)):
            remotes.setdefault(name, key)
    return remotes.get("origin") or next(iter(remotes.values()), None)
