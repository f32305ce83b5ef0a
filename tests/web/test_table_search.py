"""Datasette's own search box and database page, on a trace index."""

import json
import re

import pytest
from bs4 import BeautifulSoup

from tests.support import Index
from tests.traces import Trace
from tests.web.client import Site


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searched")
    Trace("s1").ask("a malformed 配置文件").shell("cat src/a.py", "fine").answer("done").write(folder)
    Trace("s2").ask("something else").write(folder)
    return Index(folder / "traces.db").build(folder).path


@pytest.fixture(scope="module")
def site(built):
    return Site(built)


@pytest.mark.parametrize(
    ("path", "column", "found"),
    [
        ("timeline.json?_search=malformed", "role", ["human.request"]),
        ("timeline.json?_search=配置", "role", ["human.request"]),
        ("timeline.json?_search=%22", "role", []),
        ("shell_commands.json?_search=src/a.py", "program", ["cat"]),
        ("sessions.json?_search=else", "native_id", ["s2"]),
    ],
)
def test_the_search_box_finds_rows(site, path, column, found):
    assert [row[column] for row in site.json(f"/{path}&_shape=array")] == found


def test_the_word_index_leads_to_a_page_with_the_text(site):
    page = BeautifulSoup(site.get("/item_search?_search=malformed").text, "html.parser")
    assert page.select_one("#_search")["value"] == "malformed"
    (row,) = page.select("tbody tr")
    assert "a malformed" in row.text


def test_searching_needs_leave_to_read_the_text(built):
    site = Site(built, rules={"databases": {"traces": {"tables": {"blobs": {"allow": False}}}}})
    assert [site.get(path).status_code for path in ("/sessions", "/sessions?_search=else")] == [200, 403]


def test_the_database_page_opens_with_the_relations_and_a_query_that_runs(site):
    page = BeautifulSoup(site.get("").text, "html.parser")
    assert page.h2.text == "Relations" and page.select_one(".ti-relations a").text == "sessions"
    assert "something else" in site.get("", params={"sql": page.textarea.text}).text


def test_datasette_search_all_searches_the_timeline(built, tmp_path):
    """The plugin's page is a template that is given the tables which it found."""
    (tmp_path / "search_all.html").write_text(
        "{% block a %}<i>{{ searchable_tables_json|safe }}</i>{% endblock %}"
    )
    site = Site(built, template_dir=str(tmp_path))
    html = site.render("search_all.html", searchable_tables=[{"table": "theirs"}])
    theirs, ours = json.loads(re.search("<i>(.*)</i>", html)[1])
    assert theirs == {"table": "theirs"}
    assert len(site.follow(f"{ours['url_json']}?_search=malformed").json()["rows"]) == 1
