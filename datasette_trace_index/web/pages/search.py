"""Search across Sessions."""

from ...index.reading.hits import by_session
from ...render.highlights import mark_ranges
from ...render.items import TITLES
from ..page import Context, Result, page
from .browsing import filter_form, typed_filters

PER_PAGE = 40
_SECONDS = 3
_SHOWS = ("sessions", "items", "blobs", "item_search", "marks")


@page("/search", template="search.html", shows=_SHOWS, patience=10)
def search_page(context: Context) -> Result:
    typed = context.args.get("q", "")
    limit, offset = context.integer("limit", 1, 1000) or PER_PAGE, context.integer("offset") or 0
    found = context.traces.search(
        typed,
        role=context.args.get("role"),
        substring="substring" in context.args,
        exact="exact" in context.args,
        limit=limit,
        offset=offset,
        time_limit=_SECONDS,
        **typed_filters(context),
    )
    values = {
        "q": typed,
        "results": [hit.as_json() for hit in found],
        "total": found.total,
        "is_floor": found.is_floor,
        "scanned": found.scanned,
        "timed_out": found.timed_out,
        "notes": found.notes,
        "next_offset": found.next_offset,
    }
    if context.wants_json:
        return values
    return {
        **values,
        **filter_form(context),
        "_groups": by_session(found),
        "_offset": offset,
        "_limit": limit,
        "_titles": TITLES,
        "_marked": mark_ranges,
    }
