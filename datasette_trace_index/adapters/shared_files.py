"""Files in which a Runtime describes many Sessions. Each is parsed once, and again when it changes."""

import os
from functools import lru_cache

from ..sources.framing import LineFramer, frames
from ..sources.streams import open_source
from .values import Json, json_object

_MAX_DOCUMENT_BYTES = 64 * 1024 * 1024


def shared_json(path: str) -> Json:
    """The file's object; empty if it is missing or damaged."""
    try:
        return _document(path, _version(path))
    except OSError:
        return {}


def shared_lookup(path: str, key: str, member: str, *, last: bool = False) -> dict[str, str]:
    """From a file of JSON lines, the first (or `last`) `member` given for each `key`."""
    try:
        return _lookup(path, _version(path), key, member, last)
    except OSError:
        return {}


def _version(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


@lru_cache(maxsize=4)
def _document(path: str, version: tuple[int, int]) -> Json:
    with open_source(path) as stream:
        return json_object(stream.read(min(version[0], _MAX_DOCUMENT_BYTES)))


@lru_cache(maxsize=4)
def _lookup(path: str, version: tuple[int, int], key: str, member: str, last: bool) -> dict[str, str]:
    found: dict[str, str] = {}
    with open_source(path) as stream:
        for *_, raw, _ in frames(stream, LineFramer()):
            line = json_object(raw)
            name, value = line.get(key), line.get(member)
            if type(name) is str and type(value) is str and (last or name not in found):
                found[name] = value
    return found
