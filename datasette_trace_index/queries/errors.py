"""What goes wrong with a query."""

from ..errors import TraceIndexError


class BadQuery(TraceIndexError):
    """A query that cannot be loaded or run."""


class BadParameter(BadQuery):
    """A value was given for a parameter that the query does not have."""
