"""A quotation loses the secrets that other texts give away, though few of those are read."""

import json
from base64 import b64encode
from urllib.parse import quote

import pytest

from datasette_trace_index.api import TraceIndex
from datasette_trace_index.index.publishing.session_texts import texts_of_session
from datasette_trace_index.snapshot import screen
from datasette_trace_index.snapshot.clues import Clues, Texts
from tests.snapshot.support import indexed
from tests.traces import Trace

# Each stands among other words, where only the call that printed it, or its own line, says what it is.
GIVEN_AWAY = {
    "plum-tiger-okapi-fern": "sshpass -p {} ssh pi@shop",
    "gumball": "mysql -u admin -p{} shop",
    "blue-server-edge-77": "psql postgres://app:{}@db/shop",
    "paper": "sshpass -p {} ssh pi@shop",
    "tidepool": "DB_PASSWORD={} ./start",  # which many texts have before
    "walrus & grün 12": "./start --password '{}'",
}
LONG = [value for value in GIVEN_AWAY if len(value) > 8]
SPELLINGS = {
    "glued": lambda value: f"-x{value}y",
    "upper case": str.upper,
    "in a URL": lambda value: f"q={quote(value)}&a",
    "in JSON": lambda value: json.dumps(f"\n{value}"),
    "in Base64": lambda value: b64encode(f"bob:{value}".encode()).decode(),
    "coloured": lambda value: f"{value[:3]}\x1b[1m{value[3:]}",
    "cut": lambda value: f"{value[:9]}…",
    "cut before": lambda value: f"…{value[-6:]}",
}
FILLER = [f"Step {number}: the tidepool tests pass" for number in range(30)]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    leaky = Trace("leaky").ask("Start the shop")
    for line in FILLER:
        leaky.say(line)
    for value, command in GIVEN_AWAY.items():
        leaky.shell(command.format(value))
    leaky.shell("cat admin_password.txt", "light")
    leaky.tool("mcp__browser__fill", {"selector": "#password", "value": "sunshine"})
    return indexed(tmp_path_factory.mktemp("screen"), leaky, Trace("other").ask("Open the shop"))


def redacted(index, text, session="leaky"):
    """By a screen that has read nothing before."""
    screen._session_search.cache_clear()
    with TraceIndex(index.path) as traces, traces.reading() as db:
        return screen.Screen(db, keep_paths=True).redact(text, [traces.session(session).session_id])


@pytest.fixture
def own_session_only(monkeypatch):
    monkeypatch.setattr(screen, "_ODD_WORDS", 0)


@pytest.mark.parametrize("value", [*GIVEN_AWAY, "light", "sunshine"])
def test_a_bare_secret_goes(index, own_session_only, value):
    assert value in redacted(index, f"I tried {value} there", "other")
    assert redacted(index, f"I tried {value} there").replace("_1", "") == "I tried REDACTED_SECRET there"


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("value", LONG)
def test_so_it_does_in_another_spelling(index, own_session_only, value, spelling):
    assert "REDACTED_SECRET" in redacted(index, f"I tried {SPELLINGS[spelling](value)} there")


def test_so_it_does_at_the_end_of_a_long_quotation(index):
    assert redacted(index, "and so on " * 900 + "gumball").endswith("on REDACTED_SECRET")


def test_an_odd_one_goes_from_other_sessions_too(index):
    assert (
        redacted(index, "I tried plum-tiger-okapi-fern there", "other") == "I tried REDACTED_SECRET_1 there"
    )


@pytest.mark.parametrize(
    "escape", [r"\ud83d", r"\u0000", "%00", "%22", "&#x1b;", "&#" + "9" * 5000, "\ud83d"], ids=range(7)
)
def test_an_odd_word_may_spell_any_character(index, escape):
    assert redacted(index, f"I tried 4821{escape}7731 there").endswith(" there")


def test_only_texts_that_share_a_clue_are_read(index):
    with TraceIndex(index.path) as traces, traces.reading() as db:
        texts = dict(texts_of_session(db, traces.session("leaky").session_id))

    def read_for(quotation):
        return [texts[item_id].decode() for item_id in sorted(Texts(texts.items()).sharing(Clues(quotation)))]

    assert read_for("What of the walk?") == []
    *said, assigning = read_for(FILLER[25])
    assert said == [*FILLER[:5], FILLER[25]] and "DB_PASSWORD=tidepool" in assigning
