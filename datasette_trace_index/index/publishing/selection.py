"""What goes into a snapshot."""

import sqlite3
from typing import Literal

from msgspec import Struct

from ..storage.sql import IDS, column, id_list, scalar

Omission = Literal["tool-output", "reasoning", "context"]

_OMITTED_ROLES: dict[Omission, tuple[str, ...]] = {
    "tool-output": ("tool.output",),
    "reasoning": ("agent.reasoning",),
    "context": (
        "runtime.instructions",
        "runtime.context",
        "runtime.state",
        "runtime.notice",
        "runtime.unknown",
    ),
}


class Selection(Struct, frozen=True):
    session_ids: list[int]  # with their subagents
    omit: frozenset[Omission] = frozenset()
    with_evidence: bool = False

    @property
    def omitted_roles(self) -> set[str]:
        return {role for omission in self.omit for role in _OMITTED_ROLES[omission]}

    def source_bytes(self, db: sqlite3.Connection) -> int:
        sql = f"SELECT total(length) FROM _parts JOIN _sources USING (source_id) WHERE session_id IN {IDS}"
        return int(scalar(db, sql, id_list(self.session_ids)))


def unowned(db: sqlite3.Connection, table: str, id_column: str, session_ids: list[int]) -> set[int]:
    """The selection's inherited rows that no Session in the selection owns."""
    related = f"(SELECT session_id FROM _sessions WHERE family IS NOT NULL AND session_id IN {IDS})"
    sql = f"""SELECT {id_column} FROM {table} JOIN _sessions USING (session_id)
              WHERE session_id IN {related} AND inherited AND family || ' ' || key NOT IN (
                  SELECT family || ' ' || key FROM {table} JOIN _sessions USING (session_id)
                  WHERE session_id IN {related} AND NOT inherited)"""
    return set(column(db, sql, id_list(session_ids), id_list(session_ids)))
