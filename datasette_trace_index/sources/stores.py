"""Stores: databases and trees of small files that hold many Sessions. Each Session of one is a Source."""

import os
import sqlite3
import stat
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import msgspec

from ..files import sqlite_uri
from .decoding import decode, is_complete
from .row_format import Row
from .streams import blocks, open_source, stamp_if_any

T = TypeVar("T")

_ATTEMPTS = 5
# A file that is not JSON this soon after it was written is taken to be half written.
_WRITING_SECONDS = 2


class Store:
    """An instance serves one reading. Subclass `DatabaseStore` or `FolderStore`."""

    # Patterns, as in a shell, for the name of the file or folder.
    names: ClassVar[tuple[str, ...]]

    def __init__(self, path: str) -> None:
        self.path = Path(path)

    def is_mine(self) -> bool:
        """Whether this is the Runtime's store, and not something else of the same name."""
        raise NotImplementedError

    def sessions(self) -> Mapping[str, object]:
        """Each Session's native id, with a value whose `repr` changes whenever its rows do."""
        raise NotImplementedError

    def rows(self, native_id: str) -> Iterable[Row]:
        """One Session's rows, in the order in which its adapter is to read them. All of this is archived."""
        raise NotImplementedError

    @classmethod
    def read(cls, path: str, action: Callable[[Self], T]) -> T:
        """Whatever goes wrong is raised as OSError, so that one store never stops a build."""
        try:
            for attempt in range(_ATTEMPTS):
                try:
                    return cls._read(path, action)
                except _BeingWritten:
                    time.sleep((attempt + 1) * 0.05)
        except OSError:
            raise
        except Exception as error:
            raise OSError(f"a store that cannot be read ({type(error).__name__}: {error})") from error
        raise OSError("it kept changing while it was read; the next build tries again")

    @classmethod
    def _read(cls, path: str, action: Callable[[Self], T]) -> T:
        return action(cls(path))


class _BeingWritten(OSError):
    pass


class FolderStore(Store):
    def stamp(self, paths: Iterable[Path]) -> list[str]:
        """For `sessions`: it changes when any of the files does."""
        return [stamp_if_any(str(path)) for path in paths]

    def files(self, paths: Iterable[Path]) -> Iterator[Row]:
        """A row for each of these JSON files that exists. A link is not followed: it could lead to credentials."""
        for path in paths:
            relative = path.relative_to(self.path)
            if not path.is_file() or path.resolve() != self.path / relative:
                continue
            with open_source(str(path), decompress=False) as stream:
                data = b"".join(blocks(stream))
            if 0 <= time.time() - path.stat().st_mtime < _WRITING_SECONDS and not is_complete(data):
                raise _BeingWritten
            yield Row(relative.as_posix(), data, is_file=True)


class DatabaseStore(Store):
    # Those that tell the Runtime's SQLite database from any other.
    tables: ClassVar[tuple[str, ...]]
    db: sqlite3.Connection  # read-only, and it sees one state of the database

    def is_mine(self) -> bool:
        return self.has_tables(*self.tables)

    def has_tables(self, *names: str) -> bool:
        return set(names) <= {name for (name,) in self.db.execute("SELECT name FROM sqlite_master")}

    def select(self, table: str, sql: str, *parameters: object, json: Collection[str] = ()) -> Iterator[Row]:
        """A row `TABLE/KEY` for each result, whose first column is the key. The columns named in `json`
        hold JSON text, and are given as its value."""
        cursor = self.db.execute(sql, parameters)
        names = [description[0] for description in cursor.description]
        for values in cursor:
            members = {
                name: _as_json(value) if name in json else value
                for name, value in zip(names, values, strict=True)
            }
            yield Row.of(f"{table}/{values[0]}", members)

    @classmethod
    def _read(cls, path: str, action: Callable[[Self], T]) -> T:
        store = cls(path)
        with open_database(path) as store.db:
            return action(store)


@contextmanager
def open_database(path: str) -> Iterator[sqlite3.Connection]:
    """One state of somebody else's database, read-only. It raises OSError at the end if that could not be kept to."""
    before = database_stamp(path)
    # SQLite would wait for ever on a FIFO, and its error does not tell a missing file from a forbidden one.
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError("not a regular file")
    is_shared, options = _how_to_open(path)
    uri = f"{sqlite_uri(Path(path))}?{options}"
    try:
        with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as db:
            db.text_factory = lambda text: text.decode(errors="replace")
            if not is_shared:
                db.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the log's index in memory
            db.execute("BEGIN")
            yield db
    finally:
        if not is_shared and database_stamp(path) != before:
            raise _BeingWritten("it changed while it was read; the next build tries again")


def _how_to_open(path: str) -> tuple[bool, str]:
    """Whether SQLite keeps the reading consistent, and the options that neither block a writer nor make a file.

    It does while the Runtime has a write-ahead log open, whose readers never hold up its writer. In any other
    case a reader would lock the database or leave files beside it, so it takes no lock and checks afterwards.
    """
    if not os.path.exists(f"{path}-wal"):
        return False, "immutable=1"
    if os.path.exists(f"{path}-shm"):
        return True, "mode=ro"
    return False, f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none"


def database_stamp(path: str) -> str:
    """Without the log's change time, which SQLite moves when it is run by root, even to read."""
    stamp = stamp_if_any(path)
    with suppress(OSError):
        log = os.stat(f"{path}-wal")
        stamp += f" + {log.st_size} {log.st_mtime_ns} {log.st_ino}"
    return stamp


def _as_json(value: Any) -> Any:
    """JSON text as a member of a row; anything else stays as it is."""
    if type(value) in (str, bytes):
        with suppress(ValueError, RecursionError):
            return msgspec.Raw(msgspec.json.format(value, indent=-1))
        with suppress(ValueError, RecursionError):
            return decode(value)
    return value
