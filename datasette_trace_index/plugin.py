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


@hookimpl
def startup(datasette: Any) -> Any:
    from .web.canned import start_queries

    return start_queries(datasette)


@hookimpl(optionalhook=True)
def canned_queries(datasette: Any, database: str) -> Any:
    from .web import canned

    return canned.canned_queries(datasette, database)


@hookimpl(optionalhook=True)
def permission_allowed(datasette: Any, actor: Any, action: str, resource: Any) -> Any:
    from .web.canned import query_permission

    return query_permission(datasette, actor, resource) if action == "view-query" else None


@hookimpl(optionalhook=True)
def permission_resources_sql(datasette: Any, actor: Any, action: str) -> Any:
    from .web.canned import query_rules

    return query_rules(datasette, actor) if action == "view-query" else None
