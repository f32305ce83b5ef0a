"""The manual says what the product does."""

import re
import shlex
from pathlib import Path

import click
import pytest

from tests import command_reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = {context.command_path: context.command for context in command_reference.commands()}


def test_the_command_reference_is_current():
    current = command_reference.PAGE.read_text(encoding="utf-8") == command_reference.page()
    assert current, "run `python -m tests.command_reference`"


def test_every_command_and_option_has_help():
    options = {f"{name} {each.name}": each for name, command in COMMANDS.items() for each in command.params}
    described = COMMANDS | {name: each for name, each in options.items() if isinstance(each, click.Option)}
    assert [name for name, each in described.items() if not each.help] == []


def test_every_example_uses_commands_and_options_that_exist():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    examples = re.findall(r"^ *(?:\$ )?(trace-index [a-z][^|\n#>\\]*)", text, re.MULTILINE)
    examples += re.findall(r"`(trace-index [a-z][^`]*)`", text)
    assert len(examples) > 30
    for example in examples:
        (command,) = (command for name, command in COMMANDS.items() if f"{example} ".startswith(f"{name} "))
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)} | {"--help"}
        words = shlex.split(example.partition(" -- ")[0].rstrip("'") + "'" * (example.count("'") % 2))
        used = {word for word in words if word.startswith("--")}
        assert used <= known or command.context_settings.get("ignore_unknown_options"), example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []
