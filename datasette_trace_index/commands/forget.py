"""`trace-index forget`."""

import re
import sqlite3
import sys
from pathlib import Path

import click

from ..api import TraceIndex
from ..index.reading.filters import Filters
from ..index.reading.sessions import SessionSummary, find_session, sessions_by_id
from ..index.reading.times import BadTime, day_span, format_time, parse_day
from ..index.storage.relatives import holders_of_copies, with_subagents
from .options import db_option, json_option
from .output import counted, echo_json, say
from .selecting import origin_option, project_option, sessions_option, starred_option, tag_option

_LISTED = 20


@click.command()
@db_option
@sessions_option
@project_option
@origin_option
@tag_option
@starred_option
@click.option("--before", metavar="DAY", help="Sessions last active before this local day.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@json_option
def forget(
    index: Path,
    sessions: tuple[str, ...],
    project: str | None,
    origin: str | None,
    tag: str | None,
    starred: bool,
    before: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Remove Sessions, with their subagents, from the index and the archive for good.

    A Session must match every option given. The traces themselves are not touched, and later builds pass them by.

    \b
        trace-index forget --session 6513270e
        trace-index forget --project ~/clients/acme --before 2026-01-01 --yes
    """
    if not (sessions or project or origin or tag or starred or before):
        raise click.UsageError(
            "Say what to forget, with --session, --project, --origin, --tag, --starred or --before."
        )
    if any(value is not None and not value.strip() for value in (*sessions, project, origin, tag, before)):
        raise click.UsageError(
            "An option is empty, as an unset variable would leave it. Nothing was removed."
        )
    with TraceIndex(index) as traces, traces.reading() as db:
        filters = traces.filters(project=project, origin=origin, tag=tag, starred=starred)
        ids = with_subagents(db, _selected(db, sessions, filters, before))
        forgotten = list(sessions_by_id(db, ids).values())
        holders = list(sessions_by_id(db, holders_of_copies(db, ids)).values())
    if forgotten and not yes:
        _list("These would be forgotten:", forgotten)
        if not sys.stdin.isatty():
            raise click.UsageError("This cannot be undone. Add --yes to go ahead.")
        click.confirm(
            f"Forget {counted(len(forgotten), 'Session')}? This cannot be undone.", abort=True, err=True
        )
    if forgotten:
        TraceIndex(index).forget(*forgotten, on_wait=say)
    if as_json:
        echo_json({"forgotten": list(map(_named, forgotten)), "copies_in": list(map(_named, holders))})
        return
    say(
        f"Forgot {counted(len(forgotten), 'Session')}."
        if forgotten
        else "No Session matches. Nothing was removed."
    )
    if holders:
        _list("These related Sessions still hold copies of some of that history:", holders)


def _selected(
    db: sqlite3.Connection, names: tuple[str, ...], filters: Filters, before: str | None
) -> list[int]:
    project, selected = filters.project, sessions_by_id(db, filters.session_ids(db))
    projects = sorted({session.project or "" for session in selected.values()})
    if project and not re.search(r"[/\\]|^[.~]", project) and len(projects) > 1:
        raise click.UsageError(
            f"{project!r} names several projects. Give one's path: {', '.join(projects[:10])}"
        )
    if names:
        named = {find_session(db, name).session_id for name in names}
        selected = {session_id: session for session_id, session in selected.items() if session_id in named}
    if before:
        try:
            limit = day_span(parse_day(before))[0]
        except BadTime as error:
            raise click.BadParameter(str(error), param_hint="--before") from None
        # An old subagent of a Session that went on is part of that Session.
        return [
            session_id
            for session_id, session in selected.items()
            if (session.last_active_at or limit) < limit and (names or session.parent_id is None)
        ]
    return list(selected)


def _named(session: SessionSummary) -> dict[str, str]:
    return {"runtime": session.runtime, "native_id": session.native_id}


def _list(title: str, sessions: list[SessionSummary]) -> None:
    say(title)
    for session in sessions[:_LISTED]:
        say(
            f"  {format_time(session.last_active_at):16}  {session.runtime}  {session.native_id}  {session.name or ''}"
        )
    if len(sessions) > _LISTED:
        say(f"  and {len(sessions) - _LISTED:,} more")
