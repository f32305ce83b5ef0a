"""A private index answers only this machine."""

import asyncio
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.traces import Trace
from tests.web.client import IS_DATASETTE_1, Site

ROUTES = [
    "/",
    "/.json",
    "/-/databases.json",
    "/-/schema",
    "/traces",
    "/traces.json",
    "/traces.db",
    "/tr~61ces/timeline.json",
    "/traces/timeline.csv?_stream=on",
    "/traces/_blobs.json",
    "/traces?sql=select+text+from+blobs",
    "/traces/-/query.json?sql=select+text+from+blobs",
    "/traces/-/traces",
    "/traces/-/traces/record/1/raw",
    "/_memory.json?sql=select+text+from+traces.blobs",
    "/_internal",
]


def ask(site, url, host="localhost:8001", client="127.0.0.1", **headers):
    """Status and body. Nothing goes on a network: the addresses are only what the application is told."""
    path, _, query = url.partition("?")
    pairs = [(b"host", host.encode())] if host else []
    pairs += [(name.replace("_", "-").encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": "http", "http_version": "1.1", "method": "GET", "scheme": "http", "headers": pairs}
    scope |= {"path": path, "raw_path": path.encode(), "query_string": query.encode()}
    scope["client"] = client and (client, 1234)
    sent = []

    async def receive():
        return {"type": "http.request"}

    async def send(message):
        sent.append(message)

    asyncio.run(site.datasette.app()(scope, receive, send))
    return sent[0]["status"], b"".join(message.get("body", b"") for message in sent).decode()


def configured(**config):
    return {"plugins": {"datasette-trace-index": config}}


def claim_snapshot(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO _meta VALUES ('snapshot', 1)")


@pytest.fixture(scope="module")
def site(demo_index, tmp_path_factory):
    other = tmp_path_factory.mktemp("other") / "other.db"
    with closing(sqlite3.connect(other)) as db:
        db.execute("CREATE TABLE plants (name TEXT)")
    return Site(demo_index, other, crossdb=True)


@pytest.mark.parametrize("url", ROUTES)
def test_another_host_is_refused_on_every_route_and_told_the_way_out(site, url):
    status, body = ask(site, url, host="other.invalid")
    assert status == 403
    assert "allowed_hosts" in body and "--allow-host" in body


@pytest.mark.parametrize(
    "request_",
    [
        {"host": "localhost.other.invalid"},
        {"host": "127.0.0.1.other.invalid"},
        {"host": "localhost@other.invalid"},
        {"host": "0.0.0.0:8001"},
        {"host": None},
        {"client": "192.0.2.7"},
        {"client": "::ffff:192.0.2.7"},
        {"client": None},
        {"x_forwarded_for": "127.0.0.1"},
        {"x_forwarded_host": "other.invalid"},
        {"forwarded": "for=192.0.2.7"},
        {"x_real_ip": "192.0.2.7"},
        {"cf_connecting_ip": "192.0.2.7"},
        {"via": "1.1 proxy"},
        {"origin": "https://other.invalid"},
        {"origin": "null"},
    ],
    ids=str,
)
def test_what_is_not_this_machine_is_refused(site, request_):
    assert ask(site, "/traces/-/traces.json", **request_)[0] == 403


@pytest.mark.parametrize(
    "request_",
    [
        {"host": "LOCALHOST"},
        {"host": "127.0.0.1:9000", "origin": "http://127.0.0.1:9000"},
        {"host": "[::1]:8001", "client": "::1"},
        {"client": "::ffff:127.0.0.1"},
    ],
    ids=str,
)
def test_this_machine_is_answered(site, request_):
    assert ask(site, "/traces/-/traces.json", **request_)[0] == 200


def test_other_databases_are_untouched(site):
    for url in "/other", "/other/plants.json", "/-/static/app.css":
        assert ask(site, url, host="other.invalid", client="192.0.2.7")[0] == 200
    assert "traces.css" not in ask(site, "/other/plants")[1]
    assert ask(site, "/other/-/traces")[0] == 404


def test_an_instance_with_no_index_is_untouched(site):
    alone = Site(site.datasette.databases["other"].path)
    assert ask(alone, "/", host="other.invalid")[0] == 200


def test_a_base_url_hides_nothing_from_the_guard(site, demo_index):
    prefixed = Site(demo_index, site.datasette.databases["other"].path, settings={"base_url": "/other/"})
    for url in "/other/traces/timeline.json", "/traces/timeline.json":
        assert ask(prefixed, url)[0] == 200
        assert ask(prefixed, url, host="other.invalid")[0] == 403


def test_an_allowed_host_is_answered_through_a_proxy_and_no_other_is(demo_index):
    site = Site(demo_index, rules=configured(allowed_hosts=["Box.invalid:8443"]))
    proxied = {"client": "192.0.2.7", "x_forwarded_for": "192.0.2.8"}
    assert ask(site, "/traces/-/traces", host="box.invalid", **proxied)[0] == 200
    assert ask(site, "/traces/-/traces", host="sandbox.invalid", **proxied)[0] == 403
    assert ask(site, "/traces/-/traces", **proxied)[0] == 403


@pytest.mark.parametrize(("public", "status"), [(True, 200), ("false", 403)])
def test_only_true_makes_an_index_public(demo_index, public, status):
    site = Site(demo_index, rules=configured(public=public))
    assert ask(site, "/traces/timeline.json", host="other.invalid")[0] == status


def test_one_public_index_does_not_open_another(demo_index, tmp_path):
    shutil.copy(demo_index, tmp_path / "open.db")
    site = Site(demo_index, tmp_path / "open.db", rules={"databases": {"open": configured(public=True)}})
    assert [ask(site, url, host="other.invalid")[0] for url in ("/open", "/traces", "/")] == [200, 403, 403]


def test_a_snapshot_is_public_but_not_an_index_that_was_built_here_and_says_it_is_one(
    index, folder, tmp_path
):
    index.build(Trace().ask("hello").write(folder))
    claim_snapshot(index.path)
    assert ask(Site(index.path), "/traces/timeline.json", host="other.invalid")[0] == 403
    sent = shutil.copy(index.path, tmp_path)
    assert ask(Site(sent), "/traces/timeline.json", host="other.invalid")[0] == 200


def test_an_empty_database_is_guarded_once_a_build_fills_it(index, folder):
    index.path.parent.mkdir()
    index.path.touch()
    site = Site(index.path)
    assert ask(site, "/traces.json", host="other.invalid")[0] == 200
    index.build(Trace().ask("hello").write(folder))
    assert ask(site, "/traces/timeline.json", host="other.invalid")[0] == 403


def test_the_cross_database_route_would_show_traces(site):
    url = "/_memory/-/query.json" if IS_DATASETTE_1 else "/_memory.json"
    status, body = ask(site, f"{url}?sql=select+runtime+from+traces.sessions")
    assert status == 200 and "claude" in body


def test_a_real_snapshot_is_public_and_verifies_what_it_ships(index, folder, tmp_path):
    index.build(Trace(cwd="/srv/app").ask("hello").answer("done").write(folder))
    assert index.run("snapshot", tmp_path / "out", "--all", "--with-evidence").exit_code == 0
    site = Site(immutables=[str(tmp_path / "out" / "traces.db")])
    remote = {"host": "other.invalid", "client": "192.0.2.7"}
    status, body = ask(site, "/traces/-/traces/record/1", **remote)
    assert status == 200 and "The bytes that this snapshot ships match" in body
    for path in "usage", "files", "verify/claude/s1":
        assert ask(site, f"/traces/-/traces/{path}", **remote)[0] == 200
