import html
import re

import pytest

from tests.support import Index, write_jsonl
from tests.traces import MODEL, Trace
from tests.web.client import Site


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("usage")
    early = Trace("early", "/w/app", "2026-03-02T04:08:00").ask("go").answer("done", input=1000, output=100)
    early.write(folder)
    early.fork("fork", hours_later=14).ask("on").answer("done", input=500, output=50).write(folder)
    odd = Trace("odd", "/w/it's?", "2026-03-02T18:20:00").ask("go")
    odd.answer("done", input=7, output=3, model="unlisted-model").write(folder)
    return Index(folder / "traces.db").build(folder)


def outputs(figures):
    return {row["name"]: row["output"] for row in figures}


def test_each_call_counts_once_and_an_unpriced_one_is_stated(built):
    site = Site(built.path)
    usage = site.json("/-/traces/usage.json")
    total = usage["total"]
    assert (total["calls"], total["input"], total["output"], total["unpriced_calls"]) == (3, 1507, 153, 1)
    assert total["cost_usd"] == pytest.approx(built.value("SELECT sum(cost_usd) FROM model_calls"))
    assert outputs(usage["models"]) == {MODEL: 150, "unlisted-model": 3}
    assert usage["models"][1]["cost_usd"] is None
    assert outputs(usage["projects"]) == {"/w/app": 150, "/w/it's?": 3}
    assert "leaves out 1 call with no known price" in site.get("/-/traces/usage").text


@pytest.mark.parametrize(
    ("zone", "days"),
    [
        ("UTC", {"2026-03-02": 153}),
        ("America/Los_Angeles", {"2026-03-01": 100, "2026-03-02": 53}),
        ("Asia/Kathmandu", {"2026-03-02": 150, "2026-03-03": 3}),
    ],
)
def test_days_are_the_readers(built, zone, days):
    site, cookie = Site(built.path), {"cookie": f"trace_index_tz={zone}"}
    assert outputs(site.json("/-/traces/usage.json", headers=cookie)["days"]) == days
    for day, output in days.items():
        narrowed = site.json("/-/traces/usage.json", params={"tz": zone, "since": day, "until": day})
        assert narrowed["total"]["output"] == output


def test_a_call_with_no_time_is_in_the_total_and_on_no_day(index, folder):
    trace = Trace().ask("go").answer("dated", output=100).ask("on").answer("undated", output=7)
    del trace.lines[-1]["timestamp"]
    site = Site(index.build(trace.write(folder)).path)
    assert outputs(site.json("/-/traces/usage.json?tz=UTC")["days"]) == {"2026-03-02": 100, "(not stated)": 7}
    for days in "since=1970-01-01", "until=2999-01-01":
        assert site.json(f"/-/traces/usage.json?{days}")["total"]["output"] == 100


def test_calls_follow_their_session_to_another_project_or_origin(index, folder, tmp_path):
    index.build(Trace(cwd="/w/app").ask("go").answer("done", output=9).write(folder))
    meta = {"id": "later", "cwd": "/w/app", "git": {"repository_url": "https://git.example/acme/app"}}
    line = {"timestamp": "2026-04-01T09:00:00Z", "type": "session_meta", "payload": meta}
    index.build(write_jsonl(folder / "rollout-later.jsonl", [line]))
    assert index.run("snapshot", tmp_path / "out", "--all", "--origin", "ann").exit_code == 0
    for path, origin in (index.path, "local"), (tmp_path / "out" / "traces.db", "ann"):
        usage = Site(path).json("/-/traces/usage.json")
        assert (outputs(usage["projects"]), outputs(usage["origins"])) == (
            {"git.example/acme/app": 9},
            {origin: 9},
        )


def test_the_sql_behind_each_figure_gives_that_figure(built):
    site = Site(built.path)
    text = site.get("/-/traces/usage?tz=America/Los_Angeles&runtime=claude").text
    found = []
    for link in re.findall(r'href="([^"]*)">SQL<', text):
        address = site.follow(html.unescape(link), follow_redirects=False).headers["location"]
        found.append(
            sum(row["output"] for row in site.follow(address.replace("?", ".json?_shape=array&")).json())
        )
    assert found == [150, 3, 150, 3, 53, 100]


def test_no_sql_is_offered_to_a_reader_who_may_not_run_it(built):
    text = Site(built.path, settings={"default_allow_sql": False}).get("/-/traces/usage").text
    assert "Cost by day" in text and "/usage/sql" not in text


def test_a_count_that_was_never_finished_is_a_lower_bound(index, folder):
    trace = Trace().ask("go").say("working")
    trace.lines[-1]["message"]["stop_reason"] = None
    site = Site(index.build(trace.write(folder)).path)
    assert site.json("/-/traces/usage.json")["total"]["lower_bound_calls"] == 1
    assert "are lower bounds" in site.get("/-/traces/usage").text


def test_no_calls_is_not_a_cost_of_zero(built):
    site = Site(built.path)
    assert site.json("/-/traces/usage.json?runtime=pi")["total"]["cost_usd"] is None
    assert "No model calls" in site.get("/-/traces/usage?runtime=pi").text


@pytest.mark.parametrize(
    ("last", "unit", "bars"),
    [
        ("2026-03-20", "day", ["3 Mar 2026: 110", "5 Mar 2026: 110", "20 Mar 2026: 110"]),
        ("2026-09-02", "week", ["3 Mar 2026: 220", "31 Aug 2026: 110"]),
        ("2029-09-02", "month", ["Mar 2026: 220", "Sep 2029: 110"]),
    ],
)
def test_a_long_time_is_charted_whole_in_longer_periods(index, folder, last, unit, bars):
    for day in "2026-03-03", "2026-03-05", last:
        Trace(day, start=f"{day}T12:00:00").ask("go").answer("done").write(folder)
    text = Site(index.build(folder).path).get("/-/traces/usage?tz=UTC").text
    assert f"Cost by {unit}" in text
    assert re.findall(r"<title>([^<]*) tokens</title>", text) == bars


def test_figures_follow_the_index_as_it_grows(index, folder):
    trace = Trace().ask("go").answer("done")
    site = Site(index.build(trace.write(folder)).path)
    assert {site.json("/-/traces/usage.json")["total"]["calls"] for _ in range(4)} == {1}
    index.build(trace.ask("again").answer("done").write(folder))
    assert {site.json("/-/traces/usage.json")["total"]["calls"] for _ in range(4)} == {2}


@pytest.mark.parametrize("path", ["/-/traces", "/-/traces/usage", "/-/traces/files", "/cost_by_model"])
def test_a_first_day_after_the_last_keeps_the_form_and_says_so(demo_index, path):
    site, days = Site(demo_index), "?since=2026-06-09&until=2026-06-01"
    page = site.get(path + days)
    assert (page.status_code, "is after the last" in page.text, 'value="2026-06-09"' in page.text) == (
        200,
        True,
        True,
    )
    assert site.get(f"{path}.json{days}").status_code == 400
