"""Which of an instance's databases are trace indexes."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from ..index.database import is_index
from ..index.sql import scalar

PLUGIN = "datasette-trace-index"


@dataclass(frozen=True)
class ServedIndex:
    name: str
    path: Path | None  # None in memory
    is_live: bool  # whether it can change while it is served
    is_demo: bool


@dataclass(frozen=True)
class Serving:
    """Marks an instance that `trace-index serve` made."""

    demo: Path | None


SERVING: WeakKeyDictionary[Any, Serving] = WeakKeyDictionary()
_KNOWN: WeakKeyDictionary[Any, ServedIndex | None] = WeakKeyDictionary()


async def served_index(datasette: Any, database: Any) -> ServedIndex | None:
    """None for any other database."""
    if database not in _KNOWN:
        verdict = await database.execute_fn(_recognise)
        if verdict is None:
            return None
        serving = SERVING.get(datasette)
        path = Path(database.path) if database.path else None
        index = ServedIndex(database.name, path, database.is_mutable, bool(serving and serving.demo == path))
        _KNOWN[database] = index if verdict else None
    return _KNOWN[database]


def _recognise(db: sqlite3.Connection) -> bool | None:
    """None for an empty database, which a build may yet make an index."""
    has_tables = scalar(db, "SELECT 1 FROM sqlite_master")
    return is_index(db) or (False if has_tables else None)
