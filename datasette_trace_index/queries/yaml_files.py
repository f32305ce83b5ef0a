"""Queries as YAML, in the shape that Datasette gives `queries`."""

from collections.abc import Iterator
from typing import Any

import yaml

from ..sources.decoding import without_surrogates
from .errors import BadQuery
from .query import Query, make_query

_TEXTS = ("sql", "title", "description", "topic")
# Datasette's own, and harmless. A query's parameters are read from its SQL.
_UNUSED = ("params", "hide_sql", "fragment")


class _Loader(yaml.BaseLoader):
    """Every scalar is text, so a query may be called `on` or `2026`; a repeated key is an error."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value!r} is given twice", key.start_mark)
            seen.add(key.value)
        return mapping


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def to_yaml(document: object) -> str:
    """Keeps the order of keys, and SQL as it was laid out."""
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


def yaml_entries(text: str) -> Iterator[tuple[str, object]]:
    """Each name and entry, whether under `databases: NAME: queries:`, under `queries:` or at the top."""
    try:
        document = _mapping(yaml.load(text, _Loader))
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadQuery(f"not valid YAML{line}: {error.problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise BadQuery(f"not valid YAML: {str(error).splitlines()[0]}") from error
    holders = [document, *map(_mapping, _mapping(document.get("databases")).values())]
    if not {"queries", "databases"} & document.keys():
        yield from document.items()
    for holder in holders:
        yield from _mapping(holder.get("queries")).items()


def _mapping(value: object) -> dict[str, object]:
    if value and not isinstance(value, dict):
        raise BadQuery("expected `queries:`, and beneath it each query's name with its `sql`")
    return value if isinstance(value, dict) else {}


def parse_yaml_entry(name: str, entry: object, origin: str) -> Query:
    members = entry if isinstance(entry, dict) else {"sql": entry}
    for key, value in members.items():
        if key not in _TEXTS + _UNUSED and not (key == "write" and value in ("false", "False")):
            raise BadQuery(f"a pack cannot set {key!r}; it may give {', '.join(_TEXTS)}")
        if key in _TEXTS and not isinstance(value, str):
            raise BadQuery(f"its {key} must be text")
        if key in _TEXTS and without_surrogates(str(value)) != value:
            raise BadQuery(f"its {key} is not valid Unicode")
    if not members.get("sql"):
        raise BadQuery("it has no sql")
    about = {key: str(members[key]).strip() for key in _TEXTS if key in members}
    return make_query(name, about["sql"], about, {}, origin)


def pack_entry(name: str, sql: str) -> str:
    """A whole pack that holds this query."""
    lines = sql.replace("\r\n", "\n").strip() + "\n"
    return to_yaml({"queries": {name: {"title": "What it answers", "sql": lines}}})
