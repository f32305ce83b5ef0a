"""A real browser on a real `trace-index serve`."""

import os
import re
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


# For a module only: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("There is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    """Fails its test on any console error, and on any request that would leave this machine."""
    faults = []

    def route(route):
        host = urlsplit(route.request.url).hostname
        if host in ("127.0.0.1", None) or host.endswith(".localhost"):
            return route.continue_()
        faults.append(route.request.url)
        return route.abort()

    context = browser.new_context(viewport={"width": 1280, "height": 800}, timezone_id="Asia/Tokyo")
    context.set_default_timeout(20_000)
    context.route("**", route)
    page = context.new_page()
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    yield page
    context.close()
    assert faults == []


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """`serve(*arguments)` gives the address that the command prints, token and all."""
    servers = []

    def serve(*arguments):
        index = tmp_path_factory.mktemp("served") / "traces.db"
        command = [
            sys.executable,
            "-m",
            "datasette_trace_index",
            "serve",
            "--no-open",
            "--port",
            "0",
            "--db",
            index,
        ]
        server = subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, encoding="utf-8")
        servers.append(server)
        return re.search(r"http://\S+", server.stdout.readline())[0]

    yield serve
    for server in servers:
        server.terminate()
        server.communicate()
