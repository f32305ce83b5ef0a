"""A published snapshot, as a visitor meets it."""

import os
import re
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest

from tests.browser.conftest import browser, faults, page  # noqa: F401
from tests.traces import Trace

from .made_up import Secrets
from .support import Snapshot

# ruff: noqa: F811 (fixtures are named as parameters)

HOSTILE = "<img src=//host.invalid/x onerror=alert(1)>"
OTHERS = (
    "Something else",
    "Under SELinux, read pkg/lexer.go:12 " + "x" * 200,
    "Let the Go lexer be",
    "東京のデータベースを直して",
    "京都で東へ向かう",
    "请修复数据库和wombat的连接",
    "서버를 고쳐",
)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """The folder alone: the traces and the private index are gone."""
    folder = tmp_path_factory.mktemp("published")
    trace = (
        Trace()
        .ask(f"Deploy with {Secrets(1).token()}")
        .shell("make", "ok")
        .answer(f"{HOSTILE} quokka shipped")
    )
    others = (Trace(f"s2-{number}").ask(text) for number, text in enumerate(OTHERS))
    snapshot = Snapshot.of(folder, trace, *others, options=["--all", "--static"])
    (folder / "one.html").write_text(snapshot.index.run("show", "s1", "--html").stdout, encoding="utf-8")
    shutil.rmtree(folder / "traces")
    shutil.rmtree(folder / "private")
    return snapshot.folder


def read_and_search(page, url):
    page.goto(url)
    page.get_by_role("link", name="Deploy with REDACTED_SECRET_1").click()
    page.locator("#entries").get_by_text("quokka shipped").wait_for()
    page.get_by_role("searchbox", name="Search all Sessions").fill("quokka")
    page.keyboard.press("Enter")
    assert page.locator("main mark").inner_text().strip() == "quokka"
    assert "Something else" not in page.locator("main").inner_text()
    page.locator("main a[href*='item']").first.click()
    page.wait_for_url(re.compile("item.4"))
    assert HOSTILE in page.locator("#item-4").inner_text()


@pytest.fixture(scope="module")
def site(published):
    """It outlives each page, which may still be fetching when its test ends."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=published.parent)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/out/site/"
        server.shutdown()


def test_the_static_site_under_a_sub_path(page, site):
    read_and_search(page, site)


@pytest.mark.parametrize(
    ("typed", "title", "marks"),
    [
        ("東京", "東京のデータベースを直して", {"東京"}),
        ("京都", "京都で東へ向かう", {"京都"}),
        ("データベース", "東京のデータベースを直して", {"データベース"}),
        ("数据库", "请修复数据库和wombat的连接", {"数据库"}),
        ('"数据库"', "请修复数据库和wombat的连接", {"数据库"}),
        ("wombat 修复", "请修复数据库和wombat的连接", {"wombat", "修复"}),
        ("서버", "서버를 고쳐", {"서버"}),
    ],
)
def test_static_search_finds_words_that_no_space_sets_apart(page, site, typed, title, marks):
    page.goto(f"{site}search.html?q={quote(typed)}")
    page.locator("#results mark").first.wait_for()
    assert [found.replace(" ", "") for found in page.locator("#results h2").all_inner_texts()] == [
        title.replace(" ", "")
    ]
    assert set(page.locator("#results mark").all_inner_texts()) == marks


@pytest.mark.parametrize(
    ("typed", "pages"),
    [
        ("lexer.go", 1),
        ("LEXER go", 2),
        ('"go lexer"', 1),
        ("segfault", 0),
        ("lex", 0),
        ("structural", 0),
        ("lexer quokka", 0),
    ],
)
def test_static_search_finds_each_page_with_the_words_and_no_other(page, published, typed, pages):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{(published / 'site' / 'search.html').as_uri()}?q={quote(typed)}")
    page.get_by_text(re.compile("pages? match")).wait_for()
    assert page.locator("#results section").count() == pages
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_single_file(page, published):
    page.goto((published.parent / "one.html").as_uri())
    assert page.get_by_role("heading", level=1).inner_text() == "Deploy with REDACTED_SECRET_1"
    assert HOSTILE in page.locator("#entries").inner_text()


@pytest.fixture(params=["installed", "fresh"])
def python(request, published, tmp_path):
    """This environment's, and that of one which holds only what the bundle names."""
    if request.param == "installed":
        return sys.executable
    if os.environ.get("CI") != "true":
        pytest.skip("It installs from the package index, which only CI=true allows")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    python = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, "-r", "requirements.txt"], cwd=published, check=True)
    return python


@pytest.fixture
def served(published, python):
    command = [python, "-m", "datasette", "serve", ".", "--port", "0"]
    with subprocess.Popen(command, cwd=published, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://127\S+", line)))
            yield url
        finally:
            server.terminate()


def test_datasette_serves_the_folder(served, page):
    """Named first, the server ends after the page."""
    read_and_search(page, f"{served}/traces/-/traces")
