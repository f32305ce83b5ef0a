"""Finding one Session by what a person types."""

import sqlite3
from collections.abc import Iterable

from msgspec import Struct

from ...errors import NotFound, TraceIndexError
from ..storage.sql import IDS, column, id_list
from .filters import storable

_EXAMPLES = 5


class SessionSummary(Struct, gc=False):
    """A Session with its own figures: no subagents, and no inherited history but in `items` and `loops`."""

    session_id: int
    runtime: str
    native_id: str
    name: str | None
    project: str | None
    working_directory: str | None
    git_branch: str | None
    repository: str | None
    created_at: int | None
    last_active_at: int | None
    parent_id: int | None
    forked_id: int | None
    items: int
    loops: int
    requests: int
    failures: int
    outcome: str | None
    model: str | None
    input: int | None
    cached: int | None
    output: int | None
    cost_usd: float | None
    unpriced_calls: int
    housekeeping: bool
    origin: str

    def __post_init__(self) -> None:
        self.housekeeping = bool(self.housekeeping)


class AmbiguousSession(TraceIndexError):
    """Several Sessions fit what was typed."""


_SELECT = f"SELECT {', '.join(SessionSummary.__struct_fields__)} FROM _sessions"


def sessions_by_id(db: sqlite3.Connection, session_ids: Iterable[int]) -> dict[int, SessionSummary]:
    rows = db.execute(f"{_SELECT} WHERE session_id IN {IDS}", (id_list(session_ids),))
    return {row[0]: SessionSummary(*row) for row in rows}


def sessions_of_source(db: sqlite3.Connection, source_id: int) -> list[int]:
    return column(db, "SELECT session_id FROM _parts WHERE source_id = ?", source_id)


def find_session(db: sqlite3.Connection, typed: str | int, runtime: str | None = None) -> SessionSummary:
    """By native id or unique prefix, by a subagent's own part of its id, or by `RUNTIME/` and one of those.

    A number is a `session_id`.
    """
    if isinstance(typed, int):
        for session in sessions_by_id(db, [typed]).values():
            return session
        raise NotFound(f"There is no Session {typed}.")
    typed = storable(typed).strip()
    found = _candidates(db, typed, runtime)
    if not found and not runtime:
        named_runtime, _, rest = typed.partition("/")
        found = _candidates(db, rest, named_runtime)
    if not found:
        raise NotFound(f"There is no Session {typed!r}. `trace-index sessions` lists them.")
    if len(found) > 1:
        examples = "".join(f"\n  {s.runtime}/{s.native_id}  {s.name or ''}" for s in found[:_EXAMPLES])
        raise AmbiguousSession(f"{typed!r} fits {len(found):,} Sessions. Give more of the id:{examples}")
    return found[0]


def top_session(db: sqlite3.Connection, session: SessionSummary) -> SessionSummary:
    """The Session itself, or the one that a subagent in the end works for."""
    seen = {session.session_id}
    while session.parent_id and session.parent_id not in seen:
        seen.add(session.parent_id)
        session = find_session(db, session.parent_id)
    return session


def short_id(db: sqlite3.Connection, session: SessionSummary) -> str:
    """A start of its id, or of a subagent's own part, that `find_session` takes for it today."""
    own_part = session.native_id.rpartition("/")[2]
    for typed in own_part[:8], own_part[:13], own_part, session.native_id:
        if [found.session_id for found in _candidates(db, typed, None)] == [session.session_id]:
            return typed
    return f"{session.runtime}/{session.native_id}"


def starting_with(db: sqlite3.Connection, prefix: str) -> list[SessionSummary]:
    rows = db.execute(
        f"{_SELECT} WHERE native_id >= ?1 AND native_id < ?1 || char(0x10ffff) ORDER BY native_id", (prefix,)
    )
    return [SessionSummary(*row) for row in rows]


def _candidates(db: sqlite3.Connection, typed: str, runtime: str | None) -> list[SessionSummary]:
    if not typed:
        return []
    found = [session for session in starting_with(db, typed) if runtime in (None, session.runtime)]
    if exact := [session for session in found if session.native_id == typed]:
        return exact
    if found:
        ids = {(session.runtime, session.native_id) for session in found}
        return [
            s for s in found if "/" not in s.native_id or (s.runtime, s.native_id.split("/")[0]) not in ids
        ]
    # Claude Code names a subagent's file `agent-ID`.
    own_part = "/" + typed.removeprefix("agent-")
    rows = db.execute(
        f"""{_SELECT} WHERE session_id IN (
                SELECT session_id FROM _sessions WHERE instr(native_id, ?) AND runtime = coalesce(?, runtime))""",
        (own_part, runtime),
    )
    found = [SessionSummary(*row) for row in rows]
    return [session for session in found if session.native_id.endswith(own_part)] or found
