"""Other Sessions about the same thing as one: those that share the rare words of its title and first request."""

import sqlite3

from ..storage.passages import opening_text
from ..storage.relations import IS_REQUEST
from ..storage.sql import scalar
from .clues import distinctive_words, weigh
from .fitting import fitting_sessions
from .sessions import SessionSummary, sessions_by_id

_MOST_RELATED, _LOOKED_AT = 5, 40
# Few and rare words make this quick enough for every Session's page.
_WORDS_READ, _WORDS_USED, _COMMON = 24, 10, 150
# Of the score of the best fit, which is nearly always the Session itself. In another project,
# a few shared words are more often chance.
_LEAST_SHARE, _LEAST_SHARE_ELSEWHERE = 0.3, 0.55
_FIRST_SAID = f"""SELECT substr(CAST(text AS BLOB), 1, 600) FROM _items i JOIN _blobs USING (blob_id)
    WHERE session_id = ? AND {IS_REQUEST} AND twin_of IS NULL AND NOT inherited ORDER BY position LIMIT 1"""


def related_sessions(db: sqlite3.Connection, session: SessionSummary) -> list[SessionSummary]:
    """The closest first. No subagent is listed, nor the Session's parent or forks: its page has those."""
    request = opening_text(scalar(db, _FIRST_SAID, session.session_id) or b"")
    words = distinctive_words(f"{session.name or ''} {request}")[:_WORDS_READ]
    if not (weights := weigh(db, words, _WORDS_USED, _COMMON)):
        return []
    fits = fitting_sessions(db, " OR ".join(weights))
    scores = {fit.session_id: fit.score / fits[0].score for fit in fits[:_LOOKED_AT]}
    others = sessions_by_id(db, scores)
    known = session.session_id, session.parent_id, session.forked_id
    related = []
    for other in map(others.__getitem__, scores):
        is_family = other.session_id in known or other.parent_id or other.forked_id == session.session_id
        least = _LEAST_SHARE if other.project == session.project else _LEAST_SHARE_ELSEWHERE
        if not is_family and scores[other.session_id] >= least:
            related.append(other)
    return related[:_MOST_RELATED]
