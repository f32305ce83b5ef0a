"""JSON as the text that it decodes to, in which a key or an option still stands before its value."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from contextlib import suppress

import msgspec

from ...sources.decoding import decode
from .rules import EDGE

# Start, end, and what goes there.
Edit = tuple[int, int, bytes]

_SCALAR = re.compile(rb'("[^"\\]*+(?:\\.[^"\\]*+)*+"|-?\d[\d.eE+-]*+)', re.S)
_QUOTE_AS_EDGE = bytes.maketrans(b'"', EDGE)
_ESCAPED = {b"\\": b"\\", EDGE: b'"', b"n": b"\n", b"t": b"\t", b"r": b"\r"}
_ESCAPE, _RARE_ESCAPE = re.compile(rb"\\([\\\x02ntr])"), re.compile(rb"\\[u/]")
_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder().encode


def apply_edits(text: bytes, edits: Iterable[Edit]) -> bytes:
    """The edits are in order and do not overlap."""
    pieces: list[bytes] = []
    done = 0
    for start, end, replacement in edits:
        pieces += text[done:start], replacement
        done = end
    return b"".join((*pieces, text[done:]))


class JsonText:
    """Valid JSON. Edits to `text` reach only its strings and numbers, so that it stays valid."""

    def __init__(self, document: bytes) -> None:
        # Punctuation and scalars take turns.
        self._tokens = _SCALAR.split(document)
        self._scalars = [_plain(token) for token in self._tokens[1::2]]
        pieces = self._tokens.copy()
        pieces[1::2] = self._scalars
        self.text = EDGE.join(pieces)

    def edited(self, edits: Iterable[Edit]) -> bytes:
        starts, at = [], 0
        for punctuation, scalar in zip(self._tokens[::2], self._scalars, strict=False):
            starts.append(at + len(punctuation) + 1)
            at = starts[-1] + len(scalar) + 1
        by_scalar: dict[int, list[Edit]] = {}
        for start, end, replacement in edits:
            for number in range(max(bisect_right(starts, start) - 1, 0), bisect_right(starts, end)):
                first, last = (
                    max(start - starts[number], 0),
                    min(end - starts[number], len(self._scalars[number])),
                )
                if first < last:
                    by_scalar.setdefault(number, []).append((first, last, replacement))
        tokens = self._tokens.copy()
        for number, own in by_scalar.items():
            tokens[2 * number + 1] = _encode(apply_edits(self._scalars[number], own).decode(errors="replace"))
        return b"".join(tokens)


def map_strings(document: bytes, change: Callable[[bytes], bytes]) -> bytes:
    def changed(token: re.Match[bytes]) -> bytes:
        return _encode(change(_plain(token[0])).decode()) if token[0][:1] == b'"' else token[0]

    return _SCALAR.sub(changed, document)


def record_text(raw: bytes) -> bytes:
    """Much as `JsonText.text`, but quicker, not for editing, and for damaged JSON too."""
    if b"\\" not in raw:
        return raw.translate(_QUOTE_AS_EDGE)
    if _RARE_ESCAPE.search(raw):
        with suppress(ValueError, RecursionError):
            raw = _encode(decode(raw)).replace(b"\\u001b", b"\x1b").replace(b"\\u0000", b"\0")
    pieces = _ESCAPE.split(raw.translate(_QUOTE_AS_EDGE))
    pieces[1::2] = map(_ESCAPED.__getitem__, pieces[1::2])
    return b"".join(pieces)


def _plain(token: bytes) -> bytes:
    if token[:1] != b'"':
        return token
    text: bytes = _decode(token).encode() if b"\\" in token else token[1:-1]
    return text
