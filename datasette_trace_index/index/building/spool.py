"""How rows travel from a worker to the writer: through a private file, so that neither holds a whole
Source in memory and a Source that fails half way is never seen."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from ...errors import TraceIndexError
from .rows import Batch


class Bytes(NamedTuple):
    """A chunk for the archive: of the Source, or of the side file announced last."""

    start: int
    compressed: bytes


class Side(NamedTuple):
    name: str
    stamp: str


Entry = Batch | Bytes | Side
Span = tuple[int, int]


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    @property
    def end(self) -> int:
        return self._file.tell()

    def put(self, entry: Entry) -> None:
        try:
            pickle.dump(entry, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            # Not an OSError, which would be blamed on the trace.
            raise TraceIndexError(
                f"Cannot write beside the index: {error.strerror}. Make room and build again."
            ) from error

    def entries(self, span: Span) -> Iterator[Entry]:
        self._file.seek(span[0])
        while self._file.tell() < span[1]:
            yield pickle.load(self._file)


@contextmanager
def open_spool(path: Path) -> Iterator[Spool]:
    """At its start. What it held is written over, not truncated, which some file systems take as a cue to flush."""
    with open(path, "r+b" if path.exists() else "w+b", buffering=1 << 16) as file:
        yield Spool(file)
