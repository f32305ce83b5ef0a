"""The reader's time zone."""

from contextlib import suppress
from datetime import tzinfo
from typing import Any
from urllib.parse import unquote

from tzlocal import get_localzone

from ..reading.times import BadTime, zone_named

_COOKIE = "trace_index_tz"


def reader_zone(request: Any) -> tzinfo:
    """The one that the pages' script noted, or else the server's."""
    with suppress(BadTime):
        if zone := zone_named(unquote(request.cookies.get(_COOKIE, ""))):
            return zone
    return get_localzone()
