"""Finding the page for a request, and running it: permissions, one transaction, a time limit."""

import pkgutil
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from typing import Any
from urllib.parse import parse_qs, unquote_plus

from datasette.utils.asgi import NotFound as NotServed
from datasette.utils.asgi import asgi_static

from ..errors import NotFound, TraceIndexError
from ..index.reading.times import zone_named
from ..index.storage.database import FORMAT
from ..index.storage.sql import scalar
from . import pages
from .assets import STATIC, STATIC_PATH
from .page import Context, Page, Result
from .permissions import ensure_may_view
from .responses import respond, respond_with_error
from .served import served_index
from .urls import PAGES_PATH, Urls
from .writes import WriteRefused, ensure_may_write, posted_form
from .zones import reader_zone

_PARAMETER = re.compile(r"<(?:(int|path):)?(\w+)>")
_MATCHES = {None: "[^/]+", "int": "[0-9]{1,18}", "path": ".+"}
_STEPS_BETWEEN_CLOCK_CHECKS = 50_000


def routes() -> list[tuple[str, Any]]:
    return [
        (rf"^/{STATIC_PATH}/(?P<path>.*)$", asgi_static(STATIC, headers={"cache-control": "max-age=86400"})),
        (rf"^/(?P<database>[^/]+){PAGES_PATH}(?P<path>/.*?)??/?(?P<json>\.json)?$", _serve_page),
    ]


async def _serve_page(datasette: Any, request: Any) -> Any:
    route, path = _decoded(request.url_vars["database"]), request.url_vars["path"] or ""
    database = next((db for db in datasette.databases.values() if db.route == route), None)
    if database is None:
        raise NotServed("Database not found")
    page, params = _find_page(path)
    await ensure_may_view(datasette, request.actor, database.name, page.shows)
    index = await served_index(datasette, database)
    if index is None:
        raise NotServed("This database is not a trace index")
    prepared = await page.prepare(datasette, request, database.name) if page.prepare else None
    arg_lists = parse_qs(request.query_string)
    args = {name: values[0] for name, values in arg_lists.items()}
    urls = Urls(datasette, database.name, path, arg_lists)
    zone = reader_zone(request)
    form = await posted_form(request) if page.on_post and request.method == "POST" else None
    wants_json = bool(request.url_vars["json"])

    def run(db: sqlite3.Connection) -> Any:
        # The end of a build is a change too, even if it writes nothing more.
        edition = index.editions.current(db) + ("-" if index.is_incomplete else "")
        with _reading(db), ExitStack() as resources:
            context = Context(
                db,
                index,
                args,
                arg_lists,
                params,
                urls,
                zone,
                wants_json,
                prepared,
                resources,
                edition,
                request.scope,
            )
            return _run(page, context, form, datasette.sql_time_limit_ms * page.patience / 1000)

    return await database.execute_fn(run)


def _run(page: Page, context: Context, form: dict[str, str] | None, seconds: float) -> Any:
    try:
        _check_format(context.db)
        context.zone = zone_named(context.args.get("tz")) or context.zone
        with _time_limit(context.db, seconds):
            if page.on_post and form is not None:
                ensure_may_write(context)
                return respond(context, page.template, page.on_post(context, form))
            return respond(context, page.template, page.function(context))
    except WriteRefused as error:
        return respond_with_error(context, 403, str(error))
    except TraceIndexError as error:
        return respond_with_error(context, 404 if isinstance(error, NotFound) else 400, str(error))
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_INTERRUPT:
            return respond_with_error(context, 500, f"Cannot read the index: {error}.")
        message = (
            f"This page took over {seconds:g} s. Narrow it down, or raise the setting sql_time_limit_ms."
        )
        return respond_with_error(context, 400, message)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        # An index from elsewhere can hold any value in any column. In our own, this is a fault of ours.
        if context.traces.opens_traces:
            raise
        return respond_with_error(
            context, 500, f"This index holds a value that no build writes: {error!r:.200}"
        )


def _check_format(db: sqlite3.Connection) -> None:
    found = scalar(db, "PRAGMA user_version")
    if found != FORMAT:
        way_out = "Upgrade trace-index" if found > FORMAT else "Start the server again to migrate it"
        raise TraceIndexError(f"This index has storage format {found}, not {FORMAT}. {way_out}.")


@contextmanager
def _reading(db: sqlite3.Connection) -> Iterator[None]:
    """Datasette's connection as a plain one, in one transaction, so that no build shows half way."""
    factories = db.row_factory, db.text_factory
    db.row_factory, db.text_factory = None, str
    db.execute("BEGIN")
    try:
        yield
    finally:
        db.rollback()
        db.row_factory, db.text_factory = factories


@contextmanager
def _time_limit(db: sqlite3.Connection, seconds: float) -> Iterator[None]:
    deadline = time.monotonic() + seconds
    db.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CLOCK_CHECKS)
    try:
        yield
    finally:
        db.set_progress_handler(None, 0)


def _no_such_page(context: Context) -> Result:
    raise NotFound("There is no such page.")


def _find_page(path: str) -> tuple[Page, dict[str, Any]]:
    for pattern, page in _pages():
        if found := pattern.fullmatch(path):
            return page, {
                name: int(text) if f"<int:{name}>" in page.path else _decoded(text)
                for name, text in found.groupdict().items()
            }
    return Page(path, _no_such_page, None, (), None, 1), {}


@cache
def _pages() -> list[tuple[re.Pattern[str], Page]]:
    modules = (
        import_module(f"{pages.__name__}.{found.name}") for found in pkgutil.iter_modules(pages.__path__)
    )
    declared = {value for module in modules for value in vars(module).values() if isinstance(value, Page)}
    return [
        (re.compile(_PARAMETER.sub(lambda found: f"(?P<{found[2]}>{_MATCHES[found[1]]})", page.path)), page)
        for page in sorted(declared, key=lambda page: ("<path:" in page.path, page.path))
    ]


def _decoded(segment: str) -> str:
    """Datasette's tilde encoding, or the percent encoding that other programs use."""
    return unquote_plus(segment.replace("~", "%"))
