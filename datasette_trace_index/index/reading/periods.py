"""A run of days, divided so that a chart of it has bars wide enough to see."""

from datetime import date, timedelta
from typing import Literal, NamedTuple

Unit = Literal["day", "week", "month"]
_MOST_PERIODS = 120


class Period(NamedTuple):
    """Both days are included."""

    since: date
    until: date
    unit: Unit

    @property
    def label(self) -> str:
        month = f"{self.since:%b %Y}"
        return month if self.unit == "month" else f"{self.since.day} {month}"


def periods(first: date, last: date) -> list[Period]:
    """Oldest first. Of more than ten years, the latest ten."""
    days = (last - first).days
    unit: Unit = "day" if days < _MOST_PERIODS else "week" if days < 7 * (_MOST_PERIODS - 1) else "month"
    found = []
    for _ in range(_MOST_PERIODS):
        start = {"day": last, "week": last - timedelta(last.weekday()), "month": last.replace(day=1)}[unit]
        # A period that began before the first day would link to days that a filter had left out.
        found.append(Period(max(start, first), last, unit))
        if start <= first:
            break
        last = start - timedelta(1)
    return found[::-1]
