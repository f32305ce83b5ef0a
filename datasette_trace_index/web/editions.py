"""A name for the state of an index, which changes whenever anything in it may have."""

import secrets
import sqlite3
from threading import Lock

from ..index.storage.sql import scalar


class Editions:
    """SQLite tells each connection only whether others have written since it last asked.

    So a new edition begins when any of the server's connections finds a change: too often, but never too late.
    """

    def __init__(self) -> None:
        self._seen: dict[sqlite3.Connection, int] = {}
        self._current = ""
        self._lock = Lock()

    def current(self, db: sqlite3.Connection) -> str:
        """Ask before reading, so that what is read is at least as new as its name."""
        version = scalar(db, "PRAGMA data_version")
        with self._lock:
            if self._seen.get(db) != version:
                self._seen[db], self._current = version, secrets.token_hex(6)
            return self._current
