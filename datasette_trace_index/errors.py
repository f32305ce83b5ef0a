"""Failures that a user can act on. Each message names its cause and the way out."""


class TraceIndexError(Exception):
    """Commands print the message and exit 1, with no traceback."""


class NotFound(TraceIndexError):
    """No such index, Session, Item or Record."""


class DamagedIndex(TraceIndexError):
    """SQLite cannot read the index file."""
