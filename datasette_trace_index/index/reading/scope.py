"""Which Items a search looks at."""

import sqlite3

from msgspec import Struct, field

from ...model.semantic import SHAPES
from ..storage.relatives import with_subagents
from ..storage.search_text import TOOL_ROLES, UNSEARCHED_ROLES
from ..storage.sql import IDS, id_list, scalar
from .filters import Condition, Filters, all_of
from .terms import BadSearch

SEARCHED_ROLES = frozenset(SHAPES) - UNSEARCHED_ROLES
_GROUPS = {"conversation": SEARCHED_ROLES - TOOL_ROLES, "tools": TOOL_ROLES}
ROLE_CHOICES = (*_GROUPS, *dict.fromkeys(role.partition(".")[0] for role in SHAPES), *SHAPES)
# Listing this many Items from an index takes a few milliseconds, and saves reading each candidate's row.
_FEW_ITEMS = 30_000


class Scope(Struct, frozen=True):
    """The filters' days apply to each Item. A Session stands for its subagents too."""

    filters: Filters = field(default_factory=Filters)
    role: str | None = None  # of ROLE_CHOICES, or several with commas between
    session_id: int | None = None
    exclude_session_id: int | None = None

    @property
    def roles(self) -> frozenset[str]:
        roles: set[str] = set()
        for name in (self.role or "").replace(",", " ").split():
            if name not in ROLE_CHOICES:
                raise BadSearch(f"{name!r} is no role. Choose from {', '.join(ROLE_CHOICES)}.")
            roles.update(_GROUPS.get(name) or (role for role in SHAPES if f"{role}.".startswith(f"{name}.")))
        return frozenset(roles or SEARCHED_ROLES)

    def conditions(self, db: sqlite3.Connection) -> tuple[list[Condition], Condition | None]:
        """Those on `_items i`, roles aside; and a query for all Items of the Sessions, if they have few."""
        conditions: list[Condition] = []
        few = None
        if span := self.filters.span:
            began = "SELECT created_at FROM _sessions WHERE session_id = i.session_id"
            conditions.append((f"coalesce(i.occurred_at, ({began})) BETWEEN ? AND ?", [span[0], span[1] - 1]))
        where, parameters = self._sessions(db)
        if parameters:
            sessions = f"SELECT session_id FROM _sessions s WHERE {where}"
            conditions.append((f"+i.session_id IN ({sessions})", parameters))
            if scalar(db, f"SELECT total(items) FROM _sessions s WHERE {where}", *parameters) <= _FEW_ITEMS:
                few = f"SELECT item_id FROM _items WHERE session_id IN ({sessions})", parameters
        return conditions, few

    def _sessions(self, db: sqlite3.Connection) -> Condition:
        conditions = self.filters.selectors(db)
        if span := self.filters.span:
            conditions.append(("s.last_active_at >= ?", [span[0]]))
        for operator, session_id in ("IN", self.session_id), ("NOT IN", self.exclude_session_id):
            if session_id is not None:
                conditions.append(
                    (f"s.session_id {operator} {IDS}", [id_list(with_subagents(db, [session_id]))])
                )
        return all_of(conditions)
