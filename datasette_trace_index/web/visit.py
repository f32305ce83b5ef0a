"""The request for one of Datasette's own pages, which its `render_cell` hook is not given on 0.65."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs

from datasette.utils.asgi import Response

from ..index.storage.relations import RELATIONS
from .datasette_lines import IS_1_0
from .guard import App, Scope
from .served import addressed, known_index
from .urls import Urls


@dataclass
class Visit:
    request: Any = None
    # What cells work out once for a page.
    readers: dict[str, Any] = field(default_factory=dict)


_RELATION_NAMES = {relation.name for relation in RELATIONS}
VISIT: ContextVar[Visit | None] = ContextVar("trace_index_visit", default=None)


def visiting(datasette: Any, app: App) -> App:
    is_slow_to_suggest = not IS_1_0 and datasette.setting("suggest_facets")

    async def visited(scope: Scope, receive: Any, send: Any) -> None:
        if scope["type"] == "http" and (address := _instead_of_the_word_index(datasette, scope)):
            await Response.redirect(address).asgi_send(send)
            return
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


def _instead_of_the_word_index(datasette: Any, scope: Scope) -> str | None:
    """It keeps no text, so its page would be blank rows. The timeline has the same search, with the text."""
    if not scope["path"].endswith("/item_search"):
        return None
    database, rest = addressed(datasette, scope)
    if rest != "/item_search" or not (database and known_index(database)):
        return None
    typed = parse_qs(scope["query_string"].decode("latin-1")).get("_search")
    return Urls(datasette, database.name).table("timeline", _search=typed)


def _without_suggestions(datasette: Any, scope: Scope) -> Scope:
    """To suggest facets, 0.65 reads all of a view three times for each column. Each description offers some."""
    database, rest = addressed(datasette, scope)
    query = scope["query_string"]
    if rest[1:] not in _RELATION_NAMES or not (database and known_index(database)) or b"_nosuggest=" in query:
        return scope
    return {**scope, "query_string": b"&".join(filter(None, (query, b"_nosuggest=1")))}
