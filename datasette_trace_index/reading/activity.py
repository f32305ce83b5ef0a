"""When the Sessions were, and what there is to filter them by."""

import sqlite3
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Literal

from msgspec import Struct

from ..index.storage.sql import column
from .filters import Filters
from .times import day_span, format_time

Unit = Literal["day", "week", "month"]
_MOST_PERIODS = 120
_LISTED_PROJECTS = 300


class Period(Struct):
    since: date
    until: date
    sessions: int


class Activity(Struct):
    unit: Unit
    periods: list[Period]


def activity(db: sqlite3.Connection, filters: Filters) -> Activity:
    """Each Session, subagents and housekeeping aside, counts in the period in which it was last active."""
    where, parameters = filters.where(db)
    # The years 1971 to 2998: a time outside them is a mistake, and may fit no calendar.
    times = column(
        db,
        f"""SELECT last_active_at FROM _sessions s WHERE parent_id IS NULL AND NOT housekeeping
            AND +last_active_at BETWEEN 3.2e10 AND 3.24e13 AND {where}""",
        *parameters,
    )
    if not times:
        return Activity("day", [])
    times.sort()
    zone = filters.zone
    first, last = (date.fromisoformat(format_time(at, zone, "%Y-%m-%d")) for at in (times[0], times[-1]))
    days = (last - first).days
    unit: Unit = "day" if days < _MOST_PERIODS else "week" if days < 7 * (_MOST_PERIODS - 1) else "month"
    periods, end = [], len(times)
    for since, until in _periods(first, last, unit):
        start = bisect_left(times, day_span(since, zone)[0])
        periods.append(Period(since, until, end - start))
        end = start
    return Activity(unit, periods[::-1])


def _periods(first: date, last: date, unit: Unit) -> Iterator[tuple[date, date]]:
    """The latest first."""
    for _ in range(_MOST_PERIODS):
        since = {"day": last, "week": last - timedelta(last.weekday()), "month": last.replace(day=1)}[unit]
        yield since, last
        if since <= first:
            return
        last = since - timedelta(1)


def filter_choices(db: sqlite3.Connection) -> tuple[list[str], list[str]]:
    """Every Runtime; and the projects, those with most Sessions first."""
    rows = db.execute("SELECT project, runtime, count(*) FROM _sessions GROUP BY 1, 2").fetchall()
    sessions: Counter[str] = Counter()
    for project, _, number in rows:
        sessions[project] += number
    projects = [project for project, _ in sessions.most_common(_LISTED_PROJECTS) if project]
    return sorted({runtime for _, runtime, _ in rows}), projects
