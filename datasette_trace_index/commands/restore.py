"""`trace-index restore`."""

import sys
from pathlib import Path

import click

from ..api import TraceIndex
from .options import db_option, json_option
from .output import counted, echo_json, say
from .selecting import sessions_option


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@db_option
@sessions_option
@click.option(
    "--superseded", is_flag=True, help="Earlier versions of rewritten files too, under DIR/superseded."
)
@json_option
def restore(folder: Path, index: Path, sessions: tuple[str, ...], superseded: bool, as_json: bool) -> None:
    """Write archived Sources under DIR, byte for byte, each at its old path. Overwrites nothing.

    --session keeps to that Session and its subagents.

    \b
        trace-index restore ~/recovered --session 6513270e
    """
    with TraceIndex(index) as traces:
        report = traces.restore(folder, *sessions, superseded=superseded)
    if as_json:
        echo_json(report)
    else:
        for note in report.failed:
            say(f"Could not restore {note.path}: {note.message}")
        already = f"; {report.already_there:,} already there" if report.already_there else ""
        say(f"Wrote {counted(len(report.written), 'file')} under {folder}{already}.")
    if report.failed:
        sys.exit(1)
