"""`trace-index show`."""

from functools import partial
from pathlib import Path

import click

from ..api import TraceIndex
from ..errors import NotFound
from ..index.publishing.selection import Omission, loop_numbers
from ..index.reading.items import position_of
from ..index.reading.sessions import SessionSummary
from ..index.reading.times import zone_named
from ..model.semantic import MAX_INTEGER
from ..render.markdown import Detail, is_shown, session_markdown
from .options import db_option, json_option
from .output import echo, echo_json, say
from .review import review_options, run_review
from .selecting import complete_session, tz_option

_LIMIT = 5000
_LIMIT_AROUND = 7
_OMITTED: dict[Detail, list[Omission]] = {"all": [], "calls": ["tool-output"], "answers": ["steps"]}
_COUNT = click.IntRange(0, MAX_INTEGER)


@click.command()
@click.argument("session", shell_complete=complete_session)
@db_option
@click.option("--answers", is_flag=True, help="Only requests and final answers.")
@click.option("--no-tool-output", is_flag=True, help="Tool calls without their output.")
@click.option("--injected", is_flag=True, help="Also the text of injected instructions and context.")
@click.option("--around", type=int, metavar="ITEM", help="Only this Item and its neighbours.")
@click.option(
    "--limit",
    type=_COUNT,
    metavar="N",
    help=f"How many Items; 0 for all. Default: {_LIMIT}; {_LIMIT_AROUND} with --around.",
)
@click.option("--offset", type=_COUNT, metavar="N", default=0, help="Start at this position.")
@tz_option
@click.option("--html", "as_html", is_flag=True, help="One redacted page, to send to somebody.")
@click.option("--redacted", is_flag=True, help="Redacted Markdown, to send to somebody.")
@click.option("--loops", metavar="N,N-N", default="", help="With --html or --redacted, only these Loops.")
@review_options
@json_option
def show(
    session: str,
    index: Path,
    answers: bool,
    no_tool_output: bool,
    injected: bool,
    around: int | None,
    limit: int | None,
    offset: int,
    tz: str | None,
    as_html: bool,
    redacted: bool,
    loops: str,
    review: bool,
    decisions: dict[str, str],
    as_json: bool,
) -> None:
    """Print a Session as Markdown, which is not redacted unless you ask. SESSION is a native id or a unique prefix.

    \b
        trace-index show 6513270e --answers
        trace-index show 6513270e --html > session.html
        trace-index show 6513270e --redacted --answers --loops 2-3
    """
    detail: Detail = "calls" if no_tool_output else "all"
    if answers:
        detail = "answers"
    if as_html or redacted:
        if injected or offset or tz or (as_json and not review) or (around, limit) != (None, None):
            raise click.UsageError(
                "With --html or --redacted, choose by --answers, --no-tool-output and --loops."
            )
        omit, chosen = _OMITTED[detail], loop_numbers(loops)
        with TraceIndex(index) as traces:
            reviewed = partial(traces.review_share, session, loops=chosen, omit=omit)
            if run_review(traces, reviewed, review, decisions, as_json):
                echo(traces.share(session, "html" if as_html else "markdown", loops=chosen, omit=omit))
        return
    if loops or review or decisions:
        raise click.UsageError("--loops, --review and --decide go with --html or --redacted.")
    if around is not None and offset:
        raise click.UsageError("Choose one of --around and --offset.")
    if limit is None:
        usual = 0 if answers else _LIMIT
        limit = usual if around is None else _LIMIT_AROUND
    with TraceIndex(index) as traces, traces.reading() as db:
        found = traces.session(session)
        start = offset if around is None else max(_position(traces, found, around) - limit // 2, 0)
        start, stop = (start, start + limit) if limit else (offset, MAX_INTEGER)
        if as_json:
            items = [item for item in traces.items(found, start, stop) if is_shown(item, detail)]
            echo_json({"session": found, "items": items})
        else:
            for piece in session_markdown(
                db, found, detail, zone_named(tz), start=start, stop=stop, injected=injected
            ):
                echo(piece)
    if stop < found.items:
        say(f"Cut at position {stop:,} of {found.items:,}. --offset {stop} goes on; --limit 0 gives all.")


def _position(traces: TraceIndex, session: SessionSummary, item_id: int) -> int:
    holder = traces.session(traces.item(item_id).session_id)
    if holder != session:
        raise NotFound(f"Item {item_id} is in another Session. Show that one: {holder.native_id}")
    with traces.reading() as db:
        return position_of(db, item_id)
