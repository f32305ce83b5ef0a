"""Days and clock times in one zone. A zone of None is this machine's own."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from ...errors import TraceIndexError

# Epoch milliseconds from 1973 to 2286, so that a count of seconds or a duration is not taken for a time.
LIKELY_TIMES = range(10**11, 10**13)

# In quarters of an hour, as every zone is and as usage is added up.
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+]?)(\d\d?)(?::?(00|15|30|45))?", re.IGNORECASE)
_DAYS_AGO = re.compile(r"(\d{1,4})([dw])")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Windows cannot convert local times outside these days.
_FIRST_DAY, _LAST_DAY = date(1970, 1, 3), date(2999, 12, 30)


class BadTime(TraceIndexError):
    """A day or a zone that cannot be read."""


def zone_named(name: str | None) -> tzinfo | None:
    """An IANA name or an offset such as `+09:00`; nothing, or `local`, is this machine's zone."""
    name = (name or "").strip()
    if name.lower() in ("", "local"):
        return None
    if name.upper() in ("UTC", "Z"):
        return UTC
    try:
        if offset := _OFFSET.fullmatch(name):
            size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return timezone(-size if offset[1] == "-" else size)
        from zoneinfo import ZoneInfo

        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise BadTime(f"{name!r} is no time zone. Give a name such as Asia/Tokyo, or +09:00.") from None


def zone_label(zone: tzinfo | None) -> str:
    return str(zone) if zone else f"local time ({datetime.now().astimezone().tzname()})"


def parse_day(text: str, zone: tzinfo | None = None) -> date:
    """`2026-03-02`, `today`, `yesterday`, or days or weeks ago: `7d`, `2w`."""
    text = text.strip().lower()
    if ago := _DAYS_AGO.fullmatch({"today": "0d", "yesterday": "1d"}.get(text, text)):
        return datetime.now(zone).date() - timedelta(days=int(ago[1]) * (7 if ago[2] == "w" else 1))
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise BadTime(
            f"{text!r} is no day. Write 2026-03-02, today, yesterday, or 7d for 7 days ago."
        ) from None


def day_span(day: date, zone: tzinfo | None = None) -> tuple[int, int]:
    """Epoch milliseconds of the day's start and of the next day's, which need not be 24 hours later."""
    midnight = datetime.combine(min(max(day, _FIRST_DAY), _LAST_DAY), time(), zone)
    return int(midnight.timestamp()) * 1000, int((midnight + timedelta(days=1)).timestamp()) * 1000


def format_time(milliseconds: int | None, zone: tzinfo | None = None, pattern: str = "%Y-%m-%d %H:%M") -> str:
    """Empty for a time that is unknown, or that no calendar holds."""
    if milliseconds is None:
        return ""
    try:
        return (_EPOCH + timedelta(milliseconds=milliseconds)).astimezone(zone).strftime(pattern)
    except (OverflowError, ValueError, OSError):
        return ""
