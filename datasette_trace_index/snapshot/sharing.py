"""What is redacted outside a snapshot: one Session as a file, a copy to read from, or a few texts."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import UTC
from pathlib import Path
from typing import Literal

from ..index.proof.evidence import Evidence
from ..index.publishing.selection import Selection
from ..index.reading.sessions import sessions_by_id
from ..index.storage.database import is_snapshot
from ..index.storage.trust import is_own_index
from ..render.markdown import session_markdown
from ..render.page import Frame
from ..render.session_page import render_sessions
from .first_pass import Search
from .last_check import check_database
from .parallel import Runner
from .redacting import Redacted, redacted_copy
from .review import Reviewed, review_of
from .screen import Screen

Form = Literal["html", "markdown"]


@contextmanager
def _copy(db: sqlite3.Connection, index: Path, selection: Selection, search: Search) -> Iterator[Redacted]:
    """In this process alone, as a server's threads must not fork. What others will read may come from this
    machine's files only if this user built the index."""
    with (
        Evidence(db, index) if is_own_index(db, index) else nullcontext() as evidence,
        redacted_copy(db, evidence, selection, search, Runner()) as copy,
    ):
        yield copy


@contextmanager
def checked_copy(db: sqlite3.Connection, index: Path, selection: Selection) -> Iterator[Redacted]:
    with _copy(db, index, selection, Search()) as copy:
        check_database(copy.db, copy.redactor, Runner())
        yield copy


def review_file(db: sqlite3.Connection, index: Path, selection: Selection) -> list[Reviewed]:
    with _copy(db, index, selection, Search(for_review=True)) as copy:
        return review_of(copy.entries)


def write_file(db: sqlite3.Connection, index: Path, selection: Selection, form: Form) -> str:
    """Of the selection's first Session."""
    if is_snapshot(db) and not (selection.omit or selection.other_loop_ids):
        return _rendered(db, selection.session_ids, form)
    with checked_copy(db, index, selection) as copy:
        return _rendered(copy.db, selection.session_ids, form)


def redact_texts(db: sqlite3.Connection, texts: Sequence[str], session_ids: list[int]) -> list[str]:
    """A value that one of the texts or Sessions gives away goes from all of the texts."""
    screen = Screen(db)
    for session_id in session_ids:
        screen.read(session_id)
    screen.read_texts(texts)
    return [screen.redact(text, session_ids) for text in texts]


def _rendered(db: sqlite3.Connection, session_ids: list[int], form: Form) -> str:
    """In UTC, as the owner's zone says where they are."""
    sessions = sessions_by_id(db, session_ids)
    first = sessions.pop(session_ids[0])
    if form == "html":
        return render_sessions(db, [first, *sessions.values()], Frame(zone=UTC, label="snapshot"))
    return "\n".join(session_markdown(db, first, "all", UTC))
