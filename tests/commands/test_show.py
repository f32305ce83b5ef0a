import json

import pytest

from tests.support import Index
from tests.traces import Trace


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("show")
    trace = Trace("abc1").ask("build it").say("starting")
    trace.shell("make", "\x1b]0;title\x07\x1b[31merror\x1b[0m\rover\u202e").answer("built").write(folder)
    Trace("abd2").ask("other").answer("ok").write(folder)
    return Index(folder / "traces.db").build(folder)


def test_output_is_shown_without_its_escapes(index):
    assert "```text\nerror\nover<U+202E>\n```" in index.run("show", "abc").stdout


@pytest.mark.parametrize(
    ("options", "roles"),
    [
        (["--answers"], ["human.request", "agent.final_answer"]),
        (["--no-tool-output", "--offset", 2], ["agent.tool_call.shell", "agent.final_answer"]),
    ],
)
def test_less_detail(index, options, roles):
    shown = json.loads(index.run("show", "abc", *options, "--json").stdout)
    assert [item["semantic"]["role"] for item in shown["items"]] == roles
    text = index.run("show", "abc", *options).stdout
    assert "> built" in text and "error" not in text and "starting" not in text


def test_around_an_item(index):
    call = index.items("abc1")[2]["item_id"]
    result = index.run("show", "abc", "--around", call, "--limit", 3)
    assert [part in result.stdout for part in ("> build it", "starting", "make", "error", "built")] == [
        0,
        1,
        1,
        1,
        0,
    ]
    assert "--offset 4" in result.stderr
    assert "Show that one: abc1" in index.run("show", "abd", "--around", call).stderr


@pytest.mark.parametrize(("typed", "cause"), [("ab", "claude/abd2"), ("zz", "no Session 'zz'")])
def test_no_single_session(index, typed, cause):
    result = index.run("show", typed)
    assert (result.exit_code, result.stdout) == (1, "") and cause in result.stderr


def test_html(index):
    page = index.run("show", "abc", "--html").stdout
    assert page.lower().startswith("<!doctype html") and "build it" in page and "/home/dev" not in page
    assert index.run("show", "abc", "--html", "--json").exit_code == 2
