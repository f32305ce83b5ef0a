"""What a reader does, in a browser."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.conftest import visit
from tests.support import append
from tests.traces import Trace
from tests.web.pages.test_hostile import hostile_trace

expect.set_options(timeout=20_000)
FIX = "Fix tide times after the clock change"
UNFOLD = "document.querySelectorAll('#entries details').forEach(fold => fold.open = true)"


@pytest.fixture(scope="module")
def demo(serve):
    return serve("--demo")


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traces")
    long = Trace("long")
    for number in range(150):
        output = "filler\n" * 900 + "a needle\n" + "filler\n" * 900 if number in (1, 140) else "ok"
        long.ask(f"request {number}").shell(f"make t{number}", output, int(number in (2, 130))).answer(
            f"done {number}"
        )
    long.write(folder)
    hostile_trace().write(folder)
    return folder


@pytest.fixture(scope="module")
def served(serve, traces):
    return serve(traces)


def violations(page):
    found = Axe().run(page).response["violations"]
    return [(page.url, each["id"], [node["html"][:200] for node in each["nodes"][:3]]) for each in found]


def test_from_the_list_to_a_record_and_back(page, demo):
    page.goto(demo)
    expect(page.get_by_text("Demo data")).to_be_visible()
    page.get_by_role("link", name=FIX).click()
    expect(page.locator(".request time").first).to_have_text("18:12")  # in the browser's zone
    assert page.locator(".request img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    page.locator(".entry.request").first.get_by_role("link", name="structural").click()
    page.get_by_role("link", name=re.compile(r"^Record \d")).first.click()
    expect(page.get_by_text("verified", exact=True)).to_be_visible()
    page.get_by_role("link", name="in the transcript").click()
    expect(page.locator(".target")).to_contain_text("Brest's tide table")


def test_a_subagent_unfolds_at_its_delegation(page, demo):
    page.goto(demo)
    page.get_by_role("link", name=FIX).click()
    page.locator(".subagent summary").first.click()
    expect(page.locator(".nested .answer")).to_contain_text("two conversions")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 1280), ("light", 375)])
def test_pages_are_accessible_and_fit_the_screen(page, demo, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(demo)
    root = page.url.partition("?")[0]
    sessions = page.locator(".sessions > li > .session .title").evaluate_all(
        "links => links.map(link => link.href)"
    )
    paths = [
        "",
        "/search",
        "/search?q=tide",
        "/item/1",
        "/record/1",
        "/files?path=table.py",
        "/usage",
        "/queries",
    ]
    faults = []
    for address in [*(root + path for path in paths), *sessions[-3:], f"{sessions[-1]}?q=offset"]:
        page.goto(address)
        page.evaluate(UNFOLD)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        faults += violations(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, address
    page.keyboard.press("?")
    expect(page.get_by_text("Next or previous failure")).to_be_visible()
    assert faults + violations(page) == []


def test_from_a_search_to_the_marked_word(page, served):
    page.goto(served)
    page.keyboard.press("s")
    page.keyboard.type("needle\n")
    page.locator(".hit").first.click()
    expect(page.locator(".target .body mark")).to_be_in_viewport()
    count = page.locator(".find [role=status]")
    other = {"1 of 2": "2 of 2", "2 of 2": "1 of 2"}[count.inner_text()]
    page.keyboard.press("n")
    expect(count).to_have_text(other)
    expect(page.locator(".target .body mark")).to_be_in_viewport()


def test_keys_move_unfold_and_find_failures_across_pages(page, served):
    visit(page, served, "/session/claude/long")
    target = page.locator(".target")
    for key in "JJjo":
        page.keyboard.press(key)
    expect(target).to_contain_text("a needle")  # fetched on unfolding
    for subject in ("make t2", "make t130", "make t2"):
        page.wait_for_load_state()
        page.keyboard.press("e")
        expect(target.locator(".subject")).to_have_text(subject)
        expect(target).to_be_in_viewport()
    page.wait_for_load_state()
    page.keyboard.press("f")
    expect(page.locator(".step")).to_have_count(0)
    expect(page.locator(".answer").first).to_contain_text("done 0")


def test_a_permalink_lands_without_a_script(browser, served):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        visit(page, served, "/session/claude/long")
        page.locator("#outline a", has_text="request 90").click()
        expect(page.locator(".target")).to_contain_text("request 90")
        expect(page.locator(".target")).to_be_in_viewport()


def test_scrolling_joins_the_pages_without_gap_or_repeat(page, served):
    visit(page, served, "/session/claude/long?from=301")
    while page.locator("[rel=prev]").count():
        entries = page.locator(".entry").count()
        page.locator("[rel=prev]").click()
        expect(page.locator(".entry")).not_to_have_count(entries)
    while page.locator("[rel=next]").count():
        page.mouse.wheel(0, 100_000)
        page.wait_for_timeout(50)
    assert page.locator(".request .body").all_inner_texts() == [f"request {number}" for number in range(150)]
    assert page.locator(".loop > span").all_inner_texts() == [f"Loop {number + 1}" for number in range(150)]


def test_a_live_session_grows(page, serve, folder):
    trace = Trace("live").ask("start").shell("make", "broke", 2)
    *begun, output = trace.lines
    trace.lines = begun
    path = trace.write(folder)
    visit(page, serve(folder), "/session/claude/live")
    page.locator(".step summary").click()
    expect(page.locator(".step")).to_contain_text("no result")
    trace.lines.append(output)
    append(path, trace.answer("gave up").ask("try again").lines[-3:])
    expect(page.locator(".entry > .body")).to_have_text(["start", "gave up", "try again"])
    expect(page.locator(".failed details[open] .output")).to_contain_text("broke")
    expect(page.locator("#outline .request")).to_have_text(["start", "try again"])
    expect(page.locator("#failure")).to_contain_text("1 failed")


def test_a_hostile_trace_stays_text(page, served):
    visit(page, served, "/search?q=pwned")
    page.locator(".hit").first.click()
    page.wait_for_load_state()
    page.evaluate(UNFOLD)
    expect(page.locator("[data-body]")).to_have_count(0)
    expect(page.locator(".entry.request").first).to_contain_text("<script>pwned()</script>")
    expect(page.locator("main :is(img, script, pwned)")).to_have_count(0)


def test_a_reader_far_down_a_transcript_sees_whose_it_is(page, served):
    visit(page, served, "/session/claude/long")
    name = page.get_by_role("link", name="↑ request 0")
    expect(name).to_be_hidden()
    page.mouse.wheel(0, 2000)
    expect(name).to_be_visible()
    for width in 1300, 1000:
        page.set_viewport_size({"width": width, "height": 700})
        assert name.bounding_box()["width"] < page.locator("#outline").bounding_box()["width"]
    name.click()
    expect(page.get_by_role("heading", level=1)).to_be_in_viewport()


@pytest.mark.parametrize("width", [390, 830, 900, 1300])
def test_the_bar_shows_every_page_at_any_width(page, demo, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(demo)
    assert page.locator(".bar nav").evaluate("nav => nav.scrollWidth <= nav.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
