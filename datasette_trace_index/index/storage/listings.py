"""`item_search`, `_commands` and `_touches`: they list each Item that is neither hidden nor inherited."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from .search_text import TOOL_ROLES, UNSEARCHED_ROLES, call_text, indexed
from .sql import IDS, chunked, id_list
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
_MAX_COMMAND_LENGTH = 2000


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
    listings = Listings(db)
    listings.pending.update(item_id for (item_id,) in db.execute("SELECT item_id FROM _items"))
    listings.publish()


class Listings:
    """Items wait in `pending` until their ownership is settled, so that replayed history is never indexed."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.pending: set[int] = set()

    def withdraw(self, item_ids: Iterable[int]) -> None:
        """Call before Items change or go. Whatever then has those ids is listed by `publish`."""
        listed = sorted(set(item_ids) - self.pending)
        for ids in chunked(listed):
            self.db.executemany(
                "INSERT INTO item_search (item_search, rowid, text, tool_text) VALUES ('delete', ?, ?, ?)",
                self._search_rows(ids, [], []),
            )
        for table in ("_commands", "_touches") if listed else ():
            self.db.execute(f"DELETE FROM {table} WHERE item_id IN {IDS}", (id_list(listed),))
        self.pending.update(listed)

    def publish(self) -> None:
        # In ascending order, or FTS5 starts a new segment at each step back.
        for ids in chunked(sorted(self.pending)):
            commands: list[tuple[Any, ...]] = []
            touches: list[tuple[Any, ...]] = []
            self.db.executemany(
                "INSERT INTO item_search (rowid, text, tool_text) VALUES (?, ?, ?)",
                self._search_rows(ids, commands, touches),
            )
            self.db.executemany("INSERT INTO _commands VALUES (?, ?, ?, ?)", commands)
            self.db.executemany("INSERT INTO _touches VALUES (?, ?, ?, ?)", touches)
        self.pending.clear()

    def _search_rows(
        self, item_ids: list[int], commands: list[tuple[Any, ...]], touches: list[tuple[Any, ...]]
    ) -> Iterator[tuple[int, bytes | str, bytes | str]]:
        for item_id, role, content in self.db.execute(_LISTED, (id_list(item_ids),)):
            if role not in TOOL_ROLES:
                yield item_id, indexed(content), ""
            elif role == "tool.output":
                yield item_id, "", indexed(content)
            else:
                call = decode_call(content)
                if call.shell_fragments:
                    commands += _commands(item_id, call)
                for number, file in enumerate(call.files):
                    touches.append((item_id, number, file.path, file.action))
                yield item_id, "", indexed(call_text(call).encode())


def _commands(item_id: int, call: StoredCall) -> list[tuple[int, int, str | None, str]]:
    rows: list[tuple[int, int, str | None, str]] = []
    for fragment in call.shell_fragments:
        script, before = fragment.text.value.encode(), len(rows)
        for statement in fragment.statements:
            for invocation in statement.invocations:
                # Bounded, as nested statements would repeat the script once for each level.
                start = statement.range.start
                text = script[start : min(statement.range.end, start + _MAX_COMMAND_LENGTH)]
                rows.append((item_id, len(rows), invocation.program, text.decode("utf-8", "ignore")))
        if len(rows) == before:
            rows.append((item_id, before, None, fragment.text.value[:_MAX_COMMAND_LENGTH]))
    return rows
