"""What a search gives: one page of hits, with equal ones folded."""

import sqlite3
from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct, structs

from ..storage.search_text import TERMINAL_ESCAPE
from ..storage.sql import IDS, id_list, scalar
from .scan import text_of
from .sessions import SessionSummary, sessions_by_id
from .snippets import snippet
from .terms import Range, Terms

# The Item holds every word; a label of the Session does (see passages.py); or the Item is the best of a Session that fits.
Kind = Literal["exact", "title", "name", "note", "fit"]
KIND_NAMES: dict[Kind, str] = {
    "exact": "",
    "title": "title",
    "name": "name",
    "note": "note",
    "fit": "best fit",
}
_CONTENT = "SELECT session_id, role, coalesce(blob_id, value) FROM _items WHERE item_id = ?"


class UnreadHit(Struct):
    """A hit of which nothing has been read yet."""

    item_id: int
    kind: Kind
    terms: Terms  # what to mark
    label: str | None = None  # what matched, if not the Item's own text
    repeats: int = 0

    def session_id(self, db: sqlite3.Connection) -> int:
        return int(scalar(db, "SELECT session_id FROM _items WHERE item_id = ?", self.item_id))


class Hit(Struct):
    item_id: int
    session: SessionSummary
    position: int
    role: str
    tool_name: str | None
    occurred_at: int | None
    record_id: int  # its first witness
    abandoned: bool
    snippet: str  # one line of plain text
    matches: list[Range]  # in the snippet, counted in characters
    kind: Kind
    repeats: int  # other Items of the Session with the same text, which are not listed
    words: str  # what matched, as it would be typed

    def as_json(self) -> dict[str, Any]:
        """Flat, and with no more of the Session than names it."""
        members = structs.asdict(self)
        session = members.pop("session")
        return {
            "item_id": self.item_id,
            "session_id": session.session_id,
            "runtime": session.runtime,
            "native_id": session.native_id,
            "session_name": session.name,
            "project": session.project,
        } | members


class Results(list[Hit]):
    """A page of hits, which also knows how the search went."""

    total = 0  # with repeats
    is_floor = False  # there are, or may be, more than `total`
    next_offset: int | None = None
    scanned = False  # inside words
    timed_out = False

    def __init__(self, hits: Iterable[Hit] = ()) -> None:
        super().__init__(hits)
        self.notes: list[str] = []  # what the reader should be told of how this was searched


def page_of(
    db: sqlite3.Connection, places: Iterable[UnreadHit], page: slice, counted: int, folds: bool
) -> Results:
    """Takes `places` until it is past the page and has `counted` of them. With `folds`, equal ones are one."""
    distinct: dict[object, UnreadHit] = {}
    total, is_floor = 0, False
    for place in places:
        if is_floor := page.stop is not None and len(distinct) > page.stop and total >= counted:
            break
        total += 1
        key = (place.label, db.execute(_CONTENT, (place.item_id,)).fetchone()) if folds else total
        first = distinct.setdefault(key, place)
        if first is not place:
            first.repeats += 1
    results = Results(_hits(db, list(distinct.values())[page]))
    results.total, results.is_floor = total, is_floor
    if page.stop is not None and len(distinct) > page.stop:
        results.next_offset = page.stop
    return results


def by_session(hits: list[Hit]) -> list[list[Hit]]:
    """The Session with the best hit first."""
    groups: dict[int, list[Hit]] = {}
    for hit in hits:
        groups.setdefault(hit.session.session_id, []).append(hit)
    return list(groups.values())


def _hits(db: sqlite3.Connection, places: list[UnreadHit]) -> Iterable[Hit]:
    rows = db.execute(
        f"""SELECT item_id, session_id, position, role,
                   coalesce(tool_name, (SELECT tool_name FROM _items WHERE item_id = i.call_item_id)),
                   occurred_at, record_id, abandoned
            FROM _items i WHERE item_id IN {IDS}""",
        (id_list(place.item_id for place in places),),
    )
    items = {item_id: members for item_id, *members in rows}
    sessions = sessions_by_id(db, {members[0] for members in items.values()})
    for place in places:
        session_id, *members, abandoned = items[place.item_id]
        members += bool(abandoned), *snippet(place.label or _quoted(db, place), place.terms)
        members += place.kind, place.repeats, place.terms.typed
        yield Hit(place.item_id, sessions[session_id], *members)


def _quoted(db: sqlite3.Connection, place: UnreadHit) -> str:
    """Of a shell call just its command, unless the match is in its other arguments."""
    sql = """SELECT json_extract(value, '$.shell_fragments[0].text.value') FROM _items
             WHERE item_id = ? AND role = 'agent.tool_call.shell'"""
    command = TERMINAL_ESCAPE.sub("", scalar(db, sql, place.item_id) or "")
    return command if command and place.terms.match(command) else text_of(db, place.item_id)
