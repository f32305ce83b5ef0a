"""The list of Sessions."""

from ...index.reading.activity import activity
from ...index.reading.marks import stars_and_tags
from ...index.reading.periods import Period
from ...index.reading.published import about_snapshot
from ...index.reading.session_list import list_sessions
from ...render.charts import Bar
from ...render.marks import star_and_tags
from ..page import Context, Result, page
from .browsing import filter_form, filters_of, remembered

PER_PAGE = 50


@page("", template="sessions.html", shows=("sessions", "loops", "model_calls", "marks"))
def sessions(context: Context) -> Result:
    filters = filters_of(context)
    limit, offset = context.integer("limit", 1, 1000) or PER_PAGE, context.integer("offset") or 0
    sort, reverse = context.args.get("sort", "recent"), "reverse" in context.args
    found = remembered(
        context.db,
        list_sessions,
        filters,
        sort=sort,
        reverse=reverse,
        limit=limit,
        offset=offset,
        housekeeping="housekeeping" in context.args,
    )
    values = {
        "sessions": found.listed,
        "total": found.sessions,
        "hidden_housekeeping": found.hidden_housekeeping,
        "cost_usd": found.cost_usd,
        "unpriced_calls": found.unpriced_calls,
        "next_offset": offset + limit if offset + limit < found.total else None,
    }
    if context.wants_json:
        return values
    marks = stars_and_tags(context.db, (session.session_id for session in found.listed))
    counted = remembered(context.db, activity, filters)
    return {
        **values,
        **filter_form(context),
        "_about": about_snapshot(context.db),
        "_found": found,
        "_badges": {session_id: star_and_tags(each) for session_id, each in marks.items()},
        "_sort": sort,
        "_reverse": reverse,
        "_offset": offset,
        "_limit": limit,
        "_unit": next((period.unit for period in counted), "day"),
        "_bars": [_bar(context, period, sessions) for period, sessions in counted.items()],
    }


def _bar(context: Context, period: Period, sessions: int) -> Bar:
    href = context.urls.here(since=period.since, until=period.until, offset=None) if sessions else None
    return Bar(period.label, sessions, href)
