"""The `--queries` option, and loading the packs that it names."""

from collections.abc import Iterable
from pathlib import Path

import click

from ..queries import Query, load_queries
from .output import say

queries_option = click.option(
    "--queries",
    "packs",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    envvar="TRACE_INDEX_QUERIES",
    help="A query pack: a YAML file, or a folder of .sql files. Can be repeated.",
)


def load_packs(packs: Iterable[Path], *, personal: bool = True) -> list[Query]:
    """Every canned query, having said on stderr which were left out and why."""
    queries, problems = load_queries(packs, personal=personal)
    for problem in problems:
        say(problem)
    return queries
