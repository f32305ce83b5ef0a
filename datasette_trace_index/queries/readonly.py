"""Running SQL that somebody else wrote. SQLite's authorizer lets it read and nothing more."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from ..index.storage.database import create_schema
from .errors import BadQuery
from .macros import RAISED
from .query import Query

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE}
# FTS5 asks for the first by itself; the others list a relation's columns.
_HARMLESS_PRAGMAS = {"data_version", "table_info", "table_xinfo"}
_HARMFUL_FUNCTIONS = {"load_extension", "fts3_tokenizer"}
_SELECT = re.compile(r"(?:\s|--[^\n]*+|/\*.*?\*/)*+(?:select|with|values)\b", re.IGNORECASE | re.DOTALL)
_ONLY_READS = "a query can only read: it cannot write, attach a database or run a pragma"
_STEPS_BETWEEN_SIGNALS = 20_000


def _is_allowed(action: int, first: str, second: str) -> bool:
    if action == sqlite3.SQLITE_READ:
        return not first.startswith("pragma_") or first.removeprefix("pragma_") in _HARMLESS_PRAGMAS
    if action == sqlite3.SQLITE_FUNCTION:
        return second not in _HARMFUL_FUNCTIONS
    if action == sqlite3.SQLITE_PRAGMA:
        return first in _HARMLESS_PRAGMAS
    # Opening a virtual table asks leave to update the schema, which no statement of ours could do.
    return action in _READING or (action, first) == (sqlite3.SQLITE_UPDATE, "sqlite_master")


class ReadOnlySql:
    """Takes over a connection, which can only read from then on."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._refused = False
        db.set_authorizer(self._authorize)
        # Python handles Ctrl-C only while it runs code of its own.
        db.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)
        db.text_factory = lambda text: text.decode(errors="replace")

    def execute(self, sql: str, parameters: Mapping[str, Any]) -> sqlite3.Cursor:
        self._refused = False
        return self._db.execute(sql, parameters)

    def explain(self, error: sqlite3.Error) -> str:
        if raised := RAISED.search(str(error)):
            return raised[0]
        return _ONLY_READS if self._refused or "may not be modified" in str(error) else str(error)

    def _authorize(self, action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if _is_allowed(action, (first or "").lower(), (second or "").lower()):
            return sqlite3.SQLITE_OK
        self._refused = True
        return sqlite3.SQLITE_DENY


@contextmanager
def empty_index() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        create_schema(db, journal_mode="MEMORY")
        yield db


def check(query: Query, db: sqlite3.Connection) -> None:
    """Raises BadQuery unless it is one SELECT that the index can answer. It is compiled, and never run."""
    if not _SELECT.match(query.sql):
        raise BadQuery(f"{_ONLY_READS}, so its SQL starts with SELECT or WITH")
    guarded = ReadOnlySql(db)
    try:
        guarded.execute(f"EXPLAIN {query.sql}", dict.fromkeys(query.parameters, ""))
    except sqlite3.Error as error:
        raise BadQuery(guarded.explain(error)) from error
