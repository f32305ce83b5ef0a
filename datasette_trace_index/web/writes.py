"""Who may change anything from a page: the owner, from one of our own pages, and only of their own index."""

from typing import Any
from urllib.parse import parse_qs

from ..errors import TraceIndexError
from .guard import Scope, header
from .page import Context

# Set in the scope of a request that came with the token of `trace-index serve`.
HAS_TOKEN = "trace_index_has_token"


class WriteRefused(TraceIndexError):
    """Answered with status 403."""


async def posted_form(request: Any) -> dict[str, str]:
    """Without its blank values."""
    body = await request.post_body()
    return {name: values[0] for name, values in parse_qs(body.decode(errors="replace")).items()}


def why_read_only(context: Context) -> str | None:
    """For a page to show in place of its form."""
    if not context.traces.opens_traces:
        return "A snapshot, or an index that was built elsewhere, is read-only."
    if not context.scope.get(HAS_TOKEN):
        return "Changes are made only in `trace-index serve`, whose token shows that you are the owner."
    return None


def ensure_may_write(context: Context) -> None:
    if reason := why_read_only(context):
        raise WriteRefused(reason)
    if not _is_same_origin(context.scope):
        raise WriteRefused("The request did not come from one of this server's pages.")


def _is_same_origin(scope: Scope) -> bool:
    """The token's cookie also goes with a form on any other port of this host. A script sends a header."""
    origins = header(scope, b"origin")
    if not origins:
        return any(line.lower().startswith("bearer ") for line in header(scope, b"authorization"))
    return [origin.partition("://")[2] for origin in origins] == header(scope, b"host")
