"""Small pieces that the index's SQL shares."""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

import msgspec

PAGE_BYTES = 16384
# Follows IN, and takes `id_list(...)` as its one parameter.
IDS = "(SELECT value FROM json_each(?))"

# The values of several rows, one row after another: the quickest form to send, to give ids to and to bind.
Rows = list[Any]
_T = TypeVar("_T")
# SQLite stores NaN as NULL. Python binds it nine times as fast as None, for which it first seeks an adapter.
_NULL = float("nan")


class Table:
    """The columns that are written to a table. `rows[table.at[name]]` is one of them."""

    def __init__(self, insert: str, *columns: str) -> None:
        """`insert` should say OR FAIL or the like: the default, OR ABORT, copies each page that it touches."""
        self.columns = columns
        self.at = {name: slice(place, None, len(columns)) for place, name in enumerate(columns)}
        self._statement = f"{insert} ({', '.join(columns)}) {{}}"

    def insert(self, db: sqlite3.Connection, rows: Rows) -> None:
        rows = [_NULL if value is None else value for value in rows]
        for sql, values in in_groups(self._statement, question_marks(len(self.columns)), rows):
            db.execute(sql, values)


def id_list(ids: Iterable[int]) -> str:
    return msgspec.json.encode(list(ids)).decode()


def chunked(values: list[_T], size: int = 5000) -> Iterator[list[_T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def in_groups(statement: str, row: str, rows: Rows) -> Iterator[tuple[str, Rows]]:
    """SQL and parameters that give `rows` as the VALUES list at the statement's `{}`, each spelt `row`.

    Many rows go at once, as SQLite opens every index anew for each statement. They go in a few fixed
    sizes, so that each is prepared once.
    """
    width, done = row.count("?"), 0
    for size in (64, 8, 1):
        while len(rows) - done >= size * width:
            yield _with_values(statement, row, size), rows[done : done + size * width]
            done += size * width


def question_marks(count: int) -> str:
    return ", ".join("?" * count)


@cache
def _with_values(statement: str, row: str, rows: int) -> str:
    return statement.format("VALUES " + ",".join([f"({row})"] * rows))


def column(db: sqlite3.Connection, sql: str, *parameters: object) -> list[Any]:
    return [row[0] for row in db.execute(sql, parameters)]


def scalar(db: sqlite3.Connection, sql: str, *parameters: object) -> Any:
    """The first value of the first row, or None."""
    row = db.execute(sql, parameters).fetchone()
    return None if row is None else row[0]


def dicts(db: sqlite3.Connection, sql: str, *parameters: object) -> list[dict[str, Any]]:
    cursor = db.execute(sql, parameters)
    names = [description[0] for description in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def has_table(db: sqlite3.Connection, name: str) -> bool:
    return bool(scalar(db, "SELECT 1 FROM sqlite_master WHERE name = ?", name))


def swap_ids(db: sqlite3.Connection, table: str, id_column: str, one: int, other: int) -> None:
    """By way of 0, which no row has."""
    for old, new in ((one, 0), (other, one), (0, other)):
        db.execute(f"UPDATE {table} SET {id_column} = ? WHERE {id_column} = ?", (new, old))


def get_meta(db: sqlite3.Connection, key: str) -> Any:
    return scalar(db, "SELECT value FROM _meta WHERE key = ?", key)


def set_meta(db: sqlite3.Connection, key: str, value: object) -> None:
    """Writes nothing if the value is as it was."""
    if get_meta(db, key) != value:
        db.execute("INSERT OR REPLACE INTO _meta VALUES (?, ?)", (key, value))
