"""Datasette metadata for a trace index."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from ..index.database import create_schema
from ..index.relations import RELATIONS
from ..index.sql import column
from .query import Query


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
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        create_schema(db, journal_mode="MEMORY")
        return column(
            db,
            "SELECT name FROM sqlite_master WHERE type = 'table' AND (name GLOB '_*' OR name GLOB 'sqlite_*')",
        )
