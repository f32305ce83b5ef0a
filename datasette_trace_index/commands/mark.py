"""`trace-index mark`."""

from pathlib import Path

import click

from ..api import TraceIndex
from .options import db_option, json_option
from .output import echo_json, say
from .selecting import complete_session
from .tables import print_rows


@click.command()
@click.argument("session", shell_complete=complete_session)
@db_option
@click.option("--star", is_flag=True, help="Star it.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Add a tag. Can be repeated.")
@click.option("--name", is_flag=False, flag_value="", metavar="TEXT", help="Call it this from now on.")
@click.option("--note", is_flag=False, flag_value="", metavar="TEXT", help="Its note, in place of any other.")
@click.option("--item", type=click.IntRange(1, 1 << 62), metavar="ID", help="Mark this Item of the Session.")
@click.option("--remove", is_flag=True, help="Remove the marks that are named; with none named, all.")
@json_option
def mark(
    session: str,
    index: Path,
    star: bool,
    tags: tuple[str, ...],
    name: str | None,
    note: str | None,
    item: int | None,
    remove: bool,
    as_json: bool,
) -> None:
    """Star, tag, rename or note a Session or one of its Items, and list its marks.

    \b
        trace-index mark 6513270e --star --tag demo --name "The flaky tide test"
        trace-index mark 6513270e --item 12 --note "The real cause"
        trace-index mark 6513270e --remove --name --tag demo
    """
    with TraceIndex(index) as traces:
        notes_before = {each.item_id: each.note for each in traces.marks(session)}
        is_shown = traces.mark(session, star=star, tag=tags, name=name, note=note, item=item, remove=remove)
        marks = traces.marks(session)
    if (old := notes_before.get(item)) and all(each.note != old for each in marks):
        say(f"The note was: {old}")
    rows = [(each.item_id, *listed) for each in marks for listed in each.listed()]
    columns = ("item_id", "kind", "value")
    if as_json:
        echo_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif rows:
        print_rows(columns, rows)
    if not is_shown:
        say("The change is kept, and will show once the running build has committed.")
    elif not (rows or as_json):
        say("It has no marks.")
