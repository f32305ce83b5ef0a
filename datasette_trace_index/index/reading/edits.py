"""What tool calls changed in files."""

import re
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import json, structs

from ...model.edits import Edit
from ...model.paths import resolve_path
from ...model.semantic import MAX_INTEGER
from ..storage.search_text import as_words
from ..storage.sql import IDS, id_list, scalar
from ..storage.stored_edits import unpack_edits

_MOST_FOUND_BY_WORDS = 200
_REWRITES = re.compile(
    r"\b(?:(?:sed|perl) +(?:-\w+ +)*-\w*i|go +(?:get|mod +edit)"
    r"|(?:npm|pnpm|yarn|bun|uv|poetry|cargo) +(?:add|i|install|version)\b"
    r"|write_text\(|\.write\(|writeFileSync\(|Set-Content|Add-Content)"
)
# A script that ran has written its here-documents, whatever failed in it afterwards.
_FAILURE = """SELECT 1 FROM _items o WHERE o.call_item_id = i.item_id AND o.failed AND o.twin_of IS NULL
    AND (o.exit_code IS NULL OR json_array_length(i.value, '$.files'))"""
_IS_RECEIVED = "(SELECT standing > 0 FROM _sources WHERE source_id = i.source_id)"


def edits_by_item(db: sqlite3.Connection, item_ids: Iterable[int]) -> dict[int, list[Edit]]:
    """For those of the Items that have any."""
    sql = f"SELECT item_id, edits, value FROM _items WHERE item_id IN {IDS} AND edits IS NOT NULL"
    return {item_id: unpack_edits(*stored) for item_id, *stored in db.execute(sql, (id_list(item_ids),))}


class MadeEdit(NamedTuple):
    """An Edit that did not fail, with its paths resolved."""

    item_id: int
    session_id: int
    occurred_at: int | None
    repository: str | None  # the key of its Session's, if that is known
    edit: Edit
    is_received: bool = False  # so its path is another machine's


def edits_of_files_named(
    db: sqlite3.Connection, names: Iterable[str], until: int = MAX_INTEGER
) -> list[MadeEdit]:
    """Of the calls that changed a file with one of these last parts, in any folder and letter case."""
    named = f"SELECT item_id FROM _edits WHERE name IN {IDS}"
    return _made(db, named, json.encode([name.lower() for name in names]).decode(), until)


def first_edited_at(db: sqlite3.Connection) -> int:
    """No edit is older."""
    return int(scalar(db, "SELECT coalesce(min(created_at), 0) FROM _sessions"))


def edits_of_sessions(db: sqlite3.Connection, session_ids: Iterable[int]) -> list[MadeEdit]:
    sql = f"SELECT item_id FROM _items CROSS JOIN _edits USING (item_id) WHERE session_id IN {IDS}"
    return _made(db, sql, id_list(session_ids))


def edits_that_say(db: sqlite3.Connection, lines: Iterable[str]) -> list[MadeEdit]:
    """Of the calls that hold the words of any of these lines, in order."""
    phrases = " OR ".join(
        '"{}"'.format(as_words(line).replace('"', " ").replace("\0", " ")) for line in lines
    )
    sql = f"""SELECT item_id FROM item_search CROSS JOIN _edits ON item_id = item_search.rowid
              WHERE item_search MATCH ? LIMIT {_MOST_FOUND_BY_WORDS}"""
    return _made(db, sql, phrases) if phrases else []


class UnseenChange(NamedTuple):
    item_id: int
    session_id: int
    folder: str | None
    repository: str | None
    text: str
    is_received: bool


def unseen_changes(db: sqlite3.Connection, start: int, end: int) -> list[UnseenChange]:
    """What may have changed files between two times, with no Edit to show for it: a program that
    rewrites files, or a subagent whose trace is not indexed."""
    rows = db.execute(
        f"""SELECT i.item_id, s.session_id, working_directory, repository_key, t.text, {_IS_RECEIVED}, i.role
            FROM _sessions s CROSS JOIN _items i USING (session_id) CROSS JOIN timeline t USING (item_id)
            WHERE last_active_at >= ?1 AND created_at <= ?2 AND i.occurred_at BETWEEN ?1 AND ?2 AND NOT i.inherited
              AND t.text IS NOT NULL AND CASE i.role
                WHEN 'agent.tool_call.shell' THEN i.edits IS NULL
                WHEN 'subagent.report' THEN NOT EXISTS (SELECT 1 FROM _sessions WHERE native_id = i.peer) END""",
        (start, end),
    )
    changes = ((UnseenChange(*row), role) for *row, role in rows)
    return [change for change, role in changes if role == "subagent.report" or _REWRITES.search(change.text)]


def _made(db: sqlite3.Connection, item_ids: str, parameter: str, until: int = MAX_INTEGER) -> list[MadeEdit]:
    """Oldest first."""
    rows = db.execute(
        f"""SELECT item_id, session_id, occurred_at, repository_key, edits, value, {_IS_RECEIVED},
                   json_extract(value, '$.working_directory'), working_directory
            FROM _items i CROSS JOIN _sessions USING (session_id)
            WHERE item_id IN ({item_ids}) AND coalesce(occurred_at, 0) <= ? AND NOT EXISTS ({_FAILURE})""",
        (parameter, until),
    )
    made = [
        MadeEdit(item_id, session_id, occurred_at, repository, _resolved(edit, folders), is_received)
        for item_id, session_id, occurred_at, repository, packed, value, is_received, *folders in rows
        for edit in unpack_edits(packed, value)
    ]
    return sorted(made, key=lambda each: (each.occurred_at or 0, each.item_id))


def _resolved(edit: Edit, folders: list[str | None]) -> Edit:
    moved_from = edit.moved_from and resolve_path(edit.moved_from, *folders)
    return structs.replace(edit, path=resolve_path(edit.path, *folders), moved_from=moved_from)
