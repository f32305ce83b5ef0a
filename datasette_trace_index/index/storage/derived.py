"""Rows that follow from a stored Item: its words for search, its commands, files, edits and commits.

Only an Item that is neither hidden nor inherited has any, so replayed history is never found or counted twice.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import chain

from ...model.paths import file_name, resolve_path
from ...shell.programs import programs_run
from .commits import calls_answered_by, derive_commits
from .passages import create_passages, derive_passages, withdraw_passages
from .search_text import UNSEARCHED_ROLES, call_text, indexed, tells_of_an_error
from .sql import IDS, Table, chunked, column, id_list
from .stored_calls import MAX_COMMAND_LENGTH, StoredCall, decode_call
from .stored_edits import decode_edits

_COMMANDS = Table("INSERT OR FAIL INTO _commands", "item_id", "number", "program", "command")
_TOUCHES = Table(
    "INSERT OR FAIL INTO _touches", "item_id", "number", "path", "resolved_path", "name", "action"
)
_EDITS = Table("INSERT OR FAIL INTO _edits", "item_id", "resolved_path", "name", "added", "removed")
_TABLE_NAMES = ("_commands", "_touches", "_edits", "_commits")
# In ascending order, or FTS5 starts a new segment at each step back.
_CONTENT = f"""
    SELECT item_id, role,
        iif(blob_id IS NULL, CAST(value AS BLOB), (SELECT CAST(text AS BLOB) FROM _blobs WHERE blob_id = i.blob_id)),
        iif(blob_id IS NULL, (SELECT working_directory FROM _sessions WHERE session_id = i.session_id), NULL),
        edits
    FROM _items i
    WHERE item_id IN {IDS} AND twin_of IS NULL AND NOT inherited
      AND role NOT IN ({", ".join(map(repr, sorted(UNSEARCHED_ROLES - {"runtime.notice"})))})
      AND (blob_id IS NOT NULL OR role GLOB 'agent.tool_call*')
    ORDER BY item_id
"""

Row = tuple[object, ...]


def create_search_tables(db: sqlite3.Connection) -> None:
    create_passages(db)
    db.execute(
        "CREATE VIRTUAL TABLE item_search USING"
        " fts5(text, tool_text, content='', tokenize='unicode61 remove_diacritics 2')"
    )
    # Each commit makes a segment. A few dozen hardly slow a search, and merging them slows a build.
    settings = {"rank": "bm25(10.0, 1.0)", "hashsize": 16 << 20, "automerge": 48, "crisismerge": 96}
    db.executemany("INSERT INTO item_search (item_search, rank) VALUES (?, ?)", settings.items())


def derive_all(db: sqlite3.Connection) -> None:
    """Make every row afresh, with new search tables that hold no trace of deleted words."""
    db.execute("DROP TABLE IF EXISTS item_search")
    create_search_tables(db)
    for name in _TABLE_NAMES:
        db.execute(f"DELETE FROM {name}")
    _derive(db, column(db, "SELECT item_id FROM _items ORDER BY 1"))
    derive_passages(db, column(db, "SELECT session_id FROM _sessions"))


def derive_calls(db: sqlite3.Connection) -> None:
    """In a database that has no such rows yet, and that nobody will search."""
    sql = "SELECT item_id FROM _items WHERE role GLOB 'agent.tool_call*' OR role = 'runtime.notice'"
    _derive(db, column(db, sql), is_searched=False)


class DerivedRows:
    """New and changed Items wait in `pending` until it is settled which of them count."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.pending: set[int] = set()
        self._losing_outputs: set[int] = set()  # calls
        self._losing_passages: set[int] = set()  # Sessions

    def withdraw(self, item_ids: Iterable[int]) -> None:
        """Call before Items change or go. Whatever then has those ids gets its rows from `publish`."""
        changing = sorted(set(item_ids) - self.pending)
        for ids in chunked(changing):
            self._losing_outputs.update(calls_answered_by(self.db, ids))
            self._losing_passages.update(withdraw_passages(self.db, ids))
            self.db.executemany(
                "INSERT INTO item_search (item_search, rowid, text, tool_text) VALUES ('delete', ?, ?, ?)",
                (words for words, *_ in _read(self.db, ids)),
            )
            for name in _TABLE_NAMES:
                self.db.execute(f"DELETE FROM {name} WHERE item_id IN {IDS}", (id_list(ids),))
        self.pending.update(changing)

    def publish(self, settled: set[int]) -> None:
        """`settled` is the Sessions whose Items, Loops or names may have changed."""
        _derive(self.db, sorted(self.pending))
        derive_commits(self.db, self._losing_outputs)
        derive_passages(self.db, settled | self._losing_passages)
        self.pending.clear()
        self._losing_passages.clear()
        self._losing_outputs.clear()


def _derive(db: sqlite3.Connection, item_ids: list[int], *, is_searched: bool = True) -> None:
    rows: dict[Table, list[Row]] = {}

    def search_rows(ids: list[int]) -> Iterator[Row]:
        for words, call, folder, edits in _read(db, ids):
            if is_searched:
                yield words
            for table, row in _call_rows(call, folder, edits) if call else ():
                rows.setdefault(table, []).append((words[0], *row))

    for ids in chunked(item_ids):
        db.executemany("INSERT INTO item_search (rowid, text, tool_text) VALUES (?, ?, ?)", search_rows(ids))
        while rows:
            table, its_rows = rows.popitem()
            table.insert(db, list(chain.from_iterable(its_rows)))
        derive_commits(db, {*ids, *calls_answered_by(db, ids)})


def _read(
    db: sqlite3.Connection, item_ids: list[int]
) -> Iterator[tuple[Row, StoredCall | None, str | None, str | None]]:
    """Each Item's row of `item_search`; and for a tool call, the call, its Session's folder and its edits."""
    for item_id, role, content, folder, edits in db.execute(_CONTENT, (id_list(item_ids),)):
        if role.startswith("agent.tool_call"):
            call = decode_call(content)
            yield (item_id, "", indexed(call_text(call).encode())), call, folder, edits
        elif role == "tool.output":
            yield (item_id, "", indexed(content)), None, None, None
        elif role != "runtime.notice" or tells_of_an_error(content):
            yield (item_id, indexed(content), ""), None, None, None


def _call_rows(call: StoredCall, folder: str | None, edits: str | None) -> Iterator[tuple[Table, Row]]:
    """Each row without its first column, the Item."""
    for number, command in enumerate(_commands(call)):
        yield _COMMANDS, (number, *command)
    changes = list(_changed_files(edits, call.working_directory, folder)) if edits else []
    yield from ((_EDITS, row) for row in changes)
    # A shell call names no files, but its here-documents tell of some that it wrote.
    files = [(file.path, file.action) for file in call.files] or [(path, "write") for path, *_ in changes]
    for number, (path, action) in enumerate(files):
        resolved = resolve_path(path, call.working_directory, folder)
        yield _TOUCHES, (number, path, resolved, file_name(resolved), action)


def _changed_files(edits: str, *folders: str | None) -> Iterator[tuple[str, str, int, int]]:
    """A row for each file, however often the call changes it. A move changes two."""
    counts: dict[str, tuple[int, int]] = {}
    for edit in decode_edits(edits):
        if edit.moved_from:
            counts.setdefault(resolve_path(edit.moved_from, *folders), (0, 0))
        path = resolve_path(edit.path, *folders)
        added, removed = counts.get(path, (0, 0))
        counts[path] = added + edit.added, removed + edit.removed
    return ((path, file_name(path), *its) for path, its in counts.items())


def _commands(call: StoredCall) -> Iterator[tuple[str | None, str]]:
    """Each program with its statement. A script in which none was found stands whole."""
    for fragment in call.shell_fragments:
        script = fragment.text.value.encode()
        if not any(statement.invocations for statement in fragment.statements):
            yield None, fragment.text.value[:MAX_COMMAND_LENGTH]
        for statement in fragment.statements:
            # Bounded, as nested statements would repeat the script once for each level.
            start, end = statement.range.start, statement.range.end
            text = script[start : min(end, start + MAX_COMMAND_LENGTH)].decode(errors="ignore")
            for invocation in statement.invocations:
                for run in programs_run(invocation):
                    yield run.program, text
