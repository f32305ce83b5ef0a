"""Which Items a search looks at."""

import sqlite3

from msgspec import Struct, field

from ...model.semantic import SHAPES
from ..storage.relatives import with_subagents
from ..storage.search_text import TOOL_ROLES, UNSEARCHED_ROLES
from ..storage.sql import IDS, id_list, question_marks, scalar
from .filters import Condition, Filters, all_of
from .terms import BadSearch

SEARCHED_ROLES = frozenset(SHAPES) - UNSEARCHED_ROLES
_GROUPS = {"conversation": SEARCHED_ROLES - TOOL_ROLES, "tools": TOOL_ROLES}
ROLE_CHOICES = (*_GROUPS, *dict.fromkeys(role.partition(".")[0] for role in SHAPES), *SHAPES)
# Listing this many Items from an index takes a few milliseconds, and saves reading each candidate's row.
_FEW_ITEMS = 30_000


def role_among(roles: frozenset[str]) -> Condition:
    """On `_items i`."""
    return f"i.role IN ({question_marks(len(roles))})", list(roles)


class Reach(Struct):
    """A Scope, as SQL for one index."""

    roles: frozenset[str]
    is_small: bool  # it takes in few Items
    in_days: list[Condition] = []  # on `_items i`
    sessions: Condition | None = None  # a query for their ids, unless all are searched
    few_items: Condition | None = None  # a query for all their Items, if they have few

    @property
    def on_items(self) -> list[Condition]:
        """All that must hold of `_items i`, roles aside."""
        if not self.sessions:
            return self.in_days
        return [*self.in_days, (f"+i.session_id IN ({self.sessions[0]})", self.sessions[1])]

    @property
    def chooses_roles(self) -> bool:
        return self.roles != SEARCHED_ROLES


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

    def reach(self, db: sqlite3.Connection) -> Reach:
        conditions = self._sessions(db)
        where, parameters = all_of(conditions)
        items = f"total(items) FROM _sessions s WHERE {where}" if conditions else "max(item_id) FROM _items"
        reach = Reach(self.roles, is_small=(scalar(db, f"SELECT {items}", *parameters) or 0) <= _FEW_ITEMS)
        if span := self.filters.span:
            began = "SELECT created_at FROM _sessions WHERE session_id = i.session_id"
            reach.in_days.append(
                (f"coalesce(i.occurred_at, ({began})) BETWEEN ? AND ?", [span[0], span[1] - 1])
            )
        if conditions:
            sessions = f"SELECT session_id FROM _sessions s WHERE {where}"
            reach.sessions = sessions, parameters
            if reach.is_small:
                reach.few_items = f"SELECT item_id FROM _items WHERE session_id IN ({sessions})", parameters
        return reach

    def _sessions(self, db: sqlite3.Connection) -> list[Condition]:
        conditions = self.filters.selectors(db)
        if span := self.filters.span:
            conditions.append(("s.last_active_at >= ?", [span[0]]))
        for operator, session_id in ("IN", self.session_id), ("NOT IN", self.exclude_session_id):
            if session_id is not None:
                conditions.append(
                    (f"s.session_id {operator} {IDS}", [id_list(with_subagents(db, [session_id]))])
                )
        return conditions
