"""Frames to Records, each with what its adapter is given."""

from collections.abc import Iterable, Iterator
from typing import Any

from .decoding import decode, decode_document
from .framing import MAX_RECORD_BYTES, Frame, frame_of
from .splitting import split_line

_NOT_JSON = "not valid JSON"


def records(frames: Iterable[Frame]) -> Iterator[tuple[Frame, dict[str, Any] | str]]:
    """Each Record with its value, or else with what is wrong with it. A frame is one Record,
    unless it is a line that holds several values."""
    for frame in frames:
        start, _, _, raw, native_locator = frame
        value = _value(raw, native_locator)
        is_odd_line = value is _NOT_JSON and native_locator is None
        if is_odd_line and raw and len(pieces := split_line(bytes(raw))) > 1:
            for first, last in pieces:
                yield frame_of(raw[first:last], start + first), _value(raw[first:last], None)
        else:
            yield frame, value


def _value(raw: memoryview | None, native_locator: str | None) -> dict[str, Any] | str:
    if raw is None:
        return f"over the limit of {MAX_RECORD_BYTES >> 20} MiB"
    try:
        value = decode_document(raw) if native_locator == "" else decode(raw)
    except ValueError:
        return _NOT_JSON
    except RecursionError:
        return "nested too deep"
    if native_locator or (native_locator is not None and type(value) is list):
        return {"locator": native_locator, "value": value}
    return value if type(value) is dict else "not a JSON object"
