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
        mkdir -p YOUR_AGENTS_SKILLS/trace-index
        trace-index skill > YOUR_AGENTS_SKILLS/trace-index/SKILL.md
    """
    from ..adapters.registry import runtime_titles

    text = Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8")
    text = text.replace("{runtimes}", ", ".join(runtime_titles()))
    if as_json:
        echo_json(text)
    else:
        echo(text.rstrip("\n"))
