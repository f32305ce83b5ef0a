"""The steps from each storage format of the index to the next. A released step never changes.

Importing sqlite-utils is slow, so this module is imported only when a migration is due.
"""

import sqlite3

from sqlite_utils import Database, Migrations

from .settle.projects import assign_projects
from .settle.sessions import summarise
from .storage.database import FORMAT
from .storage.derived import derive_all
from .storage.relations import RELATIONS, create_views
from .storage.sql import column, scalar

format_2 = Migrations("index format 2")
STEPS_TO = {2: format_2}


@format_2()
def rename_origins_to_claims(db: Database) -> None:
    for table in ("_items", "_loops", "_calls"):
        db.execute(f"ALTER TABLE {table} RENAME COLUMN origin TO claim")


@format_2()
def publish_projects_models_and_paths(db: Database) -> None:
    for statement in (
        "ALTER TABLE _sessions ADD project_key TEXT",
        "ALTER TABLE _sessions ADD repository_key TEXT",
        "ALTER TABLE _sessions ADD checkout_root TEXT",
        "ALTER TABLE _sessions ADD checkout_remote TEXT",
        "CREATE INDEX _sessions_by_project ON _sessions (project_key, working_directory)",
        "CREATE TABLE _project_names (working_directory TEXT, project_key TEXT NOT NULL, names TEXT NOT NULL)",
        "ALTER TABLE _calls ADD model_key TEXT",
        "ALTER TABLE _items ADD benign INTEGER NOT NULL DEFAULT 0",
        """CREATE INDEX _items_that_ask_or_answer ON _items (loop_id, position)
           WHERE role IN ('human.request', 'agent.delegation', 'agent.final_answer')""",
        "CREATE INDEX _items_with_exit_1 ON _items (session_id) WHERE exit_code = 1 OR benign",
        "ALTER TABLE _touches ADD resolved_path TEXT",
    ):
        db.execute(statement)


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
    derive_all(db)
    summarise(db, set(column(db, "SELECT session_id FROM _sessions")))
    assign_projects(db)
