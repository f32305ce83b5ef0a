"""One verifiable SQLite index of the traces that coding agents leave."""

from typing import TYPE_CHECKING

from .errors import NotFound, TraceIndexError

if TYPE_CHECKING:
    from .api import TraceIndex

__all__ = ["NotFound", "TraceIndex", "TraceIndexError"]
__version__ = "0.2.0"


def __getattr__(name: str) -> "type[TraceIndex]":
    """Datasette imports this package at every start, and should not pay for the library."""
    if name != "TraceIndex":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .api import TraceIndex

    return TraceIndex
