"""Files in which a Runtime describes many Sessions. Each is parsed once, and again when it changes."""

from functools import lru_cache
from pathlib import Path

from .framing import LineFramer, frames, open_source
from .values import Json, embedded, mapping

_MAX_DOCUMENT_BYTES = 64 * 1024 * 1024


def shared_json(path: Path) -> Json:
    """The file's object; empty if it is missing or damaged."""
    try:
        return _document(str(path), _version(path))
    except OSError:
        return {}


def shared_lookup(path: Path, key: str, member: str) -> dict[str, str]:
    """From a file of JSON lines, the first `member` given for each `key`."""
    try:
        return _lookup(str(path), _version(path), key, member)
    except OSError:
        return {}


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _object(raw: bytes | memoryview) -> Json:
    return mapping(embedded(str(raw, "utf-8-sig", "replace")))


@lru_cache(maxsize=4)
def _document(path: str, version: tuple[int, int]) -> Json:
    with open_source(path) as stream:
        return _object(stream.read(min(version[0], _MAX_DOCUMENT_BYTES)))


@lru_cache(maxsize=4)
def _lookup(path: str, version: tuple[int, int], key: str, member: str) -> dict[str, str]:
    found: dict[str, str] = {}
    with open_source(path) as stream:
        for *_, raw in frames(stream, LineFramer()):
            line = _object(raw or b"")
            if type(line.get(key)) is str and type(line.get(member)) is str:
                found.setdefault(line[key], line[member])
    return found
