"""Which Session a question comes from. It holds the question's own words, so it would always be the best hit."""

import os
from collections.abc import Mapping

from ..api import TraceIndex
from ..errors import TraceIndexError
from ..index.reading.sessions import SessionSummary


def asking_session(traces: TraceIndex, meta: Mapping[str, object]) -> SessionSummary | None:
    """Codex names it in each request's `meta`, and Claude Code in the server's environment."""
    if "threadId" in meta:
        return _indexed(traces, meta["threadId"])
    session = _indexed(traces, os.environ.get("CLAUDE_CODE_SESSION_ID"))
    # The server may outlive the Session that started it. One that asks is in the middle of a Loop.
    return session if session and session.outcome is None else None


def _indexed(traces: TraceIndex, native_id: object) -> SessionSummary | None:
    try:
        return traces.session(native_id) if native_id and isinstance(native_id, str) else None
    except TraceIndexError:
        return None
