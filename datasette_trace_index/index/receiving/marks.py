"""The marks in a received archive or index."""

import re
import time

from msgspec import convert

from ..storage.marks import KeptMark
from .files import Kind, blaming_the_file, open_received

_TABLES = {"_kept_marks": " ".join(KeptMark._fields)}
# As `item_address` makes them.
_ADDRESS = re.compile(r"|[0-9A-F]+ \d+ -?\d+")


def offer_marks(path: str, kind: Kind) -> list[KeptMark]:
    """None is dated later than now, so that whatever the user does to one afterwards holds."""
    with open_received(path, kind, _TABLES) as db, blaming_the_file():
        rows = db.execute(
            f"SELECT {', '.join(KeptMark._fields)} FROM _kept_marks WHERE value NOTNULL"
        ).fetchall()
        marks, now = convert(rows, list[KeptMark]), time.time_ns() // 1_000_000
    return [
        mark._replace(marked_at=max(min(mark.marked_at, now - 1), 0))
        for mark in marks
        if _ADDRESS.fullmatch(mark.item)
    ]
