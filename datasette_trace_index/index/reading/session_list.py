"""A page of Sessions, with subagents and forks under their parent."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct
from msgspec.structs import asdict

from ...errors import TraceIndexError
from .filters import Filters
from .sessions import SessionSummary, sessions_by_id

# Each order's value for one Session, and how a tree's comes from its members'; else it is the head's.
_ORDERS: dict[str, tuple[str, Callable[[Iterable[float]], float] | None]] = {
    "recent": ("s.last_active_at", max),
    "created": ("s.created_at", None),
    "cost": ("spent.cost_usd", sum),
    "length": ("s.items", None),
    "failures": ("s.failures", None),
    "duration": ("s.last_active_at - s.created_at", None),
}
SORTS = tuple(_ORDERS)


class ListedSession(SessionSummary):
    """Its tokens and costs are of the model calls that the filters select, as on Usage."""

    depth: int = 0
    # With its subagents, hidden housekeeping too, but not its forks. None if no call has a price.
    total_cost_usd: float | None = None
    total_unpriced_calls: int = 0


class SessionTree(Struct):
    session: ListedSession
    descendants: list[ListedSession]  # each after its parent, oldest first


class SessionList(Struct):
    """The figures are of everything selected, not of this page."""

    trees: list[SessionTree]
    total: int  # trees
    sessions: int  # in those trees
    hidden_housekeeping: int
    cost_usd: float | None  # hidden housekeeping included
    unpriced_calls: int

    @property
    def listed(self) -> list[ListedSession]:
        """Those of this page, each followed by its subagents and forks."""
        return [session for tree in self.trees for session in (tree.session, *tree.descendants)]


class _Spend(Struct, gc=False, frozen=True):
    input: int | None = None
    cached: int | None = None
    output: int | None = None
    cost_usd: float | None = None
    unpriced_calls: int = 0


_SPEND = _Spend.__struct_fields__


class _Node(Struct, gc=False):
    session_id: int
    parent_id: int | None
    above: int | None
    is_selected: bool
    is_hidden: bool
    sort_value: float
    created_at: int
    spend: _Spend = _Spend()


def list_sessions(
    db: sqlite3.Connection,
    filters: Filters | None = None,
    *,
    sort: str = "recent",
    reverse: bool = False,
    limit: int | None = 50,
    offset: int = 0,
    housekeeping: bool = False,
) -> SessionList:
    """Greatest first. A Session comes with its subagents; one whose parent is not listed heads a tree.

    By cost, so does every fork: what it spends is its own.
    """
    if sort not in _ORDERS:
        raise TraceIndexError(f"Sessions cannot be sorted by {sort!r}. Choose from {', '.join(SORTS)}.")
    value, combine = _ORDERS[sort]
    nodes = _selected(db, filters or Filters(), value, housekeeping, forks_apart=sort == "cost")
    forest = _Forest(nodes)
    sort_value = {head: nodes[head].sort_value for head in forest.heads}
    for head in forest.heads:
        if combine and head in forest.under:
            sort_value[head] = combine(node.sort_value for node, _ in forest.walk(head))
    heads = sorted(forest.heads, key=sort_value.__getitem__, reverse=not reverse)[max(offset, 0) :][:limit]
    walks = [list(forest.walk(head)) for head in heads]
    summaries = sessions_by_id(db, (node.session_id for walk in walks for node, _ in walk))
    hidden = sum(node.is_hidden for node in nodes.values())
    costs = [cost for node in nodes.values() if (cost := node.spend.cost_usd) is not None]
    return SessionList(
        trees=[_tree(walk, summaries) for walk in walks],
        total=len(forest.heads),
        sessions=len(nodes) - hidden,
        hidden_housekeeping=hidden,
        cost_usd=sum(costs) if costs else None,
        unpriced_calls=sum(node.spend.unpriced_calls for node in nodes.values()),
    )


def _selected(
    db: sqlite3.Connection, filters: Filters, value: str, housekeeping: bool, *, forks_apart: bool
) -> dict[int, _Node]:
    where, parameters = filters.where(db)
    spent = "_sessions"
    if span := filters.span:
        spent = f"""(SELECT session_id, {", ".join(f"sum({name}) AS {name}" for name in _SPEND)} FROM _usage
                     WHERE occurred_at >= {span[0]} AND occurred_at < {span[1]} GROUP BY session_id)"""
    # Without `iif`, SQLite would go on to read a Session's Items when its times had ruled it out.
    rows = db.execute(
        f"""SELECT s.session_id, s.parent_id, coalesce(s.parent_id, iif(?, NULL, s.forked_id)), iif({where}, 1, 0),
                   s.housekeeping AND NOT ?, coalesce({value}, 0), coalesce(s.created_at, 0),
                   {", ".join(f"spent.{name}" for name in _SPEND)}
            FROM _sessions s LEFT JOIN {spent} spent USING (session_id) WHERE s.parent_id IS NOT NULL OR {where}""",
        [forks_apart, *parameters, housekeeping, *parameters],
    )
    nodes: dict[int, _Node] = {}
    others: dict[int | None, list[_Node]] = defaultdict(list)
    for row in rows:
        node = _Node(*row[:7])
        if node.is_selected:
            node.spend = node.spend if row[-1] is None else _Spend(*row[7:])
            nodes[node.session_id] = node
        else:
            node.sort_value = 0
            others[node.parent_id].append(node)
    pending = list(others.keys() & nodes.keys())
    while pending:
        for node in others.pop(pending.pop(), ()):
            nodes[node.session_id] = node
            pending.append(node.session_id)
    return nodes


class _Forest:
    def __init__(self, nodes: dict[int, _Node]) -> None:
        self.nodes = nodes
        self.heads: list[int] = []
        self.under: dict[int | None, list[_Node]] = defaultdict(list)
        for node in nodes.values():
            if node.above in nodes and not nodes[node.above].is_hidden:
                self.under[node.above].append(node)
            elif not node.is_hidden:
                self.heads.append(node.session_id)
        for children in self.under.values():
            children.sort(key=lambda node: node.created_at)
        self._break_cycles()

    def walk(self, head: int) -> Iterator[tuple[_Node, int]]:
        """Each member of a tree, with its depth, after its parent."""
        pending = [(self.nodes[head], 0)]
        while pending:
            node, depth = pending.pop()
            yield node, depth
            if node.session_id in self.under:
                pending += [(child, depth + 1) for child in reversed(self.under[node.session_id])]

    def _break_cycles(self) -> None:
        """Sessions that name each other as parent would be under no head."""
        reached_from: dict[int | None, int | None] = {}
        for start in list(self.under):
            at = start
            while at and at in self.under and at not in reached_from:
                reached_from[at], at = start, self.nodes[at].above
            if at and at in self.under and reached_from[at] == start:
                node = self.nodes[at]
                self.under[node.above].remove(node)
                self.heads.append(node.session_id)


def _tree(walk: list[tuple[_Node, int]], summaries: dict[int, SessionSummary]) -> SessionTree:
    listed: dict[int, ListedSession] = {}
    for node, depth in walk:
        own = asdict(summaries[node.session_id]) | asdict(node.spend)
        listed[node.session_id] = ListedSession(
            **own, depth=depth, total_cost_usd=own["cost_usd"], total_unpriced_calls=own["unpriced_calls"]
        )
    for node, _ in reversed(walk[1:]):
        if node.parent_id is None:
            continue  # a fork
        child, parent = listed[node.session_id], listed[node.parent_id]
        parent.total_unpriced_calls += child.total_unpriced_calls
        if child.total_cost_usd is not None:
            parent.total_cost_usd = (parent.total_cost_usd or 0) + child.total_cost_usd
    head, *descendants = (listed[node.session_id] for node, _ in walk if not node.is_hidden)
    return SessionTree(head, descendants)
