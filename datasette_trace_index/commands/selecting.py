"""Options that select Sessions, and what a shell completes them with."""

import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from typing import Any

import click

from ..errors import TraceIndexError
from ..index.opening import open_index
from ..index.reading.activity import origins_in, runtimes_in
from ..index.reading.filters import SELECTORS, Filters
from ..index.reading.marks import tags_in
from ..index.reading.sessions import starting_with
from ..index.reading.times import BadTime, parse_day, zone_named
from ..index.reading.unmatched import unmatched_filters
from .options import together
from .output import inert, say

_Completer = Callable[[click.Context, click.Parameter, str], list[str]]
_MOST_COMPLETIONS = 200
_PLAIN_WORD = re.compile(r"[\w./:-]+")


def _from_index(read: Callable[[sqlite3.Connection, str], list[str]]) -> _Completer:
    def complete(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[str]:
        try:
            with closing(open_index(ctx.params["index"])) as db:
                found = read(db, incomplete)
        except (TraceIndexError, sqlite3.Error, OSError):
            return []
        # A shell puts these on the command line unquoted.
        safe = (word for word in found if _PLAIN_WORD.fullmatch(word) and word.startswith(incomplete))
        return list(safe)[:_MOST_COMPLETIONS]

    return complete


def _readable_by(
    read: Callable[[str], object],
) -> Callable[[click.Context, click.Parameter, str | None], str | None]:
    def check(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
        try:
            if value is not None:
                read(value)
        except BadTime as error:
            raise click.BadParameter(inert(str(error))) from None
        return value

    return check


def explain_empty(db: sqlite3.Connection, filters: Filters) -> None:
    for message in unmatched_filters(db, filters):
        say(message)


complete_session = _from_index(
    lambda db, prefix: [session.native_id for session in starting_with(db, prefix)]
)

sessions_option = click.option(
    "--session",
    "sessions",
    multiple=True,
    shell_complete=complete_session,
    help="A Session. Can be repeated.",
)
_COMPLETERS: dict[str, Any] = {
    "runtime": _from_index(lambda db, _: runtimes_in(db)),
    "origin": _from_index(lambda db, _: origins_in(db)),
    "tag": _from_index(lambda db, _: tags_in(db)),
    "project": click.Path(file_okay=False).shell_complete,
}
_SELECTOR_OPTIONS = {
    name: click.option(
        f"--{name}",
        is_flag=None if selector.metavar else True,  # with False, click would let the value be left out
        metavar=selector.metavar,
        help=selector.description,
        shell_complete=_COMPLETERS.get(name),
    )
    for name, selector in SELECTORS.items()
}
project_option, origin_option = _SELECTOR_OPTIONS["project"], _SELECTOR_OPTIONS["origin"]
tag_option, starred_option = _SELECTOR_OPTIONS["tag"], _SELECTOR_OPTIONS["starred"]
_since_option = click.option(
    "--since",
    metavar="DAY",
    callback=_readable_by(parse_day),
    help="From this day: 2026-03-02, yesterday, 7d.",
)
_until_option = click.option(
    "--until", metavar="DAY", callback=_readable_by(parse_day), help="Up to and including this day."
)
tz_option = click.option(
    "--tz",
    metavar="ZONE",
    callback=_readable_by(zone_named),
    help="The zone of days and times: Asia/Tokyo, +09:00. Default: local.",
)
# Every member of `Filters`, for a command that takes `**selection`.
filter_options = together(*_SELECTOR_OPTIONS.values(), _since_option, _until_option, tz_option)
