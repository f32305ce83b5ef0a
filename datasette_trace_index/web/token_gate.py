"""The token that `serve` wants, since other accounts on the machine share its loopback address."""

import secrets
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from datasette.utils.asgi import Response

from .guard import App, Scope, header, refuse

_REFUSAL = """\
This trace index wants its token. Open the address that `trace-index serve` printed,
or send the token in it as the header `Authorization: Bearer TOKEN`.
"""


class TokenGate:
    """Outside Datasette's own application, which `datasette.client` therefore reaches as ever."""

    def __init__(self, app: App, port: int) -> None:
        self._app = app
        self.token = secrets.token_urlsafe(24)
        # For the browser that we start: other accounts can read its command line.
        self.one_use_token: str | None = secrets.token_urlsafe(24)
        # Browsers share a host's cookies among its ports.
        self._cookie_name = f"trace_index_token_{port}"

    async def __call__(self, scope: Scope, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        query = scope["query_string"].decode("latin-1")
        pairs = parse_qsl(query, keep_blank_values=True) if "token=" in query else []
        others = [(name, value) for name, value in pairs if not (name == "token" and self._redeem(value))]
        if len(others) < len(pairs):
            return await self._admit({**scope, "query_string": urlencode(others).encode()}, receive, send)
        if any(_is_same(offered, self.token) for offered in self._offered(scope)):
            return await self._app(scope, receive, send)
        return await refuse(scope, send, 401, _REFUSAL, **{"www-authenticate": "Bearer"})

    def _redeem(self, offered: str) -> bool:
        if self.one_use_token and _is_same(offered, self.one_use_token):
            self.one_use_token = None
            return True
        return _is_same(offered, self.token)

    def _offered(self, scope: Scope) -> list[str]:
        # Not http.cookies, which drops every cookie that follows another local program's odd one.
        cookies = (
            pair.strip().partition("=") for line in header(scope, b"cookie") for pair in line.split(";")
        )
        schemes = (line.partition(" ") for line in header(scope, b"authorization"))
        return [
            *(value for name, _, value in cookies if name == self._cookie_name),
            *(value.strip() for scheme, _, value in schemes if scheme.lower() == "bearer"),
        ]

    async def _admit(self, scope: Scope, receive: Any, send: Any) -> None:
        """Give the cookie. A browser is sent on to the same address without the token."""
        cookie = f"{self._cookie_name}={self.token}; Path=/; HttpOnly; SameSite=Lax".encode()

        async def send_with_cookie(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                message = {**message, "headers": [*message["headers"], (b"set-cookie", cookie)]}
            await send(message)

        if scope["type"] == "http" and any("text/html" in line for line in header(scope, b"accept")):
            # One slash only: two would name another host.
            address = "/" + quote(scope["raw_path"].lstrip(b"/"), safe="/%+")
            query = scope["query_string"].decode()
            await Response.redirect(f"{address}?{query}" if query else address).asgi_send(send_with_cookie)
        else:
            await self._app(scope, receive, send_with_cookie)


def _is_same(offered: str, token: str) -> bool:
    return secrets.compare_digest(offered.encode(), token.encode())
