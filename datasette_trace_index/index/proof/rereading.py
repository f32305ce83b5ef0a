"""Reading Records again from one place, and hashing what is there now."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from blake3 import blake3

from ...sources.framing import MAX_RECORD_BYTES, RowFramer, frames
from ...sources.row_format import OPENING
from ...sources.streams import Opener, Stream, hash_next, means_gone

RecordStatus = Literal[
    "verified",
    "superseded",
    "hash_mismatch",
    "source_short",
    "source_unreadable",
    "source_missing",
    "withheld",
    "not_checked",
    "misquoted",
]
# Neither a change nor a loss.
UNREMARKABLE = ("verified", "withheld", "not_checked")


class Wanted(NamedTuple):
    record_id: int
    start: int
    end: int
    fingerprint: bytes | None
    native_locator: str | None
    revision: int  # of its Source, when that last held it
    superseded_at: int | None


# The Record's id and status, the fingerprint of what is in its place, and its bytes if they match.
Reread = tuple[int, RecordStatus, bytes | None, bytes | None]


def reread(opener: Opener, wanted: list[Wanted]) -> Iterator[Reread]:
    """One for each, in order."""
    done = 0
    try:
        with opener() as stream:
            has_rows = stream.read(len(OPENING)) == OPENING
            stream.seek(0)
            for reading in (_by_locator if has_rows else _by_range)(stream, wanted):
                done += 1
                yield reading
    except OSError as error:
        status: RecordStatus = "source_missing" if means_gone(error) else "source_unreadable"
        yield from ((record.record_id, status, None, None) for record in wanted[done:])


def _by_range(stream: Stream, wanted: list[Wanted]) -> Iterator[Reread]:
    for record_id, start, end, fingerprint, native_locator, _, _ in wanted:
        stream.seek(start)
        if 0 <= end - start <= MAX_RECORD_BYTES:
            raw = stream.read(end - start)
            hasher, size = blake3(raw), len(raw)
        else:
            raw, (hasher, size) = None, hash_next(stream, max(end - start, 0))
        if size < end - start:
            yield record_id, "source_missing" if native_locator else "source_short", None, None
        elif (actual := hasher.digest()) == fingerprint:
            yield record_id, "verified", actual, raw
        else:
            yield record_id, "hash_mismatch", actual, None


def _by_locator(stream: Stream, wanted: list[Wanted]) -> Iterator[Reread]:
    """A row's range moves whenever an earlier row changes. A snapshot has no locators, and goes by fingerprint."""
    rows = list(frames(stream, RowFramer()))
    by_fingerprint = {fingerprint: raw for _, _, fingerprint, raw, _ in rows}
    by_locator = {native_locator: fingerprint for _, _, fingerprint, _, native_locator in rows}
    for record in wanted:
        actual = by_locator.get(record.native_locator) if record.native_locator else record.fingerprint
        if actual is None or actual not in by_fingerprint:
            yield record.record_id, "source_missing", None, None
        elif actual == record.fingerprint:
            yield record.record_id, "verified", actual, bytes(by_fingerprint[actual] or b"")
        else:
            yield record.record_id, "hash_mismatch", actual, None
