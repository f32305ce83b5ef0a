"""The tool `blame`."""

from itertools import groupby
from pathlib import Path
from typing import Annotated

from pydantic import Field

from ..blame.answers import line_numbers
from ..blame.commits import Share
from ..blame.files import Author, split_lines_off
from ..errors import TraceIndexError
from ..index.reading.times import format_time
from .answer import Answer
from .parameters import Offset

_REQUESTS, _ITEMS = 3, 10


def blame(
    answer: Answer,
    file: Annotated[str, Field(description="PATH, PATH:LINE or PATH:LINE-LINE, in the working tree.")] = "",
    commit: Annotated[
        str, Field(description="In place of a file: a commit, or a range such as main..HEAD.")
    ] = "",
    repo: Annotated[str, Field(description="The repository's folder.")] = ".",
    offset: Offset = 0,
) -> None:
    """Find why code is as it is: the past Session, request and edit that wrote a file's lines, or that made a commit."""
    if bool(file) == bool(commit):
        raise TraceIndexError("Give either a file or a commit to blame.")
    if commit:
        commits = answer.traces.blame_commits(commit, Path(repo).expanduser())
        traced, lines = commits.lines - commits.unattributed, commits.lines
        entries = (_share(answer, share) for share in commits.shares[offset:])
    else:
        path, first, last = split_lines_off(file, Path(repo))
        found = answer.traces.blame_file(path)
        numbers = line_numbers(found, first, last)
        written = [(number, author) for number in numbers if (author := found.authors[number - 1])]
        by_request: dict[object, list[tuple[int, Author]]] = {}
        for number, author in written:
            request = author.session.session_id, author.request_item_id
            by_request.setdefault(request, []).append((number, author))
        traced, lines = len(written), len(numbers)
        entries = (_edits(answer, each) for each in list(by_request.values())[offset:])
    answer.notes.append(f"Lines traced to an agent's edit: {traced:,} of {lines:,}.")
    answer.add_page(entries, offset)


def _share(answer: Answer, share: Share) -> str:
    items = _first_few(list(map(str, share.item_ids)), "…")
    requests = (answer.traces.item(item_id) for item_id in share.requests[:_REQUESTS])
    asked = (
        f"  Asked, Item {each.item_id}: {answer.line(each.text, each.session_id, most=300)}"
        for each in requests
    )
    return "\n".join([answer.about(share.session), f"  {share.summary}. Items {items}", *asked])


def _edits(answer: Answer, written: list[tuple[int, Author]]) -> str:
    """Of one Session, for one request."""
    first = written[0][1]
    session_id = first.session.session_id
    lines = [answer.about(first.session)]
    if first.request:
        lines.append(
            f"  Asked, Item {first.request_item_id}: {answer.line(first.request, session_id, most=300)}"
        )
    authors = list({author.item_id: author for _, author in written}.values())
    for author in authors[:_ITEMS]:
        numbers = _ranges([number for number, each in written if each.item_id == author.item_id])
        remark = (
            f" · after saying: {answer.line(author.remark, session_id, most=160)}" if author.remark else ""
        )
        lines.append(
            f"  Lines {numbers} · Item {author.item_id} · {format_time(author.occurred_at, None)}{remark}"
        )
    if len(authors) > _ITEMS:
        lines.append(f"  And {len(authors) - _ITEMS} more edits, which a narrower range of lines shows.")
    return "\n".join(lines)


def _ranges(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0])]
    spelled = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return _first_few(spelled, f"… {numbers[-1]}")


def _first_few(words: list[str], for_the_rest: str) -> str:
    return ", ".join(words if len(words) <= _ITEMS else [*words[:_ITEMS], for_the_rest])
