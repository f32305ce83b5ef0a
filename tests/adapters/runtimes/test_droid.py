import json

import pytest

from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.runtimes.droid.adapter import Droid
from datasette_trace_index.sources.streams import zstd
from tests.adapters.runtimes.droid_lines import (
    MAIN,
    OTHER,
    call,
    header,
    numbered,
    outcome,
    reply,
    result,
    user,
)


def write_settings(traces, id, output, **members):
    tokens = {"inputTokens": 5, "cacheReadTokens": 20, "cacheCreationTokens": 3, "thinkingTokens": 2}
    traces.write(
        f"-w/{id}.settings.json", json.dumps({"tokenUsage": tokens | {"outputTokens": output}, **members})
    )


@pytest.fixture
def built(traces):
    def build(*bodies, **described):
        traces.write(f"-w/{MAIN}.jsonl", [header(**described), *numbered(*bodies)])
        traces.build()
        assert check_adapter(Droid, sorted(traces.root.rglob("*.jsonl")), mutations=15) == []
        return traces

    return build


def test_a_turn(built):
    state = (
        "<system-reminder>\n% git status --short --branch\n## fix/a.b...origin/fix/a.b\n</system-reminder>"
    )
    index = built(
        user(state, visibility="llm_only"),
        user("Run @Makefile", "Contents of /w/Makefile (lines 1-1 of 1):\nall:"),
        reply(
            {"type": "thinking", "thinking": "Hm"},
            "Running.",
            *call("Execute", command="make")["message"]["content"],
        ),
        result("[Process exited with code 9]\n\n[Process exited with code 2]", is_error=True),
        {"type": "todo_state"},
        reply("It fails."),
        outcome("completed"),
        title="The build",
    )
    assert index.tuples("SELECT runtime, name, working_directory, git_branch FROM sessions") == [
        ("droid", "The build", "/w", "fix/a.b")
    ]
    assert [role for role, _ in index.said()] == [
        "runtime.context",
        "human.request",
        "runtime.context",
        "agent.reasoning",
        "agent.commentary",
        "agent.tool_call.shell",
        "tool.output",
        "agent.final_answer",
    ]
    assert index.said()[1] == ("human.request", "Run @Makefile")
    assert index.tuples("SELECT program, exit_code, failed FROM shell_commands") == [("make", 2, 1)]
    assert index.loops()[0]["model"] == {"id": "claude-sonnet-4-5", "effort": "high"}


def test_outcomes_stated_and_not(built):
    index = built(
        *[user("a"), reply("no outcome follows")],
        *[user("b"), reply("cut short"), outcome("cancelled")],
        *[user("c"), outcome("model_rate_limited")],
        *[user("d"), call("LS"), result("x"), user("Request interrupted by user", visibility="llm_only")],
        *[user("e"), call("LS"), result("x"), user("and this")],
    )
    assert index.outcomes() == ["completed", "interrupted", "failed", "interrupted", None]
    assert index.column("SELECT text FROM timeline WHERE role = 'agent.final_answer'") == [
        "no outcome follows"
    ]
    assert index.said()[-1] == ("human.steering", "and this")
    assert index.sessions()[MAIN]["name"] == "a"


def test_a_request_after_a_cancelled_tool_is_no_steering(built):
    index = built(user("a"), call("LS"), result("Error: Tool execution cancelled by user"), user("b"))
    assert index.outcomes() == ["interrupted", None]


def test_tokens_are_the_settings_files_and_follow_it(traces, built):
    tokens = "SELECT loop_id, model, input, cached, cache_write, output, reasoning FROM model_calls"
    write_settings(traces, MAIN, 10, providerLock="anthropic")
    index = built(user("a"), reply("b"), user("c"), reply("d"))
    assert index.tuples(tokens) == [(None, "claude-sonnet-4-5", 28, 20, 3, 10, None)]
    write_settings(traces, MAIN, 700, providerLock="openai")
    traces.build()
    assert index.tuples(tokens) == [(None, "claude-sonnet-4-5", 28, 20, 3, 700, 2)]


def test_the_totals_of_two_models_have_no_price(traces, built):
    write_settings(traces, MAIN, 10)
    index = built(user("a"), reply("b"), user("c"), reply("d", model="gpt-5"))
    assert index.tuples("SELECT model, output, cost_usd FROM model_calls") == [(None, 10, None)]


def test_a_fork_counts_its_copies_once(traces, built):
    turn = [user("a"), reply("b")]
    forked = header(OTHER, parent=MAIN, forkedAtMessageId="m1")
    traces.write(
        f"-w/{OTHER}.jsonl", [forked, *numbered(*turn), *numbered(user("c"), reply("d"), prefix="f")]
    )
    write_settings(traces, MAIN, 10)
    write_settings(traces, OTHER, 40)
    index = built(*turn)
    assert index.sessions()[OTHER]["forked_from"]["native_id"] == MAIN
    assert [loop["inherited"] for loop in index.loops(OTHER)] == [1, 0]
    assert index.value("SELECT sum(output) FROM model_calls") == 50


@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_compacted_session_leaves_out_the_tokens_that_it_took_over(traces, built, is_compressed):
    summary = {"type": "compaction_state", "summaryKind": "llm_summary", "summaryText": "So far."}
    path = traces.write(
        f"-w/{OTHER}.jsonl",
        [header(OTHER, parent=MAIN), summary, *numbered(user("c"), reply("d"), prefix="f")],
    )
    if is_compressed:
        path.write_bytes(zstd.compress(path.read_bytes()))
        path.rename(f"{path}.zst")
    write_settings(traces, MAIN, 10)
    write_settings(traces, OTHER, 40)
    index = built(user("a"), reply("b"))
    assert index.said(OTHER)[0] == ("runtime.compaction_summary", "So far.")
    assert index.tuples("SELECT output, is_lower_bound FROM model_calls ORDER BY output") == [
        (10, 0),
        (30, 1),
    ]


@pytest.mark.parametrize(
    "answers",
    [
        [result(f"session_id: {OTHER}\nSeen.", is_error=False)],
        [
            result(f"Task launched in background.\ntask_id: {OTHER}"),
            user(
                f'Background task completed.\ntask_id: {OTHER}\noutput: Seen.\n\nBackground task "x" just completed.'
            )
            | {"id": "task-completion:1"},
        ],
    ],
)
def test_a_subagent_is_linked_and_reports(traces, built, answers):
    called = header(OTHER, callingSessionId=MAIN, callingToolUseId="c")
    traces.write(f"-w/{OTHER}.jsonl", [called, *numbered(user("Look"), reply("Seen."), prefix="s")])
    index = built(user("a"), call("Task", prompt="Look"), *answers)
    subagent = index.sessions()[OTHER]
    assert subagent["delegated_from"]["native_id"] == MAIN
    assert [value["child_session_id"] for value in index.values("agent.delegation")] == [
        subagent["session_id"]
    ] * 2
    assert index.said(MAIN)[-1] == ("subagent.report", "Seen.")
    assert index.values("subagent.report")[0]["source_session_id"] == subagent["session_id"]


def test_edits(built):
    changed = [{"type": kind, "content": "x", "lineNumber": {}} for kind in ("removed", "added") * 2]
    patch = "*** Begin Patch\n*** Add File: /w/c\n+z\n*** End Patch"
    index = built(
        user("a"),
        *[call("Create", file_path="/w/a", content="x\ny\n"), result('{"success": true}')],
        call("Edit", file_path="/w/b", old_str="x", new_str="y", change_all=True),
        result(json.dumps({"success": True, "file_path": "/w/b", "diffLines": changed})),
        *[call("ApplyPatch", input=patch), result("Error: it exists", is_error=True)],
    )
    assert index.tuples("SELECT resolved_path, added, removed, failed FROM edits ORDER BY item_id") == [
        ("/w/a", 2, 0, 0),
        ("/w/b", 2, 2, 0),
        ("/w/c", 1, 0, 1),
    ]


def test_a_trace_without_its_header_is_named_by_its_file(traces):
    write_settings(traces, MAIN, 10)
    traces.write(f"-w/{MAIN}.jsonl", numbered(user("a"), reply("b")))
    traces.build()
    assert traces.tuples("SELECT runtime, native_id FROM sessions") == [("droid", MAIN)]


def test_the_root_follows_the_variable(monkeypatch, tmp_path):
    monkeypatch.setenv("FACTORY_HOME_OVERRIDE", str(tmp_path))
    assert Droid.roots() == [tmp_path / ".factory" / "sessions"]
