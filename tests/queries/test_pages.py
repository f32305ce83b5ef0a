"""The canned queries inside Datasette. These run on whichever line is installed."""

import html
import re
import sqlite3

import pytest
from markupsafe import Markup, escape

from datasette_trace_index.queries import builtin_queries, load_queries
from datasette_trace_index.queries.metadata import database_metadata
from datasette_trace_index.web.result_chart import result_chart
from tests.support import run
from tests.web.client import IS_DATASETTE_1, Site

HOSTILE = "<img src=x onerror=alert(1)>"


def with_pack(index, tmp_path, text):
    pack = tmp_path / "pack.yml"
    pack.write_text(text, encoding="utf-8")
    return Site(index, rules={"plugins": {"datasette-trace-index": {"queries": [str(pack)]}}})


def listed(site, **options):
    return {query["name"]: query for query in site.json("/-/traces/queries.json", **options)["queries"]}


def test_every_query_runs_from_its_link(demo_index):
    site = Site(demo_index)
    queries = listed(site)
    assert list(queries) == [query.name for query in builtin_queries()]
    page = site.get("/-/traces/queries").text
    for query in queries.values():
        assert f'href="{query["url"]}"' in page
        response = site.follow(query["url"])
        assert response.status_code == 200 and query["title"] in html.unescape(response.text)


def test_a_row_links_to_its_item(demo_index):
    site = Site(demo_index)
    (row,) = site.json("/daily_log.json?_shape=array&limit=1")
    assert f"/-/traces/item/{row['item_id']}" in site.get("/daily_log?limit=1").text


def test_any_name_for_the_index_and_no_other_database(demo_index, tmp_path):
    renamed, other = tmp_path / "my work.v2.db", tmp_path / "traces.db"
    with sqlite3.connect(demo_index) as source:
        source.execute("VACUUM INTO ?", [str(renamed)])
    sqlite3.connect(other).executescript("CREATE TABLE t (a)").connection.close()
    site = Site(renamed, other, settings={"base_url": "/under/"})
    rows = site.json("/cost_by_model.json?_shape=array&runtime=claude")
    assert rows and all(row["model"].startswith("claude") for row in rows)
    assert listed(site)["forks"]["url"].startswith("/under/")
    assert "<figure" in site.get("/cost_by_model").text
    assert site.follow("/under/traces/cost_by_model").status_code == 404
    assert "pack-entry" not in site.follow("/under/traces?sql=select+1").text


def test_a_pack_is_served_as_text_and_a_broken_query_is_said(demo_index, tmp_path, capsys):
    pack = f"ours: {{sql: 'SELECT :a AS a', title: {HOSTILE}, description: {HOSTILE}, topic: {HOSTILE}}}\nbad: DROP"
    site = with_pack(demo_index, tmp_path, pack)
    assert "'bad'" in capsys.readouterr().err
    assert site.json("/ours.json?_shape=array&a=1") == [{"a": "1"}]
    for path in ("/ours", "/-/traces/queries", ""):
        page = site.get(path).text
        assert HOSTILE not in page and html.escape(HOSTILE) in page


def test_a_snapshot_does_not_show_its_hosts_saved_queries(demo_index, user_folder, tmp_path):
    user_folder.mkdir(parents=True)
    (user_folder / "mine.sql").write_text("SELECT 1", encoding="utf-8")
    assert run("snapshot", tmp_path / "out", "--all", "--db", demo_index).exit_code == 0
    assert "mine" in listed(Site(demo_index))
    shown = listed(Site(tmp_path / "out" / "traces.db"))
    assert "mine" not in shown and "forks" in shown


def test_they_run_with_sql_turned_off(demo_index):
    site = Site(demo_index, settings={"default_allow_sql": False})
    assert site.get("/cost_by_model").status_code == 200
    assert "write your own" not in site.get("/-/traces/queries").text


def test_a_query_obeys_the_rules_of_the_relations_that_it_reads(demo_index):
    rules = {"databases": {"traces": {"tables": {"timeline": {"allow": {"id": "owner"}}}}}}
    site = Site(demo_index, rules=rules, settings={"default_allow_sql": False})
    assert [site.get(path).status_code for path in ("/daily_log", "/daily_log.json", "/daily_log.csv")] == [
        403
    ] * 3
    assert site.get("/daily_log", actor={"id": "owner"}).status_code == 200
    assert "cost_by_model" in listed(site) and "daily_log" not in listed(site)
    assert "daily_log" in listed(site, actor={"id": "owner"})


def test_the_owners_queries_are_kept_and_listed(demo_index):
    owners = {"forks": {"sql": "SELECT 7 AS n", "allow": {"id": "owner"}}, "extra": {"sql": "SELECT 1"}}
    site = Site(demo_index, rules={"databases": {"traces": {"queries": owners}}})
    assert site.get("/forks").status_code == 403
    assert site.json("/forks.json?_shape=array", actor={"id": "owner"}) == [{"n": 7}]
    assert listed(site)["extra"]["topic"] == "More" and "forks" not in listed(site)


def test_the_metadata_serves_beside_the_plugin(demo_index):
    site = Site(demo_index, metadata={"databases": {"traces": database_metadata(builtin_queries())}})
    assert len(listed(site)) == len(builtin_queries()) and site.get("/tool_use").status_code == 200


@pytest.mark.skipif(not IS_DATASETTE_1, reason="only 1.0 stores queries")
def test_a_removed_query_does_not_outlive_its_pack(demo_index, user_folder, tmp_path):
    user_folder.mkdir(parents=True)
    (user_folder / "mine.sql").write_text("SELECT 1", encoding="utf-8")
    assert "mine" in listed(Site(demo_index, internal=str(tmp_path / "internal.db")))
    (user_folder / "mine.sql").unlink()
    assert "mine" not in listed(Site(demo_index, internal=str(tmp_path / "internal.db")))


def test_the_sql_page_offers_a_pack_entry_and_a_chart(demo_index, tmp_path):
    sql = f"SELECT '</form>{HOSTILE}' || runtime AS label, count(*) AS n\nFROM sessions GROUP BY 1"
    page = Site(demo_index).get("", params={"sql": sql}).text
    assert HOSTILE not in page and page.index("n by label") < page.index('<table class="rows-and-columns">')
    pack = tmp_path / "copied.yml"
    pack.write_text(
        html.unescape(re.search(r"<pre>(queries:.*?)</pre>", page, re.DOTALL)[1]), encoding="utf-8"
    )
    assert load_queries([pack])[0][-1].sql == sql


def test_a_page_says_when_the_limit_may_have_cut_its_rows(demo_index):
    site = Site(demo_index)
    assert "there may be more" in site.get("/daily_log?limit=2").text
    assert "there may be more" not in site.get("/daily_log").text


def test_a_failed_query_gets_neither(demo_index):
    response = Site(demo_index).get("", params={"sql": "SELECT nope"})
    assert (
        "no such column" in response.text
        and "pack-entry" not in response.text
        and "<figure" not in response.text
    )


@pytest.mark.parametrize(
    ("labels", "slots"),
    [
        (["2026-03-20", "2026-03-01"], 20),
        (["2026-01-05", "2026-04-20"], 16),
        (["2025-01", "2026-04"], 16),
    ],
)
def test_time_runs_evenly_in_a_chart(labels, slots):
    chart = result_chart(["period", "cost_usd"], [[label, "1.5"] for label in labels])
    assert f'width="{100 / slots:.2f}%"' in chart
    assert re.findall(r"<title>(.*?): \$1.50", chart) == sorted(labels)


@pytest.mark.parametrize(("count", "is_ranked"), [(3, True), (30, False)])
def test_only_many_numbers_in_order_make_an_axis(count, is_ranked):
    assert ("ranked" in result_chart(["n", "calls"], [[str(n), "5"] for n in range(count)])) == is_ranked


def test_labels_are_ranked_and_bounded():
    chart = result_chart(
        ["tool", "calls"], [[f"t{n}", str(n)] for n in range(40)] + [["none", Markup("&nbsp;")]]
    )
    assert chart.count("<li>") == 10 and "the first 10 rows" in chart


@pytest.mark.parametrize(
    ("columns", "values"),
    [
        (["a", "item_id"], ["1", "2"]),
        (["a", "occurred_at"], ["1", "2"]),
        (["a", "b"], ["1", "x"]),
        (["a", "b"], ["1", "inf"]),
        (["a", "b"], ["1", "nan"]),
        (["a", "b"], ["1", "-1"]),
        (["a", "b"], ["0", "0"]),
        (["a", "b"], ["1"]),
    ],
)
def test_other_shapes_get_no_chart(columns, values):
    assert result_chart(columns, [[f"label {n}", value] for n, value in enumerate(values)]) == ""


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ("since=soon", "'soon' is no day. Write 2026-03-02, today, yesterday, or 7d for 7 days ago."),
        ("limit=<ten>", 'The value "<ten>" must be a whole number.'),
        (
            "since=2026-03-02&until=2026-03-01",
            "The first day, 2026-03-02, is after the last, 2026-03-01. Swap them.",
        ),
    ],
)
def test_a_bad_parameter_is_told_once_in_plain_words(demo_index, given, told):
    page = Site(demo_index).get(f"/daily_log?{given}").text
    assert re.findall(r'class="(?:message-error|notice bad)"[^>]*>([^<]*)<', page) == [escape(told)]


def test_a_page_is_titled_by_its_question_and_not_its_sql(demo_index):
    assert "<title>What did I work on each day?</title>" in Site(demo_index).get("/daily_log").text
