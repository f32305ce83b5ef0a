"""The steps from each storage format of the index to the next. A released step never changes.

Importing sqlite-utils is slow, so this module is imported only when a migration is due.
"""

import sqlite3
from pathlib import Path

from sqlite_utils import Database, Migrations

from ..adapters.facts import PLACE_BITS
from ..adapters.registry import adapter_for
from ..model.text import DEFAULT_MAX_TEXT_BYTES
from ..shell.heredocs import heredoc_edits
from .settle.projects import assign_projects
from .settle.sessions import summarise
from .storage.database import FORMAT
from .storage.derived import derive_all
from .storage.relations import RELATIONS, create_views
from .storage.sql import column, scalar
from .storage.stored_calls import decode_call
from .storage.stored_edits import pack_edits

format_2 = Migrations("index format 2")
STEPS_TO = {2: format_2}


@format_2()
def change_tables(db: Database) -> None:
    db.executescript(Path(__file__).with_name("format_2.sql").read_text(encoding="utf-8"))


@format_2()
def find_edits(db: Database) -> None:
    # What results said is not stored, so the arguments alone tell until a build reads the Source again.
    calls = "SELECT item_id, runtime, value FROM _items JOIN _sources USING (source_id) WHERE role GLOB 'agent.tool_call*'"
    for item_id, runtime, value in db.execute(calls):
        call = decode_call(value)
        edits = adapter_for(runtime).edits(call.tool_name, call.arguments) or heredoc_edits(
            call.shell_fragments
        )
        if packed := pack_edits(edits, value, DEFAULT_MAX_TEXT_BYTES):
            db.execute("UPDATE _items SET edits = ? WHERE item_id = ?", (packed, item_id))


@format_2()
def describe_model_calls(db: Database) -> None:
    # Until a build reads the Source again, the branch is the Session's. The Item is the agent's first in the
    # Record that gave the count or, if that has none, since the Record of the count before.
    for table in ("_loops", "_calls"):
        db.execute(
            f"UPDATE {table} SET git_branch = s.git_branch FROM _sessions s WHERE s.session_id = {table}.session_id"
        )
    first_item_from = f"""(
        SELECT min(ref) FROM _items WHERE source_id = _calls.source_id AND +session_id = _calls.session_id
        AND ref >= {{}} << {PLACE_BITS} AND ref < (counted.position + 1) << {PLACE_BITS} AND role GLOB 'agent.*')""".format
    db.execute(
        f"""UPDATE _calls SET item_ref = coalesce({first_item_from("counted.position")}, {first_item_from("since")})
            FROM (SELECT call_id, position,
                      lag(position + 1, 1, 0) OVER (PARTITION BY c.source_id, session_id ORDER BY position) AS since
                  FROM _calls c JOIN _records USING (record_id) WHERE NOT is_rollup) counted
            WHERE counted.call_id = _calls.call_id"""
    )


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
    summarise(db, set(column(db, "SELECT session_id FROM _sessions")))
    derive_all(db)
    assign_projects(db)
