"""Finding known values again: in any letter case, in other encodings, and in part."""

import html
import json
import re
import unicodedata
from base64 import b64encode
from collections.abc import Iterator
from os.path import commonprefix
from typing import NamedTuple
from urllib.parse import quote_from_bytes, quote_plus, unquote_to_bytes

import msgspec
from ahocorasick_rs import BytesAhoCorasick

from .findings import Finding, dashed, goes_everywhere
from .people import shows_a_user
from .words import looks_random

# A Runtime may cut or wrap a secret. Any 16 bytes of one hold a whole probe, which is then extended.
_SHORTEST_PART = 16
_PROBE, _PROBE_STEP = 12, 4
_TOKEN = re.compile(rb"[\w+/=.-]{16,}")
# A user name this long is not a part of another word by chance.
_UNMISTAKABLE_NAME = 7
_WORD_GOES_ON = re.compile(rb"[a-z]")
_WORD_BEGAN = re.compile(rb"(?<!\\[nrt])(?<!%[0-9a-f]{2})(?<=[a-z0-9])")


class Hit(NamedTuple):
    start: int
    end: int
    finding: Finding
    placeholder: bytes


class _Needle(NamedTuple):
    finding: Finding
    placeholder: bytes
    is_anywhere: bool = True
    is_word: bool = False  # for one that is not: whether standing as a word is enough
    token: bytes = b""  # for a probe: what it is a part of, and where
    offset: int = 0


class Matcher:
    def __init__(self, numbered: list[tuple[Finding, bytes]], *, parts: bool = True) -> None:
        letters = {letter for finding, _ in numbered for letter in finding.value.decode(errors="ignore")}
        self._capitals = _capitals(letters)
        needles: dict[bytes, _Needle] = {}
        probes: list[tuple[bytes, _Needle]] = []
        for finding, placeholder in numbered:
            needle = _Needle(finding, placeholder)
            if finding.kind == "user":
                is_word = goes_everywhere(finding)
                is_anywhere = (
                    is_word and len(finding.value) >= _UNMISTAKABLE_NAME and b"/" not in finding.value
                )
                needle = _Needle(finding, placeholder, is_anywhere, is_word)
            for spelling in _spellings(finding):
                needles.setdefault(self._fold(spelling), needle)
            if parts and finding.kind in ("secret", "literal"):
                probes += _probes(needle)
        self._needles = [*needles.items(), *probes]
        self._search = BytesAhoCorasick([pattern for pattern, _ in self._needles])

    def hits(self, text: bytes) -> Iterator[Hit]:
        if not self._needles:
            return
        folded = self._fold(text)
        extended: dict[bytes, int] = {}
        for number, start, end in self._search.find_matches_as_indexes(folded, overlapping=True):
            needle = self._needles[number][1]
            if needle.token:
                if end <= extended.get(needle.token, 0):
                    continue
                before, after = _agreement(folded, start, needle)
                part = needle.token[needle.offset - before : needle.offset + after]
                if len(part) < _SHORTEST_PART or not looks_random(part):
                    continue
                start, end = start - before, start + after
                extended[needle.token] = end
            elif not needle.is_anywhere and not _is_the_user(folded, start, end, needle):
                continue
            yield Hit(start, end, needle.finding, needle.placeholder)

    def ends_in_a_secret(self, text: bytes) -> bool:
        """Whether a title, which a Runtime may have cut from a request, stops inside one."""
        last = re.search(
            rb"[\w+/-]{4,}$", text.lower().removesuffix("…".encode()).rstrip(b".")[-_SHORTEST_PART:]
        )
        wholes = (pattern for pattern, needle in self._needles if needle.is_anywhere and not needle.token)
        return last is not None and any(whole.startswith(last[0]) for whole in wholes)

    def _fold(self, text: bytes) -> bytes:
        """Lower case, with every byte in its place."""
        folded = text.lower()
        for capital, small in self._capitals if not text.isascii() else ():
            folded = folded.replace(capital, small)
        return folded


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
    yield msgspec.json.encode(text)[1:-1]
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
        # Inside a longer Base64 text: at each alignment, without the characters that neighbours share.
        for shift, skipped in enumerate((0, 2, 3)):
            yield b64encode(bytes(shift) + value)[skipped : (shift + len(value)) * 4 // 3]


def _probes(needle: _Needle) -> Iterator[tuple[bytes, _Needle]]:
    for token in _TOKEN.findall(needle.finding.value):
        if looks_random(token):
            folded = token.lower()
            for offset in range(0, len(token) - _PROBE + 1, _PROBE_STEP):
                probe = folded[offset : offset + _PROBE]
                if len(set(probe)) > 3:
                    yield probe, needle._replace(token=token, offset=offset)


def _agreement(folded: bytes, start: int, probe: _Needle) -> tuple[int, int]:
    """For how many bytes the text agrees with the probe's token, before the probe and from it on."""
    head, tail = probe.token[: probe.offset].lower(), probe.token[probe.offset :].lower()
    before = folded[max(start - len(head), 0) : start]
    return len(commonprefix([before[::-1], head[::-1]])), len(
        commonprefix([folded[start : start + len(tail)], tail])
    )


def _is_the_user(folded: bytes, start: int, end: int, needle: _Needle) -> bool:
    if _WORD_GOES_ON.match(folded, end):
        return False
    if needle.is_word:
        return not _WORD_BEGAN.match(folded, start) or folded[start] in b"/-%"
    return (
        not folded[end : end + 1].isdigit()
        and not _WORD_BEGAN.match(folded, start)
        and shows_a_user(folded, start, end)
    )
