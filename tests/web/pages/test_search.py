from tests.index.reading.test_fitting import traces
from tests.traces import Trace
from tests.web.pages.reader import texts


def test_a_best_fit_opens_at_its_item_with_its_words_marked(read):
    reader = read(*traces())
    page = reader.open("/search?q=flickering+debouncing")
    assert texts(page, ".hit small") == ["best fit"]
    opened = reader.open(page.select_one(".hit")["href"].partition("/-/traces")[2])
    assert texts(opened, "#entries mark") == ["flickered", "debounced"]
    assert not reader.open("/search?q=flickering+debouncing&exact=1").select(".hit")


def test_a_sessions_page_lists_related_ones(read):
    reader = read(*traces(), Trace("plot", cwd="/w/sea").ask("plot the harbour tide tables"))
    assert texts(reader.open("/session/claude/plot"), ".related .request") == [
        "import the harbour tide tables"
    ]
