"""What Datasette's database page, and datasette-search-all, gain on a trace index.

Our relations are views. Datasette lists those last, by name alone, and datasette-search-all not at all.
"""

from typing import Any

from datasette.utils import to_css_class
from jinja2 import ChoiceLoader, DictLoader

from ..index.storage.relations import RELATIONS
from ..render.page import asset_folder
from .datasette_lines import jinja_environment
from .permissions import may_view_table
from .served import known_index
from .urls import Urls

_FIRST = ("sessions", "timeline", "model_calls", "shell_commands", "file_touches")
_SEARCHED = "timeline"


def extend_host_templates(datasette: Any) -> None:
    indexes = [name for name, database in datasette.databases.items() if known_index(database)]
    if not indexes:
        return
    environment = jinja_environment(datasette)
    # Datasette looks for database-NAME.html before database.html, so other databases never meet this.
    pages = DictLoader({f"database-{to_css_class(name)}.html": _source("database.html") for name in indexes})
    loaders = [environment.loader, pages]
    environment.globals["trace_index_relations"] = sorted(
        RELATIONS, key=lambda relation: (*_FIRST, relation.name).index(relation.name)
    )
    if "search_all.html" in environment.list_templates():
        wrapped = {name: environment.get_template(name) for name in ("search_all.html", "index.html")}
        environment.globals["trace_index_wrapped"] = wrapped
        environment.globals["trace_index_searchable"] = lambda request: _searchable(
            datasette, request, indexes
        )
        source = _source("search_all.html")
        loaders.insert(0, DictLoader({name: f"{{% set page = '{name}' %}}{source}" for name in wrapped}))
    environment.loader = ChoiceLoader(loaders)


def _source(name: str) -> str:
    return (asset_folder("templates") / "trace_index" / "datasette" / name).read_text(encoding="utf-8")


async def _searchable(datasette: Any, request: Any, indexes: list[str]) -> list[dict[str, str]]:
    addresses = {name: Urls(datasette, name).table(_SEARCHED) for name in indexes}
    return [
        {"database": name, "table": _SEARCHED, "url": url, "url_json": f"{url}.json"}
        for name, url in addresses.items()
        if await may_view_table(datasette, request.actor, name, _SEARCHED)
    ]
