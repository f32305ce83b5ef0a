"""The commits and pull requests that Sessions made."""

import sqlite3
from collections.abc import Iterable

from msgspec import Struct, json

from ...shell.commits import commits_made
from ..storage.sql import IDS, id_list
from ..storage.stored_calls import decode_call


class MadeCommit(Struct):
    """A row of the relation `commits`."""

    item_id: int
    session_id: int
    occurred_at: int | None
    hash: str | None
    subject: str | None
    pull_request: str | None


_SELECT = f"SELECT {', '.join(MadeCommit.__struct_fields__)} FROM commits"


def commits_of_sessions(db: sqlite3.Connection, session_ids: Iterable[int]) -> list[MadeCommit]:
    rows = db.execute(
        f"{_SELECT} WHERE session_id IN {IDS} ORDER BY occurred_at, item_id", (id_list(session_ids),)
    )
    return [MadeCommit(*row) for row in rows]


def commits_with_subjects(db: sqlite3.Connection, subjects: Iterable[str]) -> list[MadeCommit]:
    sql = f"{_SELECT} WHERE subject IN {IDS}"
    return [MadeCommit(*row) for row in db.execute(sql, (json.encode(list(subjects)).decode(),))]


def commits_under_way(db: sqlite3.Connection, start: int, end: int) -> list[MadeCommit]:
    """Those that calls between two times set out to make, where the trace ends before their output.
    So it is when a commit's own hook copies the trace, or asks."""
    rows = db.execute(
        """SELECT item_id, session_id, occurred_at, value FROM _sessions CROSS JOIN _items i USING (session_id)
           WHERE last_active_at BETWEEN ?1 AND ?2 AND occurred_at >= ?1 AND role = 'agent.tool_call.shell'
             AND NOT inherited AND NOT EXISTS (SELECT 1 FROM _items WHERE call_item_id = i.item_id)""",
        (start, end),
    )
    return [
        MadeCommit(item_id, session_id, occurred_at, *commit)
        for item_id, session_id, occurred_at, value in rows
        for commit in commits_made(decode_call(value).shell_fragments, "", failed=False)
    ]
