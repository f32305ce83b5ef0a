"""Marking from a page, and finding by marks."""

import pytest
from bs4 import BeautifulSoup

from tests.snapshot.support import Snapshot, indexed
from tests.traces import Trace
from tests.web.client import HERE, with_token

SESSION = "/-/traces/session/claude/s1"
FORM = {"star": "1", "tags": "demo, <i>x</i>", "name": "Quokka hunt", "note": "<b>one</b>\r\ntwo"}


@pytest.fixture
def index(tmp_path):
    return indexed(tmp_path, Trace().ask("Why?").answer("The clock."), Trace("s2").ask("Other"))


def page(index, path, **options):
    return BeautifulSoup(with_token(index, "GET", path, **options).text, "html.parser")


def post(index, path, form, origin=HERE, **options):
    return with_token(index, "POST", path, headers={"origin": origin}, data=form, **options).status_code


def marks(index):
    return index.column("SELECT kind || ' ' || value FROM marks ORDER BY 1")


def test_a_session_is_marked_shown_and_selected(index):
    assert post(index, SESSION, FORM) == 302
    shown = page(index, SESSION)
    assert (shown.h1.text, shown.select_one(".note").text) == ("Quokka hunt", "<b>one</b>\ntwo")
    for query in "?tag=demo", "?starred=1":
        listed = page(index, f"/-/traces{query}")
        assert [title.text for title in listed.select("a.title")] == ["Quokka hunt"]
        assert [tag.text for tag in listed.select(".session .tag")] == ["<i>x</i>", "demo"]


def test_a_form_changes_only_what_was_changed_in_it(index):
    post(index, SESSION, FORM)
    was = page(index, SESSION).select_one("[name=was]")["value"]
    index.run("mark", "s1", "--tag", "since", "--note", "newer")
    assert post(index, SESSION, {"was": was, "tags": "Demo", "name": "", "note": FORM["note"]}) == 302
    assert marks(index) == ["note newer", "tag Demo", "tag since"]


def test_an_items_marks_show_in_the_transcript(index):
    item_id = index.items("s1")[-1]["item_id"]
    assert post(index, f"/-/traces/item/{item_id}", {"note": "The cause"}) == 302
    assert page(index, SESSION).select_one(f"#item-{item_id} .note").text == "The cause"


def test_only_the_owner_marks(index, tmp_path):
    snapshot = Snapshot(index, tmp_path / "out")
    assert post(index, SESSION, FORM, token=None) == 401
    assert post(index, SESSION, FORM, origin="http://127.0.0.1:9999") == 403
    assert post(snapshot, SESSION, FORM, is_snapshot=True) == 403
    assert page(index, SESSION).select("form.mark") and not page(snapshot, SESSION, is_snapshot=True).select(
        "form.mark"
    )
    assert marks(index) == marks(snapshot) == []
