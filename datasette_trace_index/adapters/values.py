"""Reading JSON that no schema vouches for: a member of the wrong type counts as absent."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from ..model.semantic import MAX_INTEGER
from ..sources.decoding import decode

Json = dict[str, Any]

_from_iso = datetime.fromisoformat
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_YEAR_10000_MS = 253_402_300_800_000
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # for a regular expression
_RANDOM_ID = re.compile(UUID + "|[0-9a-f]{16}", re.IGNORECASE)


def embedded(value: object) -> Any:
    """What a string holds as JSON, or else the value as it is."""
    if not isinstance(value, str):
        return value
    try:
        return decode(value)
    except (ValueError, RecursionError):
        return value


def json_object(content: bytes | memoryview | None) -> Json:
    """The object that a file or a row holds; empty if it holds anything else."""
    try:
        return mapping(decode(content or b""))
    except (ValueError, RecursionError):
        return {}


def string(value: object) -> str | None:
    """A string that is not empty."""
    return value if value and type(value) is str else None


def first_string(*values: object) -> str | None:
    return next(filter(None, map(string, values)), None)


def integer(value: object) -> int | None:
    if type(value) is int:
        return value if -MAX_INTEGER <= value <= MAX_INTEGER else None
    return round(value) if type(value) is float and abs(value) <= MAX_INTEGER else None


def count(value: object) -> int | None:
    number = integer(value) if type(value) is float else value
    return number if type(number) is int and 0 <= number <= MAX_INTEGER else None


def amount(value: object) -> float | None:
    """A number that is not negative, such as a cost."""
    if (type(value) is float or type(value) is int) and 0 <= value <= MAX_INTEGER:
        return float(value)
    return None


def is_unique_id(native_id: str) -> bool:
    """Whether a Runtime made it at random. One that a person chose, such as "review", comes again elsewhere."""
    return _RANDOM_ID.search(native_id) is not None


def mapping(value: object) -> Json:
    return value if type(value) is dict else {}


def mappings(value: object) -> list[Json]:
    return [member for member in value if type(member) is dict] if type(value) is list else []


def epoch_ms(value: object) -> int | None:
    """From ISO 8601 text (UTC unless it says otherwise) or a number of milliseconds."""
    if type(value) is str:
        try:
            moment = _from_iso(value)
        except ValueError:
            return None
        milliseconds = ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND
    else:
        milliseconds = integer(value) or 0
    return milliseconds if 0 < milliseconds < _YEAR_10000_MS else None
