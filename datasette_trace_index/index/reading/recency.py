"""The order in which a search goes through more Items than it can weigh at once."""

import sqlite3

from ..storage.sql import scalar

_RANGES = 32
_DATED_BY = """SELECT max(occurred_at) FROM (
    SELECT occurred_at FROM _items WHERE item_id BETWEEN ? AND ? ORDER BY item_id DESC LIMIT 20)"""


def newest_ranges(db: sqlite3.Connection) -> list[tuple[int, int]]:
    """All Item ids as ranges, first and last, those with the latest Items first.

    Ids need not rise with time: `serve` indexes the newest traces first, and old ones can be added any day.
    """
    highest = scalar(db, "SELECT max(item_id) FROM _items") or 0
    width = highest // _RANGES + 1
    ranges = [(first, first + width - 1) for first in range(0, highest + 1, width)]
    return sorted(ranges, key=lambda ids: (scalar(db, _DATED_BY, *ids) or 0, ids), reverse=True)
