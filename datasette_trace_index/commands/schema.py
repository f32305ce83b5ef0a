"""`trace-index schema`."""

from collections.abc import Iterator

import click

from ..index.storage.relations import RELATIONS, Relation
from ..model.semantic import SHAPES
from .options import db_option, json_option
from .output import echo, echo_json

_BY_NAME = {relation.name: relation for relation in RELATIONS}


@click.command()
@click.argument("names", nargs=-1, metavar="[RELATION]...", type=click.Choice(list(_BY_NAME)))
@db_option
@json_option
def schema(names: tuple[str, ...], index: object, as_json: bool) -> None:
    """Describe the relations that SQL can read. They are the same in every index, so none is opened.

    \b
        trace-index schema
        trace-index schema timeline shell_commands
    """
    relations = [_BY_NAME[name] for name in names or _BY_NAME]
    if as_json:
        echo_json([_described(relation) for relation in relations])
        return
    sections = ["\n".join(_lines(relation)) for relation in relations]
    if not names:
        sections.append("\n".join(_roles()))
    echo("\n\n".join(sections))


def _described(relation: Relation) -> dict[str, object]:
    columns = [{"name": column.name, "description": column.description} for column in relation.columns]
    return {"name": relation.name, "description": relation.description, "columns": columns}


def _lines(relation: Relation) -> Iterator[str]:
    yield f"{relation.name}: {relation.description}"
    yield from _aligned({column.name: column.description for column in relation.columns})


def _roles() -> Iterator[str]:
    yield "Roles, and the members of semantic.value in each. One that the Runtime did not state is left out."
    yield from _aligned({role: ", ".join(shape.__struct_fields__) for role, shape in SHAPES.items()})


def _aligned(rows: dict[str, str]) -> Iterator[str]:
    width = max(map(len, rows))
    return (f"  {name:{width}}  {text}" for name, text in rows.items())
