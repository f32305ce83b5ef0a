"""Giving the canned queries to Datasette, on both of its lines, for trace indexes only."""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from ..index.storage.database import is_snapshot
from ..index.storage.relations import RELATIONS
from ..queries import Query, load_queries
from ..queries.metadata import canned_query
from .datasette_lines import STORES_QUERIES
from .guard import Scope
from .permissions import may_view_table
from .query_page import extend_query_pages
from .served import PLUGIN, addressed, served_index

_RELATION = re.compile(rf"\b(?:{'|'.join(relation.name for relation in RELATIONS)})\b")
_MOST_LISTED = 1000
# For each instance, by database and then by name.
_LOADED: WeakKeyDictionary[Any, dict[str, dict[str, Query]]] = WeakKeyDictionary()


def loaded_queries(datasette: Any, database: str) -> dict[str, Query]:
    return _LOADED.get(datasette, {}).get(database, {})


def addressed_query(datasette: Any, scope: Scope) -> tuple[Any, Query | None, str]:
    """The database and the canned query of ours that a request is for, and `csv`, `json` or ''."""
    database, rest = addressed(datasette, scope) if scope["type"] == "http" else (None, "")
    name, _, ending = rest[1:].partition(".")
    query = loaded_queries(datasette, database.name).get(name) if database and rest[:1] == "/" else None
    return database, query, ending


async def start_queries(datasette: Any) -> None:
    loaded = _LOADED[datasette] = {}
    problems: list[str] = []
    for name, database in datasette.databases.items():
        if await served_index(datasette, database):
            packs = (datasette.plugin_config(PLUGIN, database=name) or {}).get("queries") or []
            # A snapshot is for others to see, and the queries that its host has saved are not.
            personal = not await database.execute_fn(is_snapshot)
            queries, found = load_queries(
                map(Path, [packs] if isinstance(packs, str) else packs), personal=personal
            )
            loaded[name] = {query.name: query for query in queries}
            problems += found
            if STORES_QUERIES:
                await _store(datasette, name, queries)
    for problem in dict.fromkeys(problems):
        print(problem if problem.isprintable() else ascii(problem), file=sys.stderr)
    if loaded and STORES_QUERIES:
        _prefer_queries(datasette)
    if loaded:
        extend_query_pages(datasette, loaded)


async def canned_queries(datasette: Any, database: str) -> dict[str, dict[str, Any]]:
    """For 0.65. A query that the owner's metadata gives keeps its SQL and its `allow` block."""
    owners = datasette.metadata("queries", database=database, fallback=False) or {}
    queries = loaded_queries(datasette, database).values()
    return {query.name: canned_query(query) for query in queries if query.name not in owners}


async def _store(datasette: Any, database: str, queries: Iterable[Query]) -> None:
    """For 1.0, whose store can outlast the process: what was ours is replaced, and the owner's is kept."""
    for old in (await datasette.list_queries(database, source=PLUGIN, limit=_MOST_LISTED)).queries:
        await datasette.remove_query(database, old.name)
    for query in queries:
        existing = await datasette.get_query(database, query.name)
        if existing is None or existing.source == PLUGIN:
            entry = canned_query(query)
            entry["parameters"] = entry.pop("params")
            await datasette.add_query(database, query.name, **entry, is_trusted=True, source=PLUGIN)


def _prefer_queries(datasette: Any) -> None:
    """Where a query and a relation share an address, as `commits` do, 0.65 serves the query and 1.0 the relation."""
    from datasette.app import TableNotFound

    resolve_table = datasette.resolve_table

    async def resolve(request: Any) -> Any:
        found = await resolve_table(request)
        if found.table in loaded_queries(datasette, found.db.name):
            raise TableNotFound(found.db.name, found.table)
        return found

    datasette.resolve_table = resolve


async def other_queries(datasette: Any, actor: Any, database: str) -> list[Query]:
    """Those that Datasette has from elsewhere, such as the packs in a snapshot's metadata."""
    if STORES_QUERIES:
        stored = await datasette.list_queries(database, actor=actor, limit=_MOST_LISTED, is_write=False)
        entries = [vars(query) for query in stored.queries]
    else:
        entries = list((await datasette.get_canned_queries(database, actor)).values())
    return [
        Query(entry["name"], entry.get("title") or entry["name"], entry.get("description") or "")
        for entry in entries
        if not entry.get("write") and entry["name"] not in loaded_queries(datasette, database)
    ]


async def _withheld(datasette: Any, actor: Any, database: str, queries: Iterable[Query]) -> list[str]:
    """Datasette lets a canned query read any relation. The owner did not write these, so they obey its rules."""
    reads = {query.name: set(_RELATION.findall(query.sql)) for query in queries}
    relations = set().union(*reads.values())
    denied = {name for name in relations if not await may_view_table(datasette, actor, database, name)}
    return [name for name, needed in reads.items() if needed & denied]


async def query_permission(datasette: Any, actor: Any, resource: tuple[str, str]) -> bool | None:
    """view-query on 0.65: False, or no opinion."""
    query = loaded_queries(datasette, resource[0]).get(resource[1])
    return False if query and await _withheld(datasette, actor, resource[0], [query]) else None


async def query_rules(datasette: Any, actor: Any) -> Any:
    """view-query on 1.0: a denial for each query that is withheld."""
    from datasette.permissions import PermissionSQL

    withheld = [
        (database, name)
        for database, queries in _LOADED.get(datasette, {}).items()
        for name in await _withheld(datasette, actor, database, queries.values())
    ]
    sql = """SELECT json_extract(value, '$[0]') AS parent, json_extract(value, '$[1]') AS child, 0 AS allow,
        'It reads a relation that the actor may not view' AS reason FROM json_each(:trace_index_withheld)"""
    return PermissionSQL(sql=sql, params={"trace_index_withheld": json.dumps(withheld)}) if withheld else None
