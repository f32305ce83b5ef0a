"""What goes wrong with a query."""

from ..errors import TraceIndexError


class BadQuery(TraceIndexError):
    """A query that cannot be loaded or run."""
