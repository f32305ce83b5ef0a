"""`trace-index status`."""

from collections.abc import Sequence
from pathlib import Path

import click

from ..adapters.registry import retention_notices
from ..api import TraceIndex
from ..index.building.report import paths_by_message
from ..index.reading.times import format_time
from ..index.status import IndexStatus
from .options import db_option, json_option
from .output import counted, echo, echo_json

_LISTED = 10


@click.command()
@db_option
@json_option
def status(index: Path, as_json: bool) -> None:
    """Say what is indexed, missing, skipped and not understood, and how large the index is."""
    with TraceIndex(index) as traces:
        found = traces.status()
    if as_json:
        echo_json(found)
    else:
        _print_summary(found)
        _print_details(found)


def _print_summary(found: IndexStatus) -> None:
    echo(f"{'Snapshot' if found.is_snapshot else 'Index':9}{found.index}, {_size(found.index_bytes)}")
    if not found.is_snapshot:
        echo(f"Archive  {'on' if found.archive else 'off'}, {_size(found.archive_bytes)}")
    echo(f"Holds    {', '.join(counted(number, name[:-1].title()) for name, number in found.counts.items())}")
    if found.last_build_at:
        minutes = found.scheduled_minutes
        plan = f"every {counted(minutes, 'minute')}" if minutes else "not scheduled (see `trace-index setup`)"
        echo(f"Built    {format_time(found.last_build_at, None)}; {plan}")
    if found.shared_in:
        echo(f"Shares   numbers only, in {found.shared_in}")
    if found.prices:
        echo(f"Prices   {found.prices}")
    if found.forgotten_sessions:
        echo(f"Forgot   {counted(found.forgotten_sessions, 'Session')}")


def _print_details(found: IndexStatus) -> None:
    _section("Warnings", found.warnings)
    _section(
        "Remembered paths; `build --drop PATH` stops",
        [each.path + (f" (origin {each.origin})" if each.origin else "") for each in found.paths],
    )
    _section(
        "Runtimes",
        [
            f"{row['runtime']:12} {counted(row['sessions'], 'Session')} in {counted(row['sources'], 'Source')}"
            + (f", {_size(row['bytes'])}" if row["bytes"] else "")
            for row in found.runtimes
        ],
        most=len(found.runtimes),
    )
    if not found.is_snapshot:
        _section("Clean-up", retention_notices(row["runtime"] for row in found.runtimes))
    _section(
        "Missing from disk, with their facts kept",
        [
            f"{row['locator']} ({row['state']}, {'' if row['archived'] else 'not '}archived)"
            for row in found.missing
        ],
    )
    _section(
        "Rewritten; `restore --superseded` gives back the earlier bytes",
        [f"{row['path']} ({_size(row['bytes'])})" for row in found.superseded],
    )
    _section("Could not be read", [f"{note.path}: {note.message}" for note in found.failed])
    skipped = paths_by_message(found.skipped)
    _section(
        "Skipped",
        [f"{counted(len(paths), 'file')}: {reason}, such as {paths[0]}" for reason, paths in skipped.items()],
    )
    for title, problems in (("Not understood", found.not_understood), ("Damaged", found.damaged)):
        _section(
            title,
            [
                f"{row['runtime']}: {row['type']}, {counted(row['records'], 'Record')}, such as {row['example_record_id']}"
                for row in problems
            ],
        )


def _section(title: str, lines: Sequence[str], most: int = _LISTED) -> None:
    if lines:
        echo("\n  ".join([f"\n{title}", *lines[:most]]))
    if len(lines) > most:
        echo(f"  and {len(lines) - most:,} more; --json lists them all")


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e5 else f"{size / 1e3:,.1f} kB"
