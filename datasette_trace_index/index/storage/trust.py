"""Whether this user's own build wrote an index.

Anybody can forge Records that point at a private file, so the answer is kept outside the database.
"""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from blake3 import blake3

from .database import create_private, is_snapshot
from .locations import USER
from .sql import get_meta


def is_own_index(db: sqlite3.Connection, path: Path) -> bool:
    return not is_snapshot(db) and os.path.exists(_note(db, path))


def note_own_index(db: sqlite3.Connection, path: Path) -> None:
    # With no home to write to, the build still works; its pages will not open the traces.
    with suppress(OSError):
        create_private(_note(db, path))


def _note(db: sqlite3.Connection, path: Path) -> Path:
    name = blake3(os.fsencode(f"{get_meta(db, 'index_id')}\0{path.resolve()}")).hexdigest(16)
    return USER.user_state_path / "built" / name
