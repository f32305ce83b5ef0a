"""The canned queries, by topic."""

from typing import Any, NamedTuple

from ...queries import Query
from ..canned import loaded_queries, other_queries
from ..page import Context, Result, page
from ..permissions import may_run_sql, may_view_query


class _Allowed(NamedTuple):
    queries: list[Query]
    sql: bool


async def _allowed(datasette: Any, request: Any, database: str) -> _Allowed:
    actor = request.actor
    known = [*loaded_queries(datasette, database).values(), *await other_queries(datasette, actor, database)]
    queries = [query for query in known if await may_view_query(datasette, actor, database, query.name)]
    return _Allowed(queries, await may_run_sql(datasette, actor, database))


@page("/queries", template="queries.html", shows=(), prepare=_allowed)
def queries(context: Context) -> Result:
    allowed: _Allowed = context.prepared
    listed = [
        {
            "name": query.name,
            "title": query.title,
            "description": query.description,
            "topic": query.topic,
            "parameters": dict(query.parameters),
            "url": context.urls.table(query.name),
        }
        for query in allowed.queries
    ]
    topics: dict[str, list[Query]] = {}
    for query in allowed.queries:
        topics.setdefault(query.topic, []).append(query)
    return {"queries": listed, "_topics": topics, "_may_run_sql": allowed.sql}
