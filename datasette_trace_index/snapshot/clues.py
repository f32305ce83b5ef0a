"""Which of a Session's texts could give away a secret that a quotation holds. To compare is far quicker than to judge.

Such a text has the secret too, and so shares something with the quotation:

- its opening, or all that the text says. That finds the quotation's own source, whose setting it has lost.
- an odd word, which looks like a key or a password.
- a word that the text assigns to a cue, as in `PASSWORD=test`.
- any other word, or a run of them. Of many such texts only the first few count, as the likeliest to say what it is.
"""

import html
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from urllib.parse import unquote

from ahocorasick_rs import BytesAhoCorasick

from .redaction.cues import places_of_cues
from .redaction.encodings import base64_readings
from .redaction.shapes import GRAMMAR, Shape, shape_of
from .redaction.views import without_controls

# A secret can be a part of a longer word, so a word is looked for piece by piece.
_SHORTEST_WORD, _PIECE = 4, 6
_RUN, _RUN_STEP, _OPENING = 16, 4, 200
_TEXTS_FOR_A_WORD = 5
_WORD = re.compile(r"[^\W_]+")
# `plum-tiger-okapi` is odd, though none of its words is.
_JOINED_WORDS = re.compile(r"[^\s\"'`/\\,;:=<>()\[\]{}|…]+")
_AT_A_CUT = re.compile(r".{4,6}(?=…)|(?<=…).{4,6}")
_ASSIGNED = re.compile(rb"[^:=]*+\W*+([A-Za-z0-9]+)")
_BASE64 = re.compile(rb"[A-Za-z0-9+/]{11,}")
_READABLE = re.compile(r"[^\0-\x1f\ufffd]{8,}")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|&#?\w{2,4};")  # of JSON or HTML
_LOWER_CASE = bytes(range(256)).lower()
# What a snippet, a wrapped line or JSON spells in another way.
_IGNORED = bytes(range(33)) + b"\"'\\"


class Clues:
    """Those of one quotation."""

    def __init__(self, quotation: str) -> None:
        plain = _plain("…".join(dict.fromkeys(_readings(quotation))).encode(errors="replace"))
        text = plain.decode()
        self.squeezed, self.words = _squeezed(plain), set(_WORD.findall(text.lower()))
        found = {*_WORD.findall(text), *(each.strip(".*") for each in _JOINED_WORDS.findall(text))}
        words = [
            word for word in sorted(found) if len(word) >= _SHORTEST_WORD and word.lower() not in GRAMMAR
        ]
        self.odd_words = sorted(
            (word for word in words if shape_of(word) >= Shape.NUMBER), key=len, reverse=True
        )
        parts = self.squeezed.split("…".encode())
        # Each with whether every text that has it matters.
        pieces = dict.fromkeys([*_pieces(words + _AT_A_CUT.findall(quotation)), *_runs(parts)], False)
        pieces |= dict.fromkeys([*_pieces(self.odd_words), max(parts, key=len)[:_OPENING]], True)
        pieces.pop(b"", None)
        self.is_telling, self.search = list(pieces.values()), BytesAhoCorasick(list(pieces))


class Texts:
    """A Session's, oldest first and each with its Item, laid out to be compared with many quotations."""

    def __init__(self, texts: Iterable[tuple[int, bytes]]) -> None:
        self._item_ids, squeezed = [], []
        self._assigning: dict[str, set[int]] = defaultdict(set)
        for item_id, text in texts:
            plain = _plain(text)
            self._item_ids.append(item_id)
            squeezed.append(_squeezed(plain) + b"\n")
            for at in places_of_cues(plain, only_assigned=True):
                if assigned := _ASSIGNED.match(plain, at):
                    self._assigning[assigned[1].decode().lower()].add(item_id)
        self._joined, self._ends = b"".join(squeezed), list(accumulate(map(len, squeezed)))

    def sharing(self, clues: Clues) -> set[int]:
        """Their Items."""
        holders: dict[int, set[int]] = defaultdict(set)
        for piece, at, _ in clues.search.find_matches_as_indexes(self._joined, overlapping=True):
            if clues.is_telling[piece] or len(holders[piece]) < _TEXTS_FOR_A_WORD:
                holders[piece].add(self._item_ids[bisect_right(self._ends, at)])
        quoted_whole = {
            item_id
            for item_id, start, end in zip(self._item_ids, [0, *self._ends], self._ends, strict=False)
            if end - start <= _RUN + _RUN_STEP and self._joined[start : end - 1] in clues.squeezed
        }
        return quoted_whole.union(*holders.values(), *(self._assigning.get(word, ()) for word in clues.words))


def _readings(text: str) -> Iterator[str]:
    """It may spell a secret in any of the ways that `Matcher` knows."""
    yield text
    yield _ESCAPE.sub(lambda at: chr(int(at[1], 16)) if at[1] else html.unescape(at[0]), unquote(text))
    for run in dict.fromkeys(_BASE64.findall(text.encode(errors="replace"))):
        for reading in base64_readings(run):
            yield from _READABLE.findall(reading.decode(errors="replace"))


def _pieces(words: list[str]) -> Iterator[bytes]:
    for word in words:
        for at in range(max(len(word) - _PIECE, 0) + 1):
            yield _squeezed(word[at : at + _PIECE].encode(errors="replace"))


def _runs(parts: list[bytes]) -> Iterator[bytes]:
    return (part[at : at + _RUN] for part in parts for at in range(0, len(part) - _RUN + 1, _RUN_STEP))


def _plain(text: bytes) -> bytes:
    return without_controls(text).replace(b"\\n", b" ").replace(b"\\t", b" ").replace(b"\\r", b" ")


def _squeezed(text: bytes) -> bytes:
    return text.translate(_LOWER_CASE, _IGNORED)
