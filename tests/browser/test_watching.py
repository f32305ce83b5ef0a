"""A page that stays open while the traces, and the server, change under it."""

import os
import random
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import visit
from tests.commands.test_serve import fake_browser, serving
from tests.index.building.test_follow import wait_for
from tests.traces import Trace

expect.set_options(timeout=20_000)
LIVE = "/session/claude/live"
# All that a page shows, but for the outline's mark of where its reader has scrolled to.
CONTENT = """page => page.getElementById("content").textContent
    + [...page.querySelectorAll("#content [class]")].map(element => `${element.id} ${element.className}`)"""
EQUALS_FRESH = f"""async newest => {{
    const fresh = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
    const [shown, wanted] = [document, fresh].map({CONTENT});
    return wanted.includes(newest) && shown === wanted;
}}"""


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return tmp_path_factory.mktemp("watched")


@pytest.fixture(scope="module")
def served(serve, traces):
    long = Trace("long")
    for number in range(150):
        long.ask(f"request {number}").shell(f"make t{number}", f"output {number}\n" * 200).answer("done")
    long.write(traces)
    live = Trace("live")
    for number in range(14):
        live.ask(f"request {number}").shell(f"make t{number}", "ok").answer("done")
    live.write(traces)
    return serve(traces), live


def late_failure(trace, chance):
    result = chance.choice([line for line in trace.lines[:8] if "tool_result" in str(line)])
    result["message"]["content"][0] |= {"is_error": True, "content": "Exit code 2\nit broke"}


def long_rewind(trace, chance):
    trace.ask("again").lines[-1]["parentUuid"] = trace.lines[chance.choice([3, 7])]["uuid"]


def edit_in_place(trace, chance):
    trace.lines[chance.choice([0, 4, 8])]["message"]["content"] = "other words"


def growth(trace, chance):
    trace.ask("more").shell("ls", "a.txt", chance.choice([0, 1])).answer("there")


def test_a_watched_page_equals_a_fresh_one(page, served, traces):
    address, trace = served
    visit(page, address, LIVE)
    chance, changes = random.Random(15), [late_failure, long_rewind, edit_in_place, growth, growth]
    chance.shuffle(changes)
    for number, change in enumerate(changes):
        change(trace, chance)
        trace.ask(f"change {number}").write(traces)
        wait_for(partial(page.evaluate, EQUALS_FRESH, f"change {number}"))


def test_back_and_reload_keep_the_place(page, served):
    visit(page, served[0], "/session/claude/long")
    call = page.locator(".step", has_text="make t130")
    wait_for(lambda: page.mouse.wheel(0, 100_000) or call.count())
    call.locator("summary").click()
    record = call.locator(".output").get_by_role("link", name="Record")
    record.evaluate("link => link.scrollIntoView({block: 'center'})")
    top = record.bounding_box()["y"]
    record.click()
    expect(page.get_by_text("verified", exact=True)).to_be_visible()
    for come_back in page.go_back, page.reload:
        come_back()
        wait_for(lambda: abs(record.bounding_box()["y"] - top) < 2)


class Neighbour(BaseHTTPRequestHandler):
    """Another server on this machine, which shows the cookies that it is sent."""

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"cookies: {self.headers['Cookie']}".encode())


@pytest.mark.skipif(os.name != "posix", reason="needs a shell script")
def test_from_an_empty_home_through_a_restart(page, faults, tmp_path):
    home, stopped = tmp_path / "home", page.locator("#stopped")
    opener, opened = fake_browser(tmp_path)
    with serving(home, BROWSER=opener) as server:
        page.goto(opened())
        expect(page.get_by_text("Demo data")).to_be_visible()
        trace = Trace("live").ask("my own words")
        trace.write(home / ".claude" / "projects" / "app")
        stopped.get_by_role("link", name="Leave the demo").click()
        page.get_by_role("link", name="my own words").click()
        page.wait_for_url(f"**{LIVE}")
    expect(stopped).to_contain_text("Start trace-index serve again")
    trace.answer("written meanwhile").write(home / ".claude" / "projects" / "app")
    with serving(home, "--port", server.port):
        expect(page.locator(".answer")).to_contain_text("written meanwhile")
        expect(stopped).to_be_empty()
        for bookmark in page.url, f"http://127.0.0.1:{server.port}/traces/-/traces{LIVE}":
            page.goto(bookmark)
            expect(page.locator(".answer")).to_be_visible()
        with HTTPServer(("127.0.0.1", 0), Neighbour) as neighbour, page.context.new_page() as tab:
            Thread(target=neighbour.serve_forever, daemon=True).start()
            cookies = tab.goto(f"http://127.0.0.1:{neighbour.server_port}/").text()
            neighbour.shutdown()
        assert "login" not in cookies and "token" not in cookies
        page.context.clear_cookies()
        expect(stopped).to_contain_text("Open the address that trace-index serve printed")
        page.reload()
        expect(page.get_by_role("heading", name="not logged in")).to_be_visible()
        page.goto("about:blank")  # or a request could fail after those below are excused
    faults[:] = [fault for fault in faults if "Failed to load resource" not in fault]
