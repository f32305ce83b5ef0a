"""Finding a Session by a label: text that is about it and is none of its Items, such as its title."""

import sqlite3
from collections.abc import Container, Iterator

from ..storage.relations import IS_REQUEST_OR_STEERING
from ..storage.sql import scalar
from .filters import Condition, all_of
from .hits import UnreadHit
from .scan import text_of
from .scope import Reach
from .terms import Terms

_OPENING_ITEM = f"""coalesce(
    (SELECT item_id FROM _items i WHERE session_id = :session AND twin_of IS NULL AND NOT inherited
     AND {IS_REQUEST_OR_STEERING} ORDER BY position LIMIT 1),
    (SELECT item_id FROM _items WHERE session_id = :session AND twin_of IS NULL ORDER BY position LIMIT 1))"""


def labels_holding(
    db: sqlite3.Connection, terms: Terms, reach: Reach, listed: Container[int]
) -> Iterator[UnreadHit]:
    """Those with every word, but for the `listed` Sessions, and labels that only repeat their Item."""
    # A word's start need not be the start of its stem, so the index cannot look for it.
    whole = " AND ".join(phrase for term in terms.wanted if not term.is_prefix and (phrase := term.phrase))
    conditions: list[Condition] = [("kind NOT IN ('said', 'did')", [])]
    if whole:
        conditions.append(("passage_id IN (SELECT rowid FROM _passage_search(?))", [f"label: ({whole})"]))
    if reach.sessions:
        conditions.append((f"+session_id IN ({reach.sessions[0]})", reach.sessions[1]))
    where, parameters = all_of(conditions)
    sql = f"SELECT session_id, kind, item_ids, label FROM _passages WHERE {where} ORDER BY +session_id DESC"
    for session_id, kind, item_ids, label in db.execute(sql, parameters):
        if session_id not in listed and terms.match(label):
            item_id = item_for_label(db, session_id, item_ids, reach)
            if item_id and not terms.match(text_of(db, item_id)):
                yield UnreadHit(item_id, kind, terms, label)


def item_for_label(db: sqlite3.Connection, session_id: int, item_ids: str, reach: Reach) -> int | None:
    """The Item that the label is on, or else the Session's first request; if the days and roles leave it."""
    if reach.chooses_roles:
        return None
    sql = f"SELECT coalesce(json_extract(:items, '$[0]'), {_OPENING_ITEM})"
    (item_id,) = db.execute(sql, {"session": session_id, "items": item_ids}).fetchone()
    where, parameters = all_of([("item_id = ?", [item_id]), *reach.in_days])
    return item_id if scalar(db, f"SELECT 1 FROM _items i WHERE {where}", *parameters) else None
