"""Redacting quotations from an index as they are read, by what its other texts give away."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from threading import Lock

from ..index.proof.evidence import Evidence
from ..index.publishing.draft import open_draft
from ..index.publishing.selection import Selection
from ..index.publishing.session_texts import (
    items_that_say,
    labels_of_session,
    originals_of_items,
    texts_of_session,
    version_of,
)
from ..index.reading.sessions import find_session
from ..index.storage.relatives import with_parents
from .clues import Clues, Texts
from .first_pass import Search
from .parallel import Runner
from .redaction.findings import STEMS, Finding, Policy
from .redaction.views import without_controls

_CUT = "…".encode()
_SHORTEST_STUMP = 4
_SESSIONS_REMEMBERED = 16
# A longer quotation shares something with most texts of its Session.
_LONGEST_FOLLOWED = 8000
_ODD_WORDS, _ITEMS_FOR_EACH = 10, 5


class _SessionSearch:
    """What has been found so far in one Session. A server is asked about the same ones again and again."""

    def __init__(self, policy: Policy) -> None:
        self.lock = Lock()  # an agent can ask several questions at once
        self.search = Search(policy)
        self._texts: Texts | None = None
        self._item_ids: set[int] = set()  # that have been read
        self._is_whole = self._has_records = False

    def read_whole(self, db: sqlite3.Connection, session_id: int, evidence: Evidence | None) -> None:
        if not (self._has_records if evidence else self._is_whole):
            with open_draft(db, evidence, Selection([session_id], with_marks=True)) as draft:
                self.search.read_draft(draft, Runner())
            self._texts, self._is_whole, self._has_records = Texts([]), True, evidence is not None

    def follow(self, db: sqlite3.Connection, session_id: int, clues: Clues) -> None:
        if self._texts is None:
            self.search.session_ids = {find_session(db, session_id).native_id}
            self.search.read_texts(labels_of_session(db, session_id))
            self._texts = Texts(texts_of_session(db, session_id))
        unread = self._texts.sharing(clues) - self._item_ids
        self.search.read_originals(*originals_of_items(db, unread), Runner())
        self._item_ids |= unread


@lru_cache(maxsize=_SESSIONS_REMEMBERED)
def _session_search(_version: object, policy: Policy) -> _SessionSearch:
    return _SessionSearch(policy)


class Screen:
    """The caller holds a transaction on the index."""

    def __init__(self, db: sqlite3.Connection, *, keep_paths: bool = False) -> None:
        self._db, self._search = db, Search(Policy(keep_paths=keep_paths))
        self._searches: dict[int, _SessionSearch] = {}
        self._found: list[Finding] = []
        self._redactor = self._search.redactor()

    def read(self, session_id: int, evidence: Evidence | None = None) -> None:
        """All of it. With `evidence` its Records too, which hold more than its Items do."""
        with self._search_of(session_id) as so_far:
            so_far.read_whole(self._db, session_id, evidence)

    def read_texts(self, texts: Iterable[str]) -> None:
        self._search.read_texts(texts)

    def redact(self, text: str, session_ids: Sequence[int]) -> str:
        """A text from these Sessions. It may have been cut: at its end, or wherever it has an ellipsis."""
        short = self._read_for(text, session_ids) if text and session_ids else set()
        self.read_texts([text])
        if (found := self._search.found()) != self._found:
            self._found, self._redactor = found, self._search.redactor()
        whole = self._redactor.text(without_controls(text.encode(errors="replace")))
        values = short | {each.value for each in found if each.kind != "user"}
        secrets = {b" ".join(value.lower().split()) for value in values}
        return _without_stumps(_without_words(whole, short), secrets).decode(errors="replace")

    def _read_for(self, text: str, session_ids: Sequence[int]) -> set[bytes]:
        """Read what could give away a secret in it. Returns those too short to be replaced in every text."""
        clues, short = Clues(text[:_LONGEST_FOLLOWED]), set[bytes]()
        # A parent can hand a secret to its subagent with nothing to show what it is.
        for session_id in with_parents(self._db, session_ids):
            with self._search_of(session_id) as so_far:
                if len(text) > _LONGEST_FOLLOWED:
                    so_far.read_whole(self._db, session_id, None)
                so_far.follow(self._db, session_id, clues)
                self._search.session_ids |= so_far.search.session_ids
                self._search.add(so_far.search.found())
                short.update(*so_far.search.short_secrets().values())
        # In any Session, a key is most likely to be named where it first appears.
        item_ids = {
            item_id
            for word in clues.odd_words[:_ODD_WORDS]
            for item_id in items_that_say(self._db, word, _ITEMS_FOR_EACH)
        }
        self._search.read_originals(*originals_of_items(self._db, item_ids), Runner())
        return short

    @contextmanager
    def _search_of(self, session_id: int) -> Iterator[_SessionSearch]:
        if session_id not in self._searches:
            self._searches[session_id] = _session_search(
                version_of(self._db, session_id), self._search.policy
            )
        with self._searches[session_id].lock:
            yield self._searches[session_id]


def _without_words(text: bytes, short_secrets: set[bytes]) -> bytes:
    """Only its setting shows that such a word is a secret. A quotation has lost that, so each one goes."""
    if not short_secrets:
        return text
    in_json = (json.dumps(value.decode(errors="replace"))[1:-1].encode() for value in short_secrets)
    words = b"|".join(map(re.escape, sorted(short_secrets.union(in_json), key=len, reverse=True)))
    return re.sub(rb"(?i)(?:(?<!\w)|(?<=\\[nrt]))(?:%b)(?!\w)" % words, STEMS["secret"], text)


def _without_stumps(text: bytes, secrets: set[bytes]) -> bytes:
    """Replace what a cut has left of a secret."""
    pieces, backwards = text.split(_CUT), {secret[::-1] for secret in secrets}
    for number, piece in enumerate(pieces):
        length = _overlap(piece, secrets)
        # A text that just ends in a word is most likely whole.
        if length and not (number == len(pieces) - 1 and piece[-length:].isalpha()):
            piece = piece[:-length] + STEMS["secret"]
        if number and (length := _overlap(piece[::-1], backwards)):
            piece = STEMS["secret"] + piece[length:]
        pieces[number] = piece
    return _CUT.join(pieces)


def _overlap(text: bytes, secrets: set[bytes]) -> int:
    """The length of the longest start of a secret that the text ends in."""
    lengths = [0]
    for secret in (each for each in secrets if len(each) > _SHORTEST_STUMP):
        tail, start = text[-len(secret) :].lower(), secret[:_SHORTEST_STUMP]
        at = tail.find(start)
        while at >= 0 and not secret.startswith(tail[at:]):
            at = tail.find(start, at + 1)
        lengths.append(len(tail) - at if at >= 0 else 0)
    return max(lengths)
