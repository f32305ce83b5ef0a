"""The steps from each storage format of the archive to the next. A released step never changes.

Importing sqlite-utils is slow, so this module is imported only when a migration is due. A step leaves
`chunks` alone: a reader migrates a copy of the other tables, and reads the chunks where they are.
"""

import sqlite3

from sqlite_utils import Database, Migrations

from ..storage.sql import scalar

format_2 = Migrations("archive format 2")
STEPS_TO = {2: format_2}


@format_2()
def keep_versions_as_patches(db: Database) -> None:
    for statement in (
        "ALTER TABLE versions RENAME origin TO first_path",
        "ALTER TABLE versions RENAME lineage TO archive_key",
        "ALTER TABLE versions RENAME is_document TO layout",
        "UPDATE versions SET layout = iif(layout, 'document', 'lines')",
        "ALTER TABLE versions ADD is_routine INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE versions ADD base_id INTEGER",
        "ALTER TABLE versions ADD base_length INTEGER",
        "DROP INDEX versions_by_lineage",
        "CREATE INDEX versions_by_key ON versions (archive_key, superseded, revision)",
    ):
        db.execute(statement)


@format_2()
def keep_versions_of_side_files(db: Database) -> None:
    for statement in (
        "ALTER TABLE sides RENAME TO old_sides",
        """CREATE TABLE sides (
               side_id INTEGER PRIMARY KEY AUTOINCREMENT, archive_key INTEGER, name BLOB, stamp TEXT, length INTEGER)""",
        # A stamp starts with the file's size.
        "INSERT INTO sides SELECT side_id, lineage, name, stamp, CAST(stamp AS INTEGER) FROM old_sides",
        "DROP TABLE old_sides",
        "CREATE INDEX sides_by_key ON sides (archive_key, name)",
    ):
        db.execute(statement)


@format_2()
def keep_superseded_records(db: Database) -> None:
    db.execute(
        """CREATE TABLE superseded_records (
               archive_key INTEGER, revision INTEGER, position INTEGER, start INTEGER, stop INTEGER,
               fingerprint BLOB, occurred_at INTEGER, native_locator TEXT, seen_at INTEGER)"""
    )
    db.execute("CREATE INDEX superseded_records_by_key ON superseded_records (archive_key)")


@format_2()
def keep_checkouts(db: Database) -> None:
    db.execute("CREATE TABLE checkouts (session BLOB PRIMARY KEY, root TEXT, remote TEXT) WITHOUT ROWID")


@format_2()
def keep_origins(db: Database) -> None:
    db.execute("ALTER TABLE versions ADD origin TEXT NOT NULL DEFAULT 'local'")
    db.execute("ALTER TABLE versions ADD standing INTEGER NOT NULL DEFAULT 0")


@format_2()
def keep_marks(db: Database) -> None:
    db.execute(
        """CREATE TABLE _kept_marks (
            runtime TEXT, native_id TEXT, item TEXT, kind TEXT, slot TEXT, value TEXT, marked_at INTEGER,
            PRIMARY KEY (runtime, native_id, item, kind, slot)
        ) WITHOUT ROWID"""
    )


def migrate(connection: sqlite3.Connection) -> None:
    """All the steps and the new number commit together, or none does."""
    db = Database(connection, execute_plugins=False)
    with db.atomic():
        for number in range(scalar(connection, "PRAGMA user_version") + 1, max(STEPS_TO) + 1):
            STEPS_TO[number].apply(db)
            db.table(Migrations.migrations_table).drop()
            connection.execute(f"PRAGMA user_version = {number}")
