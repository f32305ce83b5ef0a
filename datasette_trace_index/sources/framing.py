"""Bytes to Records: where each one starts and ends, and its fingerprint."""

import codecs
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Protocol

from blake3 import blake3

from .decoding import decode

MAX_RECORD_BYTES = 256 * 1024 * 1024
BLOCK_BYTES = 2 * 1024 * 1024
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_OPEN_BRACE = ord("{")

# Start, end, BLAKE3, and the bytes (None past MAX_RECORD_BYTES).
Frame = tuple[int, int, bytes, memoryview | None]


class Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...
    def seek(self, offset: int, /) -> int: ...


@contextmanager
def open_source(path: str) -> Iterator[Stream]:
    """A Source's bytes, decompressed if need be. Seek only forwards. Raises OSError."""
    # Opening a FIFO would block for ever.
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError("not a regular file")
    with open(path, "rb") as file:
        if not file.peek(4).startswith(_ZSTD_MAGIC):
            yield file
            return
        # zstandard's reader takes a file that is cut short for a whole one.
        import pyzstd

        try:
            yield pyzstd.ZstdFile(file)
        except (pyzstd.ZstdError, EOFError) as error:
            raise OSError(f"damaged zstd data ({error}); `zstd -d` recovers what is left") from error


def blocks(stream: Stream, limit: int | None = None, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """The rest of a stream, or its next `limit` bytes."""
    while block := stream.read(size if limit is None else min(size, limit)):
        if limit is not None:
            limit -= len(block)
        yield block


class LineFramer:
    """A Record is a non-blank line, less its LF and a BOM that opens the file."""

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
                frames.append((base + start, base + end, blake3(line).digest(), line))
            start = end + 1
        self.consumed = base + start
        self._pieces, self._size, self._oversized = [], 0, None
        self._hold(block[start:])
        return frames

    def finish(self) -> list[Frame]:
        """A last line without LF is a Record if it is complete JSON, and otherwise waits."""
        for frame in self._held_line():
            if frame[3] is not None and is_complete(frame[3]):
                self.consumed = frame[1]
                return [frame]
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
            return [(self.consumed, end, self._oversized.digest(), None)]
        line = b"".join(self._pieces)
        self._pieces.clear()
        if self.consumed == 0:
            line = line.removeprefix(codecs.BOM_UTF8)
        if not line or line.isspace():
            return []
        return [(end - len(line), end, blake3(line).digest(), memoryview(line))]


class DocumentFramer(LineFramer):
    """A Source that is one JSON document, spread over lines, is one Record."""

    def feed(self, block: bytes) -> list[Frame]:
        self._hold(block)
        return []

    def finish(self) -> list[Frame]:
        if self._pieces and self._pieces[-1].endswith(b"\n"):
            self._pieces[-1] = self._pieces[-1][:-1]
            self._size -= 1
        return super().finish()


def framer_for(is_document: bool, offset: int = 0) -> LineFramer:
    return DocumentFramer() if is_document else LineFramer(offset)


def is_complete(line: bytes | memoryview) -> bool:
    try:
        decode(line)
    except (ValueError, RecursionError):
        return False
    return True


def runs_of_frames(stream: Stream, framer: LineFramer, size: int = BLOCK_BYTES) -> Iterator[list[Frame]]:
    yield from map(framer.feed, blocks(stream, size=size))
    yield framer.finish()


def frames(stream: Stream, framer: LineFramer, size: int = BLOCK_BYTES) -> Iterator[Frame]:
    return chain.from_iterable(runs_of_frames(stream, framer, size))
