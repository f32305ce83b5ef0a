"""Adapters own all that is particular to a Runtime."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import datasette_trace_index
from datasette_trace_index.adapters import Adapter, Retention
from datasette_trace_index.adapters.registry import adapters, retention_notices
from datasette_trace_index.model.semantic import ToolCall
from datasette_trace_index.render.calls import Call
from datasette_trace_index.render.formats import runtime_tag
from datasette_trace_index.render.links import Links
from datasette_trace_index.render.view import View
from tests.traces import Trace

PACKAGE = Path(datasette_trace_index.__file__).parent


class Scribe(Adapter):
    runtime = "scribe"
    title = "Scribe <2>"
    colour = "#123456"
    retention = Retention(7, "keep_days in scribe.toml")
    telling_arguments = ("Errand",)


@pytest.mark.parametrize("package", ["render", "snapshot", "commands", "web"])
def test_no_runtime_is_named_in(package):
    runtimes = adapters().keys() - {"atif"}  # which is also a format that `export` writes
    names = re.compile(rf"\b(?:{'|'.join(runtimes)})\b", re.IGNORECASE)
    files = [path for path in (PACKAGE / package).rglob("*") if path.suffix in (".py", ".md")]
    named = {path.name: names.findall(path.read_text("utf-8")) for path in files}
    assert files and {name: found for name, found in named.items() if found} == {}


def test_a_plugins_runtime_is_shown_as_it_asks(monkeypatch):
    monkeypatch.setitem(adapters(), "scribe", Scribe)
    assert re.search('fill="#123456".*Scribe &lt;2&gt;</span>', runtime_tag("scribe"))
    call = ToolCall("run", {"Depth": 2, "Errand": "fetch milk"})
    assert Call(call, View(Links(), session=("scribe", "s"))).subject() == "fetch milk"
    assert retention_notices(["codex", "scribe"]) == [
        "By default, Scribe <2> deletes a trace after 7 days (keep_days in scribe.toml)."
    ]


def test_a_runtime_whose_plugin_is_gone_is_shown_by_its_name():
    assert runtime_tag("scribe").endswith("Scribe</span>")


def test_status_warns_of_a_runtimes_clean_up(index, folder):
    index.build(Trace().ask("hello").write(folder))
    assert "Claude Code deletes a trace after 30 days (cleanupPeriodDays" in index.run("status").stdout


def test_the_package_loads_nothing_until_a_name_is_used():
    code = "import sys, datasette_trace_index.adapters as a; print('pluggy' in sys.modules, a.count(2))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "2"]


def test_the_released_imports_give_the_same_objects():
    from datasette_trace_index import adapters as package
    from datasette_trace_index.adapters import adapter, facts, projection, values

    released = {
        adapter: "Adapter hookimpl",
        facts: "ItemRef",
        projection: "Projection",
        values: "Json count integer string mapping mappings",
    }
    for module, names in released.items():
        assert all(getattr(module, name) is getattr(package, name) for name in names.split())
