"""The docs and metadata.yml against the product."""

import json
import re
import shlex
import sqlite3
from typing import get_args

import msgspec
import pytest

from datasette_trace_index.model.semantic import SHAPES, Role
from datasette_trace_index.queries import load_queries
from datasette_trace_index.queries.macros import expand
from tests.queries.generated import ROOT, generated_files
from tests.support import run


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(language, name):
    return re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", read(name))


def statements(script):
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    if statement.strip():
        yield statement


PAGES = ["README.md", *sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md"))]
EXAMPLES = [
    pytest.param(name, sql, id=f"{name}-{number}")
    for name in PAGES
    if name != "docs/export.md"  # whose SQL is DuckDB's, over Parquet
    for number, block in enumerate(blocks("sql", name))
    for sql in statements(block)
]


@pytest.mark.parametrize(("name", "sql"), EXAMPLES)
def test_each_sql_example_runs_on_the_demo(demo_index, name, sql):
    result = run("query", "-", "--json", "--db", demo_index, input=sql)
    assert result.exit_code == 0, result.stderr
    if name in ("docs/schema.md", "docs/queries.md"):
        assert json.loads(result.stdout)


@pytest.mark.parametrize("line", blocks("sh", "docs/queries.md")[0].splitlines())
def test_each_command_example_runs(demo_index, line):
    result = run(*shlex.split(line, comments=True)[1:], "--db", demo_index)
    assert result.exit_code == 0 and result.stdout


def test_the_pack_example_loads(tmp_path):
    pack = tmp_path / "pack.yml"
    pack.write_text(blocks("yaml", "docs/queries.md")[0], encoding="utf-8")
    queries, problems = load_queries([pack])
    assert (queries[-1].topic, problems) == ("Our team", [])


def test_each_documented_macro_expands():
    uses = re.findall(r"`(\{\{.*?\}\})`", read("docs/queries.md"))
    assert uses and not any("{{" in expand(use) for use in uses)


@pytest.mark.parametrize("name", generated_files())
def test_generated_files_are_current(name):
    is_current = read(name) == generated_files()[name]
    assert is_current, "Run: python -m tests.queries.generated"


def test_the_roles_and_their_members_are_those_of_the_model():
    rows = re.findall(r"(?m)^\| `(\w+\.[\w.]+)` \|.*\| (.*) \|$", read("docs/schema.md"))
    assert [role for role, _ in rows] == list(get_args(Role))
    for role, members in rows:
        fields = msgspec.structs.fields(SHAPES[role])
        assert set(members.split(", ")) == {
            f"`{field.name}{'' if field.required else '?'}`" for field in fields
        }
