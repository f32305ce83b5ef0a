"""Finding known values again: in any letter case, in other encodings, and in part."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator
from os.path import commonprefix
from typing import Literal, NamedTuple
from urllib.parse import quote_from_bytes, quote_plus, unquote_to_bytes

import msgspec
from ahocorasick_rs import BytesAhoCorasick, Implementation

from .encodings import base64_spellings
from .findings import Finding, dashed, goes_everywhere
from .people import AROUND_A_USER, shows_a_user
from .rules import as_text
from .shapes import looks_random
from .spellings import Spellings

# A Runtime may cut or wrap a secret. Any 16 bytes of one hold a whole probe, which is then extended.
_SHORTEST_PART = 16
_PROBE, _PROBE_STEP = 12, 4
_TOKEN = re.compile(rb"[\w+/=.-]{16,}")
# A user name this long is not a part of another word by chance.
_UNMISTAKABLE_NAME = 7
# A DFA is the quickest, and takes a few hundred bytes for each byte of its patterns.
_MOST_DFA_BYTES = 100_000
_WORD_GOES_ON = re.compile(rb"[a-z]")
_NUMBER = re.compile(rb"_?[0-9]")  # as in `dev2`, or in our own `USER_1`
_WORD_BEGAN = re.compile(rb"(?<!\\[nrt])(?<!%[0-9a-f]{2})(?<=[a-z0-9])")


class Hit(NamedTuple):
    start: int
    end: int
    finding: Finding
    placeholder: bytes


class _Needle(NamedTuple):
    finding: Finding
    placeholder: bytes
    needs: Literal["nothing", "word", "context", "more"] = "nothing"
    # How much of the pattern comes before and after the value.
    lead: int = 0
    trail: int = 0
    # For a probe: the token that it is a part of, and where.
    token: bytes = b""
    offset: int = 0


class Matcher:
    def __init__(self, numbered: list[tuple[Finding, bytes]], *, parts: bool = True) -> None:
        letters = {letter for finding, _ in numbered for letter in finding.value.decode(errors="ignore")}
        self._capitals = _capitals(letters)
        self._needles: list[tuple[bytes, _Needle]] = []
        for finding, placeholder in numbered:
            needle = _Needle(finding, placeholder, _needs(finding))
            for spelling in dict.fromkeys(map(self._fold, _spellings(finding))):
                self._needles += (
                    _in_contexts(spelling, needle) if needle.needs == "context" else [(spelling, needle)]
                )
            if parts and finding.kind in ("secret", "literal"):
                self._needles += _probes(needle)
        self._listed = [each for each in numbered if parts and each[0].kind == "literal"]
        self._spellings = Spellings([finding.value for finding, _ in self._listed])
        patterns = [pattern for pattern, _ in self._needles]
        is_small = sum(map(len, patterns)) < _MOST_DFA_BYTES
        self._search = BytesAhoCorasick(patterns, implementation=Implementation.DFA if is_small else None)

    def hits(self, text: bytes) -> Iterator[Hit]:
        if not self._needles:
            return
        for number, start, end in self._spellings.matches(text):
            yield Hit(start, end, *self._listed[number])
        folded = self._fold(text)
        extended: dict[bytes, int] = {}
        for number, start, end in self._search.find_matches_as_indexes(folded, overlapping=True):
            needle = self._needles[number][1]
            start, end = start + needle.lead, end - needle.trail
            if needle.needs == "more":
                if end <= extended.get(needle.token, 0):
                    continue
                before, after = _agreement(folded, start, needle)
                part = needle.token[needle.offset - before : needle.offset + after]
                if len(part) < _SHORTEST_PART or not looks_random(as_text(part)):
                    continue
                start, end = start - before, start + after
                extended[needle.token] = end
            elif needle.needs != "nothing" and not _is_the_user(folded, start, end, needle):
                continue
            yield Hit(start, end, needle.finding, needle.placeholder)

    def ends_in_a_secret(self, text: bytes) -> bool:
        """Whether a title, which a Runtime may have cut from a request, stops inside one."""
        last = re.search(
            rb"[\w+/-]{4,}$", text.lower().removesuffix("…".encode()).rstrip(b".")[-_SHORTEST_PART:]
        )
        wholes = (pattern for pattern, needle in self._needles if needle.needs == "nothing")
        return last is not None and any(whole.startswith(last[0]) for whole in wholes)

    def _fold(self, text: bytes) -> bytes:
        """Lower case, with every byte in its place."""
        folded = text.lower()
        for capital, small in self._capitals if not text.isascii() else ():
            folded = folded.replace(capital, small)
        return folded


def _needs(finding: Finding) -> Literal["nothing", "word", "context"]:
    if not goes_everywhere(finding):
        return "context"
    is_mistakable = len(finding.value) < _UNMISTAKABLE_NAME or b"/" in finding.value
    return "word" if finding.kind == "user" and is_mistakable else "nothing"


def _in_contexts(name: bytes, needle: _Needle) -> list[tuple[bytes, _Needle]]:
    return [
        (lead + name + trail, needle._replace(lead=len(lead), trail=len(trail)))
        for lead, trail in AROUND_A_USER
    ]


def _capitals(letters: set[str]) -> list[tuple[bytes, bytes]]:
    pairs = {(letter.upper().encode(), letter.lower().encode()) for letter in letters if not letter.isascii()}
    return sorted(
        (capital, small) for capital, small in pairs if capital != small and len(capital) == len(small)
    )


def _spellings(finding: Finding) -> Iterator[bytes]:
    value = finding.value
    text = value.decode(errors="replace")
    yield value
    yield from (unicodedata.normalize(form, text).encode() for form in ("NFC", "NFD"))
    yield from (
        quote_from_bytes(value, safe="").encode(),
        quote_from_bytes(value).encode(),
        quote_plus(value).encode(),
    )
    yield (escaped := msgspec.json.encode(text)[1:-1])
    yield msgspec.json.encode(escaped.decode())[1:-1]
    yield json.dumps(text)[1:-1].encode()
    if finding.kind == "user":
        if len(dashed(value).strip(b"-")) * 2 > len(text):
            yield dashed(value)
    elif finding.kind != "email" and len(value) >= 8:
        yield value.replace(b"/", b"\\/")
        yield html.escape(text).encode()
        yield from (
            plain for plain in (unquote_to_bytes(value), re.sub(rb"\\(.)", rb"\1", value)) if len(plain) >= 8
        )
        yield from base64_spellings(value)


def _probes(needle: _Needle) -> Iterator[tuple[bytes, _Needle]]:
    for token in _TOKEN.findall(needle.finding.value):
        if looks_random(as_text(token)):
            folded = token.lower()
            offsets = range(0, len(token) - _PROBE + 1, _PROBE_STEP)
            for probe, offset in {
                folded[offset : offset + _PROBE]: offset for offset in offsets[::-1]
            }.items():
                if len(set(probe)) > 3:
                    yield probe, needle._replace(needs="more", token=token, offset=offset)


def _agreement(folded: bytes, start: int, probe: _Needle) -> tuple[int, int]:
    """For how many bytes the text agrees with the probe's token, before the probe and from it on."""
    head, tail = probe.token[: probe.offset].lower(), probe.token[probe.offset :].lower()
    before = folded[max(start - len(head), 0) : start]
    return _shared(before[::-1], head[::-1]), _shared(folded[start : start + len(tail)], tail)


def _shared(one: bytes, other: bytes) -> int:
    return len(commonprefix([one, other]))  # noqa: RUF071 (bytes, not folders, are to be compared)


def _is_the_user(folded: bytes, start: int, end: int, needle: _Needle) -> bool:
    if _WORD_GOES_ON.match(folded, end):
        return False
    if needle.needs == "word":
        return not _WORD_BEGAN.match(folded, start) or folded[start] in b"/-%"
    return (
        not _NUMBER.match(folded, end)
        and not _WORD_BEGAN.match(folded, start)
        and shows_a_user(folded, start, end)
    )
