"""One Session as a file."""

import pytest

from tests.traces import Trace

from .made_up import Secrets
from .support import indexed

PASSWORD = Secrets(1).password()


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    trace = Trace().ask("first request").shell("env", f"DB_PASSWORD={PASSWORD}").answer("first answer")
    trace.ask("second request").shell("make", "a line\n" * 50_000 + "the failure").answer(
        f"I used {PASSWORD}"
    )
    fork = trace.fork("fork").ask("the fork asks")
    return indexed(tmp_path_factory.mktemp("shared"), trace, fork, trace.subagent("a1").ask("the task"))


def test_the_short_form_has_requests_and_answers_without_the_secrets_of_the_rest(private):
    text = private.run("show", "s1", "--redacted", "--answers").stdout
    assert all(
        words in text for words in ("first request", "I used REDACTED", "has 4 of the Session's 8 Items")
    )
    assert not any(words in text for words in (PASSWORD, "make", "the task"))


def test_some_loops(private):
    html = private.run("show", "s1", "--html", "--loops", "2").stdout
    assert all(words in html for words in ("second request", "I used REDACTED_SECRET_1", "4 not chosen"))
    assert not any(words in html for words in ("first request", "first answer", "DB_PASSWORD", "the task"))


@pytest.mark.parametrize(
    ("loops", "message"), [("1-999999999", "no Loop 3"), ("2-1", "Cannot read"), ("x", "Cannot read")]
)
def test_loops_that_it_does_not_have(private, loops, message):
    assert message in private.run("show", "s1", "--html", "--loops", loops).stderr


def test_a_long_output_keeps_its_end(private):
    html = private.run("show", "s1", "--html").stdout
    assert ("bytes left out" in html, "the failure" in html) == (True, True)


def test_a_fork_says_what_it_leaves_out(private):
    html = private.run("show", "fork", "--html").stdout
    assert "8 inherited from a Session that is not included" in html
