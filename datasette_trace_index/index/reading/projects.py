"""Which name in `project_names` a typed project stands for."""

import os
import sqlite3
from collections.abc import Iterator

from ...model.paths import is_absolute, path_key
from ...model.repositories import repository_key
from ...sources.checkouts import find_checkout
from ..storage.sql import scalar


def project_name(db: sqlite3.Connection, typed: str, may_read_disk: bool) -> str:
    """The first reading that selects any Session; with none, what was typed."""
    known = "SELECT 1 FROM project_names WHERE name = rtrim(?, '/') LIMIT 1"
    return next((name for name in _readings(typed, may_read_disk) if scalar(db, known, name)), typed)


def _readings(typed: str, may_read_disk: bool) -> Iterator[str]:
    here = os.path.expanduser("~") + typed[1:] if typed[:2] in ("~", "~/", "~\\") else typed
    # As typed, since it can be another machine's path, and then as this machine reads it.
    paths = [path_key(typed)] if is_absolute(typed) else []
    paths.append(path_key(os.path.abspath(here.replace("\\", "/"))))
    yield from paths
    if may_read_disk:
        real = os.path.realpath(here)
        yield path_key(real)
        # A clone in which no agent has run yet.
        checkout = find_checkout(real)
        if checkout and checkout.remote and os.path.lexists(os.path.join(real, ".git")):
            yield checkout.remote
    if not is_absolute(typed):
        yield path_key(typed).lower()
        if repository := repository_key(typed):
            yield repository
