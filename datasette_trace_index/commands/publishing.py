"""What `snapshot` and `export` share: the options that select and redact, and the report."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import TraceIndexError
from .options import json_option, together
from .output import counted, echo, inert, say, write_new
from .review import review_options
from .selecting import filter_options, sessions_option

if TYPE_CHECKING:
    from ..snapshot.report import Report

_LISTED = 40
_KINDS = {
    "secret": "secret",
    "literal": "--redact value",
    "email": "e-mail address",
    "user": "user name",
    "binary": "embedded data",
}


content_options = together(
    sessions_option,
    filter_options,
    click.option("--all", is_flag=True, help="Every Session."),
    click.option(
        "--redact",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A file of more texts to replace, one a line. Can be repeated.",
    ),
    click.option(
        "--keep", multiple=True, metavar="TEXT", help="A finding to leave as it is. Can be repeated."
    ),
    click.option("--keep-paths", is_flag=True, help="Leave home paths and user names as they are."),
    click.option("--no-tool-output", is_flag=True, help="Leave out what tools printed."),
    click.option("--no-reasoning", is_flag=True, help="Leave out the agents' reasoning."),
    click.option("--no-context", is_flag=True, help="Leave out injected instructions, context and notices."),
    click.option("--numbers-only", is_flag=True, help="Leave out every text, path, name and command line."),
    click.option("--with-marks", is_flag=True, help="Include your stars, tags, names and notes, redacted."),
)
report_options = together(
    review_options,
    click.option(
        "--report",
        "report_file",
        type=click.Path(path_type=Path),
        help="Write the whole report to this new file.",
    ),
    click.option(
        "--dry-run", is_flag=True, help="List what would go out and be replaced, and write no folder."
    ),
    json_option,
)


def tell_report(report: "Report", report_file: Path | None, *, dry_run: bool, as_json: bool) -> None:
    """With `as_json`, only to the file."""
    summary = list(_summary(report))
    whole = [*_sessions(report), "", *_replacements(report), "", *summary]
    if report_file:
        write_new("".join(f"{inert(line)}\n" for line in whole).encode(), report_file)
    if as_json:
        return
    if dry_run:
        echo("\n".join(whole))
    else:
        say("\n".join(summary if report_file else [*_replacements(report, _LISTED), *summary]))


def check_report_file(path: Path, folder: Path) -> None:
    if path.resolve().is_relative_to(folder.resolve()):
        raise click.BadParameter(
            "the report tells what was replaced, so it cannot go into what is published.",
            param_hint="--report",
        )
    if path.exists() or not path.parent.is_dir():
        raise TraceIndexError(f"Cannot write the report to {path}. Name a new file in a folder that exists.")


def published_words(report: "Report") -> list[str]:
    """All that a snapshot of numbers only quotes of the traces."""
    return [f"{kind.capitalize()}: {', '.join(words) or 'none'}." for kind, words in report.words.items()]


def _sessions(report: "Report") -> Iterator[str]:
    for session in report.sessions:
        yield f"{session.runtime:11} {session.native_id}  {counted(session.items, 'Item')}  {session.name or ''}"


def _replacements(report: "Report", limit: int | None = None) -> Iterator[str]:
    """With a limit, that many of each kind."""
    seen: Counter[str] = Counter()
    for each in report.replacements:
        seen[each.kind] += 1
        if limit is None or seen[each.kind] <= limit:
            where = f", as in Item {each.item_id}" if each.item_id else ""
            what = ": ".join(filter(None, (each.rule, " ".join(each.value.split()))))
            yield f"{each.placeholder:20} {what}, {counted(each.count, 'time')}{where}"
    for kind, count in seen.items():
        if limit and count > limit:
            yield f"{count - limit:,} more of the kind '{_KINDS[kind]}'; --report FILE lists them all."


def _summary(report: "Report") -> Iterator[str]:
    yield from report.notes
    contents = f"{counted(len(report.sessions), 'Session')} with {counted(report.items, 'Item')}"
    if report.words:
        yield f"{contents}, as numbers. Its only words from the traces are these."
        yield from published_words(report)
        return
    yield f"{contents}, {report.redacted_items:,} of them redacted."
    yield f"{counted(report.records, 'Record')}, {report.withheld:,} of them with the fingerprint withheld."
    if report.doubtful:
        yield f"Left in: {counted(report.doubtful, 'doubtful value')}. --review shows each in its context."
    for line in report.unmatched:
        yield f"Matched nothing: the --redact line {line!r}."
    if report.inherited_left_out:
        yield f"Left out: {counted(report.inherited_left_out, 'Item')} inherited from Sessions that are not selected."
    if report.texts_left_out:
        yield f"Left out: {counted(report.texts_left_out, 'cut text')} whose whole is no longer to be had."
    if report.with_evidence:
        yield (
            f"Evidence: {report.evidence:,} of {counted(report.records, 'Record')}, by which visitors can check"
            f" {report.items_with_evidence:,} of {counted(report.items, 'Item')}."
        )
    if report.with_evidence and report.evidence < report.records:
        yield "The rest hold something redacted (for home paths, see --keep-paths), left out, or that cannot be checked."
