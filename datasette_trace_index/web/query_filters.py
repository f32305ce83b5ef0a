"""A canned query's filters mean in a browser what they do on every other page."""

from typing import Any
from urllib.parse import parse_qsl, urlencode

from datasette.utils.asgi import Request, Response

from ..errors import TraceIndexError
from ..queries.running import ALL_ROWS, as_indexed
from .canned import addressed_query
from .csv_export import DELIMITERS
from .guard import App, Scope
from .zones import reader_zone


def with_page_filters(datasette: Any, app: App) -> App:
    """Datasette is given the reader's zone, a date for `7d`, and the name that a typed project stands for."""

    async def filtered(scope: Scope, receive: Any, send: Any) -> None:
        database, query, ending = addressed_query(datasette, scope)
        if query is None:
            return await app(scope, receive, send)
        request = Request(scope, receive)
        arguments = parse_qsl(request.query_string)
        given = {"tz": str(reader_zone(request))} | dict(reversed(arguments))
        try:
            changes = await database.execute_fn(
                lambda db: as_indexed(db, query.sql, given, follow_links=False)
            )
        except TraceIndexError as error:
            if ending:
                await Response.json({"ok": False, "error": str(error)}, status=400).asgi_send(send)
                return None
            changes = {}  # the page says what is wrong, under its form
        if ending in DELIMITERS and "limit" in query.parameters and "limit" not in given:
            changes["limit"] = str(ALL_ROWS)
        spelled = [*((name, value) for name, value in arguments if name not in changes), *changes.items()]
        return await app({**scope, "query_string": urlencode(spelled).encode()}, receive, send)

    return filtered
