"""Storing Blobs. Two texts share one exactly when their whole content and their published length are equal."""

import sqlite3
from bisect import bisect_right
from collections.abc import Iterator

from blake3 import blake3

from ...model.text import estimate_tokens, utf8_prefix
from .sql import PAGE_BYTES, Rows, in_groups, scalar

# What a row takes besides its text.
_ROW_BYTES = 40

# Digest, is_cut, full_bytes, estimated_tokens, and the published UTF-8.
Blob = tuple[bytes, int, int, int, bytes]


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
    """In an order that fills pages. SQLite starts a new page when the next row does not fit, which
    in order of arrival leaves an eighth of the table empty."""
    sizes, room = list(map(_bytes_on_page, blobs)), 0
    order = sorted(range(len(blobs)), key=sizes.__getitem__)
    sizes.sort()
    while sizes:
        fitting = bisect_right(sizes, room)
        if not fitting:
            fitting, room = len(sizes), PAGE_BYTES
        room -= sizes.pop(fitting - 1)
        yield blobs[order.pop(fitting - 1)]


def _bytes_on_page(blob: Blob) -> int:
    """The rest of a long row goes to overflow pages, which it fills, but an eighth of a page stays behind."""
    size, least = len(blob[4]) + _ROW_BYTES, PAGE_BYTES // 8
    if size < PAGE_BYTES:
        return size
    left = least + (size - least) % (PAGE_BYTES - 4)
    return left if left < PAGE_BYTES else least
