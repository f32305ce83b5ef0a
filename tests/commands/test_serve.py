"""`trace-index serve`, as a process of its own."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.index.building.test_follow import wait_for
from tests.support import append
from tests.traces import Trace

BROWSER = {"Accept": "text/html"}


class Server:
    def __init__(self, process, log):
        self.process, self._log = process, log
        address = urlsplit(process.stdout.readline().strip())
        assert address.hostname == "127.0.0.1", self.said
        self.port, self.token = address.port, address.query.removeprefix("token=")

    @property
    def said(self):
        return self._log.read_text(encoding="utf-8")

    def get(self, path, headers=None):
        """With the bearer token, unless other headers are given."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request(
                "GET", path, headers={"Authorization": f"Bearer {self.token}"} if headers is None else headers
            )
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def home(self):
        return self.get(self.get("/").headers["location"]).text


@contextmanager
def serving(home, *arguments, **variables):
    home.mkdir(exist_ok=True)
    environment = os.environ | {"HOME": str(home), "USERPROFILE": str(home)} | variables
    opening = [] if "BROWSER" in variables else ["--no-open"]
    with open(home / "log", "wb") as log:
        words = [
            sys.executable,
            "-m",
            "datasette_trace_index",
            "serve",
            "--port",
            "0",
            *opening,
            *map(str, arguments),
        ]
        process = subprocess.Popen(
            words, stdout=subprocess.PIPE, stderr=log, text=True, env=environment, cwd=home
        )
    with process:
        try:
            yield Server(process, home / "log")
        finally:
            process.kill()


def fake_browser(folder):
    """A program for $BROWSER, and a function that waits for the address which it is given."""
    program, noted = folder / "browser", folder / "opened"
    program.write_text(
        f'#!/bin/sh\necho "$1" > "{noted}.new" && mv "{noted}.new" "{noted}"\n', encoding="utf-8"
    )
    program.chmod(0o700)

    def opened():
        wait_for(noted.exists)
        return noted.read_text(encoding="utf-8").strip()

    return str(program), opened


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("served")
    Trace().ask("hello").write(home / ".claude" / "projects" / "app")
    with serving(home, "--db", home / "traces.db", "--allow-host", "box.invalid") as server:
        server.folder = home / ".claude" / "projects" / "app"
        yield server


@pytest.mark.parametrize(
    "path", ["/", "/traces/-/traces", "/traces/timeline.json", "/traces?sql=select+1", "/-/versions"]
)
def test_every_route_wants_the_token(server, path):
    for headers in {}, {"Authorization": "Bearer wröng"}, {"Cookie": f"trace_index_token_1={server.token}"}:
        assert server.get(path, headers).status == 401
    assert server.get(path + ("&" if "?" in path else "?") + "token=wrong", {}).status == 401
    assert server.get(path).status in (200, 302)


def test_a_browser_trades_the_token_for_a_cookie(server):
    response = server.get(f"/traces/-/traces/search?q=a+b&token={server.token}", BROWSER)
    assert response.headers["location"] == "/traces/-/traces/search?q=a+b"
    cookie = response.headers["set-cookie"]
    assert "HttpOnly" in cookie and cookie.startswith(f"trace_index_token_{server.port}=")
    with_odd_neighbour = {"Cookie": 'other={"a b"}; ' + cookie.partition(";")[0]}
    assert server.get("/", with_odd_neighbour).headers["location"] == "/traces/-/traces"
    assert (
        server.get(f"//other.invalid/?token={server.token}", BROWSER).headers["location"] == "/other.invalid/"
    )


def test_the_lasting_login_is_given_only_under_its_own_host_name(server):
    firefox = BROWSER | {"User-Agent": "Mozilla/5.0 Firefox/140.0"}
    sent_on = server.get(f"/?token={server.token}", firefox)
    assert sent_on.headers["set-cookie"] is None
    host = re.search(r"traces-\w+\.localhost", sent_on.text)[0]
    assert host not in server.get("/", firefox).text
    cookie = server.get(f"/?token={server.token}", firefox | {"Host": host}).headers["set-cookie"]
    assert "Max-Age" in cookie and "Domain" not in cookie and server.token not in cookie
    page = server.get("/traces", {"Host": host, "Cookie": cookie.partition(";")[0]})
    assert page.status == 200 and "same-origin" in page.headers.get_all("referrer-policy")


def test_a_script_can_put_the_token_in_the_address(server):
    response = server.get(f"/traces/sessions.json?_shape=array&token={server.token}", {})
    assert "s1" in [session["native_id"] for session in json.loads(response.text)]


def test_the_token_does_not_excuse_another_host(server):
    bearer = {"Authorization": f"Bearer {server.token}"}
    assert server.get("/traces/-/traces", bearer | {"Host": "other.invalid"}).status == 403
    assert server.get("/traces/-/traces", bearer | {"X-Forwarded-For": "127.0.0.1"}).status == 403
    assert server.get("/traces/-/traces", bearer | {"Host": "box.invalid"}).status == 200
    assert server.get("/traces/-/traces", {"Host": "box.invalid"}).status == 401


def test_the_token_is_shown_nowhere_else(server):
    assert server.get("/traces/nothing/at/all/here").status == 404
    shown = [server.get(path).text for path in ("/-/metadata.json", "/-/config.json", "/traces/-/traces")]
    assert server.token not in "".join(shown) + server.said


def test_new_lines_appear(server):
    trace = Trace("live").ask("first")
    path = trace.write(server.folder)
    wait_for(lambda: server.get("/traces/-/traces/session/claude/live").status == 200)
    append(path, trace.answer("a new line").lines[-1:])
    wait_for(lambda: "a new line" in server.get("/traces/-/traces/session/claude/live").text)


def test_a_port_that_is_taken_is_named_before_anything_is_built(index):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = index.run("serve", "--no-open", "--port", port)
    assert result.exit_code == 1 and f"port {port}" in result.stderr and "--port" in result.stderr
    assert not index.path.exists()


def test_no_build_needs_an_index(index):
    result = index.run("serve", "--no-open", "--no-build", "--port", 0)
    assert result.exit_code == 1 and "There is no index" in result.stderr
    assert not index.path.exists()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_it_tells_of_the_clean_up_once_and_stops_cleanly(index, folder, tmp_path):
    Trace().ask("hello").write(folder)
    for number, is_told in (signal.SIGINT, True), (signal.SIGTERM, False):
        with serving(tmp_path / "home", "--db", index.path, folder) as server:
            assert "hello" in server.home()
            server.process.send_signal(number)
            assert server.process.wait(30) == 0
            # The pipe ends only once every process that inherited it has.
            assert server.process.stdout.read() == ""
            assert "Traceback" not in server.said
            assert ("30 days" in server.said) == is_told


def test_with_no_traces_the_demo_is_shown_until_there_are_some(index, tmp_path):
    with serving(tmp_path / "home", "--db", index.path) as server:
        assert "Demo data" in server.home()
        assert index.sessions() == {}
        Trace().ask("my own words").write(tmp_path / "home" / ".claude" / "projects" / "app")
        wait_for(lambda: "my own words" in server.home())
        assert "Demo data" not in server.home()
        assert server.get("/demo/-/traces/usage").headers["location"] == "/traces/-/traces"


@pytest.mark.skipif(os.name != "posix", reason="needs a shell script")
def test_the_demo_leaves_the_index_alone_and_the_browser_gets_a_token_for_one_use(index, tmp_path):
    opener, opened = fake_browser(tmp_path)
    with serving(tmp_path / "home", "--db", index.path, "--demo", BROWSER=opener) as server:
        query = urlsplit(opened()).query
        assert [server.get(f"/?{query}", BROWSER).status for _ in range(2)] == [302, 401]
        assert "Demo data" in server.home()
    assert not index.path.exists()


@pytest.mark.parametrize("is_snapshot", [True, False])
def test_an_index_that_was_sent_is_served_as_it_is_and_nothing_beside_it_runs(
    index, folder, tmp_path, is_snapshot
):
    sent = tmp_path / "sent"
    index.build(Trace().ask("their words").write(folder))
    if is_snapshot:
        assert index.run("snapshot", sent, "--all").exit_code == 0
    else:
        sent.mkdir()
        shutil.copy(index.path, sent)
    for name in "plugins", "templates":
        (sent / name).mkdir(exist_ok=True)
    (sent / "plugins" / "run.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')", encoding="utf-8")
    (sent / "templates" / "database.html").write_text("planted", encoding="utf-8")
    (sent / "metadata.yml").write_text("extra_js_urls: [/planted.js]", encoding="utf-8")
    Trace("mine").ask("my own words").write(tmp_path / "home" / ".claude" / "projects" / "app")
    before = (sent / "traces.db").read_bytes()
    with serving(tmp_path / "home", "--db", sent / "traces.db") as server:
        assert "their words" in server.home() and "my own words" not in server.home()
        assert "planted" not in server.get("/traces").text
        assert server.get("/traces", {}).status == 401
    assert not (tmp_path / "ran").exists()
    assert (sent / "traces.db").read_bytes() == before


def test_an_odd_path_an_unnamed_zone_and_a_query_pack_all_work(folder, tmp_path):
    Trace().ask("hello").answer("done").write(folder)
    pack = tmp_path / "my_count.sql"
    pack.write_text("SELECT count(*) AS counted FROM sessions", encoding="utf-8")
    index = tmp_path / "C# 100%41" / "traces.db"
    with serving(
        tmp_path / "home", "--db", index, folder, TZ="JST-9", TRACE_INDEX_QUERIES=str(pack)
    ) as server:
        assert "hello" in server.home()
        assert json.loads(server.get("/traces/-/traces/record/1.json").text)["status"] == "verified"
        assert json.loads(server.get("/traces/my_count.json?_shape=array").text) == [{"counted": 1}]
        assert server.get("/traces/-/traces/usage?since=2026-03-01").status == 200


@pytest.mark.skipif(os.name != "posix", reason="Windows deletes no open file")
@pytest.mark.parametrize("endings", [("", "-wal", "-shm"), ("",)])
def test_it_follows_an_index_that_is_made_again(index, folder, tmp_path, endings):
    Trace("private").ask("secret").write(folder)
    page = "/traces/-/traces/session/claude/private"
    with serving(tmp_path / "home", "--db", index.path, folder) as server:
        assert {server.get(page).status for _ in range(6)} == {200}
        for ending in endings:
            os.unlink(f"{index.path}{ending}")
        index.build()
        assert index.run("forget", "--session", "private", "--yes").exit_code == 0
        assert {server.get(page).status for _ in range(6)} == {404}


def test_a_file_that_is_no_index_is_refused_at_once(index, folder):
    index.path.parent.mkdir(exist_ok=True)
    index.path.write_text("not a database, and long enough to tell", encoding="utf-8")
    result = index.run("serve", "--no-open", "--port", 0, folder)
    assert result.exit_code == 1 and "not a trace index" in result.stderr
