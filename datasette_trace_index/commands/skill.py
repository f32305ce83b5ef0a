"""`trace-index skill`."""

from pathlib import Path

import click

from .options import db_option, json_option
from .output import echo, echo_json


@click.command()
@db_option
@json_option
def skill(index: object, as_json: bool) -> None:
    """Print a skill file that teaches a coding agent to search its own past. It opens no index.

    \b
        mkdir -p ~/.claude/skills/trace-index
        trace-index skill > ~/.claude/skills/trace-index/SKILL.md
    """
    text = Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8")
    if as_json:
        echo_json(text)
    else:
        echo(text.rstrip("\n"))
