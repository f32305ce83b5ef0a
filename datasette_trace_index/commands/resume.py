"""`trace-index resume`."""

from pathlib import Path

import click

from ..adapters.registry import runtime_title
from ..api import TraceIndex
from ..errors import TraceIndexError
from .options import db_option, json_option
from .output import counted, echo, echo_json, say
from .selecting import complete_session


@click.command()
@click.argument("session", shell_complete=complete_session)
@db_option
@click.option(
    "--restore", is_flag=True, help="Put its trace back from the archive first. Overwrites nothing."
)
@json_option
def resume(session: str, index: Path, restore: bool, as_json: bool) -> None:
    """Print the command that continues a Session; for a subagent, its parent. Exits 1 if there is none.

    \b
        trace-index resume 6513270e
        trace-index resume 6513270e --restore
    """
    with TraceIndex(index) as traces:
        found = traces.resume(session, restore=restore)
    if found.restored:
        say(f"Put back {counted(len(found.restored), 'file')}, such as {found.restored[0]}.")
    if as_json:
        echo_json(found)
    if found.trace == "archived":
        raise TraceIndexError(
            "Its trace was in a folder that no build looks at now. `trace-index restore` writes it out elsewhere."
            if restore
            else "Its trace is gone. The archive has a copy, which --restore puts back."
        )
    if found.trace == "elsewhere":
        raise TraceIndexError("It came from another index, and can be continued only where it ran.")
    if found.trace == "lost":
        raise TraceIndexError(
            "Its trace is gone, and no archive has a copy. `trace-index show` prints what is left."
        )
    if found.command is None:
        raise TraceIndexError(
            "No command is known that continues it. "
            f"Open {found.native_id} from {runtime_title(found.runtime)}'s own history."
        )
    if not as_json:
        echo(found.command)
        if found.folder and not found.command.startswith("cd "):
            say(f"Run it in {found.folder}")
