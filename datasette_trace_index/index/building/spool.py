"""How rows reach the writer: through a private file, so that nobody holds a whole Source in memory and a
Source that fails half way is never seen."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from msgspec import Struct, msgpack

from ...errors import TraceIndexError
from ..archive.chunks import Unpacked, compressor
from .rows import Batch


class Bytes(Struct, tag=True):
    """A chunk for the archive: of the Source, or of the side file announced last."""

    start: int
    compressed: bytes


class Side(Struct, tag=True):
    name: bytes  # in the file system's encoding
    stamp: str
    length: int


Entry = Batch | Bytes | Side
Span = tuple[int, int]

_LENGTH_BYTES = 8
_encode = msgpack.Encoder().encode
_decode = msgpack.Decoder(Entry).decode


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.end = 0
        self.compress = compressor()

    def put(self, entry: Entry) -> None:
        encoded = _encode(entry)
        with blaming_the_disk():
            self.end += self._file.write(len(encoded).to_bytes(_LENGTH_BYTES)) + self._file.write(encoded)
            self._file.flush()

    def put_bytes(self, start: int, block: bytes) -> None:
        self.put(Bytes(start, block.frame if isinstance(block, Unpacked) else self.compress(block)))

    def rewind(self, end: int) -> None:
        """Take back all that was put since it ended there."""
        self.end = self._file.seek(end)

    def entries(self, span: Span) -> Iterator[Entry]:
        offset = self._file.seek(span[0])
        while offset < span[1]:
            length = int.from_bytes(self._file.read(_LENGTH_BYTES))
            offset += _LENGTH_BYTES + length
            yield _decode(self._file.read(length))


@contextmanager
def blaming_the_disk() -> Iterator[None]:
    """An OSError would be blamed on the trace."""
    try:
        yield
    except OSError as error:
        raise TraceIndexError(
            f"Cannot write beside the index: {error.strerror}. Make room and build again."
        ) from error


@contextmanager
def open_spool(path: Path) -> Iterator[Spool]:
    """At its start. What it held is written over, not truncated, which some file systems take as a cue to flush."""
    with open(path, "r+b" if path.exists() else "w+b") as file:
        yield Spool(file)
