"""The steps from each storage format of the index to the next. A released step never changes.

Importing sqlite-utils is slow, so this module is imported only when a migration is due.
"""

import sqlite3

from sqlite_utils import Database, Migrations

from .settle.projects import assign_projects
from .settle.sessions import summarise
from .storage.database import FORMAT
from .storage.listings import list_everything
from .storage.relations import RELATIONS, create_views
from .storage.sql import column, scalar

format_2 = Migrations("index format 2")
STEPS_TO = {2: format_2}


@format_2()
def rename_origins_to_claims(db: Database) -> None:
    for table in ("_items", "_loops", "_calls"):
        db.execute(f"ALTER TABLE {table} RENAME COLUMN origin TO claim")


def migrate(connection: sqlite3.Connection) -> None:
    """All the steps, the views and the new number commit together, or none does."""
    db = Database(connection, execute_plugins=False)
    with db.atomic():
        found = scalar(connection, "PRAGMA user_version")
        if found == FORMAT:
            return  # another process got here first
        # A view would hold a step to the columns that it names.
        for name in {relation.name for relation in RELATIONS} & set(db.view_names()):
            db.view(name).drop()
        for number in range(found + 1, FORMAT + 1):
            STEPS_TO[number].apply(db)
        # The format's number says as much, also of an index that never needed a step.
        db.table(Migrations.migrations_table).drop()
        create_views(connection)
        _derive_again(connection)
        connection.execute(f"PRAGMA user_version = {FORMAT}")


def _derive_again(db: sqlite3.Connection) -> None:
    """All that follows from the stored facts by today's rules, so that the index is whole without a build."""
    list_everything(db)
    summarise(db, set(column(db, "SELECT session_id FROM _sessions")))
    assign_projects(db)
