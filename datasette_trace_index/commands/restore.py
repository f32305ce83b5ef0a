"""`trace-index restore`."""

import sys
from contextlib import closing
from pathlib import Path

import click

from ..index.opening import open_index
from ..index.proof import restore as restoring
from ..index.reading.sessions import find_session
from ..index.storage.relatives import archived_as, with_subagents
from .options import db_option, json_option
from .output import counted, echo_json, say
from .selecting import complete_session


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@db_option
@click.option(
    "--session",
    "names",
    multiple=True,
    shell_complete=complete_session,
    help="Only this Session and its subagents.",
)
@click.option(
    "--superseded", is_flag=True, help="Earlier versions of rewritten files too, under DIR/superseded."
)
@json_option
def restore(folder: Path, index: Path, names: tuple[str, ...], superseded: bool, as_json: bool) -> None:
    """Write archived Sources under DIR, byte for byte, each at its old path. Overwrites nothing.

    \b
        trace-index restore ~/recovered --session 6513270e
    """
    only = None
    if names:
        with closing(open_index(index)) as db:
            only = archived_as(db, with_subagents(db, [find_session(db, name).session_id for name in names]))
    report = restoring.restore(index, folder, only, superseded)
    if as_json:
        echo_json(report)
    else:
        for note in report.failed:
            say(f"Could not restore {note.path}: {note.message}")
        already = f"; {report.already_there:,} already there" if report.already_there else ""
        say(f"Wrote {counted(len(report.written), 'file')} under {folder}{already}.")
    if report.failed:
        sys.exit(1)
