"""Real browsers on a real `trace-index serve`."""

import os
import re
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest


def installed(*names):
    """The first of these programs that is on PATH. With none, the test is skipped, except in CI."""
    for found in filter(None, map(shutil.which, names)):
        return found
    return (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"There is no {names[0]} on PATH")


# For a module only: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser():
    chromium = installed("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def faults():
    """What went wrong in the page. A test that causes some takes them out."""
    return []


@pytest.fixture
def page(browser, faults):
    """Fails its test on any console error, and on any request that would leave this machine."""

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


def visit(page, address, path):
    """Log in at the printed address, and go on to one of our pages."""
    page.goto(address)
    page.wait_for_url("**/-/traces")
    page.goto(page.url + path)
