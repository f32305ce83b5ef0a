"""The `trace-index` command. A subcommand's module is imported only when it is used."""

import os
import sqlite3
import sys
from importlib import import_module
from typing import Any

import click

from . import __version__
from .errors import TraceIndexError
from .processes import collector_paused

# Each is the function of that name in the module of that name under `commands`.
COMMANDS = (
    "serve",
    "setup",
    "build",
    "status",
    "search",
    "sessions",
    "show",
    "resume",
    "mark",
    "blame",
    "query",
    "schema",
    "record",
    "asset",
    "verify",
    "restore",
    "forget",
    "snapshot",
    "export",
    "skill",
    "mcp",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        with collector_paused(for_good=True):
            command: click.Command = getattr(import_module(f"{__package__}.commands.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each one's first sentence whole, where click would cut it to one line."""
        commands = filter(None, (self.get_command(ctx, name) for name in COMMANDS))
        with formatter.section("Commands"):
            formatter.write_dl([(str(each.name), each.get_short_help_str(limit=200)) for each in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader has all that it wants. Python would complain when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except (TraceIndexError, OSError, sqlite3.DatabaseError) as error:
            from .commands.output import explain

            raise click.ClickException(explain(error)) from error
        return result


@click.group("trace-index", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="trace-index")
def cli() -> None:
    """Index, browse, search and verify the traces that coding agents leave.

    Start with `trace-index serve`.
    """
