"""Options that mean the same in every command."""

from pathlib import Path

import click

from ..index.storage.locations import default_index

db_option = click.option(
    "--db",
    "index",
    type=click.Path(path_type=Path),
    envvar="TRACE_INDEX_DB",
    default=default_index,
    help="The index. Default: $TRACE_INDEX_DB, or traces.db in your user data folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
output_option = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A new file to write to. Default: stdout.",
)
