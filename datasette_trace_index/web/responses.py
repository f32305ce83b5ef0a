"""Turning what a page returns into a response, with headers that keep trace text inert."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, Literal
from urllib.parse import quote

import msgspec
from datasette.utils.asgi import Response

from ..render.page import Frame, render_page
from .page import Context, Download, Redirect, Result

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self';"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "private, no-store",
}
_JSON, _HTML = "application/json; charset=utf-8", "text/html; charset=utf-8"
_encode = msgspec.json.Encoder(enc_hook=str).encode


def respond(context: Context, template: str | None, result: Result) -> Any:
    if isinstance(result, Redirect):
        return _response(b"", _HTML, 302, {"location": result.url})
    if isinstance(result, Download):
        headers = {"content-security-policy": "default-src 'none'; sandbox"}
        if result.filename is not None:
            headers["content-disposition"] = _attachment(result.filename)
        return _response(result.body, result.content_type, 200, headers)
    if context.wants_json or template is None:
        data = {name: value for name, value in result.items() if name[0] != "_"}
        return _response(_encode(data | {"incomplete": True} if context.index.is_incomplete else data), _JSON)
    return html_response(_render(context, template, result))


def respond_with_error(context: Context, status: int, message: str) -> Any:
    if context.wants_json:
        return _response(_encode({"ok": False, "status": status, "error": message}), _JSON, status)
    values = {"status": status, "title": HTTPStatus(status).phrase, "message": message}
    return html_response(_render(context, "error.html", values), status)


def html_response(html: str, status: int = 200, headers: Mapping[str, str] = {}) -> Any:
    return _response(html.encode("utf-8", "replace"), _HTML, status, headers)


def _render(context: Context, template: str, values: Mapping[str, Any]) -> str:
    label: Literal["demo", "snapshot"] | None
    label = "demo" if context.index.is_demo else "snapshot" if context.is_snapshot else None
    return render_page(template, Frame(context.urls, context.zone, label), context=context, **values)


def _response(body: bytes, content_type: str, status: int = 200, headers: Mapping[str, str] = {}) -> Any:
    headers = {**_HEADERS, "content-length": str(len(body)), **headers}
    return Response(body, status=status, headers=headers, content_type=content_type)


def _attachment(filename: str) -> str:
    encoded = quote(filename, safe="", errors="replace")
    return f"attachment; filename=\"{encoded.replace('%', '_')}\"; filename*=UTF-8''{encoded}"
