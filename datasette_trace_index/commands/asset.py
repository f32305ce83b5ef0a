"""`trace-index asset`."""

import re
from pathlib import Path

import click

from ..api import TraceIndex
from ..index.proof.assets import embedded_asset
from .options import db_option, json_option
from .output import counted, echo_json, say, write_new


@click.group()
def asset() -> None:
    """Get at the images and files that Records embed."""


@asset.command()
@click.argument("reference", metavar="ID#/json/pointer")
@db_option
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A new file."
)
@json_option
def extract(reference: str, index: Path, output: Path, as_json: bool) -> None:
    """Decode an embedded image or file. `record inspect` lists a Record's assets.

    \b
        trace-index asset extract '42#/message/content/0/source/data' -o shot.png
    """
    parsed = re.fullmatch(r"([0-9]{1,18})#(/.*)?", reference, re.DOTALL)
    if parsed is None:
        raise click.BadParameter("give a Record id, # and a JSON pointer, such as '42#/message/content/0'")
    with TraceIndex(index) as traces:
        found = embedded_asset(traces.record(int(parsed[1])).exact_bytes(), parsed[2] or "")
    write_new(found.data, output)
    if as_json:
        name = click.format_filename(output)
        echo_json({"output": name, "media_type": found.media_type, "bytes": len(found.data)})
    else:
        say(
            f"Wrote {counted(len(found.data), 'byte')} ({found.media_type or 'type not stated'}) to {output}."
        )
