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
    from .web.csv_export import with_whole_csv
    from .web.first_page import starting_at_sessions
    from .web.guard import guard
    from .web.query_filters import with_page_filters
    from .web.served import remaking_copies
    from .web.visit import visiting

    def wrapped(app: Any) -> Any:
        for wrapper in (
            with_whole_csv,
            with_page_filters,
            visiting,
            starting_at_sessions,
            guard,
            remaking_copies,
        ):
            app = wrapper(datasette, app)
        return app

    return wrapped


@hookimpl(optionalhook=True)
def skip_csrf(datasette: Any, scope: Any) -> bool:
    """Our own pages are guarded by web/writes.py, the same on both lines."""
    from .web.served import addressed
    from .web.urls import PAGES_PATH

    return addressed(datasette, scope)[1].startswith(f"{PAGES_PATH}/")


@hookimpl
def prepare_connection(conn: Any) -> None:
    from .index.storage.database import is_index
    from .queries.zones import add_zone_modifiers

    if is_index(conn):
        add_zone_modifiers(conn)


@hookimpl
async def startup(datasette: Any) -> None:
    from .web.canned import start_queries
    from .web.descriptions import describe_indexes
    from .web.host_templates import extend_host_templates
    from .web.served import upgrade_indexes

    await upgrade_indexes(datasette)
    await describe_indexes(datasette)
    await start_queries(datasette)
    extend_host_templates(datasette)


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


@hookimpl(tryfirst=True)
def actor_from_request(request: Any) -> None:
    """Names no actor. It is the one hook that both lines give every request to."""
    from .web.visit import note_request

    note_request(request)


@hookimpl
def render_cell(datasette: Any, database: str, row: Any, column: str, value: Any) -> Any:
    if value is None or not _is_index(datasette, database):
        return None
    from .web.cells import cell

    return cell(datasette, database, row, column, value)


@hookimpl(trylast=True)
def filters_from_request(datasette: Any, request: Any, database: str, table: str) -> Any:
    """Last, so that it has the last word on whether there is a search box."""
    if not _is_index(datasette, database):
        return None
    from .web.table_search import search_filter

    return search_filter(datasette, request, database, table)


@hookimpl
def extra_css_urls(datasette: Any, database: str | None) -> list[str]:
    return _static_urls(datasette, database, "traces.css", "datasette.css")


@hookimpl
def extra_js_urls(datasette: Any, database: str | None) -> list[str]:
    return _static_urls(datasette, database, "zone.js", "datasette.js")


@hookimpl
def menu_links(datasette: Any, actor: Any) -> Any:
    from .web import descriptions

    return descriptions.menu_links(datasette, actor)


@hookimpl(optionalhook=True)
def get_metadata(datasette: Any, key: str | None) -> Any:
    from .web.descriptions import metadata

    return metadata(datasette, key)


@hookimpl(optionalhook=True)
def top_homepage(datasette: Any, request: Any) -> Any:
    from .web.descriptions import home_links

    return home_links(datasette, request.actor)


@hookimpl
def extra_template_vars(datasette: Any, database: str, view_name: str | None, request: Any) -> Any:
    from .web.descriptions import home_variables, warning_variables

    if view_name == "index":
        return home_variables(datasette, request.actor)
    variables = warning_variables(datasette)
    if view_name == "table" and _is_index(datasette, database):
        # For the search box. 1.0 would not pass it on from `filters_from_request`.
        variables["search"] = request.args.get("_search", "")
    return variables


def _static_urls(datasette: Any, database: str | None, *names: str) -> list[str]:
    """For a trace index's pages, and for every page of `trace-index serve`."""
    from .web.assets import static_path
    from .web.served import SERVING

    is_ours = datasette in SERVING or (database is not None and _is_index(datasette, database))
    return [datasette.urls.path(static_path(name)) for name in names if is_ours]


def _is_index(datasette: Any, database: str) -> bool:
    from .web.served import known_index

    return database in datasette.databases and known_index(datasette.databases[database]) is not None
