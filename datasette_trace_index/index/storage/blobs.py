"""Storing Blobs. Two texts share one exactly when their whole content and their published length are equal."""

import sqlite3
from bisect import bisect_right
from collections.abc import Iterator

from blake3 import blake3

from ...model.text import estimate_tokens, utf8_prefix
from .sql import PAGE_BYTES, Rows, in_groups, scalar

# Digest, is_cut, full_bytes, estimated_tokens, and the published UTF-8.
Blob = tuple[bytes, int, int, int, bytes]
_ROW_BYTES = 48  # at most, beside the text


def encode_blob(text: str, max_text_bytes: int) -> Blob:
    whole = text.encode()
    published = utf8_prefix(whole, max_text_bytes)
    digest = blake3(whole).digest(16) + len(published).to_bytes(4)
    return digest, int(len(published) < len(whole)), len(whole), estimate_tokens(text, whole), published


def store_blobs(db: sqlite3.Connection, blobs: dict[bytes, Blob]) -> dict[bytes | None, int | None]:
    """The blob_id of each digest. Ids are read afresh at every call, so none can outlive a rollback."""
    ids: dict[bytes | None, int | None] = {None: None}
    lookup = "SELECT digest, blob_id FROM ({}) CROSS JOIN _blobs ON digest = column1"
    for sql, digests in in_groups(lookup, "?", list(blobs)):
        ids.update(db.execute(sql, digests))
    new: Rows = []
    first = scalar(db, "SELECT coalesce(max(blob_id), 0) + 1 FROM _blobs")
    for blob_id, blob in enumerate(_packed([blobs[digest] for digest in blobs if digest not in ids]), first):
        ids[blob[0]] = blob_id
        new += blob_id, *blob
    for sql, values in in_groups("INSERT OR FAIL INTO _blobs {}", "?, ?, ?, ?, ?, CAST(? AS TEXT)", new):
        db.execute(sql, values)
    return ids


def _packed(blobs: list[Blob]) -> Iterator[Blob]:
    """In an order that fills pages: always the largest that still fits. SQLite begins a new page for a row that
    does not fit, and as they come that leaves a seventh of the table empty."""
    blobs.sort(key=_bytes_in_page)
    room = 0
    while blobs:
        fitting = bisect_right(blobs, room, key=_bytes_in_page)
        blob = blobs.pop(fitting - 1)  # the largest of all, if none fits
        room = (room if fitting else PAGE_BYTES) - _bytes_in_page(blob)
        yield blob


def _bytes_in_page(blob: Blob) -> int:
    """Whole pages of a long text lie elsewhere."""
    return (len(blob[4]) + _ROW_BYTES) % PAGE_BYTES
