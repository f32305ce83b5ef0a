"""What pages say while `serve` builds behind them."""

from bs4 import BeautifulSoup

from datasette_trace_index.index.building.background import Following
from datasette_trace_index.web.served import SERVING, Serving
from tests.web.client import Site


def test_totals_are_marked_as_incomplete_until_the_build_is_done(demo_index, monkeypatch):
    following = Following(say=print, on_first_build=print)
    monkeypatch.setattr(SERVING, "get", lambda datasette: Serving(None, following, verdicts=None))
    site = Site(demo_index)

    def marks():
        usage = BeautifulSoup(site.get("/-/traces/usage").text, "html.parser")
        return [
            "Indexing, 40%" in usage.select_one("#notices").text,
            usage.main.has_attr("data-incomplete"),
            "incomplete" in site.json("/-/traces.json"),
            "Indexing, 40%" in site.get("/cost_by_model").text,
        ]

    following.progressed(40)
    assert marks() == [True] * 4
    following.built(None)
    assert marks() == [False] * 4
