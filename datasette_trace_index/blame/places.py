"""How sure it is that an edit was made to a given file of a given repository, in whichever clone or worktree."""

import os
import sqlite3
from enum import IntEnum
from functools import cache
from pathlib import Path

from ..index.reading.edits import MadeEdit
from ..index.storage.database import is_snapshot
from ..model.paths import is_windows, path_key
from ..sources.checkouts import is_local, top_of
from .git import Repository


class Nearness(IntEnum):
    """The value is the weight of matching lines that such an edit must show."""

    SAME_FILE = 0
    SAME_PATH = 30  # in a folder that may or may not be a clone
    OTHER_FILE = 120  # which may since have been renamed or split


class Places:
    def __init__(self, db: sqlite3.Connection, top: Path, repository: Repository | None) -> None:
        self._may_look = not is_snapshot(db)  # its folders are another machine's
        self._top, self._repository = top, repository
        self.is_ours, self._shares_history = cache(self._is_ours_now), cache(self._shares_history_now)

    def nearness(self, made: MadeEdit, paths: set[str]) -> Nearness | None:
        """`paths` are the names that the file has had, from the top. None for an edit in another repository."""
        path = made.edit.path
        is_ours = self.is_ours(path.rpartition("/")[0], made.repository, made.is_received)
        if is_ours is False:
            return None
        root = _folder_above(path, paths)
        # In this very checkout, docs/README.md is not README.md.
        if root is None or (root.startswith(path_key(str(self._top)) + "/") and "worktree" not in root):
            # Lines like those of a file that is still there were copied, and there is no telling by whom.
            is_still_there = self._is_here(path, made.is_received) and os.path.exists(path)
            return None if is_still_there else Nearness.OTHER_FILE
        has_our_name = _name(root).lower() == self._top.name.lower()
        return Nearness.SAME_FILE if is_ours or has_our_name else Nearness.SAME_PATH

    def _is_here(self, path: str, is_received: bool) -> bool:
        return self._may_look and not is_received and is_local(path)

    def _is_ours_now(self, folder: str, key: str | None, is_received: bool) -> bool | None:
        """Whether a folder is in a clone of this repository; None if there is no telling."""
        is_here = self._is_here(folder, is_received)
        if is_here and Path(os.path.realpath(folder)).is_relative_to(self._top):
            return True
        if self._repository is None:
            return None
        if is_here and (top := top_of(Path(folder))) and self._shares_history(top):
            return True
        if key and self._repository.keys:
            # A fork has another owner, and the same name.
            return _name(key) in map(_name, self._repository.keys)
        return False if is_here and top and os.path.isdir(folder) else None

    def _shares_history_now(self, top: Path) -> bool:
        return self._repository is not None and self._repository.shares_history_with(Repository(top))


def _folder_above(path: str, endings: set[str]) -> str | None:
    """What is left of a path without whichever of these it ends in."""
    key = "/" + path_key(path)
    for ending in sorted(map(path_key, endings), key=len, reverse=True):
        ending = "/" + (ending.lower() if is_windows(path) else ending)
        if key.endswith(ending):
            return key.removesuffix(ending)[1:]
    return None


def _name(key: str) -> str:
    return key.rpartition("/")[2]
