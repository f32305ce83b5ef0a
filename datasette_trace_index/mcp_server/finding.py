"""The tools that find Sessions: `search`, `sessions` and `blame`."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from ..blame.answers import line_numbers
from ..blame.commits import Share
from ..blame.files import Author, split_lines_off
from ..errors import TraceIndexError
from ..index.reading.hits import KIND_NAMES, Hit
from ..index.reading.session_list import SessionTree
from ..index.reading.times import format_time
from ..index.reading.unmatched import unmatched_filters
from .answer import Answer
from .parameters import Day, Offset, Origin, Project, Runtime

_HITS, _SESSIONS, _REQUESTS, _ITEMS = 8, 10, 3, 10
_SEARCH_SECONDS = 5
_FILTERS = ("project", "since", "until", "runtime", "origin", "tag", "starred")


def search(
    answer: Answer,
    query: Annotated[
        str, Field(description='Words in any order, "a phrase", pre*, -not, or a loose description.')
    ],
    project: Project = "",
    since: Day = "",
    until: Day = "",
    runtime: Runtime = "",
    origin: Origin = "",
    tag: str = "",
    starred: bool = False,
    role: Annotated[str, Field(description="human, agent, conversation or tools.")] = "",
    session: Annotated[str, Field(description="Only this Session, which may be your own.")] = "",
    exact: Annotated[bool, Field(description="Only Items that hold every word.")] = False,
    offset: Offset = 0,
) -> None:
    """Find what was said, run or printed in past coding-agent Sessions: a decision, a command that worked, an
    error met before. Where no Item holds every word, it gives the Sessions that fit best. Read a hit with `show`."""
    if not query.strip():
        raise TraceIndexError("Give some words to search for.")
    left_out = None if session else answer.asking
    chosen = _filters(answer, project, since, until, runtime, origin, tag, starred)
    hits = answer.traces.search(
        query,
        role=role,
        session=session,
        exclude_session=left_out,
        exact=exact,
        limit=_HITS,
        offset=offset,
        time_limit=_SEARCH_SECONDS,
        **chosen,
    )
    answer.notes += [f"Hits: {'at least ' if hits.is_floor else ''}{hits.total:,}.", *hits.notes]
    answer.add_page(_hits(answer, hits), offset, has_more=hits.next_offset is not None)
    if left_out:
        answer.notes.append(f"Your own Session, {answer.line(left_out.native_id)}, is left out.")


def _filters(answer: Answer, *values: str | bool) -> dict[str, Any]:
    """By name, once it is clear that each can match."""
    typed = dict(zip(_FILTERS, values, strict=True))
    with answer.traces.reading() as db:
        for message in unmatched_filters(db, answer.traces.filters(**typed)):
            raise TraceIndexError(answer.line(message, most=1000))
    return typed


def _hits(answer: Answer, hits: list[Hit]) -> Iterator[str]:
    named = set()
    for hit in hits:
        session = hit.session
        if session.session_id in named:
            heading = f"Session {answer.line(session.native_id)}, again"
        else:
            heading = answer.about(session)
        named.add(session.session_id)
        facts = (
            f"Item {hit.item_id}",
            hit.role,
            answer.line(hit.tool_name),
            KIND_NAMES[hit.kind],
            f"{hit.repeats + 1} times" if hit.repeats else "",
            "undone by a rewind" if hit.abandoned else "",
        )
        snippet = answer.line(hit.snippet, session.session_id, most=400)
        yield f"{heading}\n  {' · '.join(filter(None, facts))}: {snippet}"


def sessions(
    answer: Answer,
    project: Project = "",
    since: Day = "",
    until: Day = "",
    runtime: Runtime = "",
    origin: Origin = "",
    tag: str = "",
    starred: bool = False,
    sort: Literal["recent", "created", "cost", "length", "failures", "duration"] = "recent",
    offset: Offset = 0,
) -> None:
    """List past Sessions, the latest first, each with its title, size, outcome and cost. Read one with `show`."""
    chosen = _filters(answer, project, since, until, runtime, origin, tag, starred)
    found = answer.traces.session_list(
        answer.traces.filters(**chosen), sort=sort, limit=_SESSIONS, offset=offset
    )
    answer.notes.append(f"Sessions: {found.total:,}, subagents and forks aside.")
    entries = (_listed(answer, tree) for tree in found.trees)
    answer.add_page(entries, offset, has_more=offset + _SESSIONS < found.total)


def _listed(answer: Answer, tree: SessionTree) -> str:
    session = tree.session
    if answer.asking and answer.asking.session_id == session.session_id:
        return "(Your own Session is left out.)"
    forks = [answer.line(each.native_id) for each in tree.descendants if not each.parent_id]
    marks = answer.traces.marks(session)[0]
    facts = {
        "branch": answer.line(session.git_branch),
        "requests": session.requests,
        "failed calls": session.failures,
        "outcome": session.outcome,
        "USD": session.total_cost_usd and f"{session.total_cost_usd:.2f}",
        "subagents": len(tree.descendants) - len(forks),
        "forks": ", ".join(forks[-_REQUESTS:]),
        "starred": marks.star and "yes",
        "tags": answer.line(", ".join(marks.tags)),
        "note": answer.line(marks.note, session.session_id),
    }
    return f"{answer.about(session)}\n  " + " · ".join(
        f"{name}: {fact}" for name, fact in facts.items() if fact
    )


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
