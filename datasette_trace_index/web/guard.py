"""Keeping a private index to this machine. Datasette checks no Host, so a web page could rebind its name to us."""

import re
from collections.abc import Awaitable, Callable
from ipaddress import IPv6Address, ip_address
from typing import Any

from datasette.utils.asgi import Response

from ..index.storage.database import is_snapshot
from ..index.storage.locations import beside
from .served import PLUGIN, addressed, served_index

Scope = dict[str, Any]
App = Callable[[Scope, Any, Any], Awaitable[None]]

_FORWARDING = re.compile(rb"forwarded|via|x-(original-)?forwarded(-.*)?|x-real-ip|.*-(client|connecting)-ip")
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:/@\[\]]+))(?::[0-9]*)?")
_STATIC = ("/-/static/", "/-/static-plugins/", "/favicon.ico")
_REFUSAL = """\
This trace index is private, and {reason}.
It answers only this machine, at localhost, 127.0.0.1 or [::1].

To allow another host name, start `trace-index serve --allow-host NAME`, or give Datasette this
configuration. Anybody who can reach the port can then read your traces, unless you add a login.

plugins:
  datasette-trace-index:
    allowed_hosts: [NAME]

To publish Sessions, make a redacted copy with `trace-index snapshot`.
"""


def guard(datasette: Any, app: App) -> App:
    async def guarded(scope: Scope, receive: Any, send: Any) -> None:
        if scope["type"] != "lifespan" and (reason := await _objection(datasette, scope)):
            await refuse(scope, send, 403, _REFUSAL.format(reason=reason))
        else:
            await app(scope, receive, send)

    return guarded


async def refuse(scope: Scope, send: Any, status: int, message: str, **headers: str) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
    else:
        headers |= {"cache-control": "no-store", "x-content-type-options": "nosniff"}
        await Response.text(message, status=status, headers=headers).asgi_send(send)


def header(scope: Scope, name: bytes) -> list[str]:
    return [value.decode("latin-1") for key, value in scope["headers"] if key.lower() == name]


def host_of(scope: Scope) -> str:
    """Without its port; empty unless the request names exactly one."""
    return _host("/".join(header(scope, b"host")))


async def _objection(datasette: Any, scope: Scope) -> str | None:
    if _why_foreign(scope, []) is None:
        return None
    for database in _within_reach(datasette, scope):
        config = datasette.plugin_config(PLUGIN, database=database.name) or {}
        hosts = config.get("allowed_hosts") or []
        allowed = [_host(str(name)) for name in ([hosts] if isinstance(hosts, str) else hosts)]
        reason = None if config.get("public") is True else _why_foreign(scope, list(filter(None, allowed)))
        if reason and await _is_private(datasette, database):
            return reason
    return None


def _why_foreign(scope: Scope, allowed: list[str]) -> str | None:
    # With --cors, any site could otherwise read it through the owner's own browser.
    origins = (_host(origin.partition("://")[2]) for origin in header(scope, b"origin"))
    if not all(origin in allowed or _is_loopback(origin) for origin in origins):
        return "the request came from another site's page"
    host = host_of(scope)
    if host in allowed:
        return None
    if not _is_loopback(host):
        return "the request names another host"
    if any(_FORWARDING.fullmatch(name.lower()) for name, _ in scope["headers"]):
        return "the request came through a proxy"
    if not (scope.get("client") and _is_loopback(scope["client"][0])):
        return "the request came from another machine"
    return None


def _host(authority: str) -> str:
    found = _AUTHORITY.fullmatch(authority.lower())
    return found[1] or found[2] if found else ""


def _is_loopback(host: str) -> bool:
    if host in ("localhost", "127.0.0.1"):
        return True
    try:
        address = ip_address(host)
    except ValueError:
        return False
    return (address.ipv4_mapped or address if isinstance(address, IPv6Address) else address).is_loopback


def _within_reach(datasette: Any, scope: Scope) -> list[Any]:
    """The databases that a request could show: all, unless its path is under one of them."""
    database, path = addressed(datasette, scope)
    # _memory is where --crossdb joins them all, and _internal lists them.
    if database and database.name not in ("_memory", "_internal"):
        return [database]
    return [] if path.startswith(_STATIC) and not database else list(datasette.databases.values())


async def _is_private(datasette: Any, database: Any) -> bool:
    index = await served_index(datasette, database)
    if index is None:
        return False
    # An index that was sent could, by a trigger, call itself a snapshot once a build has filled it.
    was_built_here = index.path is not None and beside(index.path.resolve(), ".lock").exists()
    return was_built_here or not await database.execute_fn(is_snapshot)
