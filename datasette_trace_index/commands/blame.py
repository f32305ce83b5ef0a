"""`trace-index blame`."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import click

from ..api import TraceIndex
from ..blame.answers import line_numbers
from ..blame.commits import CommitBlame
from ..blame.files import Author, FileBlame, split_lines_off
from ..index.reading.times import format_time
from ..model.text import shortened
from .options import db_option, json_option
from .output import counted, echo, echo_json, say

_WIDTH = 200


@click.command()
@click.argument("file", required=False, metavar="[FILE[:LINE[-LINE]]]")
@db_option
@click.option("--commit", metavar="REV", help="A commit, or a range such as main..HEAD, in place of a file.")
@click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The repository, which may be bare. Default: the one you are in.",
)
@click.option("--markdown", is_flag=True, help="With --commit: a short, redacted account for a pull request.")
@json_option
def blame(
    file: str | None, index: Path, commit: str | None, repo: Path, markdown: bool, as_json: bool
) -> None:
    """Find the edit and the request behind each line of a file, or the Sessions behind a commit.

    Lines are matched by content. One that no agent wrote, or that is too common to tell, is left unattributed.

    \b
        trace-index blame src/app.py:40-60
        trace-index blame --commit main..HEAD --markdown
    """
    if (file is None) == (commit is None):
        raise click.UsageError("Give either a FILE or --commit REV.")
    if markdown and (as_json or commit is None):
        raise click.UsageError("--markdown goes with --commit, and not with --json.")
    with TraceIndex(index) as traces:
        if file is not None and as_json:
            echo_json(traces.blame(file, repo=repo))
        elif file is not None:
            path, first, last = split_lines_off(file, repo)
            found = traces.blame_file(path)
            _print_file(found, line_numbers(found, first, last))
        elif as_json:
            echo_json(traces.blame(commit=commit or "", repo=repo))
        elif markdown:
            echo(traces.blame_account(commit or "", repo))
        else:
            _print_commits(traces, traces.blame_commits(commit or "", repo))


def _print_file(found: FileBlame, numbers: range) -> None:
    """Each line after its Item; then what is known of each Item."""
    authors = [found.authors[number - 1] for number in numbers]
    distinct = {author.item_id: author for author in authors if author}
    width = len(str(max(distinct, default="")))
    lines = [
        f"{author.item_id if author else '':>{width}} {number:>{len(str(numbers[-1]))}} │ "
        + found.lines[number - 1].removesuffix("\r")
        for number, author in zip(numbers, authors, strict=True)
    ]
    in_order = sorted(
        distinct.values(), key=lambda author: (author.session.session_id, author.occurred_at or 0)
    )
    for _, alike in groupby(in_order, lambda author: (author.session.session_id, author.request_item_id)):
        lines += _about(list(alike))
    if lines:
        echo("\n".join(lines))
    attributed = len(list(filter(None, authors)))
    hint = " `trace-index show SESSION --around ITEM` shows one." if attributed else ""
    say(f"{attributed:,} of {counted(len(numbers), 'line')} traced to an agent's edit.{hint}")


def _about(authors: list[Author]) -> Iterator[str]:
    """Edits of one Session, for one request."""
    session, said = authors[0].session, None
    yield f"\n{session.runtime} {session.native_id}  {_brief(session.name)}"
    if authors[0].request:
        yield f"  Asked: {_brief(authors[0].request)}"
    for author in authors:
        remark = f"  {_brief(author.remark)}" if author.remark and author.remark != said else ""
        yield f"  Item {author.item_id}  {format_time(author.occurred_at, None)}{remark}"
        said = author.remark


def _print_commits(traces: TraceIndex, found: CommitBlame) -> None:
    for share in found.shares:
        session = share.session
        echo(f"{session.runtime} {session.native_id}  {_brief(session.name)}\n  {share.summary}")
        for request in share.requests:
            text = traces.item(request).semantic.text
            echo(f"  Asked (Item {request}): {_brief(text.value if text else None)}")
    if not found.shares:
        say("No indexed Session is known to be behind it. `trace-index build` takes in new traces.")
    commits, lines = counted(len(found.commits), "commit"), counted(found.lines, "added line")
    say(f"{commits}, {lines}, {found.unattributed:,} unattributed.")


def _brief(text: str | None) -> str:
    return shortened(" ".join((text or "").split()), _WIDTH)
