"""The steps from each storage format of the index to the next. A released step never changes.

Importing sqlite-utils is slow, so this module is imported only when a migration is due.
"""

import sqlite3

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
        # So that the next build works every cost out again.
        "UPDATE _meta SET value = value || ', as 0.1.0 read it' WHERE key = 'prices'",
        "ALTER TABLE _items ADD benign INTEGER NOT NULL DEFAULT 0",
        """CREATE INDEX _items_that_ask_or_answer ON _items (loop_id, position)
           WHERE role IN ('human.request', 'agent.delegation', 'agent.final_answer')""",
        "CREATE INDEX _items_that_call ON _items (occurred_at) WHERE role GLOB 'agent.tool_call*'",
        "CREATE INDEX _items_with_exit_1 ON _items (session_id) WHERE exit_code = 1 OR benign",
        "ALTER TABLE _touches ADD resolved_path TEXT",
    ):
        db.execute(statement)


@format_2()
def keep_edits_and_commits(db: Database) -> None:
    for statement in (
        "ALTER TABLE _items ADD edits TEXT",
        """CREATE TABLE _edits (
            item_id INTEGER NOT NULL, resolved_path TEXT NOT NULL, name TEXT NOT NULL, added INTEGER NOT NULL,
            removed INTEGER NOT NULL, PRIMARY KEY (item_id, resolved_path)) WITHOUT ROWID""",
        "CREATE INDEX _edits_by_name ON _edits (name)",
        """CREATE TABLE _commits (
            item_id INTEGER NOT NULL, number INTEGER NOT NULL, hash TEXT, subject TEXT, pull_request TEXT,
            PRIMARY KEY (item_id, number)) WITHOUT ROWID""",
        "CREATE INDEX _commits_by_pull_request ON _commits (pull_request) WHERE pull_request IS NOT NULL",
    ):
        db.execute(statement)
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
    for statement in (
        "ALTER TABLE _loops ADD git_branch TEXT",
        "CREATE INDEX _loops_by_time ON _loops (claim, started_at)",
        "ALTER TABLE _calls ADD git_branch TEXT",
        "ALTER TABLE _calls ADD item_ref INTEGER",
        "ALTER TABLE _calls ADD provider TEXT",
        "ALTER TABLE _calls ADD tier TEXT",
        "ALTER TABLE _calls ADD recorded_cost_usd REAL",
    ):
        db.execute(statement)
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


@format_2()
def keep_superseded_records(db: Database) -> None:
    for statement in (
        "ALTER TABLE _sources RENAME origin TO first_path",
        "ALTER TABLE _sources RENAME lineage TO archive_key",
        "ALTER TABLE _sources RENAME is_document TO layout",
        "UPDATE _sources SET layout = iif(layout, 'document', 'lines')",
        "DROP INDEX _sources_by_lineage",
        "CREATE INDEX _sources_by_key ON _sources (archive_key)",
        "ALTER TABLE _records ADD native_locator TEXT",
        """CREATE TABLE _superseded (
               record_id INTEGER PRIMARY KEY, source_id INTEGER NOT NULL, revision INTEGER NOT NULL,
               position INTEGER NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL, fingerprint BLOB,
               occurred_at INTEGER, native_locator TEXT, seen_at INTEGER NOT NULL)""",
        "CREATE INDEX _superseded_by_source ON _superseded (source_id)",
        """CREATE TABLE _former_items (
               item_id INTEGER PRIMARY KEY, source_id INTEGER NOT NULL, record_id INTEGER NOT NULL,
               place INTEGER NOT NULL)""",
        "CREATE INDEX _former_items_by_source ON _former_items (source_id)",
    ):
        db.execute(statement)


@format_2()
def keep_origins(db: Database) -> None:
    for statement in (
        "ALTER TABLE _sources ADD origin TEXT NOT NULL DEFAULT 'local'",
        "ALTER TABLE _sources ADD standing INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX _sources_received ON _sources (standing) WHERE standing > 0",
        "ALTER TABLE _sessions ADD origin TEXT NOT NULL DEFAULT 'local'",
        """CREATE TABLE _arrivals (
               path BLOB, name TEXT, stamp TEXT NOT NULL, source_id INTEGER, origin TEXT, PRIMARY KEY (path, name))
           WITHOUT ROWID""",
        "CREATE INDEX _arrivals_by_source ON _arrivals (source_id)",
    ):
        db.execute(statement)


@format_2()
def keep_marks(db: Database) -> None:
    for statement in (
        """CREATE TABLE _kept_marks (
            runtime TEXT, native_id TEXT, item TEXT, kind TEXT, slot TEXT, value TEXT, marked_at INTEGER,
            PRIMARY KEY (runtime, native_id, item, kind, slot)
        ) WITHOUT ROWID""",
        """CREATE TABLE _marks (
            session_id INTEGER NOT NULL, item_id INTEGER, kind TEXT NOT NULL, value TEXT NOT NULL, marked_at INTEGER NOT NULL
        )""",
        "CREATE INDEX _marks_by_session ON _marks (session_id)",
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
    summarise(db, set(column(db, "SELECT session_id FROM _sessions")))
    derive_all(db)
    assign_projects(db)
