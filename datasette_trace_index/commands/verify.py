"""`trace-index verify`."""

import sys
from pathlib import Path

import click

from ..api import TraceIndex
from ..index.proof.audit import Unverified
from ..index.reading.times import format_time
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
    """Check every Record against its Source, and the index's own invariants.

    Exits 1 if bytes are lost or damaged. A deleted or changed trace whose bytes the archive has is only named.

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
        _list(result.failures)
        if result.kept:
            echo("No longer on disk as they were, and kept in the archive:")
            _list(result.kept, "  ")
        for problem in result.problems:
            echo(f"Broken: {problem}")
        if result.counts["not_checked"]:
            say(
                "A snapshot opens no trace by itself. Name the original traces with --source to check the rest."
            )
    if not result.ok:
        sys.exit(1)


def _list(groups: list[Unverified], indent: str = "") -> None:
    for group in groups[:_SOURCES_LISTED]:
        seen = f"; seen {format_time(group.superseded_at)}" if group.superseded_at else ""
        echo(
            f"{indent}{group.status}: {counted(group.records, 'Record')} of {group.locator}"
            f" ({group.archived:,} in the archive; the first is Record {group.first_record_id}{seen})"
        )
    if len(groups) > _SOURCES_LISTED:
        say(f"{indent}{len(groups) - _SOURCES_LISTED:,} more; --json lists them all.")
