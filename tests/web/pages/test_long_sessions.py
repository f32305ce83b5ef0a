"""A huge Session comes in bounded pages, and every link into it lands."""

import pytest

from tests.support import Index
from tests.traces import Trace
from tests.web.pages.reader import Reader, item_ids, texts

LOOPS = 400
MANY, ONE = "/session/claude/many", "/session/claude/one"


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    many, one, wide = Trace("many"), Trace("one").ask("keep going"), Trace("wide")
    for number in range(LOOPS):
        many.ask(f"request {number}").shell(f"make t{number}", "ok", int(number in (5, 390))).answer("done")
    for number in range(2000):
        one.shell(
            f"step {number}", "filler line\n" * 4000 + "a needle here" if number in (900, 1900) else "ok"
        )
    for _ in range(30):
        wide.ask('"<&>" ' * 10_000).answer("|a|b|\n|-|-|\n" + "|||\n" * 15_000).shell(
            "x", "\x1b[31ma\x1b[32mb" * 5000
        )
    for trace in many, one, wide:
        trace.write(folder / "traces")
    return Index(folder / "traces.db").build(folder / "traces")


@pytest.fixture(scope="module")
def reader(index):
    return Reader(index.path)


@pytest.mark.parametrize("session", ["many", "one", "wide"])
def test_the_first_page_is_small(reader, session):
    page = reader.open(f"/session/claude/{session}")
    assert page.size < 500_000
    assert page.select(".entry") and page.select("[rel=next]")
    assert len(page.select("#outline li")) <= 100


def test_pages_hold_each_item_once_in_both_directions(reader, index):
    ids = index.column(
        "SELECT item_id FROM timeline JOIN sessions USING (session_id) WHERE native_id = 'many' ORDER BY position"
    )
    assert [item_id for page in reader.pages(MANY) for item_id in item_ids(page)] == ids
    backwards = list(reader.pages(f"{MANY}?before={len(ids)}", "prev"))
    assert [item_id for page in backwards[::-1] for item_id in item_ids(page)] == ids


def test_a_hit_deep_in_a_fold_opens_unfolded_and_marked(reader):
    page = reader.follow(reader.open("/search?q=needle").select_one(".hit"))
    assert texts(page, ".target[autofocus] > details[open] mark") == ["needle"]
    assert page.size < 500_000


def test_find_goes_through_folds_and_pages(reader):
    page, visited = reader.open(f"{ONE}?q=NEEDL"), []
    for _ in range(3):
        visited += zip(texts(page, ".find span"), texts(page, ".target .subject"), strict=True)
        page = reader.follow(page.select_one("[aria-label='Next match']"))
    assert visited == [("1 of 2", "step 900"), ("2 of 2", "step 1900"), ("1 of 2", "step 900")]
    assert texts(reader.open(f"{ONE}?q=absent"), ".find span") == ["0 found"]


def test_a_long_body_is_behind_a_plain_link(reader):
    page = reader.open(f"{ONE}?from=1801")
    assert "filler" not in page.text
    assert "a needle here" in reader.follow(page.select_one("[data-body]")).text


def test_the_next_failure_is_found_across_pages(reader):
    page, visited = reader.open(MANY), []
    for _ in range(3):
        page = reader.follow(page.select_one("#failure"))
        visited += texts(page, ".target .subject")
    assert visited == ["make t5", "make t390", "make t5"]


def test_the_outline_turns_to_every_loop(reader):
    page, requests = reader.open(MANY), []
    while True:
        requests += texts(page, "#outline .request")
        later = [link for link in page.select(".turn") if "Later" in link.text]
        if not later:
            break
        page = reader.follow(later[0])
    assert requests == [f"request {number}" for number in range(LOOPS)]
    last = reader.follow(page.select("#outline li a")[-1])
    assert texts(last, ".target .body") == texts(last, "#outline .request")[-1:] == ["request 399"]


def test_the_tallies_of_a_long_session_come_on_request(reader):
    page = reader.open(ONE)
    assert texts(page, ".tally") == [""]
    assert texts(reader.follow(page.select_one(".turn")), ".tally")[0].startswith("2,000 calls")
