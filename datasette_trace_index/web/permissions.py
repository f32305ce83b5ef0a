"""Datasette's permission chains, on both of its lines. Nobody else checks a plugin's routes."""

from collections.abc import Sequence
from typing import Any

from datasette.utils.asgi import Forbidden

from .datasette_lines import IS_1_0
from .served import SERVING


async def ensure_may_view(datasette: Any, actor: Any, database: str, relations: Sequence[str]) -> None:
    """Raises Forbidden unless the actor may view the database and each relation."""
    if not await may_view_database(datasette, actor, database):
        raise Forbidden("You do not have permission to view this database")
    for relation in relations:
        if not await may_view_table(datasette, actor, database, relation):
            raise Forbidden(f"This page shows {relation}, which you do not have permission to view")


async def may_view_database(datasette: Any, actor: Any, database: str) -> bool:
    return await _allowed(datasette, actor, "view-database", database)


async def may_view_table(datasette: Any, actor: Any, database: str, name: str) -> bool:
    return await _allowed(datasette, actor, "view-table", database, name)


async def may_view_query(datasette: Any, actor: Any, database: str, name: str) -> bool:
    return await _allowed(datasette, actor, "view-query", database, name)


async def may_run_sql(datasette: Any, actor: Any, database: str) -> bool:
    # On 0.65 a yes to execute-sql would end the chain before the database's own rules.
    may_view = await may_view_database(datasette, actor, database)
    return may_view and await _allowed(datasette, actor, "execute-sql", database)


async def _allowed(datasette: Any, actor: Any, action: str, database: str, child: str | None = None) -> bool:
    serving = SERVING.get(datasette)
    if serving is None or serving.verdicts is None or actor is not None:
        return await _ask(datasette, actor, action, database, child)
    if (action, database, child) not in serving.verdicts:
        serving.verdicts[action, database, child] = await _ask(datasette, actor, action, database, child)
    return serving.verdicts[action, database, child]


async def _ask(datasette: Any, actor: Any, action: str, database: str, child: str | None) -> bool:
    if IS_1_0:
        from datasette import resources

        kind = resources.QueryResource if action == "view-query" else resources.TableResource
        resource = kind(database, child) if child else resources.DatabaseResource(database)
        return bool(await datasette.allowed(action=action, resource=resource, actor=actor))
    # The first with an opinion decides.
    chain = [(action, (database, child)), ("view-database", database)] if child else [(action, database)]
    try:
        await datasette.ensure_permissions(actor, [*chain, "view-instance"])
    except Forbidden:
        return False
    return True
