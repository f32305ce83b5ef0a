"""Finding within one Session, as a browser does within a page: inside words, in every Item that it shows."""

import sqlite3

from msgspec import Struct

from .scan import CONTENT, HAS_TEXT, Deadline, matcher
from .terms import Terms


class Found(Struct):
    places: list[tuple[int, int]]  # position and item_id, in order
    timed_out: bool


def find_in_session(
    db: sqlite3.Connection, session_id: int, text: str, time_limit: float | None = None
) -> Found:
    """Injected text and inherited history are included."""
    terms, deadline = Terms(text, inside_words=True), Deadline(time_limit)
    if not terms.wanted:
        return Found([], False)
    matches, places = matcher(terms), []
    for position, item_id, is_call, content in db.execute(
        f"""SELECT position, item_id, {CONTENT} FROM _items i
            WHERE session_id = ? AND twin_of IS NULL AND {HAS_TEXT} ORDER BY position""",
        (session_id,),
    ):
        if deadline.is_over():
            break
        if matches(is_call, content):
            places.append((position, item_id))
    return Found(places, deadline.was_reached)
