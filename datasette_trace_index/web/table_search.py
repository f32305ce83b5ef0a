"""The search box of Datasette's own table pages, for each relation whose rows belong to an Item or a Session."""

from typing import Any

from datasette.filters import FilterArguments
from datasette.utils.asgi import BadRequest

from ..index.reading.terms import BadSearch, Terms
from ..index.storage.relations import RELATIONS
from .permissions import ensure_may_view

_HITS = "select rowid from item_search where item_search match :search"
_BY_ITEM = f"item_id in ({_HITS})"
_BY_SESSION = f"session_id in (select session_id from items where {_BY_ITEM})"
_CONDITIONS = {relation.name: _BY_ITEM for relation in RELATIONS if relation.columns[0].name == "item_id"} | {
    "sessions": _BY_SESSION
}


async def search_filter(datasette: Any, request: Any, database: str, table: str) -> FilterArguments | None:
    """Datasette finds no word index for a view, and would ignore `_search`."""
    if table not in _CONDITIONS:
        return None
    typed = request.args.get("_search", "")
    box = {"supports_search": True}
    if not typed.strip():
        return FilterArguments([], {}, [], box)
    # What matches tells of the text.
    await ensure_may_view(datasette, request.actor, database, ("item_search", "items", "blobs"))
    try:
        expression = typed if request.args.get("_searchmode") == "raw" else Terms(typed).expression
    except BadSearch as error:
        raise BadRequest(str(error)) from error
    return FilterArguments(
        [_CONDITIONS[table]], {"search": expression or '""'}, [f'search matches "{typed}"'], box
    )
