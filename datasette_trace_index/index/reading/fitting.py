"""The Sessions that fit a vague memory best, each by its best Item."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from msgspec import Struct

from ..storage.passages import OPENING, TOKENIZER, opening_text
from ..storage.search_text import as_words
from ..storage.sql import IDS, column, id_list
from .clues import distinctive_words, weigh
from .filters import Condition, all_of
from .hits import UnreadHit
from .labels import item_for_label
from .scope import Reach, role_among
from .terms import Terms

MOST_SESSIONS = 30
_MOST_WORDS = 24
_COMMON = 2000
_BEST_PASSAGES = 600
# What a label, and what was done, add to the best that a Session said. BM25 already makes much of their being short.
_LABEL_SHARE, _DID_SHARE = 0.3, 0.2
_MOST_MARKED = 12
_MARKED = re.compile("\x02([^\x02\x03]*)\x03")


class Passage(Struct):
    score: float
    kind: str
    item_ids: str
    label: str

    @property
    def is_label(self) -> bool:
        return self.kind not in ("said", "did")


class Fit(Struct):
    session_id: int
    passages: list[Passage]  # the best first

    @property
    def score(self) -> float:
        said = next((each.score for each in self.passages if each.kind == "said"), 0)
        did = next((each.score for each in self.passages if each.kind == "did"), 0)
        label = next((each.score for each in self.passages if each.is_label), 0)
        return max(said + _DID_SHARE * did + _LABEL_SHARE * label, did, label)


def fitting_sessions(db: sqlite3.Connection, expression: str, sessions: Condition | None = None) -> list[Fit]:
    """The best first. `sessions` is a query for those that may be given."""
    within = ""
    if sessions:
        within = f"WHERE +rowid IN (SELECT passage_id FROM _passages WHERE session_id IN ({sessions[0]}))"
    fits: dict[int, Fit] = {}
    for session_id, *passage in db.execute(
        f"""SELECT session_id, score, kind, item_ids, label
            FROM (SELECT rowid AS passage_id, -bm25(_passage_search) AS score FROM _passage_search(?) {within}
                  ORDER BY 2 DESC LIMIT {_BEST_PASSAGES})
            CROSS JOIN _passages USING (passage_id) ORDER BY score DESC, session_id DESC""",
        [expression, *(sessions[1] if sessions else ())],
    ):
        fits.setdefault(session_id, Fit(session_id, [])).passages.append(Passage(*passage))
    return sorted(fits.values(), key=lambda fit: -fit.score)


def best_fits(db: sqlite3.Connection, terms: Terms, reach: Reach) -> list[UnreadHit]:
    weights = weigh(db, distinctive_words(terms.wanted_text), _MOST_WORDS, _COMMON, if_all_common=2)
    if not weights:
        return []
    expression = " OR ".join(weights)
    unwanted = " OR ".join(phrase for term in terms.unwanted if (phrase := term.phrase))
    fits = fitting_sessions(
        db, f"({expression}) NOT ({unwanted})" if unwanted else expression, reach.sessions
    )
    choices = list(islice(filter(None, (_choices(db, fit, reach) for fit in fits)), MOST_SESSIONS))
    return list(_best_of_each(choices, weights))


class _Choice(Struct):
    item_id: int
    text: str
    is_label: bool = False


def _choices(db: sqlite3.Connection, fit: Fit, reach: Reach) -> list[_Choice]:
    """What could stand for the Session: the Items of its best passage that the filters leave, or else a label."""
    roles = [role_among(reach.roles)] if reach.chooses_roles else []
    where, parameters = all_of([*reach.in_days, *roles])
    sql = f"""SELECT item_id, j.key, {OPENING} FROM json_each(?) j CROSS JOIN _items i ON item_id = j.value
              LEFT JOIN _blobs USING (blob_id) WHERE {where}"""
    for passage in fit.passages:
        if not passage.is_label and (rows := db.execute(sql, [passage.item_ids, *parameters]).fetchall()):
            if passage.kind == "said":
                return [_Choice(item_id, opening_text(text or b"")) for item_id, _, text in rows]
            deeds = passage.label.split("\n")
            return [_Choice(item_id, deeds[at], is_label=True) for item_id, at, _ in rows]
    for passage in fit.passages:
        if passage.is_label and (item_id := item_for_label(db, fit.session_id, passage.item_ids, reach)):
            return [_Choice(item_id, passage.label, is_label=True)]
    return []


def _best_of_each(sessions: list[list[_Choice]], weights: dict[str, float]) -> Iterator[UnreadHit]:
    """Only SQLite knows the stems, so a small table of these texts tells which words each has, and in what form."""
    choices = [choice for its in sessions for choice in its]
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE texts USING fts5(text, tokenize='{TOKENIZER}')")
        rows = enumerate(as_words(choice.text) for choice in choices)
        db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", rows)
        scores = [0.0] * len(choices)
        for phrase, weight in weights.items():
            for number in column(db, "SELECT rowid FROM texts(?)", phrase):
                scores[number] += weight
        first, bests = 0, []
        for its in sessions:
            bests.append(max(range(first, first + len(its)), key=scores.__getitem__))
            first += len(its)
        sql = f"SELECT rowid, highlight(texts, 0, char(2), char(3)) FROM texts(?) WHERE +rowid IN {IDS}"
        marked = dict(db.execute(sql, [" OR ".join(weights), id_list(bests)]))
    for best in filter(marked.__contains__, bests):
        words = dict.fromkeys(word.replace(" ", "").lower() for word in _MARKED.findall(marked[best]))
        choice = choices[best]
        terms = Terms(" ".join(word[:100] for word in islice(words, _MOST_MARKED)))
        yield UnreadHit(choice.item_id, "fit", terms, choice.text if choice.is_label else None)
