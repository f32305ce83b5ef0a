"""docs/commands.md, from the commands' own help. Run `python -m tests.command_reference` to write it."""

from pathlib import Path

import click

from datasette_trace_index.cli import cli

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
MARK = "<!-- The rest is written by `python -m tests.command_reference`. -->\n"


def commands(group=cli, parent=None):
    context = parent or click.Context(
        cli, info_name="trace-index", terminal_width=100, **cli.context_settings
    )
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        child = click.Context(command, context, info_name=name)
        yield from commands(command, child) if isinstance(command, click.Group) else [child]


def page():
    sections = [
        f"\n## {context.command_path.removeprefix('trace-index ')}\n\n```text\n{context.get_help()}\n```\n"
        for context in commands()
    ]
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
