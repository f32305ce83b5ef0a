"""Other Sessions about the same thing as one: those that share the rare words of its title and first request."""

import sqlite3

from ..storage.passages import opening_text
from ..storage.sql import scalar
from .clues import telling_words, weigh
from .fitting import fitting_sessions
from .sessions import SessionSummary, sessions_by_id

_MOST_RELATED = 5
# Few and rare words make this quick enough for every Session's page.
_WORDS_READ, _WORDS_USED, _COMMON = 24, 10, 150
# Of the score of the best fit, which is nearly always the Session itself.
_LEAST_SHARE = 0.25
_FIRST_SAID = """SELECT substr(CAST(text AS BLOB), 1, 600) FROM _items JOIN _blobs USING (blob_id)
    WHERE session_id = ? AND role IN ('human.request', 'agent.delegation') AND twin_of IS NULL AND NOT inherited
    ORDER BY position LIMIT 1"""


def related_sessions(db: sqlite3.Connection, session: SessionSummary) -> list[SessionSummary]:
    """The closest first. No subagent is listed, nor the Session's parent or forks: its page has those."""
    request = opening_text(scalar(db, _FIRST_SAID, session.session_id) or b"")
    words = telling_words(f"{session.name or ''} {request}")[:_WORDS_READ]
    if not (weights := weigh(db, words, _WORDS_USED, _COMMON)):
        return []
    fits = fitting_sessions(db, " OR ".join(weights))
    close = [fit.session_id for fit in fits[:40] if fit.score >= _LEAST_SHARE * fits[0].score]
    known = session.session_id, session.parent_id, session.forked_id
    others = map(sessions_by_id(db, close).__getitem__, close)
    return [
        other
        for other in others
        if other.session_id not in known and not other.parent_id and other.forked_id != session.session_id
    ][:_MOST_RELATED]
