"""`trace-index skill`."""

import click

from ..setup.skill import skill_text
from .options import db_option, json_option
from .output import echo, echo_json


@click.command()
@db_option
@json_option
def skill(index: object, as_json: bool) -> None:
    """Print a skill file that teaches a coding agent to search its own past. It opens no index.

    \b
        mkdir -p YOUR_AGENTS_SKILLS/trace-index
        trace-index skill > YOUR_AGENTS_SKILLS/trace-index/SKILL.md
    """
    text = skill_text()
    if as_json:
        echo_json(text)
    else:
        echo(text.rstrip("\n"))
