"""Finding a name however its words are spaced, joined, cased and accented."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from ahocorasick_rs import BytesAhoCorasick

from .rules import as_text

# With fewer letters, a name is matched only as it is written: `C++` is not `c`.
_FEWEST_LETTERS = 4
_WIDEST_GAP = 40
# \x01 and \x02 stand between texts that have nothing to do with each other.
_KEPT = rb"A-Za-z0-9\x01\x02"
_DROPPED = re.sub(rb"[%b\x80-\xff]" % _KEPT, b"", bytes(range(256)))
# Gaps that are spelled with letters or digits: escapes, and the number of the next line.
_SPELLED_GAP = re.compile(rb"%(?:20|2[BbDdFf]|5[Ff])|&(?:nbsp|amp);|\\[nrt]|\n *\d+(?:\t|\xe2\x86\x92)")
_NOT_ASCII = re.compile(rb"[\xc0-\xff][\x80-\xbf]*")
_PIECE = re.compile(rb"[%b]+|[\xc0-\xff][\x80-\xbf]*" % _KEPT)
# Letters that Unicode does not take apart, and the German way to do without dots.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


@lru_cache(maxsize=8192)
def _letters(character: bytes) -> bytes:
    parts = unicodedata.normalize("NFKD", character.decode(errors="ignore")).casefold()
    return "".join(filter(str.isalnum, parts.translate(_PLAIN_LETTERS))).encode()


def _squeezed(text: bytes) -> bytes:
    """Only its letters and digits, in lower case and without accents."""
    return _NOT_ASCII.sub(lambda match: _letters(match[0]), text).translate(None, _DROPPED).lower()


def _breaks(text: bytes) -> set[int]:
    """Where the squeezed text had a gap."""
    words = re.split(r"[^\w\u0300-\u036f]+|_", as_text(text))
    return set(accumulate(len(_squeezed(word.encode())) for word in words))


class Spellings:
    def __init__(self, names: Sequence[bytes]) -> None:
        self._forms = [
            (number, form)
            for number, name in enumerate(names)
            for form in {
                name,
                unicodedata.normalize("NFC", as_text(name)).lower().translate(_UMLAUTS).encode(),
            }
            if sum(map(str.isalpha, as_text(form))) >= (_FEWEST_LETTERS if form.isascii() else 2)
        ]
        self._search = BytesAhoCorasick([_squeezed(form) or form for _, form in self._forms])

    def matches(self, text: bytes) -> Iterator[tuple[int, int, int]]:
        """Each name's number, and its range in the text."""
        if not self._forms:
            return
        text = _SPELLED_GAP.sub(lambda gap: b" " * len(gap[0]), text)
        found = self._search.find_matches_as_indexes(_squeezed(text), overlapping=True)
        pieces = list(_PIECE.finditer(text)) if found else []
        starts = [
            0,
            *accumulate(len(piece[0] if piece[0].isascii() else _letters(piece[0])) for piece in pieces),
        ]
        for form, first, last in found:
            number, name = self._forms[form]
            head, tail = bisect_right(starts, first) - 1, bisect_right(starts, last - 1) - 1
            start = pieces[head].start() + (first - starts[head] if pieces[head][0].isascii() else 0)
            end = (
                pieces[tail].start() + last - starts[tail]
                if pieces[tail][0].isascii()
                else pieces[tail].end()
            )
            if end - start <= 2 * len(name) + _WIDEST_GAP and _is_the_name(text, start, end, name):
                accents = re.match(rb"(?:\xcc[\x80-\xbf])*", text[end : end + 8])
                yield number, start, end + (accents.end() if accents else 0)


def _is_the_name(text: bytes, start: int, end: int, name: bytes) -> bool:
    """Gaps that the name does not have may part only whole words: `Acme` is not in "mac menu"."""
    return _breaks(text[start:end]) <= _breaks(name) or (_is_an_edge(text, start) and _is_an_edge(text, end))


def _is_an_edge(text: bytes, at: int) -> bool:
    pair = text[at - 1 : at + 1] if at else b""
    return len(pair) < 2 or not pair.isalpha() or (pair[:1].islower() and pair[1:].isupper())
