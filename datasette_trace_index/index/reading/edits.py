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
from ..storage.sql import IDS, column, id_list, scalar
from ..storage.stored_edits import unpack_edits

_MOST_FOUND_BY_WORDS = 200
_REWRITES = re.compile(
    r"\b(?:(?:sed|perl) +(?:-\w+ +)*-\w*i|go +(?:get|mod +edit)"
    r"|(?:npm|pnpm|yarn|bun|uv|poetry|cargo) +(?:add|i|install|version)\b"
    r"|write_text\(|\.write\(|writeFileSync\(|Set-Content|Add-Content)"
)
_DID_NOT_FAIL = "(SELECT failed FROM edits WHERE item_id = i.item_id) IS NOT 1"
_IS_RECEIVED = "(SELECT standing > 0 FROM _sources WHERE source_id = i.source_id)"


def edits_by_item(db: sqlite3.Connection, item_ids: Iterable[int]) -> dict[int, list[Edit]]:
    """For those of the Items that have any."""
    sql = f"SELECT item_id, edits, value FROM _items WHERE item_id IN {IDS} AND edits IS NOT NULL"
    return {item_id: unpack_edits(*stored) for item_id, *stored in db.execute(sql, (id_list(item_ids),))}


class Place(NamedTuple):
    """A file or a folder that a Session worked in."""

    path: str  # resolved
    repository: str | None  # the key of its Session's, if that is known
    is_received: bool  # so its path is another machine's


class MadeEdit(NamedTuple):
    """An Edit that did not fail, with its paths resolved."""

    item_id: int
    session_id: int
    occurred_at: int | None
    edit: Edit


def calls_on_files_named(
    db: sqlite3.Connection, names: Iterable[str], start: int = -MAX_INTEGER, end: int = MAX_INTEGER
) -> list[tuple[int, Place]]:
    """Each that changed a file with one of these last parts, in any folder and letter case, from `start` until before
    `end`; the latest first. One with no time is in every period. No hunk is read."""
    rows = db.execute(
        f"""SELECT item_id, resolved_path, repository_key, {_IS_RECEIVED}
            FROM _edits e CROSS JOIN _items i USING (item_id) CROSS JOIN _sessions USING (session_id)
            WHERE e.name IN {IDS} AND ifnull(occurred_at >= ?2 AND occurred_at < ?3, 1) AND {_DID_NOT_FAIL}
            ORDER BY ifnull(occurred_at, 0) DESC, item_id DESC""",
        (json.encode([name.lower() for name in names]).decode(), start, end),
    )
    return [(item_id, Place(*place)) for item_id, *place in rows]


def edits_of_calls(db: sqlite3.Connection, item_ids: Iterable[int]) -> list[MadeEdit]:
    """Oldest first."""
    rows = db.execute(
        f"""SELECT item_id, session_id, occurred_at, edits, value,
                   json_extract(value, '$.working_directory'), working_directory
            FROM _items CROSS JOIN _sessions USING (session_id) WHERE item_id IN {IDS}""",
        (id_list(item_ids),),
    )
    made = [
        MadeEdit(item_id, session_id, occurred_at, _resolved(edit, folders))
        for item_id, session_id, occurred_at, packed, value, *folders in rows
        for edit in unpack_edits(packed, value)
    ]
    return sorted(made, key=lambda each: (each.occurred_at or 0, each.item_id))


def edits_of_sessions(db: sqlite3.Connection, session_ids: Iterable[int]) -> list[MadeEdit]:
    sql = f"SELECT item_id FROM edits WHERE session_id IN {IDS} AND failed IS NOT 1"
    return edits_of_calls(db, column(db, sql, id_list(session_ids)))


def first_edited_at(db: sqlite3.Connection) -> int:
    """No edit is older."""
    return int(scalar(db, "SELECT coalesce(min(created_at), 0) FROM _sessions"))


def names_of_files_that_say(db: sqlite3.Connection, lines: Iterable[str]) -> set[str]:
    """Of those changed by a call that holds the words of any of these lines, in order."""
    phrases = " OR ".join(
        '"{}"'.format(as_words(line).replace('"', " ").replace("\0", " ")) for line in lines
    )
    sql = f"""SELECT name FROM item_search CROSS JOIN _edits ON item_id = item_search.rowid
              WHERE item_search MATCH ? LIMIT {_MOST_FOUND_BY_WORDS}"""
    return set(column(db, sql, phrases)) if phrases else set()


class UnseenChange(NamedTuple):
    item_id: int
    session_id: int
    text: str
    folder: Place


def unseen_changes(db: sqlite3.Connection, start: int, end: int) -> list[UnseenChange]:
    """What may have changed files between two times, with no Edit to show for it: a program that
    rewrites files, or a subagent whose trace is not indexed."""
    rows = db.execute(
        f"""SELECT i.item_id, s.session_id, t.text, i.role, ifnull(working_directory, ''), repository_key, {_IS_RECEIVED}
            FROM _sessions s CROSS JOIN _items i USING (session_id) CROSS JOIN timeline t USING (item_id)
            WHERE last_active_at >= ?1 AND created_at <= ?2 AND i.occurred_at BETWEEN ?1 AND ?2 AND NOT i.inherited
              AND t.text IS NOT NULL AND CASE i.role
                WHEN 'agent.tool_call.shell' THEN i.edits IS NULL
                WHEN 'subagent.report' THEN NOT EXISTS (SELECT 1 FROM _sessions WHERE native_id = i.peer) END""",
        (start, end),
    )
    return [
        UnseenChange(item_id, session_id, text, Place(*folder))
        for item_id, session_id, text, role, *folder in rows
        if role == "subagent.report" or _REWRITES.search(text)
    ]


def _resolved(edit: Edit, folders: list[str | None]) -> Edit:
    moved_from = edit.moved_from and resolve_path(edit.moved_from, *folders)
    return structs.replace(edit, path=resolve_path(edit.path, *folders), moved_from=moved_from)
