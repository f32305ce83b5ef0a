"""`trace-index snapshot`."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..api import TraceIndex
from ..index.reading.times import BadTime
from ..snapshot.options import BadOptions
from .options import db_option, queries_option
from .output import echo_json, inert, say
from .publishing import check_report_file, content_options, report_options, tell_report
from .review import run_review


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@db_option
@content_options
@click.option("--with-evidence", is_flag=True, help="Ship the Records that needed no redaction.")
@click.option("--static", is_flag=True, help="Add site/: plain HTML with search, for any file host.")
@click.option("--title", help="Shown on the first page. Default: Agent traces.")
@click.option("--description", help="Shown under the title.")
@click.option("--license", "--licence", "licence", help="The terms that it is published under.")
@queries_option
@click.option("--update", is_flag=True, help="Refresh DIR, with the options and placeholders that it had.")
@report_options
def snapshot(
    folder: Path,
    index: Path,
    update: bool,
    review: bool,
    decisions: dict[str, str],
    packs: tuple[Path, ...],
    report_file: Path | None,
    dry_run: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Write Sessions, with their subagents, to a new folder that `datasette DIR` serves.

    Secrets, e-mail addresses, home paths and user names are replaced. That is best effort: read the
    result before you publish it. A Session must match every option given. --origin, which is not redacted, says
    whose your local Sessions are; if Sessions have that origin already, it selects them, unless --all is given.

    \b
        trace-index snapshot shared --session 6513270e
        trace-index snapshot shared --project ~/app --since 7d --redact names.txt --review
        trace-index snapshot shared --update
    """
    if report_file:
        check_report_file(report_file, folder)
    options |= {"update": update, "queries": packs}
    if sys.stderr.isatty():
        say("Redacting…")
    try:
        with TraceIndex(index) as traces:
            if not run_review(
                traces, partial(traces.review_snapshot, folder, **options), review, decisions, as_json
            ):
                return
            report = traces.snapshot(folder, dry_run=dry_run, **options)
    except (BadOptions, BadTime) as error:
        raise click.UsageError(inert(str(error))) from None
    tell_report(report, report_file, dry_run=dry_run, as_json=as_json)
    if as_json:
        echo_json(report)
    say(
        "Nothing was written."
        if dry_run
        else f"Wrote {folder}. Redaction is best effort, so read it first: trace-index serve --db {folder / 'traces.db'}"
    )
