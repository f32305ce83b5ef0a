"""Redacting quotations from an index as they are read, by all that their Sessions give away."""

import json
import re
import sqlite3
from collections.abc import Iterable

from ..index.proof.evidence import Evidence
from ..index.publishing.draft import open_draft
from ..index.publishing.selection import Selection, version_of
from ..index.storage.relatives import with_parents
from .first_pass import Search
from .parallel import Runner
from .redaction.findings import STEMS, Finding, Policy
from .redaction.views import without_controls

_CUT = "…".encode()
_SHORTEST_STUMP = 4
# Reading a Session is slow, and a server is asked about the same ones again and again.
_found_before: dict[object, tuple[list[Finding], set[bytes]]] = {}


class Screen:
    """The caller holds a transaction on the index."""

    def __init__(self, db: sqlite3.Connection, *, keep_paths: bool = False) -> None:
        self._db, self._search = db, Search(Policy(keep_paths=keep_paths))
        self._short_secrets: dict[int, set[bytes]] = {}  # of each Session that has been read
        self._found: list[Finding] = []
        self._redactor = self._search.redactor()

    def read(self, session_id: int, evidence: Evidence | None = None) -> None:
        """With `evidence` its Records too, which hold more than its Items do."""
        key = version_of(self._db, session_id), self._search.policy, evidence is None
        if key not in _found_before:
            search = Search(self._search.policy)
            with open_draft(self._db, evidence, Selection([session_id], with_marks=True)) as draft:
                search.read_draft(draft, Runner())
            _found_before[key] = search.found(), set().union(*search.short_secrets().values())
        found, self._short_secrets[session_id] = _found_before[key]
        self._search.add(found)

    def read_texts(self, texts: Iterable[str]) -> None:
        self._search.read_texts(texts)

    def redact(self, text: str, session_ids: Iterable[int]) -> str:
        """A text from these Sessions. It may have been cut: at its end, or wherever it has an ellipsis."""
        short: set[bytes] = set()
        # A parent can hand a secret to its subagent with nothing to show what it is.
        for session_id in with_parents(self._db, session_ids):
            if session_id not in self._short_secrets:
                self.read(session_id)
            short |= self._short_secrets[session_id]
        self.read_texts([text])
        if (found := self._search.found()) != self._found:
            self._found, self._redactor = found, self._search.redactor()
        whole = self._redactor.text(without_controls(text.encode(errors="replace")))
        values = short | {each.value for each in found if each.kind != "user"}
        secrets = {b" ".join(value.lower().split()) for value in values}
        return _without_stumps(_without_words(whole, short), secrets).decode(errors="replace")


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
