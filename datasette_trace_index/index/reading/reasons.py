"""Why a call was made: what the person had asked for, and what the agent had just said."""

import sqlite3
from bisect import bisect_right
from functools import cache
from typing import NamedTuple

from ..storage.origins import IS_OURS
from ..storage.sql import column, scalar
from .sessions import find_session, top_session

_ITEMS_NEARBY = 40


class _Request(NamedTuple):
    position: int
    occurred_at: int
    item_id: int


class Reasons:
    """It remembers what it has read, so it is for one state of the index."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.session = cache(lambda session_id: find_session(db, session_id))
        self.top_session = cache(lambda session_id: top_session(db, self.session(session_id)))
        self._requests = cache(self._read_requests)

    def request(self, item_id: int) -> int | None:
        """The person's latest request before an Item; for a subagent's, the one that its parent was working on."""
        sql = "SELECT session_id, position, coalesce(occurred_at, 0) FROM _items WHERE item_id = ?"
        session_id, position, occurred_at = self._db.execute(sql, (item_id,)).fetchone()
        top = self.top_session(session_id).session_id
        requests = self._requests(top)
        if top == session_id:
            earlier = requests[: bisect_right(requests, position, key=lambda request: request.position)]
        else:
            # A subagent can work on in the background while the person asks for something else.
            began = self.session(session_id).created_at or occurred_at
            earlier = [request for request in requests if request.occurred_at <= began]
        return earlier[-1].item_id if earlier else None

    def remark(self, item_id: int) -> int | None:
        """The agent's last words or thoughts before an Item, in the same Loop."""
        sql = f"""SELECT said.item_id FROM _items i CROSS JOIN _items said USING (session_id, loop_id)
                  WHERE i.item_id = ? AND said.position BETWEEN i.position - {_ITEMS_NEARBY} AND i.position
                    AND said.role IN ('agent.commentary', 'agent.reasoning') AND said.blob_id IS NOT NULL
                    AND said.twin_of IS NULL ORDER BY said.position DESC LIMIT 1"""
        found: int | None = scalar(self._db, sql, item_id)
        return found

    def answer(self, request_item_id: int) -> int | None:
        """The final answer to a request."""
        sql = (
            "SELECT answer_item_id FROM loops WHERE loop_id = (SELECT loop_id FROM _items WHERE item_id = ?)"
        )
        found: int | None = scalar(self._db, sql, request_item_id)
        return found

    def text(self, item_id: int | None) -> str | None:
        found: str | None = scalar(self._db, "SELECT text FROM timeline WHERE item_id = ?", item_id)
        return found

    def _read_requests(self, session_id: int) -> list[_Request]:
        rows = self._db.execute(
            """SELECT position, coalesce(occurred_at, 0), item_id FROM _items
               WHERE item_id IN (SELECT request_item_id FROM loops WHERE session_id = ?) ORDER BY position""",
            (session_id,),
        )
        return [_Request(*row) for row in rows]


def session_folders(db: sqlite3.Connection) -> list[str]:
    """Every folder that a Session of this machine ran in, the latest used first."""
    sql = f"""SELECT working_directory FROM _sessions s WHERE working_directory IS NOT NULL AND {IS_OURS}
             GROUP BY 1 ORDER BY max(last_active_at) DESC"""
    return column(db, sql)
