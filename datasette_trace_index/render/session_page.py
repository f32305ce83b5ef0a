"""What the template of a Session needs: its header, its outline and a run of its transcript."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from ..index.reading.outline import changed_files, outline
from ..index.reading.published import left_out_of
from ..index.reading.relatives import relatives_of
from ..index.reading.sessions import SessionSummary
from ..index.storage.sql import scalar
from ..model.semantic import MAX_INTEGER
from .entries import Focus
from .formats import one_line, runtime_title
from .html import tag
from .marks import render_marks
from .page import Frame, render_page
from .transcript import Transcript, Window
from .view import View

OUTLINE_LOOPS = 100


def session_view(session: SessionSummary, frame: Frame) -> View:
    return View(
        frame.links,
        frame.zone,
        (session.runtime, session.native_id),
        session.working_directory,
        runtime_title(session.runtime),
    )


def render_session(
    db: sqlite3.Connection, session: SessionSummary, frame: Frame, start: int = 0, stop: int | None = None
) -> str:
    """A page that needs no server: the Items at `start <= position < stop`, with nothing left to fetch.

    Its links to other parts are `links.session(runtime, native_id, item=ID)`.
    """
    transcript = Transcript(db, session.session_id, session_view(session, frame), Focus())
    window = transcript.whole(start, MAX_INTEGER if stop is None else stop)
    first_loop, loops = (0, session.loops) if stop is None else (outline_start(db, window), OUTLINE_LOOPS)
    return render_page(
        "session.html",
        frame,
        **session_values(session, transcript, window, unfold_history=False),
        _outline=outline(db, session.session_id, first_loop, first_loop + loops, tallied=True),
        _files=changed_files(db, session.session_id),
        _earlier=window.earlier and transcript.view.place(window.earlier.item.item_id),
        _later=window.later and transcript.view.place(window.later.item.item_id),
    )


def render_sessions(db: sqlite3.Connection, sessions: Sequence[SessionSummary], frame: Frame) -> str:
    """The first Session on one page with the others, its subagents: each at its delegation, or else at the end."""
    session, *others = sessions
    pending = {other.session_id for other in others}

    def read(each: SessionSummary) -> tuple[Transcript, Window]:
        transcript = Transcript(
            db, each.session_id, replace(session_view(each, frame), subagent=nested), Focus()
        )
        return transcript, transcript.whole(0, MAX_INTEGER)

    def nested(subagent: SessionSummary) -> Markup | None:
        if subagent.session_id not in pending:
            return None
        pending.remove(subagent.session_id)
        transcript, window = read(subagent)
        return tag("div", "nested entries", transcript.render(window, unfold_history=False))

    values = session_values(session, *read(session), unfold_history=False)
    for other in others:
        if html := nested(other):
            heading = tag("summary", "line", f"Subagent: {one_line(other.name or other.native_id, 160)}")
            values["_entries"] += tag("details", "group", heading, html)
    lines = outline(db, session.session_id, 0, session.loops, tallied=True)
    return render_page(
        "session.html", frame, **values, _outline=lines, _files=changed_files(db, session.session_id)
    )


def session_values(
    session: SessionSummary, transcript: Transcript, window: Window, unfold_history: bool
) -> dict[str, Any]:
    return {
        "session": session,
        "relatives": relatives_of(transcript.db, session),
        "_left_out": left_out_of(transcript.db, session.session_id),
        "_shown_marks": render_marks(transcript.marks[None]),
        "_marked_items": [each for each in transcript.marks.values() if each.item_id],
        "_view": transcript.view,
        "_window": window,
        "_entries": transcript.render(window, unfold_history),
    }


def outline_start(db: sqlite3.Connection, window: Window) -> int:
    """The first Loop of the part of the outline in which a window begins."""
    loop_id = next((shown.entry.item.loop_id for shown in window.shown if shown.entry.item.loop_id), None)
    position: int = scalar(db, "SELECT session_position FROM loops WHERE loop_id = ?", loop_id) or 0
    return 0 if position < OUTLINE_LOOPS // 2 else position - OUTLINE_LOOPS // 4
