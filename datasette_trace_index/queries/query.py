"""One canned query, and the rules that it keeps whatever file it came from."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ..index.storage.relations import RELATIONS
from .errors import BadQuery
from .macros import QUOTED, SHARED, expand

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")
DEFAULT_TOPIC = "More"
_TOKEN = re.compile(QUOTED + r"|:(\w+)")


class Query(NamedTuple):
    name: str
    title: str
    description: str
    topic: str = DEFAULT_TOPIC
    sql: str = ""  # with its macros expanded
    parameters: Mapping[str, str] = {}  # what each is for, or ''; its own come before the shared filters
    origin: str = ""  # the file of a pack, or '' for a built-in query

    @property
    def own_parameters(self) -> dict[str, str]:
        return {name: note for name, note in self.parameters.items() if name not in SHARED}


def parameter_names(sql: str) -> list[str]:
    names = dict.fromkeys(name for name in _TOKEN.findall(sql) if name)
    return [name for name in names if name not in SHARED] + [name for name in SHARED if name in names]


def make_query(
    name: str, sql: str, about: Mapping[str, str], notes: Mapping[str, str], origin: str = ""
) -> Query:
    """`about` may give a title, a description and a topic, and `notes` what each parameter is for."""
    if not NAME.fullmatch(name):
        raise BadQuery("a name is up to 100 letters, digits, '_' and '-', and starts with a letter or digit")
    # The built-in query `commits` is older than the relation, and shows its rows.
    if origin and any(name.lower() == relation.name for relation in RELATIONS):
        raise BadQuery("a relation has that name; choose another")
    sql = expand(sql).strip().removesuffix(";").rstrip()
    names = parameter_names(sql)
    # Datasette fills these from the request's cookies and headers.
    if magic := [name for name in names if name.startswith("_")]:
        raise BadQuery(f"a parameter's name cannot start with '_', as :{magic[0]} does")
    return Query(
        name,
        about.get("title") or name,
        about.get("description", ""),
        about.get("topic") or DEFAULT_TOPIC,
        sql,
        {name: notes.get(name) or SHARED.get(name, "") for name in names},
        origin,
    )
