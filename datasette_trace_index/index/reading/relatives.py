"""The Sessions next to one: those that it came from, and those that came from it."""

import sqlite3

from msgspec import Struct

from ..storage.relatives import with_subagents
from ..storage.sql import IDS, column, id_list, scalar
from .sessions import SessionSummary, sessions_by_id

_LISTED = 100
# Until it ends, a delegation `d` may name no subagent. Its subagent is then the one child with the same task.
_BY_TASK = """CASE WHEN d.role = 'agent.delegation' AND d.peer IS NULL THEN (
    SELECT CASE WHEN count(DISTINCT session_id) = 1 THEN session_id END
    FROM _items task JOIN _sessions child USING (session_id)
    WHERE task.blob_id = d.blob_id AND child.parent_id = d.session_id) END"""
_DELEGATION = f"""SELECT item_id FROM _items d WHERE session_id = ? AND twin_of IS NULL AND (peer = ? OR {_BY_TASK} = ?)
    ORDER BY role != 'agent.delegation', position LIMIT 1"""


class Relatives(Struct):
    parent: SessionSummary | None
    parent_native_id: str | None  # also of a parent that is not indexed
    delegation_id: int | None  # the parent's Item that started it
    forked_from: SessionSummary | None
    children: list[SessionSummary]  # the first of its subagents and forks
    subagents: int  # at any depth
    total_cost_usd: float | None  # with theirs
    total_unpriced_calls: int


def relatives_of(db: sqlite3.Connection, session: SessionSummary) -> Relatives:
    sql = f"SELECT session_id FROM _sessions WHERE parent_id = ?1 OR forked_id = ?1 ORDER BY created_at LIMIT {_LISTED}"
    child_ids = column(db, sql, session.session_id)
    found = sessions_by_id(db, filter(None, [session.parent_id, session.forked_id, *child_ids]))
    family = with_subagents(db, [session.session_id])
    cost_usd, unpriced = db.execute(
        f"SELECT sum(cost_usd), total(unpriced_calls) FROM _sessions WHERE session_id IN {IDS}",
        (id_list(family),),
    ).fetchone()
    return Relatives(
        found.get(session.parent_id or 0),
        scalar(db, "SELECT parent_native_id FROM _sessions WHERE session_id = ?", session.session_id),
        scalar(db, _DELEGATION, session.parent_id, session.native_id, session.session_id),
        found.get(session.forked_id or 0),
        [found[child_id] for child_id in child_ids],
        len(family) - 1,
        cost_usd,
        int(unpriced),
    )


def subagent_at_work(db: sqlite3.Connection, delegation_id: int) -> int | None:
    """The Session of a delegation that names none yet."""
    session_id: int | None = scalar(db, f"SELECT {_BY_TASK} FROM _items d WHERE item_id = ?", delegation_id)
    return session_id
