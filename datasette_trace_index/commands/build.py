"""`trace-index build`."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from ..api import TraceIndex
from ..index.build_log import read_log
from ..index.building.report import BuildReport, Note, paths_by_message
from ..processes import collector_paused
from .options import db_option, json_option
from .output import counted, echo_json, say
from .shared_folder import share_numbers

_EXAMPLES, _SEARCHED_LISTED = 3, 20
_CHANGES = {"same": "already indexed", "shorter": "a prefix of what is indexed"}


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False))
@db_option
@click.option(
    "--origin", metavar="NAME", help="The machine or person that PATHS came from. Remembered; at first local."
)
@click.option("--rebuild", is_flag=True, help="Project every Source again, deleted ones from the archive.")
@click.option(
    "--max-text-bytes",
    type=click.IntRange(1, 256 << 20),
    help="How much of each text the index holds. Remembered; at first 65536.",
)
@click.option("--archive/--no-archive", default=None, help="Keep the traces' bytes. Remembered; at first on.")
@click.option("--drop", is_flag=True, help="Stop looking at PATHS. What was indexed from them stays.")
@click.option(
    "--scheduled", is_flag=True, help="For a scheduler: print nothing, and leave if a build is running."
)
@json_option
def build(
    paths: tuple[Path, ...],
    index: Path,
    origin: str | None,
    rebuild: bool,
    max_text_bytes: int | None,
    archive: bool | None,
    drop: bool,
    scheduled: bool,
    as_json: bool,
) -> None:
    """Index trace files or folders; with no PATHS, every Runtime's usual folders and the PATHS of earlier builds.

    A path can also be another index, archive or snapshot, or a folder of them. Only what has changed is read.
    Exits 1 if a trace could not be read.

    \b
        trace-index build
        trace-index build ~/backups/laptop --origin laptop
    """
    if drop:
        if not paths:
            raise click.UsageError("Name the paths to drop. `trace-index status` lists them.")
        TraceIndex(index).drop_paths(*paths)
        say(f"Dropped {counted(len(paths), 'path')}. `trace-index forget` removes what was indexed.")
        return
    if scheduled:
        sys.exit(_build_unattended(index))
    with collector_paused(for_good=True):
        report = build_with_progress(
            index, paths, origin=origin, rebuild=rebuild, max_text_bytes=max_text_bytes, archive=archive
        )
    if as_json:
        echo_json(report)
    else:
        print_report(report, index)
    if report.failed:
        sys.exit(1)


def _build_unattended(index: Path) -> bool:
    """Whether it failed, which `status` and the pages then tell."""
    if schedule := read_log(index).schedule:
        os.environ.update(schedule.environment)
    report = TraceIndex(index).build(on_wait=lambda message: sys.exit())
    share_numbers(index)
    return bool(report.failed)


def build_with_progress(index: Path, paths: Sequence[Path], **options: Any) -> BuildReport:
    with _progress_bar() as on_progress:
        return TraceIndex(index).build(*paths, on_progress=on_progress, on_wait=say, **options)


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """It appears once there is something to read."""
    with ExitStack() as stack:
        bar = None

        def update(done: int, total: int) -> None:
            nonlocal bar
            bar = bar or stack.enter_context(click.progressbar(length=100, label="Indexing", file=sys.stderr))
            if percent := 100 * done // max(total, 1) - bar.pos:
                bar.update(percent)

        yield update if sys.stderr.isatty() else None


def print_report(report: BuildReport, index: Path) -> None:
    _print_searched(report.searched)
    _print_skipped(report.skipped)
    for notice in report.notices[:10]:
        say(notice)
    for note in report.damaged:
        say(f"Damaged: {note.path}{f', line {note.line}' if note.line else ''}: {note.message}")
    for problem in report.not_understood:
        say(
            f"Not understood: {problem['runtime']} {problem['type']}, {counted(problem['records'], 'Record')}"
            f" (see `trace-index record inspect {problem['example_record_id']}`)"
        )
    for note in report.failed:
        say(f"Could not read {note.path}: {note.message}")
    _print_counts(report)
    say(f"{index} holds {counted(report.sessions, 'Session')} from {counted(report.sources, 'Source')}.")


def _print_searched(searched: list[str]) -> None:
    found = list(filter(os.path.exists, searched))
    absent = [path for path in searched if path not in found]
    for path in found[:_SEARCHED_LISTED]:
        say(f"Searched {path}")
    # With nothing found, where it looked is what the user needs to know.
    listed = absent[:_SEARCHED_LISTED] if not found or len(absent) <= _EXAMPLES else []
    for path in listed:
        say(f"Searched {path} (not there)")
    if others := len(absent) - len(listed):
        say(f"{counted(others, 'other place')} not there (--json lists them)")


def _print_skipped(skipped: list[Note]) -> None:
    for reason, paths in paths_by_message(skipped).items():
        for path in paths[:_EXAMPLES]:
            say(f"Skipped {path}: {reason}")
        if len(paths) > _EXAMPLES:
            say(f"Skipped {len(paths) - _EXAMPLES:,} more like it (--json lists them)")


def _print_counts(report: BuildReport) -> None:
    if report.received:
        sources = f" Their Sources: {_tally(report.received_sources)}." if report.received_sources else ""
        say(f"Archives, indexes and snapshots: {_tally(report.received)}.{sources}")
    others = {
        "skipped": len(report.skipped),
        "forgotten": report.forgotten,
        "unreadable": len(report.failed),
        "of other kinds": report.other_files,
    }
    tally = _tally({**report.files, **others})
    files = "" if report.received and not tally else f"Files: {tally or 'none found'}. "
    again = f", {counted(report.projected_again, 'Source')} projected again" if report.projected_again else ""
    say(f"{files}{counted(report.records, 'Record')} read{again}.")


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {_CHANGES.get(kind, kind)}" for kind, number in counts.items() if number)
