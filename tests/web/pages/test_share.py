"""The Share page, and who may post to it."""

import asyncio

import pytest

from datasette_trace_index import TraceIndex
from tests.snapshot.conftest import remembered  # noqa: F401
from tests.snapshot.support import Snapshot, indexed
from tests.traces import Trace
from tests.web import client
from tests.web.client import HERE

PAGE = "/-/traces/share/claude/s1"
FORM = {"remove": "Zorblax", b"jo@mail.org".hex(): "keep"}


@pytest.fixture
def private(tmp_path):
    return indexed(
        tmp_path, Trace().ask("<b>Zorblax</b> wrote to jo@mail.org").shell("ls", "a").answer("done")
    )


def served(index, method, query="", **options):
    return client.with_token(index, method, PAGE + query, **options)


def is_decided(private):
    return TraceIndex(private.path).redact(["Zorblax jo@mail.org"]) == ["REDACTED_SECRET_1 jo@mail.org"]


def test_it_shows_each_value_in_its_context_and_gives_the_short_form(private):
    assert "&lt;b&gt;Zorblax&lt;/b&gt; wrote to <mark>jo@mail.org</mark>" in served(private, "GET").text
    short = served(private, "GET", "?part=answers&loops=1&as=markdown").text
    assert ("REDACTED_EMAIL" in short.replace("\\", ""), "done" in short, "**Bash**" in short) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("token", "origin", "status"),
    [
        ("cookie", HERE, 302),
        ("header", None, 302),
        ("cookie", "http://127.0.0.1:9999", 403),
        ("cookie", "null", 403),
        ("cookie", None, 403),
        (None, HERE, 401),
    ],
)
def test_a_decision_needs_the_token_and_our_own_page(private, token, origin, status):
    response = served(private, "POST", token=token, headers=origin and {"origin": origin}, data=FORM)
    assert (response.status_code, is_decided(private)) == (status, status == 302)


def test_a_snapshot_a_received_index_and_plain_datasette_take_none(private, tmp_path):
    snapshot = Snapshot(private, tmp_path / "out")
    received = type(private)(tmp_path / "received.db")
    received.path.write_bytes(private.path.read_bytes())
    for index in (snapshot, received):
        response = served(index, "POST", headers={"origin": HERE}, is_snapshot=index is snapshot, data=FORM)
        assert response.status_code == 403
    plain = client.Site(private.path)
    assert "Save decisions" not in plain.get(PAGE).text
    posted = plain.datasette.client.post(f"/index{PAGE}", data=FORM, headers={"origin": "http://localhost"})
    assert asyncio.run(posted).status_code == 403
    assert not is_decided(private)
