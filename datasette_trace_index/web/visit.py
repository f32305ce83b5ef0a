"""The request for one of Datasette's own pages, which its `render_cell` hook is not given on 0.65."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ..index.storage.relations import RELATIONS
from .guard import App, Scope
from .served import addressed, known_index


@dataclass
class Visit:
    request: Any = None
    # What cells work out once for a page.
    readers: dict[str, Any] = field(default_factory=dict)


_RELATION_NAMES = {relation.name for relation in RELATIONS}
VISIT: ContextVar[Visit | None] = ContextVar("trace_index_visit", default=None)


def visiting(datasette: Any, app: App) -> App:
    is_slow_to_suggest = not hasattr(datasette, "allowed") and datasette.setting("suggest_facets")

    async def visited(scope: Scope, receive: Any, send: Any) -> None:
        if is_slow_to_suggest and scope["type"] == "http":
            scope = _without_suggestions(datasette, scope)
        token = VISIT.set(Visit())
        try:
            await app(scope, receive, send)
        finally:
            VISIT.reset(token)

    return visited


def note_request(request: Any) -> None:
    if visit := VISIT.get():
        visit.request = request


def _without_suggestions(datasette: Any, scope: Scope) -> Scope:
    """To suggest facets, 0.65 reads all of a view three times for each column. Each description offers some."""
    database, rest = addressed(datasette, scope)
    query = scope["query_string"]
    if rest[1:] not in _RELATION_NAMES or not (database and known_index(database)) or b"_nosuggest=" in query:
        return scope
    return {**scope, "query_string": b"&".join(filter(None, (query, b"_nosuggest=1")))}
