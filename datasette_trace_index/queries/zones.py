"""Time zones for SQL. SQLite knows only UTC and this machine's own."""

import sqlite3
from datetime import UTC, datetime
from functools import lru_cache

from ..index.reading.times import format_time, zone_named

_PATTERN = "%Y-%m-%d %H:%M:%S"
_zone = lru_cache(maxsize=64)(zone_named)


def add_zone_modifiers(db: sqlite3.Connection) -> None:
    """Let `datetime(value, modifier, last)` end with `to Asia/Tokyo` or `from Asia/Tokyo`.

    They do for a named zone what `localtime` and `utc` do for the machine's. A query that uses them only
    when it is given a zone therefore runs on any SQLite.
    """

    def builtin(*arguments: object) -> str | None:
        # With four arguments it is SQLite's own function again.
        text: str | None = db.execute("SELECT datetime(?, ?, ?, '+0 days')", arguments).fetchone()[0]
        return text

    def with_zones(value: object, modifier: object, last: object) -> str | None:
        direction, _, name = str(last).partition(" ")
        if direction == "to" and modifier == "unixepoch":
            return format_time(value * 1000, _zone(name), _PATTERN) if isinstance(value, int) else None
        if direction == "from" and (local := builtin(value, modifier, "+0 days")):
            return (
                datetime.fromisoformat(local).replace(tzinfo=_zone(name)).astimezone(UTC).strftime(_PATTERN)
            )
        return builtin(value, modifier, last)

    db.create_function("datetime", 3, with_zones, deterministic=True)
