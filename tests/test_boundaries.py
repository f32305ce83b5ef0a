"""Boundaries that the import contracts in pyproject.toml cannot see."""

import ast
import re
import sys
from configparser import ConfigParser
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "datasette_trace_index"


def test_only_the_index_package_names_a_private_table():
    inside = [path for path in (PACKAGE / "index").rglob("*") if path.suffix in (".py", ".sql")]
    created = re.compile(r"CREATE (?:VIRTUAL |TEMP )?TABLE (?:IF NOT EXISTS )?(_\w+)")
    private = {name for path in inside for name in created.findall(path.read_text(encoding="utf-8"))}
    assert {"_items", "_meta"} < private
    # In SQL, or alone in quotes on its way there. Python and templates have private names of their own.
    named = re.compile(
        rf"""(?:\b(?:FROM|JOIN|INTO|UPDATE|TABLE)\s+|[(,]\s*["'])({"|".join(private)})\b(?!":)"""
    )
    outside = [
        path
        for folder in (PACKAGE, ROOT / "templates", ROOT / "static")
        for path in folder.rglob("*")
        if path.suffix in (".py", ".sql", ".html", ".js") and path not in inside
    ]
    found = {
        str(path): names for path in outside if (names := named.findall(path.read_text(encoding="utf-8")))
    }
    assert found == {}


def test_every_import_is_declared():
    config = ConfigParser()
    config.read(ROOT / "setup.cfg", encoding="utf-8")
    extras = dict(config["options.extras_require"])
    for_users = [lines for name, lines in extras.items() if name not in ("test", "lint", "benchmark")]
    lines = "\n".join([config["options"]["install_requires"], *for_users]).splitlines()
    declared = {canonicalize_name(Requirement(line).name) for line in lines if line}
    imported = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    # `compression` is in the standard library from Python 3.14 on.
    foreign = imported - sys.stdlib_module_names - {PACKAGE.name, "compression"}
    undeclared = [
        name for name in foreign if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))
    ]
    assert undeclared == []
