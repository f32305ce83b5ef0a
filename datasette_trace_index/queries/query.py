"""One canned query, and the rules that it keeps whatever file it came from."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ..errors import TraceIndexError
from ..index.relations import RELATIONS
from .macros import FILTERS, expand

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")
DEFAULT_TOPIC = "More"
# A comment, a string or a quoted name, each of which may be left open; or a parameter.
_TOKEN = re.compile(r"""--[^\n]*|/\*.*?(?:\*/|\Z)|'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?|:(\w+)""", re.DOTALL)


class BadQuery(TraceIndexError):
    """A query that cannot be loaded or run."""


class Query(NamedTuple):
    name: str
    title: str
    description: str
    topic: str
    sql: str  # with its macros expanded
    parameters: Mapping[str, str]  # what each is for, or ''; its own come before the shared filters
    origin: str  # the file of a pack, or '' for a built-in query

    @property
    def own_parameters(self) -> dict[str, str]:
        return {name: note for name, note in self.parameters.items() if name not in FILTERS}


def parameter_names(sql: str) -> list[str]:
    names = dict.fromkeys(name for name in _TOKEN.findall(sql) if name)
    return [name for name in names if name not in FILTERS] + [name for name in FILTERS if name in names]


def make_query(
    name: str, sql: str, about: Mapping[str, str], notes: Mapping[str, str], origin: str = ""
) -> Query:
    """`about` may give a title, a description and a topic, and `notes` what each parameter is for."""
    if not NAME.fullmatch(name):
        raise BadQuery("a name is up to 100 letters, digits, '_' and '-', and starts with a letter or digit")
    if any(name.lower() == relation.name for relation in RELATIONS):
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
        {name: notes.get(name) or FILTERS.get(name, "") for name in names},
        origin,
    )
