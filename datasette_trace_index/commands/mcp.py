"""`trace-index mcp`."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

import click

from ..errors import TraceIndexError
from ..mcp_server.updating import Updater
from ..processes import collector_paused
from .options import db_option


@click.command()
@db_option
@click.option(
    "--unredacted", is_flag=True, help="Leave secrets in the answers, as for a model on this machine."
)
@click.option("--no-build", is_flag=True, help="Read the index as it is, and do not bring it up to date.")
def mcp(index: Path, unredacted: bool, no_build: bool) -> None:
    """Let an agent search past Sessions: a read-only MCP server on stdin and stdout.

    An agent starts it. `trace-index setup` registers it with those that are installed.
    """
    if not find_spec("mcp"):
        raise TraceIndexError(
            "The MCP server needs the extra `mcp`. In a clone of the project, run: pip install '.[mcp]'"
        )
    updater = Updater(index)
    # Both go on while the SDK is imported, which takes a second.
    if not no_build:
        updater.start()
    if not unredacted:
        Thread(target=_load_scanner, daemon=True).start()
    try:
        with collector_paused(for_good=True):
            from ..mcp_server.server import make_server
        make_server(index, redacts=not unredacted, catch_up=None if no_build else updater.catch_up).run()
    finally:
        updater.stop()


def _load_scanner() -> None:
    from ..snapshot.redaction.detection import scanner

    with suppress(TraceIndexError):  # each answer will say so
        scanner()
