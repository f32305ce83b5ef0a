"""A published snapshot, as a visitor meets it."""

import os
import re
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.browser.conftest import browser, page  # noqa: F401
from tests.traces import Trace

from .made_up import Secrets
from .support import Snapshot

# ruff: noqa: F811 (fixtures are named as parameters)

HOSTILE = "<img src=//host.invalid/x onerror=alert(1)>"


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
    snapshot = Snapshot.of(folder, trace, Trace("s2").ask("Something else"), options=["--all", "--static"])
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


def test_the_static_site_under_a_sub_path(page, published):
    handler = partial(SimpleHTTPRequestHandler, directory=published.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            read_and_search(page, f"http://127.0.0.1:{server.server_port}/out/site/")
        finally:
            server.shutdown()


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


def test_datasette_serves_the_folder(page, published, python):
    command = [python, "-m", "datasette", "serve", ".", "--port", "0"]
    with subprocess.Popen(command, cwd=published, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://127\S+", line)))
            read_and_search(page, f"{url}/traces/-/traces")
        finally:
            server.terminate()
