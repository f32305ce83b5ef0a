"""Whose a Source is, and how it came to be here."""

import unicodedata
from enum import IntEnum

from ...errors import TraceIndexError

LOCAL = "local"
_LONGEST_NAME = 100


class Standing(IntEnum):
    """Where several Sources tell one fact, the lowest is believed."""

    OWN = 0  # a trace that a build read here
    ARCHIVED = 1  # a trace's bytes, from another archive
    # The rest hold what another database said of one Session.
    INDEXED = 2
    REDACTED = 3
    NUMBERS = 4


def origin_name(typed: str) -> str:
    name = unicodedata.normalize("NFC", typed.strip())
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise TraceIndexError(
            f"{typed[:_LONGEST_NAME]!r} cannot be an origin: give 1 to {_LONGEST_NAME} printable characters."
        )
    return name


def precedence(origin: str) -> tuple[bool, str]:
    """Of several origins the least counts, so that their order of arrival does not."""
    return origin != LOCAL, origin


# The same in SQL, with whatever was read here before all that was received.
BY_PRECEDENCE = f"standing > {Standing.OWN:d}, origin != '{LOCAL}', origin"
# Whether a trace of the row `s` of `_sessions` was read here. No other Session's folders are this machine's.
IS_OURS = "EXISTS (SELECT 1 FROM _parts JOIN _sources USING (source_id) WHERE session_id = s.session_id AND standing = 0)"
