"""The server that `trace-index serve` runs."""

import asyncio
import socket
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import uvicorn
from datasette.app import Datasette
from datasette.plugins import DEFAULT_PLUGINS, get_plugins, pm
from datasette.utils.asgi import Response

from ..errors import TraceIndexError
from ..index.building.background import Following
from ..index.storage.database import format_of
from ..index.storage.locations import file_identity
from ..index.storage.sql import scalar
from .guard import App, Scope, guard, refuse
from .login import own_login
from .served import PLUGIN, SERVING, Serving, addressed, file_to_serve
from .token_gate import TokenGate
from .urls import Urls

_SETTINGS = {
    "default_cache_ttl": 0,
    "suggest_facets": False,
    "sql_time_limit_ms": 5000,
    "facet_time_limit_ms": 2000,
}
_GONE = "The index has been deleted. This page returns once a build has made it again.\n"


@dataclass(frozen=True)
class Site:
    """What is served."""

    index: Path | None
    demo: Path | None  # beside an index, it stands in until that has Sessions
    is_snapshot: bool
    following: Following | None
    allowed_hosts: Sequence[str]
    queries: Sequence[Path]


def application(site: Site, port: int) -> tuple[App, TokenGate]:
    login = own_login()
    site = replace(site, allowed_hosts=[*site.allowed_hosts, login.host])
    instance = _Instance(site)
    gate = TokenGate(instance, port, login)

    async def guarded(scope: Scope, receive: Any, send: Any) -> None:
        # Guarded here too, so that a wrong host hears why before it is asked for a token.
        await guard(await instance.current(), gate)(scope, receive, send)

    return guarded, gate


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


class _Instance:
    """Datasette, started afresh when the index is made again: its connections would go on reading the old file."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._start()

    async def current(self) -> Any:
        index = self._site.index
        if index and file_identity(index) != self._identity and _is_ready(index):
            old = self._datasette
            self._start()
            await asyncio.to_thread(old.executor.shutdown)
            for database in old.databases.values():
                if database.path:
                    database.close()
        return self._datasette

    async def __call__(self, scope: Scope, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif self._site.index and file_identity(self._site.index) != self._identity:
            await refuse(scope, send, 503, _GONE, refresh="2")
        elif address := await self._way_on(scope):
            await Response.redirect(address).asgi_send(send)
        else:
            await self._app(scope, receive, send)

    def _start(self) -> None:
        """Datasette is given files and never their folder, from which it would load plugins and templates."""
        site = self._site
        self._identity = file_identity(site.index) if site.index else None
        # Datasette 0.65 opens an immutable file before the plugin could put a migrated copy in its place.
        files = [file_to_serve(path) for path in (site.index, site.demo) if path]
        config = {"allowed_hosts": list(site.allowed_hosts), "queries": list(map(str, site.queries))}
        self._datasette = Datasette(
            [] if site.is_snapshot else files,
            immutables=files if site.is_snapshot else [],
            metadata={"plugins": {PLUGIN: config}},
            settings=_SETTINGS,
        )
        is_alone = [plugin["name"] for plugin in _plugins()] == [PLUGIN]
        SERVING[self._datasette] = Serving(site.demo, site.following, verdicts={} if is_alone else None)
        self._app: App = self._datasette.app()

    async def _way_on(self, scope: Scope) -> str | None:
        """`/` leads to the Sessions: the demo's until the index has some, and then all of the demo leads there."""
        first, *stand_ins = (database for database in self._datasette.databases.values() if database.path)
        is_home = scope["path"] == "/"
        if not (is_home or addressed(self._datasette, scope)[0] in stand_ins):
            return None
        if not stand_ins or await first.execute_fn(_has_sessions):
            return Urls(self._datasette, first.name).sessions()
        return Urls(self._datasette, stand_ins[0].name).sessions() if is_home else None


def _is_ready(index: Path) -> bool:
    try:
        return format_of(index) is not None
    except TraceIndexError:
        return False


def _has_sessions(db: sqlite3.Connection) -> bool:
    return bool(scalar(db, "SELECT 1 FROM sessions LIMIT 1"))
