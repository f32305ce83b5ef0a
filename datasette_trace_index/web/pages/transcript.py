"""A Session's transcript, and its downloads."""

from typing import Any

from ...errors import NotFound
from ...index.reading.find import find_in_session
from ...index.reading.items import session_items, shown_id
from ...index.reading.outline import changed_files, outline
from ...index.reading.resuming import Whereabouts, is_plain, resume_command, trace_whereabouts
from ...index.reading.sessions import SessionSummary
from ...index.reading.superseded import record_of_former_item, trace_changes
from ...index.reading.transcript import nearest_failure, own_start, shown_at
from ...model.semantic import MAX_INTEGER
from ...render.entries import Focus
from ...render.items import TITLES
from ...render.markdown import session_markdown
from ...render.session_page import OUTLINE_LOOPS, outline_start, session_values
from ...render.transcript import PAGE_ENTRIES, Transcript, Window
from ..page import BadRequest, Context, Download, Redirect, Result, page
from .browsing import view_of
from .marking import mark_form, save_marks

_SHOWS = ("sessions", "loops", "items", "blobs", "model_calls", "marks")
_JSON_ITEMS, _JSON_CHARACTERS = 100, 2_000_000
# The outline of a longer Session comes without tallies, which the page then fetches.
_TALLIED_ITEMS = 3000
_FIND_SECONDS = 2


def _mark(context: Context, form: dict[str, str]) -> Redirect:
    return save_marks(context, context.session.session_id, None, form)


@page("/session/<runtime>/<path:native_id>", template="session.html", shows=_SHOWS, on_post=_mark)
def transcript(context: Context) -> Result:
    session = context.session
    if context.wants_json:
        return _as_json(context, session)
    if record_id := record_of_former_item(context.db, context.integer("item") or 0):
        return Redirect(context.urls.record(record_id))
    if context.args.get("go") == "failure":
        return _to_failure(context, session)
    focus, find = _focus(context, session)
    reader = Transcript(
        context.db, session.session_id, view_of(context, session), focus, context.args.get("show")
    )
    window = _window(context, session, reader)
    asked_loop = context.integer("outline", 0, MAX_INTEGER)
    first_loop = outline_start(context.db, window) if asked_loop is None else asked_loop
    is_tallied = asked_loop is not None or session.items <= _TALLIED_ITEMS
    focused_at = shown_at(context.db, session.session_id, focus.item_id) if focus.item_id else None
    trace = trace_whereabouts(context.db, session.session_id) if context.traces.opens_traces else None
    here = context.urls.here
    elsewhere = dict.fromkeys(("item", "from", "before", "through", "outline"))
    return {
        **session_values(session, reader, window, unfold_history="before" in context.args),
        **mark_form(context, session.session_id, None),
        "_outline": outline(
            context.db, session.session_id, first_loop, first_loop + OUTLINE_LOOPS, is_tallied
        ),
        "_files": changed_files(context.db, session.session_id) if is_tallied else [],
        "_related": context.traces.related(session),
        "_outline_loops": OUTLINE_LOOPS,
        "_tallies": None if is_tallied else here(outline=first_loop),
        "_earlier": window.earlier and here(**elsewhere | {"before": window.earlier.position + 1}),
        "_later": window.later and here(**elsewhere | {"from": window.later.position}),
        "_find": find,
        "_failures_from": 0 if focused_at is None else focused_at + 1,
        "_titles": TITLES,
        "_resume": None if context.is_snapshot or session.parent_id else _resume_command(session, trace),
        "_trace": trace,
        "_changes": trace_changes(context.db, session.session_id),
    }


@page("/download/<runtime>/<path:native_id>", shows=_SHOWS, patience=120)
def download(context: Context) -> Result:
    session, form = context.session, context.args.get("as", "markdown")
    name = f"{session.runtime}-{session.native_id}"
    if form in ("markdown", "answers"):
        pieces = session_markdown(
            context.db, session, "answers" if form == "answers" else "all", context.zone
        )
        return Download("\n".join(pieces).encode() + b"\n", "text/markdown; charset=utf-8", f"{name}.md")
    if form == "html":
        html = context.traces.share(session)
        return Download(html.encode(), "text/html; charset=utf-8", f"{name}.html")
    raise BadRequest("`as` must be markdown, answers or html.")


def _as_json(context: Context, session: SessionSummary) -> Result:
    """Items in order from a position, each output an Item of its own."""
    db, limit = context.db, context.integer("limit", 0, 1000)
    item_id = context.integer("item")
    start = context.integer("from", 0, MAX_INTEGER) or 0
    if item_id is not None:
        start = _position(context, session, item_id)
    items, room = [], _JSON_CHARACTERS
    for item in session_items(
        db, session.session_id, start, start + (_JSON_ITEMS if limit is None else limit)
    ):
        items.append(item)
        room -= len(text.value) if (text := item.semantic.text) else 0
        if room < 0:
            break
    end = start + len(items)
    return {"session": session, "items": items, "next_from": end if end < session.items else None}


def _position(context: Context, session: SessionSummary, item_id: int) -> int:
    position = shown_at(context.db, session.session_id, item_id)
    if position is None:
        raise NotFound(f"This Session has no Item {item_id}.")
    return position


def _to_failure(context: Context, session: SessionSummary) -> Redirect:
    before = context.integer("before")
    position = context.integer("from") or 0 if before is None else before
    item_id = nearest_failure(context.db, session.session_id, position, before is not None)
    return Redirect(context.urls.session(session.runtime, session.native_id, item=item_id))


def _focus(context: Context, session: SessionSummary) -> tuple[Focus, dict[str, Any] | None]:
    """And, when there are words to find, where the reader is among the matches."""
    item_id, words = context.integer("item"), context.args.get("q", "").strip()
    if item_id is not None:
        item_id = shown_id(context.db, item_id)
    if not words:
        return Focus(item_id), None
    found = find_in_session(context.db, session.session_id, words, _FIND_SECONDS)
    ids = [match_id for _, match_id in found.places]
    if item_id is None and ids and not {"from", "before"} & context.args.keys():
        item_id = ids[0]
    at = ids.index(item_id) if item_id in ids else None
    find = {
        "total": len(ids),
        "timed_out": found.timed_out,
        "number": None if at is None else at + 1,
        "previous": ids[(at or 0) - 1] if ids else None,
        "next": ids[0 if at is None else (at + 1) % len(ids)] if ids else None,
    }
    return Focus(item_id, words, frozenset(ids)), find


def _window(context: Context, session: SessionSummary, reader: Transcript) -> Window:
    if (last := context.integer("through", 0, MAX_INTEGER - 1)) is not None:
        return reader.spanning(context.integer("from") or 0, last)
    if reader.focus.item_id is not None:
        return reader.around(_position(context, session, reader.focus.item_id))
    if (before := context.integer("before")) is not None:
        return reader.ending_before(before)
    if (start := context.integer("from")) is not None:
        return reader.starting_at(start)
    # A fork opens at its own work, unless what it inherited leaves room for that on the page.
    start = own_start(context.db, session.session_id)
    return reader.starting_at(start if start > PAGE_ENTRIES // 2 else 0)


def _resume_command(session: SessionSummary, trace: Whereabouts | None) -> str | None:
    command = resume_command(session)
    if command and trace == "archived":
        return f"trace-index resume {session.native_id} --restore" if is_plain(session.native_id) else None
    return None if trace in ("lost", "elsewhere") else command
