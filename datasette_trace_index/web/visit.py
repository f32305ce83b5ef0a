"""The request for one of Datasette's own pages, which its `render_cell` hook is not given on 0.65."""

import re
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import parse_qs

from datasette.utils.asgi import Response

from ..index.storage.relations import RELATIONS
from ..index.storage.sql import scalar
from .datasette_lines import IS_1_0
from .guard import App, Scope
from .served import addressed, known_index
from .urls import Urls


@dataclass
class Visit:
    request: Any = None
    # What cells work out once for a page.
    viewers: dict[str, Any] = field(default_factory=dict)


_RELATION_NAMES = {relation.name for relation in RELATIONS}
# As many rows as 1.0 counts.
MOST_COUNTED = 10_000
_ADDED = _NO_SUGGESTIONS, _NO_COUNT = b"_nosuggest=1", b"_nocount=1"
_FILTER = re.compile(rb"[^_]|_search=.|_where=")
VISIT: ContextVar[Visit | None] = ContextVar("trace_index_visit", default=None)


def visiting(datasette: Any, app: App) -> App:
    async def visited(scope: Scope, receive: Any, send: Any) -> None:
        if scope["type"] == "http" and (address := _instead_of_the_word_index(datasette, scope)):
            await Response.redirect(address).asgi_send(send)
            return
        if scope["type"] == "http" and not IS_1_0:
            scope = await _without_reading_all(datasette, scope)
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


async def _without_reading_all(datasette: Any, scope: Scope) -> Scope:
    """For a relation's page, 0.65 reads every row to count them, and thrice for each column to suggest facets.

    Each description offers some facets, and a large relation is counted only once it is filtered.
    """
    database, rest = addressed(datasette, scope)
    if rest[1:] not in _RELATION_NAMES or not (database and known_index(database)):
        return scope
    # The page's links and forms pass on what was added here the last time.
    arguments = [each for each in scope["query_string"].split(b"&") if each and each not in _ADDED]
    if datasette.setting("suggest_facets"):
        arguments.append(_NO_SUGGESTIONS)
    is_large = partial(scalar, sql=f"SELECT 1 FROM {rest[1:]} LIMIT 1 OFFSET {MOST_COUNTED}")
    if not any(map(_FILTER.match, arguments)) and await database.execute_fn(is_large):
        arguments.append(_NO_COUNT)
    return {**scope, "query_string": b"&".join(arguments)}
