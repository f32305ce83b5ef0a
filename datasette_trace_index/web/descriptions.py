"""What Datasette's own pages say of a trace index, and their links into ours. The owner's metadata comes first."""

from typing import Any
from weakref import WeakKeyDictionary

import msgspec
from markupsafe import Markup

from ..queries.metadata import database_metadata
from ..render.html import link, tag
from .datasette_lines import IS_1_0, STORES_METADATA
from .permissions import may_view_database
from .served import SERVING, known_index, served_index
from .urls import Urls

# For each relation: the page that shows it best, and the columns worth a facet.
_WAYS_ON = {
    "sessions": ("Sessions", ("runtime", "project")),
    "sources": ("Sessions", ("runtime",)),
    "timeline": ("Search", ("role", "evidence_strength", "tool_name")),
    "items": ("Search", ()),
    "items_resolved": ("Search", ()),
    "blobs": ("Search", ()),
    "item_search": ("Search", ()),
    "model_calls": ("Usage", ("model", "runtime")),
    "shell_commands": ("Queries", ("program", "exit_code")),
    "file_touches": ("Files", ("action",)),
}
_PAGES = ("Sessions", "Search", "Files", "Usage", "Queries")
_ENCODED: WeakKeyDictionary[Any, bytes] = WeakKeyDictionary()


async def describe_indexes(datasette: Any) -> None:
    names = [
        name for name, database in datasette.databases.items() if await served_index(datasette, database)
    ]
    if STORES_METADATA:
        for name in names:
            await _store(datasette, name, _described(Urls(datasette, name)))
    elif names:
        owners = datasette.metadata("databases") or {}
        described = {
            name: _without_owners(_described(Urls(datasette, name)), owners.get(name)) for name in names
        }
        _ENCODED[datasette] = msgspec.json.encode({"databases": described})


def metadata(datasette: Any, key: str | None) -> Any:
    """For 0.65, which asks at every permission check, and writes into what it is given."""
    encoded = _ENCODED.get(datasette) if key in (None, "databases") else None
    return msgspec.json.decode(encoded) if encoded else {}


async def menu_links(datasette: Any, actor: Any) -> list[dict[str, str]]:
    return [
        {"href": Urls(datasette, name).sessions(), "label": f"Browse the Sessions in {name}"}
        for name, database in datasette.databases.items()
        if known_index(database) and await may_view_database(datasette, actor, name)
    ]


async def home_links(datasette: Any, actor: Any) -> Markup:
    links = await menu_links(datasette, actor)
    return Markup().join(
        tag("p", None, tag("strong", None, link(each["href"], each["label"]))) for each in links
    )


async def home_variables(datasette: Any, actor: Any) -> dict[str, Any]:
    """0.65 has no slot on its index page but the description."""
    links = None if IS_1_0 else await home_links(datasette, actor)
    if not links:
        return {}
    owners = datasette.metadata()
    description = Markup(owners.get("description_html") or "") or owners.get("description") or ""
    return {"metadata": {**owners, "description_html": description + links}}


def warning_variables(datasette: Any) -> dict[str, Any]:
    """While `serve` builds behind the page, a warning takes the place of Datasette's messages."""
    serving = SERVING.get(datasette)
    if not (serving and serving.following) or (percent := serving.following.percent) is None:
        return {}
    warning = f"Indexing, {percent}%. Rows and totals are incomplete until it is done."
    return {"show_messages": lambda: [(warning, datasette.WARNING)]}


def _described(urls: Urls) -> dict[str, Any]:
    tables = database_metadata([])["tables"]
    for name, table in tables.items():
        if "description" in table:
            page, facets = _WAYS_ON.get(name, ("Sessions", ()))
            by = Markup(", ").join(link(urls.table(name, _facet=column), column) for column in facets)
            ways_on = tag(
                "p", None, "Go to ", _page_link(urls, page), by and Markup(", or count by ") + by, "."
            )
            table["description_html"] = str(tag("p", None, table["description"]) + ways_on)
    pages = Markup(" · ").join(_page_link(urls, page) for page in _PAGES)
    return {
        "description_html": str(tag("p", None, "An index of coding agents' traces: ", pages)),
        "tables": tables,
    }


def _page_link(urls: Urls, page: str) -> Markup:
    return tag("strong", None, link(getattr(urls, page.lower())(), page))


def _without_owners(ours: dict[str, Any], owners: dict[str, Any] | None) -> dict[str, Any]:
    """Datasette would show our HTML in place of the owner's plain description."""
    owners = owners or {}
    if owners.get("description") not in (None, ours.get("description")):
        ours.pop("description_html", None)
    for name, table in ours.get("tables", {}).items():
        _without_owners(table, (owners.get("tables") or {}).get(name))
    return ours


async def _store(datasette: Any, database: str, described: dict[str, Any]) -> None:
    """For 1.0, which hides the private tables itself."""
    if not {"description", "description_html"} & (await datasette.get_database_metadata(database)).keys():
        await datasette.set_database_metadata(database, "description_html", described["description_html"])
    for name, table in described["tables"].items():
        if "description" not in table:
            continue
        owners = await datasette.get_resource_metadata(database, name)
        if "description_html" in _without_owners(table, owners) and "description_html" not in owners:
            await datasette.set_resource_metadata(
                database, name, "description_html", table["description_html"]
            )
        for column, words in table["columns"].items():
            if "description" not in await datasette.get_column_metadata(database, name, column):
                await datasette.set_column_metadata(database, name, column, "description", words)
