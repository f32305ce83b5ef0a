"""What the pages that browse Sessions and Items share."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from datetime import date
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar, cast

from ...index.reading.activity import filter_choices, origins_in
from ...index.reading.filters import NAMES, Filters, filter_problem
from ...index.reading.marks import has_stars, tags_in
from ...index.reading.sessions import SessionSummary
from ...index.storage.sql import scalar
from ...index.storage.usage import QUARTER_HOUR_MS
from ...model.objects import Item
from ...render.formats import folder_name, runtime_title
from ...render.page import Frame
from ...render.session_page import session_view
from ...render.view import View
from ..page import Context
from ..record_bytes import images_in
from ..writes import why_read_only

T = TypeVar("T")
# The index holds at most 64 KiB of a text unless its owner asked for more.
TEXT_CHARACTERS = 66_000
_MOST_IMAGES = 20
_SEARCHED_WITNESSES = 4


def remembered(
    db: sqlite3.Connection, read: Callable[..., T], *arguments: Hashable, **options: Hashable
) -> T:
    """What reads every Session is kept until the index changes, or a day may have: a filter can be "7d"."""
    version = scalar(db, "PRAGMA data_version"), int(time.time() * 1000) // QUARTER_HOUR_MS
    return cast(T, _remembered(version, read, db, *arguments, **options))


@lru_cache(maxsize=32)
def _remembered(version: Hashable, read: Callable[..., object], *arguments: Any, **options: Any) -> object:
    return read(*arguments, **options)


def typed_filters(context: Context) -> dict[str, Any]:
    """Where the days cannot be read, a page shows its form, what is wrong, and no rows."""
    typed = as_typed(context)
    return {"until": date.min.isoformat()} if filter_problem(typed) and not context.wants_json else typed


def filters_of(context: Context) -> Filters:
    return context.traces.filters(**typed_filters(context))


def filter_form(context: Context) -> dict[str, Any]:
    """For the template filters.html."""
    runtimes, projects = remembered(context.db, filter_choices)
    names = Counter(map(folder_name, projects))
    return {
        "_runtimes": {runtime: runtime_title(runtime) for runtime in runtimes},
        "_origins": remembered(context.db, origins_in),
        "_tags": tags_in(context.db),
        "_has_stars": has_stars(context.db),
        "_projects": {
            key: folder_name(key) if names[folder_name(key)] == 1 else _tail(key) for key in projects
        },
        "_filters": {name: context.args[name] for name in NAMES if name in context.args},
        "_problem": filter_problem(as_typed(context)),
    }


def as_typed(context: Context) -> dict[str, Any]:
    return {name: context.args.get(name) for name in NAMES} | {"tz": str(context.zone)}


def view_of(context: Context, session: SessionSummary) -> View:
    view = session_view(session, Frame(context.urls, context.zone))
    return replace(
        view,
        limit=TEXT_CHARACTERS,
        has_wholes=not context.is_snapshot,
        takes_marks=not why_read_only(context),
        images=lambda item: _images(context, item),
    )


def _tail(key: str) -> str:
    head, *last = key.rsplit("/", 3)
    return "/".join(["…", *last]) if head and len(last) == 3 else key


def _images(context: Context, item: Item) -> list[str]:
    """From the first witness that has any: the others repeat them."""
    for record_id in item.record_ids[:_SEARCHED_WITNESSES]:
        images = enumerate(islice(images_in(context.evidence.read(record_id) or b""), _MOST_IMAGES))
        if addresses := [context.urls.image(record_id, number) for number, _ in images]:
            return addresses
    return []
