"""Putting the kept marks on the Sessions and Items that they name."""

import sqlite3
from functools import cache, partial

from ..storage.marks import item_at
from ..storage.sql import IDS, column, get_meta, id_list, scalar, set_meta
from .sessions import name_by_traces


def place_marks(db: sqlite3.Connection, settled: set[int]) -> set[int]:
    """Call once Sessions are settled. Returns those whose marks or names may have changed."""
    kept = scalar(db, "SELECT count(*) || ' ' || sum(marked_at) FROM _kept_marks")
    marked = set(
        column(
            db,
            """SELECT session_id FROM _kept_marks CROSS JOIN _sessions USING (native_id, runtime)
               UNION SELECT session_id FROM _marks""",
        )
    )
    changed = marked & settled if kept == get_meta(db, "marks") else marked
    set_meta(db, "marks", kept)
    for session_id in changed:
        _place(db, session_id)
    name_by_marks(db, changed)
    return changed


def name_by_marks(db: sqlite3.Connection, session_ids: set[int]) -> None:
    db.execute(
        f"""UPDATE _sessions AS s SET name = value FROM _marks m
            WHERE m.session_id = s.session_id AND kind = 'name' AND item_id IS NULL AND s.session_id IN {IDS}""",
        (id_list(session_ids),),
    )


def _place(db: sqlite3.Connection, session_id: int) -> None:
    find_item, latest = cache(partial(item_at, db, session_id)), {}
    for address, kind, slot, value, marked_at in db.execute(
        """SELECT item, kind, slot, value, marked_at FROM _sessions JOIN _kept_marks USING (runtime, native_id)
           WHERE session_id = ? ORDER BY marked_at""",
        (session_id,),
    ).fetchall():
        # One Item can have had several addresses.
        if (item_id := find_item(address) if address else None) or not address:
            latest[item_id, kind, slot] = value, marked_at
    if scalar(db, "SELECT 1 FROM _marks WHERE session_id = ? AND kind = 'name'", session_id):
        name_by_traces(db, session_id)
    db.execute("DELETE FROM _marks WHERE session_id = ?", (session_id,))
    db.executemany(
        "INSERT INTO _marks VALUES (?, ?, ?, ?, ?)",
        [
            (session_id, item_id, kind, value, marked_at)
            for (item_id, kind, _), (value, marked_at) in latest.items()
            if value is not None
        ],
    )
