"""Options that mean the same in every command."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import click

from ..index.storage.locations import default_index

_Command = TypeVar("_Command", bound=Callable[..., Any])


def together(*options: Callable[[_Command], _Command]) -> Callable[[_Command], _Command]:
    """Several options as one decorator, in this order."""
    return lambda command: reduce(lambda so_far, option: option(so_far), reversed(options), command)


db_option = click.option(
    "--db",
    "index",
    type=click.Path(path_type=Path),
    envvar="TRACE_INDEX_DB",
    default=default_index,
    callback=lambda ctx, param, path: path and path.expanduser(),  # no shell does in `--db=~/x` or a variable
    help="The index. Default: $TRACE_INDEX_DB, or traces.db in your user data folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
output_option = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A new file to write to. Default: stdout.",
)
queries_option = click.option(
    "--queries",
    "packs",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    envvar="TRACE_INDEX_QUERIES",
    help="A query pack: a YAML file, or a folder of .sql files. Can be repeated.",
)
