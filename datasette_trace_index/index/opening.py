"""Opening an index in today's storage format, whichever release wrote it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from blake3 import blake3

from ..errors import NotFound
from .storage.database import (
    FORMAT,
    connect,
    create_index,
    create_private,
    format_of,
    is_snapshot,
    write_lock,
)
from .storage.locations import beside, migrated_copies


def open_index(path: Path) -> sqlite3.Connection:
    """A read-only connection. It never creates an index."""
    return connect(readable_file(path), write=False)


def readable_file(path: Path) -> Path:
    """The file to read for an index: itself, migrated if need be, or else a migrated copy.

    A snapshot is never changed, as its manifest holds its hash.
    """
    if not path.is_file():
        raise NotFound(f"There is no index at {path}. Run `trace-index build`, or name one with --db.")
    found = format_of(path)
    if found is None:
        raise NotFound(f"{path} is empty. Run `trace-index build`.")
    if found == FORMAT:
        return path
    with closing(connect(path, write=False)) as db:
        if is_snapshot(db) or not all(os.access(each, os.W_OK) for each in (path, path.resolve().parent)):
            return _migrated_copy(db, path)
    with write_lock(path):
        _migrate(path)
    return path


def prepare_index(path: Path) -> None:
    """Create or migrate the index, in order to write to it. The caller holds the write lock."""
    found = format_of(path) if path.exists() else None
    if found is None:
        create_index(path)
    elif found != FORMAT:
        _migrate(path)


def _migrate(path: Path) -> None:
    from .migrations import migrate

    with closing(connect(path, write=True)) as db:
        migrate(db)


def _migrated_copy(db: sqlite3.Connection, path: Path) -> Path:
    """In the user's cache, under the same name, which Datasette puts in URLs."""
    content = blake3(f"{FORMAT}".encode())
    for file in filter(Path.exists, (path, beside(path, "-wal"))):
        content.update_mmap(file)
    copy = migrated_copies() / content.hexdigest(16) / path.name
    with write_lock(copy):
        if not copy.exists():
            unfinished = beside(copy, ".unfinished")
            unfinished.unlink(missing_ok=True)
            create_private(unfinished)
            with closing(connect(unfinished, write=True)) as target:
                db.backup(target)
                target.execute("PRAGMA journal_mode = DELETE")
            _migrate(unfinished)
            unfinished.rename(copy)
    return copy
