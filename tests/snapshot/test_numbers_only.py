"""A snapshot of numbers has the index's figures and none of its words."""

import json
import re

import msgspec
import pytest

from datasette_trace_index import TraceIndex
from datasette_trace_index.model.objects import Outcome
from datasette_trace_index.model.semantic import SHAPES, Role
from tests.support import Index
from tests.traces import Trace
from tests.web.client import Site

from .support import Snapshot

_FIGURES = (
    "SELECT session_id, items, loops, requests, failures, cost_usd, input, output, model FROM _sessions",
    "SELECT call_id, key FROM _calls WHERE twin_of IS NULL AND NOT inherited",
    "SELECT item_id, exit_code, benign FROM shell_commands",
)
OWN_WORDS = repr([msgspec.inspect.type_info(each) for each in (Role, Outcome, *SHAPES.values())]).encode()


def words(content):
    return set(re.findall(rb"[a-z]{6,}", content.lower()))


def stored_texts(index):
    tables = index.column("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
    rows = (row for table in tables for row in index.rows(f"SELECT * FROM {table}"))
    return " ".join(value for row in rows for value in row.values() if isinstance(value, str)).encode()


@pytest.fixture(params=["demo", "real"])
def private(request):
    return Index(request.getfixturevalue(f"{request.param}_index"))


def test_no_word_of_the_traces_is_in_any_byte_and_the_figures_are_the_same(private, tmp_path):
    # An origin lies right after a hexadecimal id, and would make words with its last letters.
    numbers = Snapshot(private, tmp_path / "out", "--all", "--numbers-only", "--origin", "1", "--json")
    # The program's own words are those of a snapshot that holds next to nothing.
    empty = Snapshot.of(tmp_path / "empty", Trace().ask("hi"), options=["--all", "--numbers-only"])
    listed = json.dumps(json.loads(numbers.result.stdout)["words"]).encode()
    texts = private.column(
        "SELECT text FROM _blobs UNION ALL SELECT value FROM _items UNION ALL SELECT locator FROM _sources"
    )
    private_words = words(" ".join(texts).encode()) - words(empty.content)
    assert len(private_words) > 50
    # Words run together in a database's bytes, so each is looked for inside the runs.
    projects = numbers.column("SELECT DISTINCT lower(project) FROM sessions WHERE length(project) > 5")
    own = (listed + b" ".join(words(empty.content)) + OWN_WORDS).lower()

    def found_in(content):
        runs = b" ".join(words(re.sub("|".join(map(re.escape, projects)).encode(), b" ", content)))
        return {word for word in private_words if word in runs and word.strip(b"abcdef") and word not in own}

    assert found_in(stored_texts(numbers)) == set()
    # In the file, the two bytes of an id beside a listed word can be letters.
    assert {
        word for word in found_in(numbers.content) if word[2:] not in own and word[:-2] not in own
    } == set()
    repositories = "SELECT session_id, repository_key FROM _sessions ORDER BY 1"
    assert numbers.rows(repositories) == private.rows(repositories)
    for sql in _FIGURES:
        assert numbers.rows(f"{sql} ORDER BY 1, 2") == private.rows(f"{sql} ORDER BY 1, 2")
    assert numbers.run("verify").exit_code == 0
    totals = [
        sum(row["cost_usd"] or 0 for row in TraceIndex(each.path).query("cost_by_project"))
        for each in (numbers, private)
    ]
    assert totals[0] == pytest.approx(totals[1], abs=0.5) and totals[0] > 0


def test_names_paths_and_mistyped_programs_stay_out(tmp_path):
    trace = Trace("zorblax-talk", cwd="/home/tmarlowe").ask("go").shell("quokka now", exit_code=127)
    trace.shell("/opt/wombat/bin/make all").shell('grep "`numbat` and `Bilby`" y', exit_code=1)
    other = Trace("s2", cwd="/srv/northwind/app").ask("go").answer("done")
    numbers = Snapshot.of(tmp_path, trace, other, options=["--all", "--numbers-only"])
    assert not any(map(numbers.holds, ("zorblax", "tmarlowe", "quokka", "wombat", "numbat", "northwind")))
    assert sorted(numbers.column("SELECT project FROM sessions")) == ["app", "home"]
    assert "Programs: grep, make." in numbers.result.stderr
    site = Site(numbers.path)
    for page in ("", "/usage", "/files", *(f"/session/claude/{name}" for name in numbers.sessions())):
        assert site.get(f"/-/traces{page}").status_code == 200, page
