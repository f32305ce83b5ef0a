"""Datasette's own table and query pages, on a trace index."""

import html
import re

import pytest

from datasette_trace_index.web import visit
from tests.support import Index
from tests.traces import Trace
from tests.web.client import IS_DATASETTE_1, Site

HOSTILE = "<img src=x onerror=alert(1)> ![](//host.invalid/p.png)"
LONG = "many words " * 500 + "the very end"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cells")
    trace = Trace().ask(HOSTILE).shell("ls", "\x1b[31mred output\x1b[0m").answer("**bold** answer").ask(LONG)
    return Index(folder / "traces.db").build(trace.write(folder), max_text_bytes=1000).path


@pytest.fixture(scope="module")
def site(built):
    return Site(built)


def rows(response):
    assert response.status_code == 200
    return response.text.partition("<tbody>")[2].partition("</tbody>")[0]


@pytest.mark.parametrize("path", ["/items", "/items_resolved", "?sql=select+semantic+as+fact+from+items"])
def test_a_semantic_is_rendered_as_its_item(site, path):
    cells = rows(site.get(path))
    assert "<strong>bold</strong> answer" in cells and "agent.tool_call.shell" in cells
    assert "blob_id" not in cells and "[31m" not in cells
    assert "<img" not in cells and "&lt;img" in cells


@pytest.mark.parametrize(
    "path", ["/timeline", "/blobs", "?sql=select+json_extract(semantic,'$.value.text')+from+items"]
)
def test_a_cut_text_says_so_and_leads_to_the_whole(site, path):
    cells = rows(site.get(path))
    assert "red output" in cells and "[31m" not in cells and "<img" not in cells
    assert "the very end" not in cells
    (whole,) = re.findall(r'Cut from 5.5 kB. <a href="([^"]*)"', cells)
    assert "the very end" in site.follow(html.unescape(whole)).text


def test_a_blob_is_not_shown_to_a_reader_who_may_not_view_blobs(built):
    site = Site(built, rules={"databases": {"traces": {"tables": {"blobs": {"allow": {"id": "jo"}}}}}})
    assert "red output" not in rows(site.get("/items"))
    assert "red output" in rows(site.get("/items", actor={"id": "jo"}))


@pytest.mark.parametrize("relation", ["items", "loops", "sessions", "records", "shell_commands"])
def test_ids_are_links_that_lead_somewhere(site, relation):
    links = set(re.findall(r'href="([^"]*)"', rows(site.get(f"/{relation}"))))
    assert len(links) >= 2
    assert {site.follow(html.unescape(link)).status_code for link in links} == {200}


def test_times_are_dates_in_the_readers_zone(site):
    assert "2 Mar 2026, 18:00" in rows(site.get("/items", headers={"cookie": "trace_index_tz=Asia/Tokyo"}))


@pytest.mark.parametrize("column", ["semantic", "record_ids", "item_id", "occurred_at", "text", "path"])
def test_a_value_that_only_looks_like_ours_stays_text(site, column):
    values = [
        '{"role": "<b>", "value": {}, "evidence_strength": "structural"}',
        '{"role": ["<b>"], "value": 3}',
        '{"role": "human.request", "value": {"text": {"blob_id": 999}, "has_images": "<b>"}}',
        '{"blob_id": "<b>"}',
        '{"value": "<b>"',
        '{"record_id": "<b>", "<b>_item_id": 1}',
        '["<b>"]',
        '{"value": ' + "[" * 1500 + "<b>",
    ]
    sql = " union all ".join(f'select :v{number} as "{column}"' for number in range(len(values)))
    cells = rows(
        site.get("", params={"sql": sql} | {f"v{number}": value for number, value in enumerate(values)})
    )
    assert "<b>" not in cells
    assert all("&lt;b&gt;" in row for row in cells.split("</tr>")[: len(values) - 1])


def test_json_is_left_as_it_is(site):
    assert '"blob_id"' in site.json("/items.json?_shape=array")[0]["semantic"]


def test_relations_are_described_and_private_tables_hidden(site):
    assert "Tokens read from the cache." in site.get("/model_calls").text
    listing = site.get("").text
    assert 'href="/traces/timeline"' in listing and 'href="/traces/_items"' not in listing


@pytest.mark.parametrize("url", ["/", "/traces", "/traces/sessions"])
def test_datasettes_pages_lead_into_ours(site, url):
    assert 'href="/traces/-/traces"' in site.follow(url).text.partition("</header>")[2]


def test_the_owners_descriptions_come_first(built):
    tables = {"items": {"description": "Mine.", "columns": {"item_id": "My id."}}}
    site = Site(built, metadata={"description": "<My> site.", "databases": {"traces": {"tables": tables}}})
    text = site.get("/items").text
    assert "Mine." in text and "My id." in text and "The Session that holds it." in text
    assert "&lt;My&gt; site." in site.follow("/").text


@pytest.mark.skipif(IS_DATASETTE_1, reason="1.0 bounds its own count")
def test_a_large_relation_is_counted_only_once_it_is_filtered(site, monkeypatch):
    def counted(path):
        return re.findall(r"<h3>(\d+) rows?", site.get(path).text)

    assert counted("/timeline") == ["5"]
    monkeypatch.setattr(visit, "MOST_COUNTED", 4)
    assert counted("/timeline") == counted("/timeline?_sort=role") == []
    assert counted("/timeline?_nocount=1&role=human.request") == ["2"]
    assert counted("/timeline?_search=bold") == counted("/sessions") == ["1"]
    assert site.json("/timeline.json")["filtered_table_rows_count"] == 5
