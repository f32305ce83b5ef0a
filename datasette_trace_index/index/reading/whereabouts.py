"""Where a Session's trace is now."""

import sqlite3
from typing import Literal

from ...sources.places import is_gone
from ..storage.catalog import paths_of

Whereabouts = Literal["in place", "archived", "lost"]


def trace_whereabouts(db: sqlite3.Connection, session_id: int) -> Whereabouts:
    """It looks at this machine's files, so ask only of an index that was built here."""
    sql = (
        "SELECT DISTINCT source_id, archived FROM _parts JOIN _sources USING (source_id) WHERE session_id = ?"
    )
    sources = db.execute(sql, (session_id,)).fetchall()
    if any(not is_gone(path) for source_id, _ in sources for path in paths_of(db, source_id)):
        return "in place"
    return "archived" if any(is_archived for _, is_archived in sources) else "lost"
