"""What `blame` gives to programs. As JSON, these are the command's output."""

from msgspec import Struct

from ..errors import TraceIndexError
from ..model.text import shortened
from .commits import CommitBlame
from .files import FileBlame

_REQUEST_CHARACTERS = 500


class BlamedLine(Struct, omit_defaults=True):
    line: int
    item_id: int | None = None  # the tool call that wrote it
    native_id: str | None = None  # of that call's Session
    request: str | None = None  # the opening of the person's


class BlamedSession(Struct):
    runtime: str
    native_id: str
    lines: int
    item_ids: list[int]


class BlamedCommits(Struct):
    sessions: list[BlamedSession]  # best first
    lines: int  # added
    unattributed: int


def blamed_lines(blame: FileBlame, first: int, last: int | None) -> list[BlamedLine]:
    answers = []
    for number in line_numbers(blame, first, last):
        if author := blame.authors[number - 1]:
            request = author.request and shortened(author.request, _REQUEST_CHARACTERS)
            answers.append(BlamedLine(number, author.item_id, author.session.native_id, request))
        else:
            answers.append(BlamedLine(number))
    return answers


def line_numbers(blame: FileBlame, first: int, last: int | None) -> range:
    """A range may run past the end of the file, but not start there."""
    count = len(blame.lines)
    if last is not None and first > count:
        raise TraceIndexError(f"{blame.path} has no line {first:,}: it ends at line {count:,}.")
    return range(first, min(last or count, count) + 1)


def blamed_commits(blame: CommitBlame) -> BlamedCommits:
    sessions = [
        BlamedSession(share.session.runtime, share.session.native_id, share.lines.total(), share.item_ids)
        for share in blame.shares
    ]
    return BlamedCommits(sessions, blame.lines, blame.unattributed)
