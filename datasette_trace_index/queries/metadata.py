"""Datasette metadata for a trace index."""

from collections.abc import Iterable
from typing import Any

from ..index.storage.relations import RELATIONS
from ..index.storage.sql import column
from .query import Query
from .readonly import empty_index


def canned_query(query: Query) -> dict[str, Any]:
    """Plain text only, and never a write."""
    return {
        "title": query.title,
        "description": query.description,
        "hide_sql": True,
        "params": list(query.parameters),
        "sql": query.sql,
    }


def database_metadata(queries: Iterable[Query]) -> dict[str, Any]:
    """What goes under `databases: NAME:`."""
    tables: dict[str, Any] = {
        relation.name: {
            "description": relation.description,
            "columns": {column.name: column.description for column in relation.columns},
        }
        for relation in RELATIONS
    }
    return {
        "tables": tables | {name: {"hidden": True} for name in _private_tables()},
        "queries": {query.name: canned_query(query) for query in queries},
    }


def _private_tables() -> list[str]:
    with empty_index() as db:
        return column(
            db,
            "SELECT name FROM sqlite_master WHERE type = 'table' AND (name GLOB '_*' OR name GLOB 'sqlite_*')",
        )
