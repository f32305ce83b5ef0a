"""A Record's bytes to its JSON value."""

import json
import re
from contextlib import suppress
from typing import Any

import msgspec

_decode_fast = msgspec.json.Decoder().decode
_skip = msgspec.json.Decoder(msgspec.Raw).decode
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode(raw: bytes | memoryview | str) -> Any:
    """Parse JSON as Runtimes write it. Raises ValueError, or RecursionError when nested too deep."""
    try:
        return _decode_fast(raw)
    except ValueError:
        # The fast decoder refuses lone surrogates, NaN and bad UTF-8, which Runtimes do write, and an
        # editor's byte order mark.
        lenient = json.loads(raw if isinstance(raw, str) else str(raw, "utf-8-sig", "replace"))
        return json.loads(without_surrogates(json.dumps(lenient, ensure_ascii=False)))


def decode_document(raw: bytes | memoryview) -> Any:
    """As `decode`, but a log of changes gives the list of its lines' values, with None for a damaged line."""
    try:
        return decode(raw)
    except ValueError:
        lines = filter(bytes.strip, bytes(raw).splitlines())
        return [decode(line) if is_complete(line) else None for line in lines]


def is_complete(raw: bytes | memoryview) -> bool:
    for parse in (_skip, decode):
        with suppress(ValueError, RecursionError):
            parse(raw)
            return True
    return False


def without_surrogates(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)
