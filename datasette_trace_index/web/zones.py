"""The reader's time zone."""

from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any
from urllib.parse import unquote

from tzlocal import get_localzone

from ..index.reading.times import BadTime, zone_named

_COOKIE = "trace_index_tz"


def reader_zone(request: Any) -> tzinfo:
    """The one that the pages' script noted, or else the server's."""
    with suppress(BadTime):
        if zone := zone_named(unquote(request.cookies.get(_COOKIE, ""))):
            return zone
    return _server_zone()


def _server_zone() -> tzinfo:
    try:
        return get_localzone()
    except (LookupError, ValueError, OSError):
        # TZ may be a rule such as JST-9, which names no zone.
        return timezone(datetime.now().astimezone().utcoffset() or timedelta())
