"""The index's file: recognising it, creating it, and letting one writer in at a time."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...errors import DamagedIndex, TraceIndexError
from ...files import sqlite_uri
from .locations import beside, lock_path
from .relations import create_views
from .sql import PAGE_BYTES, get_meta, scalar, set_meta

APPLICATION_ID = 0x54524958  # "TRIX"
FORMAT = 2
_BUSY_SECONDS = 30


def is_index(db: sqlite3.Connection) -> bool:
    return bool(scalar(db, "PRAGMA application_id") == APPLICATION_ID)


def is_snapshot(db: sqlite3.Connection) -> bool:
    return bool(get_meta(db, "snapshot"))


def database_uri(path: Path, *, write: bool) -> str:
    path = path.resolve()
    if not write and not os.access(path.parent, os.W_OK) and not beside(path, "-wal").exists():
        # Nobody is writing, and SQLite could not make its shared memory file.
        return f"{sqlite_uri(path)}?immutable=1"
    # Read-write even to read, as only such a connection removes the WAL's files when it closes.
    return f"{sqlite_uri(path)}?mode=rw"


def connect(path: Path, *, write: bool) -> sqlite3.Connection:
    """A connection to a file that exists, with transactions left to the caller."""
    db = sqlite3.connect(
        database_uri(path, write=write),
        uri=True,
        isolation_level=None,
        timeout=_BUSY_SECONDS,
        check_same_thread=not write,  # a writer hands its waits for the disk to another thread
    )
    db.execute(f"PRAGMA query_only = {not write}")
    return db


def create_private(path: Path) -> None:
    """An empty file, if there is none, for its owner only. SQLite gives its WAL the same permissions."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Closing any descriptor of a file would drop every lock that SQLite holds on it in this process.
    if not path.exists():
        path.touch(mode=0o600)


def format_of(path: Path) -> int | None:
    """The storage format of an index, or None for an empty database. Refuses any other file."""
    try:
        with closing(connect(path, write=False)) as db:
            tables = scalar(db, "SELECT count(*) FROM sqlite_master")
            ours, version = is_index(db), scalar(db, "PRAGMA user_version")
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            raise DamagedIndex(
                f"{path} is damaged or is not a trace index ({error}). Name another file with --db;"
                " if its archive is beside it, `trace-index build` makes it again."
            ) from error
        raise TraceIndexError(f"Cannot open {path}: {error}. Check its permissions.") from error
    if not tables:
        return None
    if not ours:
        raise TraceIndexError(f"{path} is not a trace index, and was left untouched. Name another with --db.")
    if version > FORMAT:
        raise TraceIndexError(
            f"{path} has storage format {version}, which a newer trace-index wrote. Upgrade to open it."
        )
    return int(version)


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_sound(path: Path) -> bool:
    """Whether SQLite finds no damage. It reads the whole file."""
    try:
        with closing(connect(path, write=False)) as db:
            return bool(scalar(db, "PRAGMA quick_check(1)") == "ok")
    except sqlite3.DatabaseError as error:
        return not is_damage(error)


def create_index(path: Path) -> None:
    """In a file that is empty, or not yet there. The caller holds the write lock."""
    create_private(path)
    path.chmod(0o600)
    with closing(connect(path, write=True)) as db:
        db.execute("PRAGMA synchronous = OFF")  # the first commit that stores anything syncs the tables
        create_schema(db, journal_mode="WAL")


def create_schema(db: sqlite3.Connection, journal_mode: str) -> None:
    from .derived import create_search_tables  # It brings in much that no reader needs.

    db.execute(f"PRAGMA page_size = {PAGE_BYTES}")
    db.execute(f"PRAGMA journal_mode = {journal_mode}")
    db.executescript("BEGIN;" + Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
    create_search_tables(db)
    create_views(db)
    set_meta(db, "index_id", os.urandom(16).hex())
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT}")
    db.execute("COMMIT")


def is_being_written(index: Path) -> bool:
    """Whether any process holds `write_lock`."""
    try:
        with closing(
            sqlite3.connect(database_uri(lock_path(index), write=False), uri=True, timeout=0)
        ) as lock:
            lock.execute("PRAGMA schema_version")
    except sqlite3.OperationalError as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


@contextmanager
def write_lock(index: Path, on_wait: Callable[[str], None] | None = None) -> Iterator[None]:
    """Wait for any other writer. SQLite's own lock, as the system frees it after a crash and
    forked workers do not inherit it."""
    path = lock_path(index)
    create_private(path)
    with closing(sqlite3.connect(path, isolation_level=None, timeout=0.2)) as lock:
        while True:
            try:
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                if on_wait:
                    on_wait(f"Another trace-index (build, serve or forget) is writing to {index}. Waiting.")
                    on_wait = None
        yield
