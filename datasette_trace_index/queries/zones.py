"""Time zones for SQL. SQLite knows only UTC and this machine's own."""

import sqlite3
from datetime import UTC, datetime
from functools import lru_cache

from ..index.reading.times import BadTime, zone_named

# Windows cannot convert a later time.
_LAST_SECOND = 32_500_000_000
_zone = lru_cache(maxsize=64)(zone_named)


def add_zone_modifiers(db: sqlite3.Connection) -> None:
    """Let `datetime(value, modifier, last)` end with `to Asia/Tokyo` or `from Asia/Tokyo`.

    They do for a named zone what `localtime` and `utc` do for the machine's. The view `typed` uses them only
    when it is given a zone, and so reads on any SQLite.
    """

    def builtin(*arguments: object) -> str | None:
        # With four arguments it is SQLite's own function again.
        text: str | None = db.execute("SELECT datetime(?, ?, ?, '+0 days')", arguments).fetchone()[0]
        return text

    def with_zones(value: object, modifier: object, last: object) -> str | None:
        direction, _, name = str(last).partition(" ")
        try:
            if direction == "to" and modifier == "unixepoch":
                if isinstance(value, int) and 0 <= value < _LAST_SECOND:
                    return datetime.fromtimestamp(value, _zone(name)).isoformat(" ")[:19]
            elif direction == "from" and (local := builtin(value, modifier, "+0 days")):
                there = datetime.fromisoformat(local).replace(tzinfo=_zone(name))
                return there.astimezone(UTC).isoformat(" ")[:19]
        except BadTime:
            return None  # as for any modifier that SQLite does not know
        return builtin(value, modifier, last)

    db.create_function("datetime", 3, with_zones, deterministic=True)
