"""What goes into a snapshot, or into a file of one Session."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Literal, get_args

from msgspec import Struct

from ...errors import NotFound, TraceIndexError
from ...model.semantic import Role
from ..storage.relatives import with_subagents
from ..storage.sql import IDS, column, id_list, scalar

Omission = Literal["tool-output", "reasoning", "context", "steps"]

_REQUESTS_AND_ANSWERS = {"human.request", "human.steering", "agent.delegation", "agent.final_answer"}
_OMITTED_ROLES: dict[Omission, set[str]] = {
    "tool-output": {"tool.output"},
    "reasoning": {"agent.reasoning"},
    "context": {role for role in get_args(Role) if role.startswith("runtime.")}
    - {"runtime.compaction_summary"},
    "steps": set(get_args(Role)) - _REQUESTS_AND_ANSWERS,
}


class Selection(Struct, frozen=True):
    session_ids: list[int]  # with their subagents
    omit: frozenset[Omission] = frozenset()
    with_evidence: bool = False
    with_marks: bool = False
    numbers_only: bool = False
    stated_origin: str | None = None  # it is there to name the owner, so it is never redacted
    # The Loops of the first Session that stay out.
    other_loop_ids: frozenset[int] = frozenset()
    # For a file that is only read: a long text keeps its end, and no Record is needed.
    is_for_reading: bool = False
    is_searched: bool = True  # False spares the copy its search index

    @property
    def omitted_roles(self) -> set[str]:
        return {role for omission in self.omit for role in _OMITTED_ROLES[omission]}

    def source_bytes(self, db: sqlite3.Connection) -> int:
        sql = f"SELECT total(length) FROM _parts JOIN _sources USING (source_id) WHERE session_id IN {IDS}"
        return 0 if self.numbers_only else int(scalar(db, sql, id_list(self.session_ids)))


def loop_numbers(typed: str) -> Iterator[int]:
    """From such as `2,5-7`."""
    for part in typed.split(",") if typed.strip() else ():
        found = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", part)
        if not (found and (numbers := range(int(found[1]), int(found[2] or found[1]) + 1))):
            raise TraceIndexError(f"Cannot read {typed!r} as Loops. Give their numbers, as in 2 or 2,5-7.")
        yield from numbers


def one_session(
    db: sqlite3.Connection, session_id: int, loops: Iterable[int] = (), omit: Iterable[Omission] = ()
) -> Selection:
    """With the subagents that it started, unless its steps are left out. `loops` count from 1; none means all."""
    sql = "SELECT position + 1, loop_id FROM _loops WHERE session_id = ? AND twin_of IS NULL"
    loop_ids, chosen, omit = dict(db.execute(sql, (session_id,)).fetchall()), set[int](), frozenset(omit)
    for number in loops:
        if number not in loop_ids:
            raise NotFound(f"There is no Loop {number}: this Session has {len(loop_ids):,}, counted from 1.")
        chosen.add(loop_ids[number])
    children = f"""SELECT session_id FROM _sessions WHERE parent_id = ?
                   AND (? OR native_id IN (SELECT peer FROM _items WHERE loop_id IN {IDS}))"""
    started = [] if "steps" in omit else column(db, children, session_id, not chosen, id_list(chosen))
    return Selection(
        list(dict.fromkeys([session_id, *with_subagents(db, started)])),
        omit,
        other_loop_ids=frozenset(loop_ids.values() if chosen else ()) - chosen,
        is_for_reading=True,
    )


def unowned(db: sqlite3.Connection, table: str, id_column: str, session_ids: list[int]) -> set[int]:
    """The selection's inherited rows that no Session in the selection owns."""
    related = f"(SELECT session_id FROM _sessions WHERE family IS NOT NULL AND session_id IN {IDS})"
    sql = f"""SELECT {id_column} FROM {table} JOIN _sessions USING (session_id)
              WHERE session_id IN {related} AND inherited AND family || ' ' || key NOT IN (
                  SELECT family || ' ' || key FROM {table} JOIN _sessions USING (session_id)
                  WHERE session_id IN {related} AND NOT inherited)"""
    return set(column(db, sql, id_list(session_ids), id_list(session_ids)))
