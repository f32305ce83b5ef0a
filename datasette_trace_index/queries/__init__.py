"""Canned queries: the built-in ones, the packs that add to them, and running SQL read-only."""

from .catalog import builtin_queries, load_queries
from .query import Query

__all__ = ["Query", "builtin_queries", "load_queries"]
