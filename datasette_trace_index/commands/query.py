"""`trace-index query`: read-only SQL, or a canned query by its name."""

import sys
from contextlib import closing
from operator import attrgetter
from pathlib import Path

import click

from ..api import TraceIndex
from ..index.opening import open_index
from ..queries import Query, load_queries
from ..queries.catalog import save_query
from ..queries.errors import BadParameter
from ..queries.macros import expand
from ..queries.query import NAME
from ..queries.running import ALL_ROWS, find_query, limits_itself, run, typed_filters
from .options import db_option, json_option, queries_option
from .output import echo, echo_json, say
from .selecting import explain_empty
from .tables import csv_option, print_rows

_TABLE_ROWS, _EXPORT_ROWS = 100, 100_000


def _complete_name(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    queries, _ = load_queries(ctx.params.get("packs") or ())
    return [canned.name for canned in queries if canned.name.startswith(typed)]


@click.command()
@click.argument("text", metavar="[SQL-or-NAME]", required=False, shell_complete=_complete_name)
@click.option(
    "-p", "--param", "given", type=(str, str), multiple=True, metavar="NAME VALUE", help="A value for :NAME."
)
@json_option
@csv_option
@click.option(
    "--limit",
    type=click.IntRange(0, ALL_ROWS),
    metavar="N",
    help=f"The most rows to print; 0 for all. Default: {_TABLE_ROWS}, or {_EXPORT_ROWS:,} as JSON or CSV.",
)
@click.option("--list", "listing", is_flag=True, help="List the canned queries, or describe the one named.")
@click.option("--save", metavar="NAME", help="Add the SQL to your own pack, and do not run it.")
@click.option("--title", default="", help="With --save: what the query answers.")
@queries_option
@db_option
def query(
    text: str | None,
    given: tuple[tuple[str, str], ...],
    as_json: bool,
    as_csv: bool,
    limit: int | None,
    listing: bool,
    save: str | None,
    title: str,
    packs: tuple[Path, ...],
    index: Path,
) -> None:
    """Run read-only SQL, or a canned query by its name.

    \b
      trace-index query --list
      trace-index query file_history -p path src/app.py
      trace-index query "SELECT role, count(*) FROM timeline GROUP BY 1"

    A parameter that is not given is ''. Give - to read the SQL from stdin.
    """
    if listing and text:
        _describe(find_query(text, packs, say), as_json)
    elif listing:
        _list(_load(packs), as_json, as_csv)
    elif not text:
        raise click.UsageError("Give SQL or a canned query's name. --list shows the names.")
    elif save is not None:
        path = save_query(save, _sql(text), title, _load(packs))
        say(f"Saved as {path}. Run it with `trace-index query {save}`.")
    else:
        sql = find_query(text, packs, say).sql if NAME.fullmatch(text) else expand(_sql(text))
        _print_result(index, sql, dict(given), limit, as_json, as_csv)


def _load(packs: tuple[Path, ...]) -> list[Query]:
    queries, problems = load_queries(packs)
    for problem in problems:
        say(problem)
    return queries


def _sql(text: str) -> str:
    typed = sys.stdin.buffer.read() if text == "-" else text.encode(errors="replace")
    return typed.decode("utf-8-sig", errors="replace")


def _print_result(
    index: Path, sql: str, parameters: dict[str, str], limit: int | None, as_json: bool, as_csv: bool
) -> None:
    has_own_limit = limits_itself(sql) and parameters.get("limit")
    if limit is None and not has_own_limit:
        limit = _EXPORT_ROWS if as_json or as_csv else _TABLE_ROWS
    if limit and limits_itself(sql) and not has_own_limit:
        # One more than is printed, so that a cut is seen and said.
        parameters["limit"] = str(limit + 1)
    with TraceIndex(index) as traces, traces.reading() as db:
        explain_empty(db, traces.filters(**typed_filters(sql, parameters)))
    try:
        with closing(open_index(index)) as db, run(db, sql, parameters) as (columns, rows):
            print_rows(columns, rows, as_json=as_json, as_csv=as_csv, limit=limit)
    except BadParameter as error:
        raise click.UsageError(str(error)) from None


def _list(queries: list[Query], as_json: bool, as_csv: bool) -> None:
    columns = ["name", "title", "topic", "description", "parameters"] if as_json else ["name", "title"]
    print_rows(columns, map(attrgetter(*columns), queries), as_json=as_json, as_csv=as_csv)


def _describe(canned: Query, as_json: bool) -> None:
    if as_json:
        echo_json(canned._asdict())
        return
    echo(f"{canned.name}: {canned.title}\n{canned.description}".strip())
    for name, note in canned.parameters.items():
        echo(f"  -p {name:<16} {note}".rstrip())
