"""The images in a Record that a page may show."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ..errors import TraceIndexError
from ..index.proof.assets import Asset, asset_pointers, embedded_asset
from ..sources.decoding import decode

_MOST_ASSETS = 24
# Told by their own first bytes, whatever the trace calls them. SVG is left out, as it can hold scripts.
_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF87a": "gif", b"GIF89a": "gif"}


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
