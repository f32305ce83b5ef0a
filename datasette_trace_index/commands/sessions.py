"""`trace-index sessions`."""

import sys
from collections.abc import Iterator
from datetime import tzinfo
from pathlib import Path, PureWindowsPath

import click
from msgspec.structs import astuple

from ..api import TraceIndex
from ..index.reading.marks import Marks, stars_and_tags
from ..index.reading.session_list import SORTS, ListedSession, SessionList
from ..index.reading.sessions import short_id
from ..index.reading.times import format_time, zone_label
from .options import db_option, json_option
from .output import counted, say
from .selecting import explain_empty, filter_options
from .tables import csv_option, print_rows

_BRIEF = ("session", "runtime", "active", "project", "loops", "usd", "name")


@click.command()
@db_option
@filter_options
@click.option("--sort", type=click.Choice(SORTS), default=SORTS[0], show_default=True, help="Greatest first.")
@click.option("--reverse", is_flag=True, help="Least first.")
@click.option("--housekeeping", is_flag=True, help="Also those that a Runtime ran for itself.")
@click.option(
    "--limit",
    type=click.IntRange(0),
    default=50,
    show_default=True,
    help="How many, subagents and forks aside; 0 for all.",
)
@click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many.")
@json_option
@csv_option
def sessions(
    index: Path,
    sort: str,
    reverse: bool,
    housekeeping: bool,
    limit: int,
    offset: int,
    as_json: bool,
    as_csv: bool,
    **selection: str | None,
) -> None:
    """List Sessions, each followed by its subagents and forks.

    A cost takes in the subagents, and only calls on the selected days. A + after it means that
    some calls have no known price.

    \b
        trace-index sessions --project . --since 7d
        trace-index sessions --sort cost --limit 10 --csv
    """
    with TraceIndex(index) as traces, traces.reading() as db:
        filters = traces.filters(**selection)
        listing = traces.session_list(
            filters,
            sort=sort,
            reverse=reverse,
            limit=limit or None,
            offset=offset,
            housekeeping=housekeeping,
        )
        listed = listing.listed
        if as_json or as_csv:
            print_rows(ListedSession.__struct_fields__, map(astuple, listed), as_json=as_json, as_csv=as_csv)
        elif listed:
            # A terminal is short of width; a script wants an id that stays good.
            ids = [short_id(db, s) if sys.stdout.isatty() else s.native_id for s in listed]
            marks = stars_and_tags(db, (session.session_id for session in listed))
            rows = zip(ids, listed, (marks.get(s.session_id, Marks()) for s in listed), strict=True)
            print_rows(_BRIEF, (_brief(*row, filters.zone) for row in rows))
        if not listing.total:
            explain_empty(db, filters)
    say(" ".join(_summary(listing, filters.zone)))
    if (end := offset + len(listing.trees)) < listing.total:
        say(f"Cut after {end:,}. --offset {end} goes on; --limit 0 gives all.")


def _brief(id: str, session: ListedSession, marks: Marks, zone: tzinfo | None) -> tuple[object, ...]:
    cost = "" if session.total_cost_usd is None else f"{session.total_cost_usd:.2f}"
    words = ["★"] if marks.star else []
    if session.depth:
        words.insert(0, "·" * (min(session.depth, 5) - 1) + ("↳" if session.parent_id else "↳ fork:"))
    return (
        id,
        session.runtime,
        format_time(session.last_active_at, zone),
        PureWindowsPath(session.project or "").name or session.project,  # it reads either separator
        session.loops,
        f"{cost}+" if cost and session.total_unpriced_calls else cost,
        " ".join([*words, *(f"[{tag}]" for tag in marks.tags), session.name or ""]),
    )


def _summary(listing: SessionList, zone: tzinfo | None) -> Iterator[str]:
    under = listing.sessions - listing.total
    yield counted(listing.total, "Session") + (f", and {under:,} more under them." if under else ".")
    if listing.cost_usd is not None:
        yield f"About ${listing.cost_usd:,.2f} in all."
    if listing.unpriced_calls:
        yield f"No price is known for {counted(listing.unpriced_calls, 'call')}."
    if listing.total:
        yield f"Days and times: {zone_label(zone)}."
    if listing.hidden_housekeeping:
        yield f"--housekeeping adds {listing.hidden_housekeeping:,} that a Runtime ran for itself."
