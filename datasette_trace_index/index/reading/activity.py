"""When the Sessions were, and what there is to filter them by."""

import sqlite3
from bisect import bisect_left
from datetime import date
from itertools import pairwise

from ..storage.sql import column
from .filters import Filters
from .periods import Period, periods
from .times import day_span, format_time

_LISTED_PROJECTS = 300


def activity(db: sqlite3.Connection, filters: Filters) -> dict[Period, int]:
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
        return {}
    times.sort()
    zone = filters.zone
    first, last = (date.fromisoformat(format_time(at, zone, "%Y-%m-%d")) for at in (times[0], times[-1]))
    spans = periods(first, last)
    starts = [bisect_left(times, day_span(period.since, zone)[0]) for period in spans]
    return {
        period: end - start
        for period, (start, end) in zip(spans, pairwise([*starts, len(times)]), strict=True)
    }


def filter_choices(db: sqlite3.Connection) -> tuple[list[str], list[str]]:
    """Every Runtime; and the `project_key`s, those with most Sessions first."""
    projects = f"""SELECT project_key FROM _sessions WHERE project_key != ''
                   GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {_LISTED_PROJECTS}"""
    return runtimes_in(db), column(db, projects)


def runtimes_in(db: sqlite3.Connection) -> list[str]:
    return column(db, "SELECT DISTINCT runtime FROM _sessions ORDER BY 1")


def origins_in(db: sqlite3.Connection) -> list[str]:
    return column(db, "SELECT DISTINCT origin FROM _sessions ORDER BY 1")
