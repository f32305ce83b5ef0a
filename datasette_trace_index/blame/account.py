"""A short account of the work behind some commits, in Markdown, for a pull request."""

import re
import sqlite3
from collections.abc import Iterator

from ..adapters.registry import runtime_title
from ..index.reading.reasons import Reasons
from ..index.reading.relatives import Relatives, relatives_of
from ..render.formats import gist, one_line
from ..render.markdown_text import inline
from .commits import CommitBlame, Share

NO_SESSION = "No indexed Session is known to be behind these commits."
_MENTION = re.compile(r"(?<![\w`])@[A-Za-z0-9-]+")
_MOST_REQUESTS = 5
_REQUEST_CHARACTERS, _ANSWER_CHARACTERS = 300, 500


def account(blame: CommitBlame, db: sqlite3.Connection, redacted: sqlite3.Connection) -> str:
    """Every word is read from `redacted`, a redacted copy of the Sessions, and only then cut short."""
    written = (
        f"Added lines traced to an agent's edit: {blame.lines - blame.unattributed:,} of {blame.lines:,}."
    )
    sections = (
        "\n\n".join(_section(share, relatives_of(db, share.session), Reasons(redacted)))
        for share in blame.shares
    )
    return "\n\n".join([written, *sections])


def _section(share: Share, relatives: Relatives, reasons: Reasons) -> Iterator[str]:
    session = reasons.session(share.session.session_id)
    yield f"### {_brief(session.name or session.native_id, 100)}"
    facts = [runtime_title(session.runtime), session.model, share.summary]
    if relatives.total_cost_usd is not None:
        least = "at least" if relatives.total_unpriced_calls else "about"
        facts.append(f"the whole Session cost {least} ${relatives.total_cost_usd:,.2f}")
    yield " · ".join(inline(fact) for fact in facts if fact)
    requests = list(filter(reasons.text, share.requests))
    if requests:
        listed = [
            f"- {_brief(reasons.text(each), _REQUEST_CHARACTERS)}" for each in requests[:_MOST_REQUESTS]
        ]
        more = [f"- and {len(requests) - _MOST_REQUESTS} more"] if requests[_MOST_REQUESTS:] else []
        yield "**Asked**"
        yield "\n".join(listed + more)
    if answer := next(filter(None, map(reasons.answer, reversed(requests))), None):
        yield f"**Outcome:** {_inert(gist(reasons.text(answer) or '', _ANSWER_CHARACTERS))}"


def _brief(text: str | None, length: int) -> str:
    return _inert(one_line(text or "", length))


def _inert(line: str) -> str:
    """A mention would notify whoever has that name, unless it is code."""
    return _MENTION.sub(r"`\g<0>`", inline(line))
