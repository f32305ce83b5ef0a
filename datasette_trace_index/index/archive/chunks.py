"""Archived bytes: runs of zstd frames, each with a checksum, or one frame that patches other bytes."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from ...sources.streams import BLOCK_BYTES, zstd
from ..storage.sql import column

_Parameter = zstd.CompressionParameter
# Traces repeat long stretches, far apart: this is as quick as level 1, and nearly as small as level 3.
_FOR_TRACES: dict[int, int] = {
    _Parameter.compression_level: 1,
    _Parameter.min_match: 6,
    _Parameter.hash_log: 16,
    _Parameter.window_log: 21,
    _Parameter.checksum_flag: 1,
}
_LARGEST_WINDOW_LOG = 30


def compressor() -> Callable[[bytes], bytes]:
    """For one thread."""
    return partial(zstd.ZstdCompressor(options=_FOR_TRACES).compress, mode=zstd.ZstdCompressor.FLUSH_FRAME)


def make_patch(data: bytes, base: bytes) -> bytes:
    """About as large as what `base` lacks."""
    options: dict[int, int] = {
        _Parameter.enable_long_distance_matching: 1,
        _Parameter.window_log: min(max((len(base) + len(data)).bit_length(), 10), _LARGEST_WINDOW_LOG),
        _Parameter.checksum_flag: 1,
    }
    return zstd.compress(data, options=options, zstd_dict=zstd.ZstdDict(base, is_raw=True).as_prefix)


def apply_patch(patch: bytes, base: bytes) -> bytes:
    with damage_as_os_error():
        options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: _LARGEST_WINDOW_LOG}
        return zstd.decompress(patch, zstd.ZstdDict(base, is_raw=True).as_prefix, options)


@contextmanager
def damage_as_os_error() -> Iterator[None]:
    try:
        yield
    except (zstd.ZstdError, sqlite3.DatabaseError, ValueError, TypeError) as error:
        raise OSError(f"the archive is damaged ({error})") from error


class Unpacked(bytes):
    """The bytes of one whole chunk, with the frame that they came from, so that they need not be compressed again."""

    frame: bytes


class Chunks:
    """The chunks of one owner as a stream. Raises OSError where they are damaged, and ends where one is missing."""

    def __init__(self, db: sqlite3.Connection, owner: int) -> None:
        self._db, self._owner = db, owner
        self._offset = self._start = 0
        self._plain = self._frame = b""

    def seek(self, offset: int, /) -> int:
        self._offset = offset
        return offset

    def read(self, size: int, /) -> bytes:
        pieces = []
        while size > 0 and (0 <= self._offset - self._start < len(self._plain) or self._load()):
            piece = self._plain[self._offset - self._start : self._offset - self._start + size]
            pieces.append(piece)
            self._offset += len(piece)
            size -= len(piece)
        if pieces == [self._plain]:
            whole = Unpacked(self._plain)
            whole.frame = self._frame
            return whole
        return b"".join(pieces)

    def _load(self) -> bool:
        with damage_as_os_error():
            row = self._db.execute(
                "SELECT start, data FROM chunks WHERE owner = ? AND start <= ? ORDER BY start DESC LIMIT 1",
                (self._owner, self._offset),
            ).fetchone()
            if row is None or (self._plain and row[0] == self._start):
                return False
            self._start, self._frame, self._plain = row[0], row[1], zstd.decompress(row[1])
        return bool(self._offset < self._start + len(self._plain))


def add_chunk(db: sqlite3.Connection, owner: int, start: int, compressed: bytes) -> None:
    db.execute("INSERT INTO chunks VALUES (?, ?, ?)", (owner, start, compressed))


def drop_chunks(db: sqlite3.Connection, owner: int, start: int = 0) -> None:
    db.execute("DELETE FROM chunks WHERE owner = ? AND start >= ?", (owner, start))


def join_last_chunks(db: sqlite3.Connection, owner: int, length: int) -> None:
    """Call after an append, as small frames compress badly.

    A chunk is joined to those after it once they are a quarter of its size, so a byte is compressed again
    only a few times, and nearly all bytes lie in the few largest chunks.
    """
    starts = column(db, "SELECT start FROM chunks WHERE owner = ? ORDER BY start DESC LIMIT 64", owner)
    if len(starts) < 2:
        return
    first = starts[0]
    for start in starts[1:]:
        if first - start > 4 * (length - first) or length - start > BLOCK_BYTES:
            break
        first = start
    if first == starts[0]:
        return
    stream = Chunks(db, owner)
    stream.seek(first)
    try:
        joined = stream.read(length - first)
    except OSError:
        return  # damage is left for `verify` to find
    if len(joined) == length - first:
        drop_chunks(db, owner, first)
        add_chunk(db, owner, first, compressor()(joined))
