"""Continuing a Session in its Runtime: the command, and whether the trace that it needs is still there."""

import re
import shlex
import sqlite3
from typing import Literal

from msgspec import Struct

from ...adapters.registry import adapter_for
from ...sources.places import is_gone
from ..storage.catalog import paths_of
from .sessions import SessionSummary

Whereabouts = Literal["in place", "archived", "lost", "elsewhere"]
# Words and folders that mean the same to every shell. With any other, there is no safe way to quote for all.
_PLAIN_WORD = re.compile(r"[\w.=:/-][\w.=:/@-]*", re.ASCII)
_PLAIN_FOLDER = re.compile(r"/[\w ./@+-]*|[A-Za-z]:[\w .\\/-]*[\w.]")


class Resumption(Struct):
    runtime: str
    native_id: str
    command: str | None
    folder: str | None  # where to run it
    trace: Whereabouts
    restored: list[str]  # the files that were put back


def resumption(db: sqlite3.Connection, session: SessionSummary, restored: list[str]) -> Resumption:
    trace = trace_whereabouts(db, session.session_id)
    command = resume_command(session) if trace == "in place" else None
    return Resumption(session.runtime, session.native_id, command, session.working_directory, trace, restored)


def is_plain(word: str) -> bool:
    return bool(_PLAIN_WORD.fullmatch(word))


def resume_command(session: SessionSummary) -> str | None:
    words = adapter_for(session.runtime).resume_command(session.native_id)
    if not words or session.native_id.startswith("-") or not all(map(is_plain, words)):
        return None
    command, folder = " ".join(words), session.working_directory or ""
    if not _PLAIN_FOLDER.fullmatch(folder):
        return command
    return f"cd {shlex.quote(folder)} && {command}" if folder[0] == "/" else f'cd "{folder}"; {command}'


def trace_whereabouts(db: sqlite3.Connection, session_id: int) -> Whereabouts:
    """It looks at this machine's files, so ask only of an index that was built here."""
    # A build forgets a path that it found empty. The locator stays, and the file may have been put back since.
    sources = db.execute(
        """SELECT DISTINCT source_id, archived,
               iif(EXISTS (SELECT 1 FROM _files WHERE path = CAST(locator AS BLOB)), '', locator)
           FROM _parts JOIN _sources USING (source_id) WHERE session_id = ? AND standing = 0""",
        (session_id,),
    ).fetchall()
    if not sources:
        return "elsewhere"  # it was received
    if any(not is_gone(path) for source_id, _, last in sources for path in (*paths_of(db, source_id), last)):
        return "in place"
    return "archived" if any(is_archived for _, is_archived, _ in sources) else "lost"
