"""The commits and pull requests that Sessions made."""

import sqlite3
from collections.abc import Iterable

from msgspec import Struct, json

from ..storage.sql import IDS, id_list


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
