"""What a page is: a synchronous function of a `Context`, with its path and the relations that it shows."""

import sqlite3
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property
from typing import Any

from ..api import TraceIndex
from ..errors import TraceIndexError
from ..index.build_log import read_log
from ..index.proof.evidence import Evidence
from ..index.proof.shipped import ShippedEvidence
from ..index.reading.sessions import SessionSummary
from ..index.storage.database import is_snapshot
from .served import ServedIndex
from .urls import Urls

_LARGEST_ID = (1 << 63) - 1


class BadRequest(TraceIndexError):
    """Answered with status 400, as is any TraceIndexError but NotFound (404)."""


@dataclass
class Download:
    body: bytes
    content_type: str
    filename: str | None = None  # None: shown in the browser, not saved


@dataclass
class Redirect:
    url: str


@dataclass
class Context:
    """One request. Templates have it as `context`, and `urls` besides."""

    db: sqlite3.Connection  # rows are tuples; all that a page reads is one transaction
    index: ServedIndex
    args: Mapping[str, str]  # the query string, without its blank values
    arg_lists: Mapping[str, Sequence[str]]
    params: Mapping[str, Any]  # the path's parameters
    urls: Urls
    zone: tzinfo
    wants_json: bool
    prepared: Any  # what the page's `prepare` returned
    resources: ExitStack
    edition: str  # changes with the index
    scope: dict[str, Any]  # the ASGI request

    @cached_property
    def is_snapshot(self) -> bool:
        return is_snapshot(self.db)

    @cached_property
    def traces(self) -> TraceIndex:
        return TraceIndex.for_visitor(self.index.path or self.index.name, self.db)

    @cached_property
    def session(self) -> SessionSummary:
        """The one that the path's `runtime` and `native_id` name."""
        return self.traces.session(self.params["native_id"], self.params["runtime"])

    @cached_property
    def evidence(self) -> Evidence | ShippedEvidence:
        """One for the whole request, so that the archive is opened once."""
        return self.resources.enter_context(self.traces.evidence())

    @cached_property
    def warnings(self) -> list[str]:
        """Of builds that failed or are overdue, for the index's owner."""
        if self.index.path is None or self.index.is_demo or not self.traces.opens_traces:
            return []
        try:
            return read_log(self.index.path).warnings(self.db)
        except TraceIndexError as error:
            return [str(error)]

    def integer(self, name: str, low: int = 0, high: int = _LARGEST_ID) -> int | None:
        """An argument that must be a whole number, or None if it was not given."""
        text = self.args.get(name)
        if text is None:
            return None
        if not (text.isascii() and text.isdigit() and len(text) < 20 and low <= int(text) <= high):
            raise BadRequest(f"`{name}` must be a whole number from {low} to {high}.")
        return int(text)


Result = Mapping[str, Any] | Download | Redirect
PageFunction = Callable[[Context], Result]
# Takes the form too, without its blank values.
PostFunction = Callable[[Context, dict[str, str]], Result]
# Takes the Datasette instance, the request and the database's name.
Prepare = Callable[[Any, Any, str], Awaitable[Any]]


@dataclass(frozen=True)
class Page:
    path: str
    function: PageFunction
    template: str | None
    shows: tuple[str, ...]
    prepare: Prepare | None
    patience: int
    on_post: PostFunction | None = None


def page(
    path: str,
    *,
    shows: Sequence[str],
    template: str | None = None,
    prepare: Prepare | None = None,
    patience: int = 5,
    on_post: PostFunction | None = None,
) -> Callable[[PageFunction], Page]:
    """Declare a page.

    `path` follows /<database>/-/traces, with `<name>` for a segment, `<int:name>` for an id and
    `<path:name>` for all the rest. The reader needs view-table on each relation in `shows`.
    A mapping that the function returns is the context of templates/trace_index/`template` and,
    without the keys that begin with `_`, the .json twin. `prepare` runs first, on the event loop,
    to ask Datasette things. The page's SQL may take `patience` times Datasette's sql_time_limit_ms.
    `on_post` answers a POST in place of the function, if `writes.py` allows it.
    """
    return lambda function: Page(path, function, template, tuple(shows), prepare, patience, on_post)
