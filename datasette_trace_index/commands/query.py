"""`trace-index query`: read-only SQL, or a canned query by its name."""

import os
import sqlite3
import sys
from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path

import click

from ..errors import NotFound
from ..index.opening import open_index
from ..index.storage.database import is_damage
from ..queries import Query, builtin_queries, load_queries
from ..queries.catalog import save_query
from ..queries.errors import BadQuery
from ..queries.macros import expand
from ..queries.query import NAME, parameter_names
from ..queries.readonly import Reader
from .options import db_option, json_option
from .output import echo, echo_json, say
from .packs import load_packs, queries_option
from .tables import csv_option, print_rows

_TABLE_ROWS, _EXPORT_ROWS = 100, 100_000
_ALL_ROWS = 1 << 62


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
    type=click.IntRange(0, _ALL_ROWS),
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
        _describe(_find(text, packs), as_json)
    elif listing:
        _list(load_packs(packs), as_json, as_csv)
    elif not text:
        raise click.UsageError("Give SQL or a canned query's name. --list shows the names.")
    elif save is not None:
        path = save_query(save, _sql(text), title, load_packs(packs))
        say(f"Saved as {path}. Run it with `trace-index query {save}`.")
    else:
        sql = _find(text, packs).sql if NAME.fullmatch(text) else expand(_sql(text))
        parameters = _parameters(parameter_names(sql), given)
        limits_itself = expand("{{limit}}") in sql
        if limit is None:
            default = _EXPORT_ROWS if as_json or as_csv else _TABLE_ROWS
            limit = 0 if limits_itself and parameters.get("limit") else default
        if limits_itself and not parameters.get("limit"):
            # One more than is printed, so that a cut is seen and said.
            parameters["limit"] = str(limit + 1 if limit else _ALL_ROWS)
        with closing(open_index(index)) as db:
            parameters = _with_shorthands(sql, parameters)
            if expand("{{folder(:project)}}") in sql and (parameters["project"] or parameters.get("runtime")):
                _warn_of_slips(db, parameters)
            _run(Reader(db), sql, parameters, as_json, as_csv, limit)


def _sql(text: str) -> str:
    typed = sys.stdin.buffer.read() if text == "-" else text.encode(errors="replace")
    return typed.decode("utf-8-sig", errors="replace")


def _find(name: str, packs: Sequence[Path]) -> Query:
    known = {canned.name: canned for canned in builtin_queries()}
    if packs or name not in known:
        known = {canned.name: canned for canned in load_packs(packs)}
    if name not in known:
        raise NotFound(
            f"No canned query is called {name}.{_suggestion(name, known)} `trace-index query --list` shows them."
        )
    return known[name]


def _suggestion(typed: str, names: Collection[str]) -> str:
    from difflib import get_close_matches

    close = [name for name in names if typed.lower() in name] or get_close_matches(typed.lower(), names)
    return f" Did you mean {' or '.join(close[:3])}?" if close else ""


def _parameters(names: list[str], given: Sequence[tuple[str, str]]) -> dict[str, str]:
    parameters = dict.fromkeys(names, "")
    for name, value in given:
        if name not in parameters:
            takes = f"It takes {', '.join(names)}." if names else "It takes none."
            raise click.UsageError(f"The query has no parameter {name}.{_suggestion(name, names)} {takes}")
        parameters[name] = value.encode(errors="replace").decode()
    return parameters


def _with_shorthands(sql: str, parameters: dict[str, str]) -> dict[str, str]:
    """The shared filters take what other commands do, such as `7d` and `.`; other SQL gets what was typed."""
    spelled = dict(parameters)
    for name in ("since", "until"):
        if parameters.get(name) and expand("{{midnight(since, 0)}}") in sql:
            from ..index.reading.times import parse_day

            spelled[name] = parse_day(parameters[name]).isoformat()
    folder = parameters.get("project", "")
    if folder.replace("\\", "/").split("/")[0] in (".", "..", "~") and expand("{{folder(:project)}}") in sql:
        spelled["project"] = os.path.abspath(os.path.expanduser(folder))
    return spelled


def _warn_of_slips(db: sqlite3.Connection, parameters: dict[str, str]) -> None:
    from ..index.reading.filters import Filters
    from .selecting import explain_empty

    explain_empty(db, Filters(parameters.get("runtime"), parameters["project"]))


def _run(
    reader: Reader, sql: str, parameters: dict[str, str], as_json: bool, as_csv: bool, limit: int
) -> None:
    try:
        cursor = reader.execute(sql, parameters)
        if cursor.description is None:
            raise BadQuery("The SQL holds no SELECT.")
        print_rows(
            [column[0] for column in cursor.description], cursor, as_json=as_json, as_csv=as_csv, limit=limit
        )
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
            raise click.Abort from error
        if is_damage(error):
            raise
        hint = " `trace-index schema` lists the relations." if str(error).startswith("no such") else ""
        raise BadQuery(f"Cannot run the query: {reader.explain(error).rstrip('.')}.{hint}") from error


def _list(queries: list[Query], as_json: bool, as_csv: bool) -> None:
    columns = ["name", "title", "topic", "description", "parameters"][: None if as_json else 2]
    print_rows(
        columns,
        ([getattr(canned, name) for name in columns] for canned in queries),
        as_json=as_json,
        as_csv=as_csv,
    )


def _describe(canned: Query, as_json: bool) -> None:
    if as_json:
        echo_json(canned._asdict())
        return
    echo(f"{canned.name}: {canned.title}\n{canned.description}".strip())
    for name, note in canned.parameters.items():
        echo(f"  -p {name:<16} {note}".rstrip())
