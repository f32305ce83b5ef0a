"""Steps from each storage format to the next. They are only ever added to."""

import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING

from .relations import create_views
from .sql import scalar

if TYPE_CHECKING:
    from sqlite_utils import Database

# STEPS[0] turns format 1 into format 2.
STEPS: list[Callable[["Database"], None]] = []


def current_format() -> int:
    return len(STEPS) + 1


def migrate(connection: sqlite3.Connection) -> None:
    """All the steps, the views and the new number commit together, or none does."""
    from sqlite_utils import Database

    db = Database(connection, execute_plugins=False)
    with db.atomic():
        for step in STEPS[scalar(connection, "PRAGMA user_version") - 1 :]:
            step(db)
        create_views(connection)
        connection.execute(f"PRAGMA user_version = {current_format()}")
