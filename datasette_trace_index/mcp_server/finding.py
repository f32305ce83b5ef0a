"""The tools that find Sessions: `search` and `sessions`."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from ..errors import TraceIndexError
from ..index.reading.filters import Filters
from ..index.reading.hits import KIND_NAMES, Hit
from ..index.reading.session_list import SessionTree
from ..index.reading.unmatched import unmatched_filters
from .answer import Answer
from .parameters import Offset

_HITS, _SESSIONS, _FORKS = 8, 10, 3
_SEARCH_SECONDS = 5


def search(
    answer: Answer,
    query: Annotated[
        str, Field(description='Words in any order, "a phrase", pre*, -not, or a loose description.')
    ],
    role: Annotated[str, Field(description="human, agent, conversation or tools.")] = "",
    session: Annotated[str, Field(description="Only this Session, which may be your own.")] = "",
    exact: Annotated[bool, Field(description="Only Items that hold every word.")] = False,
    offset: Offset = 0,
    **filters: Any,
) -> None:
    """Find what was said, run or printed in past coding-agent Sessions: a decision, a command that worked, an
    error met before. Where no Item holds every word, it gives the Sessions that fit best. Read a hit with `show`."""
    if not query.strip():
        raise TraceIndexError("Give some words to search for.")
    left_out = None if session else answer.asking
    _checked(answer, filters)
    hits = answer.traces.search(
        query,
        role=role,
        session=session,
        exclude_session=left_out,
        exact=exact,
        limit=_HITS,
        offset=offset,
        time_limit=_SEARCH_SECONDS,
        **filters,
    )
    answer.notes += [f"Hits: {'at least ' if hits.is_floor else ''}{hits.total:,}.", *hits.notes]
    answer.add_page(_hits(answer, hits), offset, has_more=hits.next_offset is not None)
    if left_out:
        answer.notes.append(f"Your own Session, {answer.line(left_out.native_id)}, is left out.")


def _checked(answer: Answer, typed: dict[str, Any]) -> Filters:
    """One that can match nothing is a mistake, and the model is told what would."""
    filters = answer.traces.filters(**typed)
    with answer.traces.reading() as db:
        for message in unmatched_filters(db, filters):
            raise TraceIndexError(answer.line(message, most=1000))
    return filters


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
    sort: Literal["recent", "created", "cost", "length", "failures", "duration"] = "recent",
    offset: Offset = 0,
    **filters: Any,
) -> None:
    """List past Sessions, the latest first, each with its title, size, outcome and cost. Read one with `show`."""
    found = answer.traces.session_list(_checked(answer, filters), sort=sort, limit=_SESSIONS, offset=offset)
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
        "forks": ", ".join(forks[-_FORKS:]),
        "starred": marks.star and "yes",
        "tags": answer.line(", ".join(marks.tags)),
        "note": answer.line(marks.note, session.session_id),
    }
    return f"{answer.about(session)}\n  " + " · ".join(
        f"{name}: {fact}" for name, fact in facts.items() if fact
    )
