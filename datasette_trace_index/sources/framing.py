"""Cutting a Source's bytes into frames: lines, one whole document, or the rows of a store."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import Literal

from blake3 import blake3

from .decoding import is_complete
from .row_format import row_ranges
from .splitting import leading_values
from .streams import BLOCK_BYTES, Stream, blocks

MAX_RECORD_BYTES = 256 * 1024 * 1024
_OPEN_BRACE = ord("{")

# Lines are only ever appended. A document, a log of its changes or a row is written again whenever its Runtime likes.
Layout = Literal["lines", "document", "changes", "rows"]
# Start, end, BLAKE3, the bytes (None past MAX_RECORD_BYTES), and the native locator: None for a line,
# and "" for a document.
Frame = tuple[int, int, bytes, memoryview | None, str | None]


def frame_of(raw: memoryview, start: int, native_locator: str | None = None) -> Frame:
    return start, start + len(raw), blake3(raw).digest(), raw, native_locator


class LineFramer:
    """A frame is a non-blank line, less its LF and a BOM that opens the file."""

    def __init__(self, offset: int = 0) -> None:
        self.consumed = offset  # where the unfinished line starts
        self._pieces: list[bytes] = []
        self._size = 0
        self._oversized: blake3 | None = None

    def feed(self, block: bytes) -> list[Frame]:
        frames: list[Frame] = []
        end = block.find(b"\n")
        if end < 0:
            self._hold(block)
            return frames
        self._hold(block[:end])
        base = self.consumed + self._size - end
        frames += self._held_line()
        view, find = memoryview(block), block.find
        start = end + 1
        while (end := find(b"\n", start)) >= 0:
            if block[start] == _OPEN_BRACE or block[start:end].strip():
                line = view[start:end]
                frames.append((base + start, base + end, blake3(line).digest(), line, None))
            start = end + 1
        self.consumed = base + start
        self._pieces, self._size, self._oversized = [], 0, None
        self._hold(block[start:])
        return frames

    def finish(self) -> list[Frame]:
        """Of a last line without LF, what is complete JSON is taken, and the rest waits."""
        for start, end, _, raw, _ in self._held_line():
            if raw is None:
                break
            if not is_complete(raw):
                end = start + max((stop for _, stop in leading_values(bytes(raw))), default=0)
            if end > start:
                self.consumed = end
                return [frame_of(raw[: end - start], start)]
        return []

    def _hold(self, piece: bytes) -> None:
        self._pieces.append(piece)
        self._size += len(piece)
        if self._size > MAX_RECORD_BYTES:
            self._oversized = self._oversized or blake3()
            for held in self._pieces:
                self._oversized.update(held)
            self._pieces.clear()

    def _held_line(self) -> list[Frame]:
        end = self.consumed + self._size
        if self._oversized:
            return [(self.consumed, end, self._oversized.digest(), None, None)]
        line = b"".join(self._pieces)
        self._pieces.clear()
        if self.consumed == 0:
            line = line.removeprefix(codecs.BOM_UTF8)
        if not line or line.isspace():
            return []
        return [frame_of(memoryview(line), end - len(line))]


class DocumentFramer(LineFramer):
    """A Source that is one JSON document is one Record."""

    def feed(self, block: bytes) -> list[Frame]:
        self._hold(block)
        return []

    def finish(self) -> list[Frame]:
        if self._pieces and self._pieces[-1].endswith(b"\n"):
            self._pieces[-1] = self._pieces[-1][:-1]
            self._size -= 1
        for start, end, fingerprint, raw, _ in self._held_line():
            if raw is not None and is_complete(raw):
                self.consumed = end
                return [(start, end, fingerprint, raw, "")]
        return []


class ChangesFramer(DocumentFramer):
    """A log of changes to one document is one Record, as the document would be. An unfinished last line waits."""

    def finish(self) -> list[Frame]:
        for start, _, _, raw, _ in self._held_line():
            lines = bytes(raw or b"").rstrip()
            last = max(lines.rfind(b"\n"), lines.rfind(b"\r")) + 1
            if whole := lines if is_complete(lines[last:]) else lines[:last].rstrip():
                self.consumed = start + len(whole)
                return [frame_of(memoryview(whole), start, "")]
        return []


class RowFramer(LineFramer):
    """A Session's rows from a store. They are given all at once, so an adapter's amendments find them in memory."""

    def feed(self, block: bytes) -> list[Frame]:
        self._pieces.append(block)
        return []

    def finish(self) -> list[Frame]:
        data, self._pieces = b"".join(self._pieces), []
        self.consumed, view = len(data), memoryview(data)
        return [frame_of(view[start:end], start, row.locator) for row, start, end in row_ranges(data)]


def framer_for(layout: Layout) -> LineFramer:
    framers = {"lines": LineFramer, "document": DocumentFramer, "changes": ChangesFramer, "rows": RowFramer}
    return framers[layout]()


def runs_of_frames(stream: Stream, framer: LineFramer, size: int = BLOCK_BYTES) -> Iterator[list[Frame]]:
    yield from map(framer.feed, blocks(stream, size=size))
    yield framer.finish()


def frames(stream: Stream, framer: LineFramer, size: int = BLOCK_BYTES) -> Iterator[Frame]:
    return chain.from_iterable(runs_of_frames(stream, framer, size))
