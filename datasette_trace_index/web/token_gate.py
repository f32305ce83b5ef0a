"""The token that `serve` wants, since other accounts on the machine share its loopback address."""

import re
import secrets
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from datasette.utils.asgi import Response

from ..render.links import Links
from ..render.page import Frame, render_page
from .assets import STATIC_PATH, static_path
from .guard import App, Scope, header, host_of, refuse
from .login import Login
from .responses import html_response
from .writes import HAS_TOKEN

_REFUSAL = """\
This trace index wants its token. Open the address that `trace-index serve` printed,
or send the token in it as the header `Authorization: Bearer TOKEN`.
"""
_CHALLENGE = {"www-authenticate": "Bearer"}
_LOGIN_COOKIE = "trace_index_login"
_LOGIN_SECONDS = 365 * 86_400
# These browsers take any name under .localhost for this machine. Safari and scripts ask the system, which may not.
_KNOWS_LOCALHOST_NAMES = re.compile("Chrome/|Firefox/")
# The styles and the script of the page that asks for the token.
_OWN_FILE = re.compile(rf"/{STATIC_PATH}/\w+\.\w+".encode())


class _OnlyStatic(Links):
    def static(self, name: str) -> str:
        return f"/{static_path(name)}"


class TokenGate:
    """Outside Datasette's own application, which `datasette.client` therefore reaches as ever."""

    def __init__(self, app: App, port: int, login: Login) -> None:
        self._app, self._login = app, login
        self.token = secrets.token_urlsafe(24)
        # For the browser that we start: other accounts can read its command line.
        self.one_use_token: str | None = secrets.token_urlsafe(24)
        self._token_cookie = f"trace_index_token_{port}"

    async def __call__(self, scope: Scope, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        query = scope["query_string"].decode("latin-1")
        pairs = parse_qsl(query, keep_blank_values=True) if "token=" in query else []
        others = [(name, value) for name, value in pairs if not (name == "token" and self._redeem(value))]
        if len(others) < len(pairs):
            return await self._admit(scope, others, receive, send)
        scope = {**scope, HAS_TOKEN: self._is_logged_in(scope)}
        if scope[HAS_TOKEN] or _OWN_FILE.fullmatch(scope["raw_path"].partition(b"?")[0]):
            # A link to another site must not tell it the login's host name.
            return await self._app(scope, receive, _adding(send, "referrer-policy", "same-origin"))
        if _wants_a_page(scope):
            return await _page(send, 401, _CHALLENGE)
        return await refuse(scope, send, 401, _REFUSAL, **_CHALLENGE)

    def _redeem(self, offered: str) -> bool:
        if self.one_use_token and _is_same(offered, self.one_use_token):
            self.one_use_token = None
            return True
        return _is_same(offered, self.token)

    def _is_logged_in(self, scope: Scope) -> bool:
        # Not http.cookies, which drops every cookie that follows another local program's odd one.
        offered = [
            pair.strip().partition("=") for line in header(scope, b"cookie") for pair in line.split(";")
        ]
        offered += [line.partition(" ") for line in header(scope, b"authorization")]
        wanted = {"bearer": self.token, self._token_cookie: self.token, _LOGIN_COOKIE: self._login.cookie}
        return any(
            name.lower() in wanted and _is_same(value.strip(), wanted[name.lower()])
            for name, _, value in offered
        )

    async def _admit(self, scope: Scope, others: list[tuple[str, str]], receive: Any, send: Any) -> None:
        """Give a cookie. A browser is sent on to the same page without the token."""
        host, own_host = host_of(scope), self._login.host
        agent = " ".join(header(scope, b"user-agent"))
        if (
            _wants_a_page(scope)
            and host in ("127.0.0.1", "localhost")
            and _KNOWS_LOCALHOST_NAMES.search(agent)
        ):
            authority = header(scope, b"host")[0].lower().replace(host, own_host)
            address = _address(scope, [*others, ("token", self.token)])
            return await _page(send, 200, {}, host=own_host, next=f"//{authority}{address}")
        cookie = (
            f"{_LOGIN_COOKIE}={self._login.cookie}; Max-Age={_LOGIN_SECONDS}"
            if host == own_host
            else f"{self._token_cookie}={self.token}"
        )
        send = _adding(send, "set-cookie", f"{cookie}; Path=/; HttpOnly; SameSite=Lax")
        if _wants_a_page(scope):
            await Response.redirect(_address(scope, others)).asgi_send(send)
        else:
            await self._app({**scope, "query_string": urlencode(others).encode()}, receive, send)
        return None


def _wants_a_page(scope: Scope) -> bool:
    return scope["type"] == "http" and any("text/html" in line for line in header(scope, b"accept"))


def _address(scope: Scope, query: list[tuple[str, str]]) -> str:
    # One slash only: two would name another host.
    path = "/" + quote(scope["raw_path"].lstrip(b"/"), safe="/%+")
    return f"{path}?{urlencode(query)}" if query else path


async def _page(send: Any, status: int, headers: dict[str, str], **values: str) -> None:
    await html_response(render_page("login.html", Frame(_OnlyStatic()), **values), status, headers).asgi_send(
        send
    )


def _adding(send: Any, name: str, value: str) -> Any:
    async def send_with_header(message: dict[str, Any]) -> None:
        if message["type"] == "http.response.start":
            message = {**message, "headers": [*message["headers"], (name.encode(), value.encode())]}
        await send(message)

    return send_with_header


def _is_same(offered: str, token: str) -> bool:
    return secrets.compare_digest(offered.encode(), token.encode())
