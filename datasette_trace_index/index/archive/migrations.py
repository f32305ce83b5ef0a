"""The steps from each storage format of the archive to the next. A released step never changes.

Importing sqlite-utils is slow, so this module is imported only when a migration is due. A step leaves
`chunks` alone: a reader migrates a copy of the other tables, and reads the chunks where they are.
"""

import sqlite3
from pathlib import Path

from sqlite_utils import Database, Migrations

from ..storage.sql import scalar

format_2 = Migrations("archive format 2")
STEPS_TO = {2: format_2}


@format_2()
def change_tables(db: Database) -> None:
    db.executescript(Path(__file__).with_name("format_2.sql").read_text(encoding="utf-8"))


def migrate(connection: sqlite3.Connection) -> None:
    """All the steps and the new number commit together, or none does."""
    db = Database(connection, execute_plugins=False)
    with db.atomic():
        for number in range(scalar(connection, "PRAGMA user_version") + 1, max(STEPS_TO) + 1):
            STEPS_TO[number].apply(db)
            db.table(Migrations.migrations_table).drop()
            connection.execute(f"PRAGMA user_version = {number}")
