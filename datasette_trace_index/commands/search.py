"""`trace-index search`."""

import sys
from collections.abc import Iterator
from datetime import tzinfo
from pathlib import Path
from typing import Any

import click

from ..api import TraceIndex
from ..index.reading import search as searching
from ..index.reading.hits import KIND_NAMES, Hit, Results
from ..index.reading.times import format_time
from .options import db_option, json_option
from .output import echo, echo_json, inert, say
from .selecting import complete_session, explain_empty, filter_options


class _TakesDashes(click.Command):
    """What starts with a dash but is none of the options, nor a slip for one, is text to search for."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        is_flag = {
            name: param.is_flag
            for param in self.get_params(ctx)
            if isinstance(param, click.Option)
            for name in param.opts
        }
        options: list[str] = []
        words: list[str] = []
        like_options: list[str] = []
        rest = iter(args)
        for arg in rest:
            name = arg.partition("=")[0]
            if arg == "--":
                words += rest
            elif name not in is_flag:
                if name.startswith("--") and " " not in name:
                    like_options.append(name)
                words.append(arg)
            elif is_flag[name] or "=" in arg:
                options.append(arg)
            elif (value := next(rest, None)) is not None:
                options += arg, value
            else:
                raise click.BadOptionUsage(arg, f"Option '{arg}' requires an argument.", ctx)
        for name in like_options:
            _refuse_slip(ctx, name, list(is_flag))
            if len(words) > 1:
                say(f"{name} is no option of this command, so it is searched for.")
        return super().parse_args(ctx, [*options, "--", *words])


def _refuse_slip(ctx: click.Context, name: str, options: list[str]) -> None:
    from difflib import get_close_matches

    if meant := get_close_matches(name, options, n=1, cutoff=0.82):
        raise click.UsageError(
            inert(f"No such option: {name}. Write {meant[0]}, or -- {name} to find it."), ctx
        )


@click.command(cls=_TakesDashes)
@click.argument("text", nargs=-1, required=True)
@db_option
@filter_options
@click.option(
    "--role",
    "roles",
    multiple=True,
    metavar="ROLE",
    type=click.Choice(searching.ROLE_CHOICES),
    help="A role (human.request), its first part (human), conversation or tools. May be repeated.",
)
@click.option(
    "--session", metavar="SESSION", shell_complete=complete_session, help="Only it and its subagents."
)
@click.option("--exclude-session", metavar="SESSION", shell_complete=complete_session, help="All but those.")
@click.option("--exact", is_flag=True, help="Every Item that holds every word, and nothing else.")
@click.option("--substring", is_flag=True, help="Scan inside words. Slower.")
@click.option(
    "--limit", type=click.IntRange(0), default=20, show_default=True, help="How many hits; 0 for all."
)
@click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many hits.")
@json_option
def search(
    text: tuple[str, ...],
    index: Path,
    roles: tuple[str, ...],
    session: str | None,
    exclude_session: str | None,
    exact: bool,
    substring: bool,
    limit: int,
    offset: int,
    as_json: bool,
    **selection: Any,
) -> None:
    """Find what was said and done, by its words or from a vague memory.

    Words match in any order. Paths, flags and identifiers match with their punctuation. Where no Item holds
    every word, the Sessions that fit best are listed.

    \b
        trace-index search timeout retry -test
        trace-index search '"connection refused"' migrat* --project . --since 7d
        trace-index search the login page hung after the token ran out
        trace-index search -- --no-verify
    """
    typed = " ".join(text)
    if not typed.strip():
        raise click.UsageError("Give some text to search for.")
    with TraceIndex(index) as traces, traces.reading() as db:
        filters = traces.filters(**selection)
        results = traces.search(
            typed,
            role=",".join(roles),
            session=session,
            exclude_session=exclude_session,
            exact=exact,
            substring=substring,
            limit=limit or None,
            offset=offset,
            **selection,
        )
        if not results.total:
            explain_empty(db, filters)
    if as_json:
        echo_json([hit.as_json() for hit in results])
    elif sys.stdout.isatty():
        for line in _by_session(results, filters.zone):
            click.echo(line)
    else:
        for hit in results:
            echo(_as_fields(hit, filters.zone))
    for note in [*_extent(results, offset), *results.notes]:
        say(note)


def _extent(results: Results, offset: int) -> Iterator[str]:
    total = f"{'at least ' if results.is_floor else ''}{results.total:,}"
    if end := results.next_offset:
        yield f"Hits {offset + 1:,} to {end:,} of {total}. --offset {end} goes on; --limit 0 gives all."
    elif results.total and not results:
        yield f"--offset {offset} is past the last hit, number {total}."


def _as_fields(hit: Hit, zone: tzinfo | None) -> str:
    session, time = hit.session, format_time(hit.occurred_at, zone)
    fields = map(_one_line, (str(hit.item_id), session.runtime, session.native_id, time, hit.role))
    kind = "" if hit.kind == "exact" else f"[{KIND_NAMES[hit.kind]}] "
    return "\t".join([*fields, kind + hit.snippet])


def _by_session(hits: list[Hit], zone: tzinfo | None) -> Iterator[str]:
    for group in searching.by_session(hits):
        first = group[0].session
        yield click.style(_one_line(first.name or first.native_id), bold=True)
        yield click.style(_one_line(f"{first.runtime} {first.native_id} {first.project or ''}"), fg="cyan")
        for hit in group:
            facts = f"Item {hit.item_id}", format_time(hit.occurred_at, zone), hit.role, hit.tool_name
            label = _one_line(" · ".join(filter(None, [*facts, *_remarks(hit)])))
            yield f"  {click.style(label, dim=True)}\n    {''.join(_coloured(hit))}"
        yield ""


def _remarks(hit: Hit) -> list[str]:
    return [
        KIND_NAMES[hit.kind],
        f"{hit.repeats + 1:,} times" if hit.repeats else "",
        "undone by a rewind" if hit.abandoned else "",
    ]


def _coloured(hit: Hit) -> Iterator[str]:
    at = 0
    for start, end in hit.matches:
        yield hit.snippet[at:start] + click.style(hit.snippet[start:end], fg="red", bold=True)
        at = end
    yield hit.snippet[at:]


def _one_line(text: str) -> str:
    return inert(" ".join(text.split()))
