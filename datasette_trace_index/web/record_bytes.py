"""What a page may know of a Record's bytes: from this user's own files, or from what a snapshot ships."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Literal

from blake3 import blake3
from msgspec import Struct

from ..adapters.values import decode
from ..errors import TraceIndexError
from ..index.proof.evidence import Status
from ..index.proof.records import Asset, asset_pointers, embedded_asset
from ..index.storage.sql import scalar
from .page import Context

_MOST_ASSETS = 24
# Told by their own first bytes, whatever the trace calls them. SVG is left out, as it can hold scripts.
_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF87a": "gif", b"GIF89a": "gif"}


class Check(Struct, gc=False):
    record_id: int
    status: Status | Literal["not_checked"]
    checked_against: Literal["source", "snapshot"] | None = None
    actual_fingerprint: str | None = None
    archived: bool | None = None


def check_record(context: Context, record_id: int) -> Check:
    if context.evidence is None:
        return next(_check_shipped(context, "record_id", record_id))[0]
    result = context.evidence.verify(record_id)
    return Check(record_id, result.status, "source", _hex(result.actual), result.archived)


def check_source(context: Context, source_id: int) -> list[Check]:
    """`archived` is given for those that fail."""
    if context.evidence is None:
        return [check for check, _ in _check_shipped(context, "source_id", source_id)]
    results = context.evidence.verify_source(source_id)
    return [
        Check(each.record_id, each.status, "source", _hex(each.actual), each.archived) for each in results
    ]


def record_bytes(context: Context, record_id: int) -> bytes | None:
    """Only ever bytes that match the fingerprint."""
    if context.evidence:
        return context.evidence.read(record_id)
    return next((raw for _, raw in _check_shipped(context, "record_id", record_id)), None)


def images_in(raw: bytes) -> Iterator[Asset]:
    """A Record's raster images, each once, in the order that `Urls.image` counts them."""
    try:
        pointers = list(islice(asset_pointers(decode(raw)), _MOST_ASSETS))
    except (ValueError, RecursionError):
        return
    seen = set()
    for pointer in pointers:
        with suppress(TraceIndexError):
            data = embedded_asset(raw, pointer).data
            if (kind := _raster_kind(data)) and data not in seen:
                seen.add(data)
                yield Asset(f"image/{kind}", data)


def _raster_kind(data: bytes) -> str | None:
    if data[:4] + data[8:12] == b"RIFFWEBP":
        return "webp"
    return next((kind for signature, kind in _SIGNATURES.items() if data.startswith(signature)), None)


def _check_shipped(context: Context, key: str, value: int) -> Iterator[tuple[Check, bytes | None]]:
    ships = context.is_snapshot and scalar(context.db, "SELECT 1 FROM sqlite_master WHERE name = '_evidence'")
    shipped = "(SELECT CAST(bytes AS BLOB) FROM _evidence WHERE record_id = r.record_id)" if ships else "NULL"
    sql = f"SELECT record_id, fingerprint, {shipped} FROM _records r WHERE {key} = ? ORDER BY position"
    for record_id, fingerprint, raw in context.db.execute(sql, (value,)):
        if fingerprint is None or raw is None:
            yield Check(record_id, "withheld" if fingerprint is None else "not_checked"), None
        elif (actual := blake3(raw).digest()) == fingerprint:
            yield Check(record_id, "verified", "snapshot", actual.hex()), raw
        else:
            yield Check(record_id, "hash_mismatch", "snapshot", actual.hex()), None


def _hex(digest: bytes | None) -> str | None:
    return digest.hex() if digest else None
