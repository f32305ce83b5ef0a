"""The archive's file: creating it, and opening it in today's format whichever release wrote it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from ...errors import TraceIndexError
from ..storage.database import connect, create_private, database_uri, is_damage
from ..storage.sql import PAGE_BYTES, scalar

APPLICATION_ID = 0x54524941  # "TRIA"
FORMAT = 2
HOW_TO_SALVAGE = (
    "`trace-index build --rebuild` keeps all of it that can be read, and archives again what is on disk."
)
# The statements that made a file's tables and indexes. Nothing else that it holds is run, as it may be anybody's.
DEFINITIONS = """SELECT type, name, sql FROM sqlite_master WHERE (sql GLOB 'CREATE TABLE *' OR sql GLOB 'CREATE INDEX *')
    AND name NOT GLOB 'sqlite*' AND name NOT GLOB '*[^a-z_]*'"""


class DamagedArchive(TraceIndexError):
    def __init__(self, path: Path, detail: object) -> None:
        super().__init__(f"{path} is damaged ({detail}). {HOW_TO_SALVAGE}")


def create_archive(path: Path) -> None:
    schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
    create_private(path)
    with closing(connect(path, write=True)) as db:
        # Not synced: the first commit that stores anything does that.
        db.executescript(
            f"""PRAGMA synchronous = OFF; PRAGMA page_size = {PAGE_BYTES}; PRAGMA journal_mode = WAL;
                BEGIN; {schema}
                PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; COMMIT"""
        )


def connect_archive(path: Path, *, write: bool) -> sqlite3.Connection | None:
    """None if there is none. Only a writer, which holds the index's write lock, changes an older file."""
    if not path.exists():
        return None
    db = connect(path, write=True) if write else connect_tolerantly(path)
    try:
        found = _format_of(db, path)
        if found == FORMAT:
            return db
        if found is None:
            db.close()
            return None
        from .migrations import migrate

        if not write:
            small = db.execute(f"{DEFINITIONS} AND tbl_name != 'chunks'").fetchall()
            db.close()
            db = _migratable_copy(path, found, small)
        migrate(db)
        return db
    except BaseException as error:
        db.close()
        if isinstance(error, sqlite3.Error) and is_damage(error):
            raise DamagedArchive(path, error) from error
        raise


def connect_tolerantly(path: Path) -> sqlite3.Connection:
    """To read. With this setting SQLite opens a file that is cut short, and fails only at a page that it lacks."""
    db = connect(path, write=False)
    db.execute("PRAGMA writable_schema = ON")
    return db


def _format_of(db: sqlite3.Connection, path: Path) -> int | None:
    if not scalar(db, "SELECT count(*) FROM sqlite_master"):
        return None
    if scalar(db, "PRAGMA application_id") != APPLICATION_ID:
        raise TraceIndexError(f"{path} is not an archive, and was left untouched. Move it away.")
    found: int = scalar(db, "PRAGMA user_version")
    if found > FORMAT:
        raise TraceIndexError(f"A newer trace-index wrote {path}. Upgrade to open it.")
    return found


def _migratable_copy(path: Path, found: int, definitions: list[tuple[str, str, str]]) -> sqlite3.Connection:
    """The small tables in a temporary database, to which the file is attached for its chunks."""
    db = sqlite3.connect("", uri=True, isolation_level=None)
    db.execute("PRAGMA writable_schema = ON")
    db.execute("ATTACH ? AS old", (database_uri(path, write=False),))
    for kind, name, sql in definitions:
        db.execute(sql)
        if kind == "table":
            db.execute(f'INSERT INTO main."{name}" SELECT * FROM old."{name}"')
    db.execute(f"PRAGMA user_version = {found}")
    return db
