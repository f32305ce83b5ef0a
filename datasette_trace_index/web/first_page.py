"""Where Datasette serves one snapshot and nothing else, a visitor starts at its Sessions."""

from typing import Any

from datasette.utils.asgi import Response

from ..index.storage.database import is_snapshot
from .guard import App, Scope
from .served import served_index
from .urls import Urls


def starting_at_sessions(datasette: Any, app: App) -> App:
    async def started(scope: Scope, receive: Any, send: Any) -> None:
        if scope.get("path") in ("/", datasette.setting("base_url")) and (
            name := await _only_snapshot(datasette)
        ):
            await Response.redirect(Urls(datasette, name).sessions()).asgi_send(send)
        else:
            await app(scope, receive, send)

    return started


async def _only_snapshot(datasette: Any) -> str | None:
    databases = [database for database in datasette.databases.values() if database.path]
    if len(databases) != 1 or not await served_index(datasette, databases[0]):
        return None
    return databases[0].name if await databases[0].execute_fn(is_snapshot) else None
