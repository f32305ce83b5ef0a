"""The server that `trace-index serve` runs."""

import socket
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import uvicorn
from datasette.app import Datasette
from datasette.plugins import DEFAULT_PLUGINS, get_plugins, pm
from datasette.utils.asgi import Response

from ..index.storage.sql import scalar
from .guard import App, Scope, guard
from .served import PLUGIN, SERVING, Serving, UriSafe
from .token_gate import TokenGate
from .urls import Urls

_SETTINGS = {
    "default_cache_ttl": 0,
    "suggest_facets": False,
    "sql_time_limit_ms": 5000,
    "facet_time_limit_ms": 2000,
}


def application(
    *,
    index: Path | None,
    demo: Path | None,
    is_snapshot: bool,
    port: int,
    allowed_hosts: Sequence[str],
    queries: Sequence[Path],
) -> tuple[App, TokenGate]:
    """Datasette is given files and never their folder, from which it would load plugins and templates."""
    files = [UriSafe(path) for path in (index, demo) if path]
    config = {"plugins": {PLUGIN: {"allowed_hosts": list(allowed_hosts), "queries": list(map(str, queries))}}}
    datasette = Datasette(
        [] if is_snapshot else files,
        immutables=files if is_snapshot else [],
        metadata=config,
        settings=_SETTINGS,
    )
    SERVING[datasette] = Serving(
        demo, verdicts={} if [plugin["name"] for plugin in _plugins()] == [PLUGIN] else None
    )
    gate = TokenGate(_with_home(datasette, datasette.app()), port)
    # Guarded here too, so that a wrong host hears why before it is asked for a token.
    return guard(datasette, gate), gate


def run(app: App, listener: socket.socket) -> None:
    """Until SIGINT or SIGTERM, which is raised again once the server has stopped."""
    # If rich is installed, Datasette prints every local variable, the token among them, at each 404.
    pm.get_plugin("datasette.handle_exception").rich = None
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="on",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([listener])


def _plugins() -> list[dict[str, Any]]:
    return [plugin for plugin in get_plugins() if plugin["name"] not in DEFAULT_PLUGINS]


def _with_home(datasette: Any, app: App) -> App:
    """`/` leads to the Sessions: the demo's, until the index has some of its own."""

    async def homed(scope: Scope, receive: Any, send: Any) -> None:
        if scope.get("path") != "/":
            return await app(scope, receive, send)
        databases = [database for database in datasette.databases.values() if database.path]
        home = databases[0] if await databases[0].execute_fn(_has_sessions) else databases[-1]
        response = Response.redirect(Urls(datasette, home.name).sessions())
        await response.asgi_send(send)
        return None

    return homed


def _has_sessions(db: sqlite3.Connection) -> bool:
    return bool(scalar(db, "SELECT 1 FROM sessions LIMIT 1"))
