"""How sure it is that an edit was made to a given file of a given repository, in whichever clone or worktree."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Container, Iterator
from enum import IntEnum
from functools import cache, partial
from pathlib import Path

from ..index.reading.edits import MadeEdit, Place, calls_on_files_named, edits_of_calls
from ..index.storage.database import is_snapshot
from ..model.paths import file_name, is_windows, path_key
from ..model.semantic import MAX_INTEGER
from ..sources.checkouts import is_local, top_of
from .git import Repository


class Nearness(IntEnum):
    """The value is the weight of matching lines that such an edit must show."""

    SAME_FILE = 0
    SAME_PATH = 30  # in a folder that may or may not be a clone
    OTHER_FILE = 120  # which may since have been renamed or split


# The edits of the file itself, as far as can be told.
OWN = Nearness.SAME_FILE, Nearness.SAME_PATH
NearEdit = tuple[MadeEdit, Nearness]
_CALLS_AT_ONCE = 100


class Places:
    def __init__(self, db: sqlite3.Connection, top: Path, repository: Repository | None) -> None:
        self._may_look = not is_snapshot(db)  # its folders are another machine's
        self._db, self._top, self._repository = db, top, repository
        self.is_ours, self._shares_history = cache(self._is_ours_now), cache(self._shares_history_now)
        self._calls = cache(partial(calls_on_files_named, db))  # a commit can have many files of one name

    def edits(
        self,
        paths: set[str],
        levels: Container[Nearness],
        names: set[str] | None = None,
        start: int = -MAX_INTEGER,
        end: int = MAX_INTEGER,
    ) -> Iterator[NearEdit]:
        """Those so near to a file, the latest first. `paths` are the ones that it has had, from the top.
        `names` are looked for in place of its own.

        They are chosen before any hunk is read, as other repositories may have many files of its name, and are read
        only as they are taken.
        """
        calls = self._calls(frozenset(map(file_name, paths) if names is None else names), start, end)
        nearness = {place: self._nearness(place, paths) for place in {place for _, place in calls}}
        near: dict[int, dict[str, Nearness]] = defaultdict(dict)  # by call and path
        for item_id, place in calls:
            if (level := nearness[place]) is not None and level in levels:
                near[item_id][place.path] = level
        item_ids = list(near)
        for at in range(0, len(item_ids), _CALLS_AT_ONCE):
            for made in reversed(edits_of_calls(self._db, item_ids[at : at + _CALLS_AT_ONCE])):
                if made.edit.path in near[made.item_id]:
                    yield made, near[made.item_id][made.edit.path]

    def _nearness(self, place: Place, paths: set[str]) -> Nearness | None:
        """None for a file of another repository."""
        path = place.path
        is_ours = self.is_ours(place._replace(path=path.rpartition("/")[0]))
        if is_ours is False:
            return None
        root = _folder_above(path, paths)
        # In this very checkout, docs/README.md is not README.md.
        if root is None or (root.startswith(path_key(str(self._top)) + "/") and "worktree" not in root):
            # Lines like those of a file that is still there were copied, and there is no telling by whom.
            is_still_there = self._is_here(place) and os.path.exists(path)
            return None if is_still_there else Nearness.OTHER_FILE
        has_our_name = file_name(root) == self._top.name.lower()
        return Nearness.SAME_FILE if is_ours or has_our_name else Nearness.SAME_PATH

    def _is_here(self, place: Place) -> bool:
        return self._may_look and not place.is_received and is_local(place.path)

    def _is_ours_now(self, place: Place) -> bool | None:
        """Whether a folder is in a clone of this repository; None if there is no telling."""
        folder, key, is_here = place.path, place.repository, self._is_here(place)
        if is_here and Path(os.path.realpath(folder)).is_relative_to(self._top):
            return True
        if self._repository is None:
            return None
        if is_here and (top := top_of(Path(folder))) and self._shares_history(top):
            return True
        if key and self._repository.keys:
            # A fork has another owner, and the same name.
            return file_name(key) in map(file_name, self._repository.keys)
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
