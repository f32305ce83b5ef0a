"""`trace-index verify`."""

import sys
from pathlib import Path

import click

from ..api import TraceIndex
from .options import db_option, json_option
from .output import counted, echo, echo_json, say

_SOURCES_LISTED = 20


@click.command()
@db_option
@click.option(
    "--source",
    "sources",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Where the traces are now, if not where they were indexed. Can be repeated.",
)
@json_option
def verify(index: Path, sources: tuple[Path, ...], as_json: bool) -> None:
    """Check every Record against its Source, and the index's own invariants. Exits 1 if any check fails.

    For a snapshot it checks the manifest too, and the Records against the traces that --source names.

    \b
        trace-index verify
        trace-index verify --db shared/traces.db --source ~/backups/laptop
    """
    result = TraceIndex(index).verify(sources)
    if as_json:
        echo_json(result)
    else:
        echo(
            ", ".join(f"{number:,} {status}" for status, number in result.counts.items() if number)
            or "No Records."
        )
        for failure in result.failures[:_SOURCES_LISTED]:
            echo(
                f"{failure.status}: {counted(failure.records, 'Record')} of {failure.locator}"
                f" ({failure.archived:,} in the archive; the first is Record {failure.first_record_id})"
            )
        if len(result.failures) > _SOURCES_LISTED:
            say(f"{len(result.failures) - _SOURCES_LISTED:,} more; --json lists them all.")
        for problem in result.problems:
            echo(f"Broken: {problem}")
        if result.counts["not_checked"]:
            say(
                "A snapshot opens no trace by itself. Name the original traces with --source to check the rest."
            )
    if not result.ok:
        sys.exit(1)
