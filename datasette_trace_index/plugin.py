"""The Datasette plugin. Datasette imports it at every start, so each hook imports what it needs."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("datasette")


@hookimpl
def register_commands(cli: Any) -> None:
    from .cli import cli as trace_index

    cli.add_command(trace_index)


@hookimpl
def register_routes() -> list[tuple[str, Any]]:
    from .web.routes import routes

    return routes()


@hookimpl
def asgi_wrapper(datasette: Any) -> Any:
    from .web.guard import guard

    return lambda app: guard(datasette, app)
