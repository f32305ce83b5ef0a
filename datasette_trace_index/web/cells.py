"""Cells of Datasette's own tables and query results. A value that is not what it looks like is left to Datasette."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import msgspec
from markupsafe import Markup

from ..index.reading.times import LIKELY_TIMES
from ..model.semantic import MAX_INTEGER, TEXT_MEMBER, parse_semantic
from ..model.text import TextContent
from ..render import formats
from ..render.html import join, link, tag
from ..render.items import render_cell
from ..render.terminal import terminal
from .permissions import may_view_table
from .urls import Urls
from .visit import VISIT
from .zones import reader_zone

_ID = re.compile(r"(?:^|_)(item|session|record|loop|blob|source)_ids?$")
_OURS = re.compile(r'\{\s*"(role|blob_id|value|record_id|session_id|native_id)"')
_TEXT_COLUMNS = ("text", "command")
_TEXT_CHARACTERS, _IDS_LINKED = 600, 20


@dataclass
class _Viewer:
    database: Any
    urls: Urls
    zone: tzinfo
    may_view_blobs: bool


async def cell(datasette: Any, database: str, row: Any, column: str, value: Any) -> Markup | None:
    visit = VISIT.get()
    if visit is None or visit.request is None:
        return None
    if database not in visit.viewers:
        may_view_blobs = await may_view_table(datasette, visit.request.actor, database, "blobs")
        urls, zone = Urls(datasette, database), reader_zone(visit.request)
        visit.viewers[database] = _Viewer(datasette.databases[database], urls, zone, may_view_blobs)
    viewer = visit.viewers[database]
    if type(value) is int:
        return _number(viewer, column, value)
    if type(value) is str:
        with suppress(
            ValueError, TypeError, LookupError, AttributeError, RecursionError, msgspec.MsgspecError
        ):
            return await _string(viewer, row, column, value)
    return None


def _number(viewer: _Viewer, column: str, number: int) -> Markup | None:
    if column.endswith("_at") and number in LIKELY_TIMES:
        return tag("span", "ti-time", formats.moment(number, viewer.zone))
    found = _ID.search(column)
    return _id_link(viewer.urls, found[1], number) if found else None


def _id_link(urls: Urls, kind: str, id: int) -> Markup:
    if kind == "source":
        return link(urls.table("sources", source_id=id), str(id))
    return link(urls.page(f"/{kind}/{id}") if kind in ("item", "record") else urls.go(kind, id), str(id))


async def _string(viewer: _Viewer, row: Any, column: str, value: str) -> Markup | None:
    if column in _TEXT_COLUMNS and not value.startswith(('{"blob_id"', '{"value"')):
        return _text(viewer, value, _member(row, "full_bytes") if column == "text" else None, row)
    if found := _OURS.match(value):
        document = msgspec.json.decode(value)
        if found[1] == "role":
            return await _semantic(viewer, document, _member(row, "item_id"))
        if found[1] in ("blob_id", "value"):
            text = msgspec.convert(await _resolved(viewer, document), TextContent)
            return _text(viewer, text.value, text.full_bytes, row, document.get("blob_id"))
        return _with_ids(viewer.urls, document)
    if column.endswith("_ids") and (found := _ID.search(column)):
        ids = msgspec.json.decode(value, type=list[int])
        links = Markup(", ").join(_id_link(viewer.urls, found[1], id) for id in ids[:_IDS_LINKED])
        return links + (f" and {len(ids) - _IDS_LINKED:,} more" if len(ids) > _IDS_LINKED else "")
    if column == "path" and 0 < len(value) <= _TEXT_CHARACTERS:
        return link(viewer.urls.files(value), value)
    if column == "name" and 0 < len(value) <= _TEXT_CHARACTERS and (session_id := _member(row, "session_id")):
        return link(viewer.urls.go("session", session_id), value)
    return None


async def _semantic(viewer: _Viewer, document: Any, item_id: int | None) -> Markup:
    member, members = TEXT_MEMBER.get(document["role"]), document["value"]
    if member in members:
        members[member] = await _resolved(viewer, members[member])
    return render_cell(parse_semantic(msgspec.json.encode(document)), viewer.urls, item_id)


async def _resolved(viewer: _Viewer, text: Any) -> Any:
    """A BlobRef's TextContent, for a viewer who may see it. Anything else as it is."""
    blob_id = _member(text, "blob_id")
    if blob_id is None or len(text) > 1 or not viewer.may_view_blobs:
        return text
    sql = "SELECT text AS value, full_bytes, estimated_tokens FROM blobs WHERE blob_id = ?"
    return dict((await viewer.database.execute(sql, [blob_id])).rows[0])


def _text(
    viewer: _Viewer, text: str, full_bytes: int | None, row: Any, blob_id: int | None = None
) -> Markup | None:
    if not text:
        return None
    whole, note = None, None
    if item_id := _member(row, "item_id"):
        whole = viewer.urls.item(item_id, whole=1)
    elif blob_id := blob_id or _member(row, "blob_id"):
        whole = viewer.urls.go("blob", blob_id)
    # With nowhere to read the rest, it is cut only where Datasette would cut it.
    shown = text[: _TEXT_CHARACTERS if whole else 2048]
    size = max(full_bytes or 0, len(text.encode()))
    if len(shown.encode()) < size:
        note = tag("p", "cut", f"Cut from {formats.size(size)}. ", whole and link(whole, "Read it whole"))
    return tag("div", "ti cell" if len(shown) > 60 else "ti", tag("pre", None, terminal(shown)), note)


def _with_ids(urls: Urls, document: dict[str, Any]) -> Markup | None:
    """A small object such as a Loop's `end`, with its ids as links."""
    if len(repr(document)) > _TEXT_CHARACTERS:
        return None
    members = []
    for name, member in document.items():
        found = _ID.search(name) if type(member) is int else None
        members.append(
            tag("div", None, f"{name}: ", _id_link(urls, found[1], member) if found else str(member))
        )
    return join(members)


def _member(row: Any, name: str) -> int | None:
    """Of a row or an object, if it has one that is a count or an id."""
    with suppress(LookupError, TypeError):
        if type(value := row[name]) is int and 0 <= value <= MAX_INTEGER:
            return value
    return None
