"""`trace-index export`."""

import sys
from functools import partial
from pathlib import Path
from typing import Any, Literal

import click

from ..api import TraceIndex
from ..index.reading.times import BadTime
from ..snapshot.options import BadOptions
from .options import db_option
from .output import counted, echo_json, inert, say
from .publishing import check_report_file, content_options, report_options, tell_report
from .review import run_review


@click.command()
@click.argument("destination", metavar="DEST")
@db_option
@click.option(
    "--format",
    type=click.Choice(["parquet", "atif"]),
    help="The relations as Parquet, or a trajectory for each Session. Default: what DEST holds, or parquet.",
)
@content_options
@click.option("--unredacted", is_flag=True, help="Leave secrets, addresses and names in.")
@click.option(
    "--archives",
    metavar="FOLDER",
    help="Export the archives in this folder or bucket, on Spark, in place of the index.",
)
@click.option(
    "--spark",
    metavar="MASTER",
    help="With --archives: spark://HOST:PORT, yarn, local[4]. Default: local[*].",
)
@report_options
def export(
    destination: str,
    index: Path,
    format: Literal["parquet", "atif"] | None,
    archives: str | None,
    spark: str | None,
    review: bool,
    decisions: dict[str, str],
    report_file: Path | None,
    dry_run: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Write Sessions for other tools, to a folder or to s3://BUCKET/PREFIX.

    It selects and redacts as `snapshot` does. Run again, it keeps the options and placeholders that it had, and
    writes only the files that changed. For the bytes of a Record, see `record export`.

    \b
        trace-index export lake --all
        trace-index export s3://team/ana --all --numbers-only --origin ana
        trace-index export runs --format atif --project . --since 7d
        trace-index export s3://team/lake --all --archives s3://team/archives --spark spark://master:7077
    """
    if spark and not archives:
        raise click.UsageError("--spark needs --archives.")
    if archives and (review or decisions or report_file or dry_run):
        raise click.UsageError("--review, --decide, --report and --dry-run need an index, not --archives.")
    if report_file:
        check_report_file(report_file, Path(destination))
    if sys.stderr.isatty():
        say("Exporting…")
    try:
        with TraceIndex(index) as traces:
            reviewed = partial(traces.review_export, destination, format=format, **options)
            if not run_review(traces, reviewed, review, decisions, as_json):
                return
            if archives:
                done = traces.export_archives(
                    archives, destination, spark=spark or "local[*]", format=format, **options
                )
            else:
                done = traces.export(destination, format=format, dry_run=dry_run, **options)
    except (BadOptions, BadTime) as error:
        raise click.UsageError(inert(str(error))) from None
    if done.report:
        tell_report(done.report, report_file, dry_run=dry_run, as_json=as_json)
    else:
        say(f"{counted(done.sessions, 'Session')} with {counted(done.items, 'Item')}.")
    if as_json:
        echo_json(done)
    for note in done.notes:
        say(note)
    if dry_run:
        say("Nothing was written.")
        return
    say(
        f"{done.address}: {counted(done.written, 'file')} written, {done.unchanged:,} unchanged, {done.removed:,} removed."
    )
    say(
        "It is not redacted: keep it as private as your traces."
        if options["unredacted"]
        else "Redaction is best effort, so read it before you pass it on."
    )
