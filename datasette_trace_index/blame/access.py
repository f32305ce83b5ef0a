"""What a server may read for a visitor: the repositories that Sessions of the user's own index ran in."""

import os
import sqlite3
from pathlib import Path

from ..errors import NotFound
from ..index.reading.edits import calls_on_files_named
from ..index.reading.reasons import session_folders
from ..index.storage.trust import is_own_index
from ..model.paths import path_key
from ..sources.checkouts import is_local, top_of
from .git import Repository


def named_repositories(db: sqlite3.Connection, index: Path) -> list[Path]:
    """The top of each that is on this machine, the latest used first. Anybody can forge an index that names any folder."""
    if not is_own_index(db, index):
        raise NotFound(
            "Blame reads repositories, so it needs an index that you built here, and not a snapshot."
        )
    tops = (top_of(Path(os.path.realpath(folder))) for folder in session_folders(db) if is_local(folder))
    return list(dict.fromkeys(filter(None, tops)))


def allowed_repository(db: sqlite3.Connection, index: Path, typed: str) -> Path:
    named = named_repositories(db, index)
    top = top_of(Path(os.path.realpath(typed))) if is_local(typed) else None
    if top is None or top not in named:
        raise NotFound(f"No Session ran in a repository at {typed} on this machine.")
    return top


def allowed_file(db: sqlite3.Connection, index: Path, typed: str) -> Path:
    """One that git tracks or an agent changed. A repository's other files can be anything, such as its secrets."""
    top, path = allowed_repository(db, index, typed), Path(os.path.realpath(typed))
    inside = path.relative_to(top)
    changed = {path_key(place.path) for _, place in calls_on_files_named(db, [path.name])}
    is_changed = path_key(str(path)) in changed and ".git" not in inside.as_posix().lower().split("/")
    if not (is_changed or Repository(top).last_blob(inside.as_posix())):
        raise NotFound(f"Git does not track {typed}, and no Session changed it.")
    return path
