"""The images and files that a Record embeds."""

import base64
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote, unquote_to_bytes

from ...errors import NotFound, TraceIndexError
from ...sources.decoding import decode

_DATA_URL = re.compile(r"data:([^,;]*)((?:;[^,;]*)*),")
# Members that wrap an embedded file, or hold its bytes, in one Runtime or another.
_WRAPPERS = ("source", "inlineData", "image_url", "file", "url", "data", "base64")
_MEDIA_TYPES = ("media_type", "mimeType", "mime_type")


class Asset(NamedTuple):
    media_type: str | None
    data: bytes


def asset_pointers(value: Any) -> Iterator[str]:
    """The JSON pointer of each embedded image or file in a Record's value, in order."""
    pending = [("", value)]
    while pending:
        pointer, member = pending.pop()
        if type(member) is str and member.startswith("data:") and _DATA_URL.match(member, 0, 200):
            yield pointer
        elif (
            type(member) is dict
            and type(member.get("data")) is str
            and any(name in member for name in _MEDIA_TYPES)
        ):
            yield f"{pointer}/data"
        elif type(member) in (dict, list):
            children = member.items() if type(member) is dict else enumerate(member)
            escaped = [
                (f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}", child)
                for key, child in children
            ]
            pending += reversed(escaped)


def embedded_asset(raw: bytes, pointer: str) -> Asset:
    """Decode the Base64 text or data URL at a JSON pointer, or in the block that the pointer names."""
    try:
        value = decode(raw)
    except (ValueError, RecursionError):
        raise TraceIndexError("This Record is not valid JSON, so it has no members to point at.") from None
    parent, member = _follow(value, pointer)
    while type(member) is dict and (name := next((name for name in _WRAPPERS if name in member), None)):
        parent, member = member, member[name]
    media_type = next(
        (parent[name] for name in _MEDIA_TYPES if type(parent) is dict and name in parent), None
    )
    if type(member) is str:
        if url := _DATA_URL.match(member, 0, 200):
            media_type, member = url[1], member[url.end() :]
            if not url[2].endswith(";base64"):
                return Asset(media_type, unquote_to_bytes(member))
        try:
            if media_type or len(member) >= 64:
                return Asset(
                    media_type and str(media_type), base64.b64decode("".join(member.split()), validate=True)
                )
        except ValueError:
            pass
    found = ", ".join(asset_pointers(value)) or "none"
    raise NotFound(
        f"There is no Base64 text or data URL at {pointer or 'the top'}. This Record's assets: {found}."
    )


def _follow(value: Any, pointer: str) -> tuple[Any, Any]:
    """The member at a pointer, with the one that holds it; None if there is none."""
    parent = None
    for step in unquote(pointer).split("/")[1:]:
        parent, step = value, step.replace("~1", "/").replace("~0", "~")
        if type(parent) is list:
            value = parent[int(step)] if step.isdecimal() and int(step) < len(parent) else None
        else:
            value = parent.get(step) if type(parent) is dict else None
    return parent, value
