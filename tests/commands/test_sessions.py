import csv
import io
import json

import pytest

from tests.support import Index
from tests.traces import Trace


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sessions")
    parent = Trace("parent", start="2026-03-02T04:08:00").ask("=1+1").answer("ok", input=100_000, output=0)
    parent.write(folder)
    parent.subagent("a1").ask("help").say("hm", input=100_000, output=0).answer("ok", model="x").write(folder)
    Trace("later", cwd="/w/other", start="2026-04-01T09:00:00").ask("next").answer("ok").write(folder)
    return Index(folder / "traces.db").build(folder)


def test_json_lists_subagents_after_their_parent_with_cost_rolled_up(index):
    later, parent, child = json.loads(index.run("sessions", "--json").stdout)
    assert [(s["native_id"], s["depth"]) for s in (later, parent, child)] == [
        ("later", 0),
        ("parent", 0),
        ("parent/a1", 1),
    ]
    assert (parent["cost_usd"], parent["total_cost_usd"]) == pytest.approx((0.3, 0.6))
    assert (parent["unpriced_calls"], parent["total_unpriced_calls"]) == (0, 1)


def test_one_zone_serves_the_filter_and_the_times_shown(index):
    result = index.run("sessions", "--until", "2026-03-01", "--tz", "-08:00")
    assert result.stdout.splitlines()[1].split("\t") == [
        "parent",
        "claude",
        "2026-03-01 20:08",
        "app",
        "1",
        "0.60+",
        "=1+1",
    ]
    assert "UTC-08:00" in result.stderr and "No price is known for 1 call." in result.stderr
    assert index.run("sessions", "--until", "2026-03-01", "--tz", "UTC").stdout == ""


def test_csv_keeps_a_formula_as_text(index):
    rows = csv.DictReader(io.StringIO(index.run("sessions", "--csv", "--project", "app").stdout))
    assert [row["name"] for row in rows] == ["'=1+1", "help"]


def test_a_cut_list_says_how_to_go_on(index):
    assert "--offset 1" in index.run("sessions", "--limit", 1).stderr
    rest = index.run("sessions", "--limit", 1, "--offset", 1, "--json")
    assert len(json.loads(rest.stdout)) == 2 and "Cut" not in rest.stderr
