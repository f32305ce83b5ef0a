"""The Sessions page and the search page."""

from tests.traces import Trace
from tests.web.pages.reader import Reader, texts


def three():
    return (
        Trace("a", "/w/shop", "2026-03-01T09:00:00").ask("alpha cart").answer("ok", output=9000),
        Trace("b", "/w/blog", "2026-03-02T04:08:00").ask("beta").shell("make", "cart overflow", 1),
        Trace("c", "/w/shop", "2026-03-05T09:00:00").ask("gamma").answer("ok", model="unheard-of"),
    )


def test_a_row_tells_the_session_at_a_glance(read):
    assert texts(read(*three()).open("?tz=UTC"), ".sessions .session") == [
        "gamma Claude Code shop 5 Mar 2026, 09:00 5.0 s 1 Loop 2 Items unpriced",
        "beta Claude Code blog open 2 Mar 2026, 04:08 10 s 1 Loop 3 Items 1 failed <$0.01",
        "alpha cart Claude Code shop 1 Mar 2026, 09:00 5.0 s 1 Loop 2 Items $0.14",
    ]


def test_filters_and_order_stay_in_the_address(read):
    reader = read(*three())
    by_cost = reader.follow(reader.open("?project=shop").select_one(".order .price"))
    assert texts(by_cost, ".title") == ["alpha cart", "gamma"]
    assert texts(reader.follow(by_cost.select_one(".order .price")), ".title") == ["gamma", "alpha cart"]
    assert [texts(page, ".title") for page in reader.pages("?limit=2")] == [["gamma", "beta"], ["alpha cart"]]
    assert texts(reader.open("?runtime=pi"), ".empty h2") == ["No Session matches"]


def test_a_bar_of_the_chart_leads_to_its_day_in_the_readers_zone(read):
    reader = read(*three())
    bars = reader.open("?tz=America/Los_Angeles").select(".chart a")
    assert [bar["aria-label"] for bar in bars] == ["1 Mar 2026: 2", "5 Mar 2026: 1"]
    assert texts(reader.follow(bars[0]), ".title") == ["beta", "alpha cart"]


def test_the_list_shows_a_later_build(read, index, folder):
    reader = read(*three())
    for _ in range(6):  # once on each of Datasette's connections
        reader.open()
    Trace("d", start="2026-04-01T09:00:00").ask("delta").write(folder)
    index.build(folder)
    assert {texts(reader.open(), ".title")[0] for _ in range(6)} == {"delta"}


def test_subagents_and_forks_are_under_their_parent(demo):
    page = demo.open()
    assert sorted(texts(page, ".sessions summary")) == ["1 fork", "1 subagent", "1 subagent"]
    parent = next(
        session for session in demo.json(".json")["sessions"] if session["name"].startswith("Fix tide")
    )
    assert parent["total_cost_usd"] > parent["cost_usd"]
    row = page.select_one(f".session:has([href$='{parent['native_id']}'])")
    assert texts(row, ".price") == [f"${parent['total_cost_usd']:.2f}"]


def test_an_empty_index_says_what_to_do(index, folder):
    assert "trace-index build PATH" in Reader(index.build(folder).path).open().select_one(".empty").text


def test_hits_are_grouped_marked_and_counted(read):
    reader = read(*three())
    page = reader.open("/search?q=cart")
    assert texts(page, "main [role=status]") == ["2 hits"]
    assert texts(page, ".hits h2") == ["alpha cart", "beta"]
    assert texts(page, ".hit mark") == ["cart", "cart"]
    assert texts(reader.open("/search?q=cart&role=tools"), ".hits h2") == ["beta"]
    assert [hit["role"] for hit in reader.json("/search.json?q=cart")["results"]] == [
        "human.request",
        "tool.output",
    ]
    assert [len(page.select(".hit")) for page in reader.pages("/search?q=cart&limit=1")] == [1, 1]


def test_search_says_how_it_searched(read):
    reader = read(*three())
    assert "inside words" in reader.open("/search?q=verflo").select_one("main [role=status]").text
    assert "Not searched" in reader.open('/search?q=" AND (').select_one(".empty").text


def test_escapes_leave_no_litter_and_hide_no_word(read):
    said = "\x1b]0;title\x07\x1b[31merror\x1b[0m \u202eback"
    reader = read(Trace().ask(said).shell(f"echo {said}", f"1%\r{said}", 1).answer(said))
    found = reader.open("/search?q=error")
    assert len(found.select(".hit")) == 4
    for page in found, reader.open(), reader.open("/session/claude/s1"), reader.open("/item/3"):
        assert "error" in page.text
        assert not [litter for litter in ("\x1b", "[31m", "0;title", "\u202e") if litter in page.text]
