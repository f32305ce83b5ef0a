"""Small pieces that the index's SQL shares."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

import msgspec

PAGE_BYTES = 8192
# Follows IN, and takes `id_list(...)` as its one parameter.
IDS = "(SELECT value FROM json_each(?))"


def id_list(ids: Iterable[int]) -> str:
    return msgspec.json.encode(list(ids)).decode()


def chunked(ids: list[int], size: int = 5000) -> Iterator[list[int]]:
    return (ids[start : start + size] for start in range(0, len(ids), size))


def in_groups(statement: str, rows: Sequence[Sequence[object]]) -> Iterator[tuple[str, list[object]]]:
    """SQL and parameters that give `rows` as the VALUES list at the statement's `{}`.

    Many rows go at once, as SQLite opens every index anew for each statement. They go in a few fixed
    sizes, so that each is prepared once.
    """
    done = 0
    for size in (128, 16, 4, 1):
        while len(rows) - done >= size:
            yield (
                _with_values(statement, len(rows[0]), size),
                list(chain.from_iterable(rows[done : done + size])),
            )
            done += size


def insert_rows(db: sqlite3.Connection, statement: str, rows: Sequence[Sequence[object]]) -> None:
    """The statement should say OR FAIL or the like: the default, OR ABORT, copies each page that it touches."""
    for sql, parameters in in_groups(statement, rows):
        db.execute(sql, parameters)


@cache
def _with_values(statement: str, width: int, rows: int) -> str:
    return statement.format("VALUES " + ",".join([f"({','.join('?' * width)})"] * rows))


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


def get_meta(db: sqlite3.Connection, key: str) -> Any:
    return scalar(db, "SELECT value FROM _meta WHERE key = ?", key)


def set_meta(db: sqlite3.Connection, key: str, value: object) -> None:
    """Writes nothing if the value is as it was."""
    if get_meta(db, key) != value:
        db.execute("INSERT OR REPLACE INTO _meta VALUES (?, ?)", (key, value))
