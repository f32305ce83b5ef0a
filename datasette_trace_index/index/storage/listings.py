"""`item_search`, `_commands` and `_touches`: they list each Item that is neither hidden nor inherited."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from msgspec import Struct

from .search_text import TOOL_ROLES, UNSEARCHED_ROLES, call_text, indexed
from .sql import IDS, Rows, Table, chunked, id_list
from .stored_calls import StoredCall, decode_call

_LISTED = f"""
    SELECT item_id, role, CASE WHEN blob_id IS NULL THEN CAST(value AS BLOB)
                          ELSE (SELECT CAST(text AS BLOB) FROM _blobs WHERE blob_id = i.blob_id) END
    FROM _items i
    WHERE item_id IN {IDS} AND twin_of IS NULL AND NOT inherited
      AND role NOT IN ({", ".join(map(repr, sorted(UNSEARCHED_ROLES)))})
      AND (blob_id IS NOT NULL OR role GLOB 'agent.tool_call*')
    ORDER BY item_id
"""
_COMMANDS = Table("INSERT OR FAIL INTO _commands", "item_id", "number", "program", "command")
_TOUCHES = Table("INSERT OR FAIL INTO _touches", "item_id", "number", "path", "action")
_MAX_COMMAND_LENGTH = 2000
# Rows past this much are not kept in memory, but made again from the index.
MAX_WAITING_BYTES = 32 << 20
_READ_TOGETHER_BYTES = 1 << 20


def create_search_table(db: sqlite3.Connection) -> None:
    db.execute(
        "CREATE VIRTUAL TABLE item_search USING"
        " fts5(text, tool_text, content='', tokenize='unicode61 remove_diacritics 2')"
    )
    # Each commit makes a segment. A few dozen hardly slow a search, and merging them slows a build.
    settings = {"rank": "bm25(10.0, 1.0)", "hashsize": 16 << 20, "automerge": 48, "crisismerge": 96}
    db.executemany("INSERT INTO item_search (item_search, rank) VALUES (?, ?)", settings.items())


def list_everything(db: sqlite3.Connection) -> None:
    """Fill all three afresh, with a new search table that holds no trace of deleted words."""
    db.execute("DROP TABLE IF EXISTS item_search")
    db.execute("DELETE FROM _commands")
    db.execute("DELETE FROM _touches")
    create_search_table(db)
    list_items(db)


def list_items(db: sqlite3.Connection) -> None:
    """Every one, where none is listed yet."""
    listings = Listings(db)
    cursor = db.execute("SELECT item_id FROM _items ORDER BY 1")
    while rows := cursor.fetchmany(20_000):
        listings.pending.update(row[0] for row in rows)
        listings.publish()


class Listed(Struct):
    """Some Items' rows in the three tables. Each row opens with its Item."""

    words: Rows = []  # then `text` and `tool_text`
    commands: Rows = []
    touches: Rows = []

    def add(self, item: int, role: str, content: bytes) -> None:
        """`content` is the published text, or a tool call's stored value."""
        if role == "tool.output":
            self.words += item, "", indexed(content)
        elif role in TOOL_ROLES:
            call = decode_call(content)
            self.words += item, "", indexed(call_text(call).encode())
            if call.shell_fragments:
                self._add_commands(item, call)
            for number, file in enumerate(call.files):
                self.touches += item, number, file.path, file.action
        elif role not in UNSEARCHED_ROLES:
            self.words += item, indexed(content), ""

    def _add_commands(self, item: int, call: StoredCall) -> None:
        number = 0
        for fragment in call.shell_fragments:
            script, before = fragment.text.value.encode(), number
            for statement in fragment.statements:
                for invocation in statement.invocations:
                    # Bounded, as nested statements would repeat the script once for each level.
                    start = statement.range.start
                    text = script[start : min(statement.range.end, start + _MAX_COMMAND_LENGTH)]
                    self.commands += item, number, invocation.program, text.decode("utf-8", "ignore")
                    number += 1
            if number == before:
                self.commands += item, number, None, fragment.text.value[:_MAX_COMMAND_LENGTH]
                number += 1

    def extend(self, other: "Listed", id_of: Callable[[int], Any]) -> None:
        for own, rows, width in (
            (self.words, other.words, 3),
            (self.commands, other.commands, 4),
            (self.touches, other.touches, 4),
        ):
            rows[::width] = map(id_of, rows[::width])
            own += rows


class Listings:
    """Items wait until their ownership is settled, so that replayed history is never indexed.

    A new Item brings its rows. One in `pending` is listed from the index, as it then stands.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.pending: set[int] = set()
        self._waiting = Listed()
        self._waiting_ids: set[int] = set()
        self._waiting_bytes = 0

    def add(self, listed: Listed, id_of: Callable[[int], Any], size: int) -> None:
        self._waiting_bytes += size
        if self._waiting_bytes > MAX_WAITING_BYTES:
            self.pending.update(map(id_of, listed.words[::3]))
        else:
            self._waiting.extend(listed, id_of)
            self._waiting_ids.update(listed.words[::3])

    def withdraw(self, item_ids: Iterable[int]) -> None:
        """Call before Items change or go. Whatever then has those ids is listed by `publish`."""
        changing = set(item_ids) - self.pending
        listed = changing - self._waiting_ids
        for stored in self._stored(listed):
            self.db.executemany(
                "INSERT INTO item_search (item_search, rowid, text, tool_text) VALUES ('delete', ?, ?, ?)",
                _each(stored.words, 3),
            )
        for table in ("_commands", "_touches") if listed else ():
            self.db.execute(f"DELETE FROM {table} WHERE item_id IN {IDS}", (id_list(listed),))
        self.pending |= changing

    def publish(self) -> None:
        waiting, outdated = self._waiting, self._waiting_ids & self.pending
        self._waiting, self._waiting_ids, self._waiting_bytes = Listed(), set(), 0
        if outdated:
            waiting = Listed(
                _without(waiting.words, 3, outdated),
                _without(waiting.commands, 4, outdated),
                _without(waiting.touches, 4, outdated),
            )
        for listed in chain([waiting], self._stored(self.pending)):
            self._insert(listed)
        self.pending.clear()

    def _stored(self, item_ids: set[int]) -> Iterator[Listed]:
        """In ascending order, or FTS5 starts a new segment at each step back."""
        for ids in chunked(sorted(item_ids)):
            listed, size = Listed(), 0
            for item_id, role, content in self.db.execute(_LISTED, (id_list(ids),)):
                listed.add(item_id, role, content)
                if (size := size + len(content)) > _READ_TOGETHER_BYTES:
                    yield listed
                    listed, size = Listed(), 0
            yield listed

    def _insert(self, listed: Listed) -> None:
        self.db.executemany(
            "INSERT INTO item_search (rowid, text, tool_text) VALUES (?, ?, ?)", _each(listed.words, 3)
        )
        _COMMANDS.insert(self.db, listed.commands)
        _TOUCHES.insert(self.db, listed.touches)


def _each(rows: Rows, width: int) -> Iterator[tuple[Any, ...]]:
    return zip(*[iter(rows)] * width, strict=True)


def _without(rows: Rows, width: int, item_ids: set[int]) -> Rows:
    return list(chain.from_iterable([row for row in _each(rows, width) if row[0] not in item_ids]))
