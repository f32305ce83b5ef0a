"""What each Runtime tells of a model call, beside its tokens: branch, first Item, provider, tier and cost."""

from tests.adapters.runtimes import codex_lines as codex
from tests.adapters.runtimes import test_copilot as copilot
from tests.adapters.runtimes import test_gemini as gemini
from tests.adapters.runtimes import test_pi as pi
from tests.adapters.runtimes.claude_lines import Lines
from tests.support import append


def calls(traces, records, name="s.jsonl"):
    """Indexed a Record at a time, since a count and its Item can lie in different builds."""
    path = traces.write(name, [])
    for record in records:
        append(path, [record])
        traces.build()
    return traces.tuples(
        """SELECT t.text, m.git_branch, provider, tier, recorded_cost_usd
           FROM model_calls m JOIN _calls USING (record_id) LEFT JOIN timeline t ON t.item_id = m.item_id
           ORDER BY m.record_id"""
    )


def loop_branches(traces):
    return [loop["git_branch"] for loop in traces.loops()]


def test_claude(traces):
    lines = Lines(gitBranch="main")
    lines.user("Branch")
    lines.reply({"type": "thinking", "thinking": "Hm"}, None, "m1", output=1)
    lines.reply("First", None, "m1", output=9, usage={"service_tier": "standard"})
    lines.reply("Same count", None, "m1", output=9)
    lines.stamp["gitBranch"] = "ticket"
    lines.reply("Second", usage={"speed": "fast"})
    lines.turn("Work", "Third", gitBranch="HEAD")
    assert calls(traces, lines) == [
        ("Hm", "main", None, None, None),
        ("Second", "ticket", None, "fast", None),
        ("Third", "ticket", None, None, None),
    ]
    assert loop_branches(traces) == ["main", None]


def test_codex(traces):
    settings = {"model_provider_id": "azure", "service_tier": "priority"}
    records = [
        codex.header(git={"branch": "main"}, model_provider="openai"),
        *codex.turn(
            "a", *codex.ask("Go"), *codex.say("One", "commentary"), *codex.say("Two"), codex.tokens(10)
        ),
        codex.header(git={"branch": "ticket"}),
        codex.event("thread_settings_applied", thread_settings=settings),
        *codex.turn("b", *codex.ask("On"), *codex.say("Three"), codex.tokens(20, 30)),
    ]
    assert calls(traces, records) == [
        ("One", "main", "openai", None, None),
        ("Three", "ticket", "azure", "priority", None),
    ]
    assert loop_branches(traces) == ["main", "ticket"]


def test_copilot(traces):
    moved = copilot.event("session.context_changed", cwd="C:\\w\\other", branch="ticket")
    events = [
        copilot.ask("Go"),
        *copilot.turn(
            copilot.receipt(10, 1, modelProvider="openai"), copilot.reply("One", reasoningText="Hm")
        ),
        moved,
        copilot.ask("On"),
        *copilot.turn(copilot.receipt(20, 2), copilot.receipt(30, 3), copilot.reply("Two")),
    ]
    assert calls(traces, copilot.numbered(events)) == [
        ("Hm", "main", "openai", None, None),
        (None, "ticket", None, None, None),
        ("Two", "ticket", None, None, None),
    ]
    assert loop_branches(traces) == ["main", "ticket"]


def test_pi(traces):
    answer = pi.reply("One", provider="openrouter", usage=pi.USAGE | {"cost": {"total": 0.42}})
    summary = {"type": "compaction", "summary": "So far", "usage": pi.USAGE | {"cost": {"total": "free"}}}
    assert calls(traces, [pi.header(), *pi.entries(pi.user("Go"), answer, summary)]) == [
        ("One", None, "openrouter", None, 0.42),
        (None, None, "openrouter", None, None),
    ]


def test_gemini(traces):
    records = [
        gemini.header(),
        gemini.user("u", "Go"),
        gemini.reply("g", "One"),
        gemini.reply("g", "One", gemini.call()),
    ]
    assert calls(traces, records) == [("One", None, None, None, None)]
