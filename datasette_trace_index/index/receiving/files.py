"""Telling a received file from any other, and opening it so that it reads like one of today's format.

It is never migrated, which would run its triggers. Temporary views stand in for its tables instead.
"""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Literal

from ...sources.stores import database_stamp, open_database
from ...sources.streams import open_source
from ..archive import opening as archives
from ..storage import database as indexes
from ..storage.sql import scalar

Kind = Literal["archive", "index"]
# For each table its columns, as `name` or `name=SQL`. The SQL stands in where an earlier format lacks the column.
Tables = Mapping[str, str]

REPLACED = "it changed while it was read; the next build tries it again"

_KINDS: dict[int, Kind] = {archives.APPLICATION_ID: "archive", indexes.APPLICATION_ID: "index"}
_FORMATS = {"archive": archives.FORMAT, "index": indexes.FORMAT}
_APPLICATION_ID = slice(68, 72)  # in SQLite's header


def kind_of(path: str) -> Kind | None:
    """A snapshot is an index."""
    with suppress(OSError), open_source(path, decompress=False) as stream:
        header = stream.read(_APPLICATION_ID.stop)
        return _KINDS.get(int.from_bytes(header[_APPLICATION_ID])) if header.startswith(b"SQLite") else None
    return None


@contextmanager
def open_received(path: str, kind: Kind, tables: Tables) -> Iterator[sqlite3.Connection]:
    """Query it within `blaming_the_file`."""
    with ExitStack() as stack:
        with blaming_the_file():
            db = stack.enter_context(open_database(path))
            db.text_factory = str
            db.execute("PRAGMA trusted_schema = OFF")
            found = scalar(db, "PRAGMA user_version")
            # SQLite notices a missing page, but reads the missing end of one as zeros.
            if os.path.getsize(path) % scalar(db, "PRAGMA page_size"):
                raise ValueError("it ends within a page")
            if found > _FORMATS[kind]:
                raise OSError(f"a newer trace-index wrote it, in storage format {found}; upgrade to read it")
            made_by = dict(db.execute("SELECT lower(name), sql FROM sqlite_master WHERE type != 'trigger'"))
            for table, columns in tables.items():
                _stand_in(db, table, made_by.get(table), columns.split(), is_first_format=found == 1)
        yield db


class KeptOpen:
    """The file that was read last, as opening one costs more than reading a small Session."""

    def __init__(self) -> None:
        self._opened, self._path = ExitStack(), ""

    @contextmanager
    def reading(self, path: str, kind: Kind, tables: Tables) -> Iterator[sqlite3.Connection]:
        if path != self._path:
            self.close()
            self._stamp = database_stamp(path)
            self._db = self._opened.enter_context(open_received(path, kind, tables))
            self._path = path
        try:
            yield self._db
        finally:
            if database_stamp(path) != self._stamp:
                self._path = ""
                self._opened.close()  # which raises, unless SQLite kept the reading to one state

    def close(self) -> None:
        self._path = ""
        with suppress(OSError):  # a change since the last reading spoils none
            self._opened.close()


@contextmanager
def blaming_the_file() -> Iterator[None]:
    """As OSError, which fails this file alone. A build takes SQLite's own errors for the fault of its index."""
    try:
        yield
    except (sqlite3.Error, ValueError, TypeError, LookupError, RecursionError) as error:
        raise OSError(
            f"it is damaged or not wholly copied ({error}); the next build tries it again"
        ) from error


def _stand_in(
    db: sqlite3.Connection, table: str, made_by: str | None, columns: list[str], *, is_first_format: bool
) -> None:
    """A view for a table that lacks columns. One that is not there at all is empty."""
    if made_by and not made_by.startswith("CREATE TABLE "):
        raise OSError(f"trace-index did not write it: {table} is not a plain table")
    # Without generated columns, which are the file's own SQL.
    present = {row[1] for row in db.execute(f"PRAGMA main.table_info({table})")}
    if is_first_format:
        present.discard("origin")  # it meant something else
    wanted = {name: earlier for name, _, earlier in (each.partition("=") for each in columns)}
    if wanted.keys() <= present:
        return
    selected = ", ".join(
        name if name in present else f"{earlier if earlier and made_by else 'NULL'} AS {name}"
        for name, earlier in wanted.items()
    )
    db.execute(
        f"CREATE TEMP VIEW {table} AS SELECT {selected} {f'FROM main.{table}' if made_by else 'WHERE 0'}"
    )
