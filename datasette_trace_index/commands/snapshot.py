"""`trace-index snapshot`."""

import sqlite3
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import NotFound, TraceIndexError
from ..index.opening import open_index
from ..index.publishing.selection import Omission, Selection
from ..index.reading.filters import Filters
from ..index.reading.sessions import find_session
from ..index.reading.times import BadTime
from ..index.storage.database import is_snapshot
from ..index.storage.relatives import with_subagents
from ..sources.decoding import without_surrogates
from .options import db_option, json_option
from .output import counted, echo, echo_json, inert, say, write_new
from .packs import load_packs, queries_option
from .selecting import complete_session, project_option, since_option, tz_option, until_option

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


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@db_option
@click.option(
    "--session", "names", multiple=True, shell_complete=complete_session, help="A Session. Can be repeated."
)
@project_option
@since_option
@until_option
@tz_option
@click.option("--all", "everything", is_flag=True, help="Every Session.")
@click.option(
    "--redact",
    "literal_files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file of more texts to replace, one a line. Can be repeated.",
)
@click.option(
    "--keep", "allowed", multiple=True, metavar="TEXT", help="A finding to leave as it is. Can be repeated."
)
@click.option("--keep-paths", is_flag=True, help="Leave home paths and user names as they are.")
@click.option("--no-tool-output", is_flag=True, help="Leave out what tools printed.")
@click.option("--no-reasoning", is_flag=True, help="Leave out the agents' reasoning.")
@click.option("--no-context", is_flag=True, help="Leave out injected instructions, context and notices.")
@click.option("--with-evidence", is_flag=True, help="Ship the Records that needed no redaction.")
@click.option("--static", is_flag=True, help="Add site/: plain HTML with search, for any file host.")
@click.option("--title", default="Agent traces", show_default=True, help="Shown on the first page.")
@click.option("--description", help="Shown under the title.")
@click.option("--license", "--licence", "licence", help="The terms that it is published under.")
@queries_option
@click.option(
    "--report",
    "report_file",
    type=click.Path(path_type=Path),
    help="Write the whole report to this new file.",
)
@click.option("--dry-run", is_flag=True, help="List what would go out and be replaced, and write no folder.")
@json_option
def snapshot(
    folder: Path,
    index: Path,
    names: tuple[str, ...],
    project: str | None,
    since: str | None,
    until: str | None,
    tz: str | None,
    everything: bool,
    literal_files: tuple[Path, ...],
    allowed: tuple[str, ...],
    keep_paths: bool,
    no_tool_output: bool,
    no_reasoning: bool,
    no_context: bool,
    with_evidence: bool,
    static: bool,
    title: str,
    description: str | None,
    licence: str | None,
    packs: tuple[Path, ...],
    report_file: Path | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Write Sessions, with their subagents, to a new folder that `datasette DIR` serves.

    Secrets, e-mail addresses, home paths and user names are replaced. That is best effort: read the
    result before you publish it. A Session must match every option given.

    \b
        trace-index snapshot shared --session 6513270e
        trace-index snapshot shared --project ~/app --since 7d --redact names.txt --static
    """
    if everything == bool(names or project or since or until):
        raise click.UsageError(
            "Say what goes out: either --all, or any of --session, --project, --since and --until."
        )
    try:
        filters = Filters(project=project, since=since, until=until, tz=tz, follow_links=True)
    except BadTime as error:
        raise click.UsageError(str(error)) from None
    from ..snapshot.bundle import About
    from ..snapshot.redaction.findings import Policy
    from ..snapshot.redaction.literals import read_literals
    from ..snapshot.writing import refuse_to_overwrite, write_snapshot

    refuse_to_overwrite(folder)
    if report_file:
        _check_report_file(report_file, folder)
    policy = Policy(
        tuple(each for path in literal_files for each in read_literals(path.read_bytes(), str(path))),
        frozenset(map(without_surrogates, allowed)),
        keep_paths,
    )
    title, description, licence = (without_surrogates(text or "") for text in (title, description, licence))
    about = About(title, description, licence, load_packs(packs, personal=False))
    flags: dict[Omission, bool] = {
        "tool-output": no_tool_output,
        "reasoning": no_reasoning,
        "context": no_context,
    }
    with closing(open_index(index)) as db:
        db.execute("BEGIN")
        if is_snapshot(db):
            raise TraceIndexError(f"{index} is a snapshot. Name the index that it was made from with --db.")
        selection = Selection(
            _selected(db, names, filters), frozenset(filter(flags.get, flags)), with_evidence
        )
        if sys.stderr.isatty():
            say(f"Redacting {counted(len(selection.session_ids), 'Session')}…")
        report = write_snapshot(
            db, index, None if dry_run else folder, selection, policy, about, static=static
        )
    summary = list(_summary(report, with_evidence))
    whole = [*_sessions(report), "", *_replacements(report), "", *summary]
    if report_file:
        write_new("".join(f"{inert(line)}\n" for line in whole).encode(), report_file)
    if as_json:
        echo_json(report)
    elif dry_run:
        echo("\n".join(whole))
    else:
        say("\n".join(summary if report_file else [*_replacements(report, _LISTED), *summary]))
    say(
        "Nothing was written."
        if dry_run
        else f"Wrote {folder}. Redaction is best effort, so read it first: trace-index serve --db {folder / 'traces.db'}"
    )


def _selected(db: sqlite3.Connection, names: tuple[str, ...], filters: Filters) -> list[int]:
    selected = set(filters.session_ids(db))
    if names:
        selected &= {find_session(db, name).session_id for name in names}
    if not selected:
        raise NotFound("No Session matches, so nothing was written. `trace-index sessions` lists them.")
    return with_subagents(db, selected)


def _check_report_file(path: Path, folder: Path) -> None:
    if path.resolve().is_relative_to(folder.resolve()):
        raise click.BadParameter(
            "the report tells what was replaced, so it cannot go into DIR.", param_hint="--report"
        )
    if path.exists() or not path.parent.is_dir():
        raise TraceIndexError(f"Cannot write the report to {path}. Name a new file in a folder that exists.")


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
            value = " ".join(each.value.split())
            yield f"{each.placeholder:20} {each.rule}{': ' * bool(value)}{value}, {counted(each.count, 'time')}{where}"
    for kind, count in seen.items():
        if limit and count > limit:
            yield f"{count - limit:,} more of the kind '{_KINDS[kind]}'; --report FILE lists them all."


def _summary(report: "Report", with_evidence: bool) -> Iterator[str]:
    yield (
        f"{counted(len(report.sessions), 'Session')} with {counted(report.items, 'Item')},"
        f" {report.redacted_items:,} of them redacted."
    )
    yield f"{counted(report.records, 'Record')}, {report.withheld:,} of them with the fingerprint withheld."
    for line in report.unmatched:
        yield f"Matched nothing: the --redact line {line!r}."
    if report.inherited_left_out:
        yield f"Left out: {counted(report.inherited_left_out, 'Item')} inherited from Sessions that are not selected."
    if report.texts_left_out:
        yield f"Left out: {counted(report.texts_left_out, 'cut text')} whose whole is no longer to be had."
    if with_evidence:
        yield (
            f"Evidence: {report.evidence:,} of {counted(report.records, 'Record')}, by which visitors can check"
            f" {report.items_with_evidence:,} of {counted(report.items, 'Item')}."
        )
    if with_evidence and report.evidence < report.records:
        yield "The rest hold something redacted (for home paths, see --keep-paths), left out, or that cannot be scanned."
