"""`_usage`: the model calls added up, so that totals need not read each of them."""

import sqlite3

from .sql import IDS

# Every zone's days begin on one.
QUARTER_HOUR_MS = 15 * 60 * 1000


def add_up_usage(db: sqlite3.Connection, session_ids: str) -> None:
    """`total`, unlike `sum`, cannot overflow on a trace's absurd counts and so stop a build."""
    db.execute(f"DELETE FROM _usage WHERE session_id IN {IDS}", (session_ids,))
    db.execute(
        f"""INSERT INTO _usage
            SELECT ifnull(occurred_at / {QUARTER_HOUR_MS} * {QUARTER_HOUR_MS}, ''), ifnull(model_key, ''),
                ifnull(project_key, ''), origin, session_id, count(*),
                iif(count(c.input), total(c.input), NULL), iif(count(c.cached), total(c.cached), NULL),
                total(c.output), sum(c.cost_usd), count(*) - count(c.cost_usd), sum(is_lower_bound)
            FROM _sessions JOIN _calls c USING (session_id)
            WHERE session_id IN {IDS} AND twin_of IS NULL AND NOT inherited GROUP BY session_id, 1, 2""",
        (session_ids,),
    )
