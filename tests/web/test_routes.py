"""What every page gets: routing, permissions, headers, limits and one transaction."""

import html
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from datasette_trace_index.index.storage.sql import scalar
from datasette_trace_index.web import routes
from datasette_trace_index.web.page import page
from tests.support import Index, write_jsonl
from tests.traces import Trace
from tests.web.client import Site

PAGES = {
    "": "sessions",
    "/session/claude/s1": "items",
    "/item/1": "blobs",
    "/search?q=hello": "blobs",
    "/record/1": "records",
    "/record/1/raw": "blobs",
    "/verify/claude/s1": "sources",
    "/files?path=a.py": "file_touches",
    "/usage": "model_calls",
    "/usage/sql": "model_calls",
    "/go/session/1": "sessions",
    "/queries": None,
}


def both_forms(path):
    path, mark, query = path.partition("?")
    return [f"/-/traces{path}{ending}{mark}{query}" for ending in ("", ".json")]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("routes")
    Trace().ask("hello").tool("Read", {"file_path": "a.py"}, "pass").answer("done").write(folder)
    return Index(folder / "traces.db").build(folder).path


@pytest.fixture
def serve_only(monkeypatch):
    def install(function):
        only = page("/test", shows=(), patience=1)(function)
        monkeypatch.setattr(routes, "_pages", lambda: [(re.compile("/test"), only)])

    return install


@pytest.mark.parametrize("scope", ["instance", "database"])
def test_every_page_obeys_the_rules_above_it(built, scope):
    only_jo = {"allow": {"id": "jo"}}
    site = Site(built, rules=only_jo if scope == "instance" else {"databases": {"traces": only_jo}})
    for url in (url for path in PAGES for url in both_forms(path)):
        assert site.get(url, follow_redirects=False).status_code == 403, url
        assert site.get(url, actor={"id": "jo"}, follow_redirects=False).status_code in (200, 302), url


@pytest.mark.parametrize(("path", "relation"), [pair for pair in PAGES.items() if pair[1]])
def test_a_page_needs_each_relation_that_it_shows(built, path, relation):
    site = Site(built, rules={"databases": {"traces": {"tables": {relation: {"allow": False}}}}})
    assert [site.get(url, follow_redirects=False).status_code for url in both_forms(path)] == [403, 403]


def test_pages_forbid_scripts_frames_and_caching(built):
    site = Site(built)
    for path in "", "/record/1", "/record/999", "/usage.json":
        headers = site.get(f"/-/traces{path}").headers
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "frame-ancestors 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["x-content-type-options"] == "nosniff"
        assert "no-store" in headers["cache-control"]


def test_every_link_honours_base_url_and_an_odd_database_name(built, tmp_path):
    site = Site(
        Index(tmp_path / "my träces.v2.db").build(built.parent).path, settings={"base_url": "/under/"}
    )
    pages = [site.get(f"/-/traces{path}").text for path in PAGES] + [site.get("/items").text]
    links = {
        html.unescape(link) for text in pages for link in re.findall(r'(?:href|src|action)="(/[^"]*)"', text)
    }
    ours = {link for link in links if "/-/traces" in link or "trace_index" in link}
    assert len(ours) > 20
    for link in ours:
        assert link.startswith("/under/")
        assert site.follow(link, follow_redirects=False).status_code in (200, 302), link


@pytest.mark.parametrize("native_id", ["a.b.json", "a/b", "a b+c%20~", "日本?#"])
def test_any_native_id_has_an_address(index, folder, native_id):
    index.build(write_jsonl(folder / "s.jsonl", Trace(native_id).ask("hello").lines))
    site = Site(index.path)
    stored = index.value("SELECT native_id FROM sessions")
    address = site.get("/-/traces/go/session/1", follow_redirects=False).headers["location"]
    assert stored == native_id
    assert (
        site.follow(address.replace("/session/", "/verify/") + ".json").json()["session"]["native_id"]
        == stored
    )


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/nothing", 404, "no such page"),
        ("/record/999", 404, "no Record 999"),
        ("/record/" + "9" * 30, 404, "no such page"),
        ("/verify/claude/zzz", 404, "no Session"),
        ("/go/blob/999", 404, "No Item"),
        ("/files?offset=-1", 400, "whole number"),
        ("/usage?tz=Mars/Base", 400, "no time zone"),
    ],
)
def test_a_bad_address_is_explained(built, path, status, words):
    as_html, as_json = (Site(built).get(url) for url in both_forms(path))
    assert (as_html.status_code, as_json.status_code) == (status, status)
    assert words in as_html.text and words in as_json.json()["error"]


def test_endless_sql_is_stopped_and_the_connection_is_left_as_it_was(built, serve_only):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    serve_only(lambda context: {"count": scalar(context.db, endless)})
    site = Site(built, settings={"sql_time_limit_ms": 300, "num_sql_threads": 1})
    response = site.get("/-/traces/test.json")
    assert response.status_code == 400 and "sql_time_limit_ms" in response.json()["error"]
    assert site.json("/sessions.json?_shape=array")[0]["native_id"] == "s1"


def test_a_build_neither_waits_for_a_page_nor_shows_half_way_through_it(index, folder, serve_only):
    def build_between_two_reads(context):
        before = scalar(context.db, "SELECT count(*) FROM sessions")
        index.build(Trace("s2").ask("later").write(folder))
        return {"counts": [before, scalar(context.db, "SELECT count(*) FROM sessions")]}

    index.build(Trace().ask("hello").write(folder))
    serve_only(build_between_two_reads)
    site = Site(index.path)
    assert site.json("/-/traces/test.json")["counts"] == [1, 1]
    assert site.json("/-/traces/test.json")["counts"] == [2, 2]


def test_pages_are_served_while_a_writer_holds_the_index(index, folder):
    index.build(Trace().ask("hello").write(folder))
    site = Site(index.path)
    with closing(sqlite3.connect(index.path, isolation_level=None)) as writer:
        writer.executescript("BEGIN EXCLUSIVE; DELETE FROM _items; DELETE FROM _blobs")
        assert "hello" in site.get("/-/traces/session/claude/s1").text
        assert site.json("/-/traces/record/1.json")["status"] == "verified"


def test_the_entry_point_is_light_and_gives_datasette_the_command():
    code = "import sys, datasette_trace_index.plugin; print([m for m in sys.modules if 'trace_index.' in m])"
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True).strip()
        == "['datasette_trace_index.errors', 'datasette_trace_index.plugin']"
    )
    usage = subprocess.check_output(
        [sys.executable, "-m", "datasette", "trace-index", "serve", "-h"], text=True
    )
    assert "--no-open" in usage


def test_a_newer_index_is_refused(built, tmp_path):
    newer = shutil.copy(built, tmp_path)
    with closing(sqlite3.connect(newer)) as db:
        db.execute("PRAGMA user_version = 999")
    assert "Upgrade trace-index" in Site(newer).get("/-/traces.json").json()["error"]
