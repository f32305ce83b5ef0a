"""A Session with its subagents as one redacted HTML file."""

import sqlite3
from datetime import UTC
from pathlib import Path

from ..index.proof.evidence import Evidence
from ..index.publishing.selection import Selection
from ..index.reading.sessions import sessions_by_id
from ..index.storage.database import is_snapshot
from ..index.storage.relatives import with_subagents
from ..index.storage.trust import is_own_index
from ..render.page import Frame
from ..render.session_page import render_sessions
from .parallel import Runner


def session_html(db: sqlite3.Connection, index_path: Path, session_id: int) -> str:
    """The caller holds a transaction on `db`. A snapshot is redacted already, and opens no file."""
    session_ids = with_subagents(db, [session_id])
    if is_snapshot(db):
        return _page(db, session_id, session_ids)
    from .last_check import check_bytes, check_database
    from .redacting import redacted_copy
    from .redaction.findings import Policy

    with Evidence(db, index_path) as evidence:
        trusted = evidence if is_own_index(db, index_path) else None
        with redacted_copy(db, trusted, Selection(session_ids), Policy(), Runner()) as draft:
            check_database(draft.db, draft.redactor, Runner())
            html = _page(draft.db, session_id, session_ids)
            check_bytes([("the page", html.encode())], draft.redactor)
    return html


def _page(db: sqlite3.Connection, session_id: int, session_ids: list[int]) -> str:
    sessions = sessions_by_id(db, session_ids)
    # In UTC, as the owner's zone says where they are.
    return render_sessions(
        db, [sessions.pop(session_id), *sessions.values()], Frame(zone=UTC, label="snapshot")
    )
