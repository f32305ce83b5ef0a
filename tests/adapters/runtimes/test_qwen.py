import json

import pytest

from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.runtimes.qwen.adapter import Qwen
from tests.adapters.runtimes.qwen_lines import (
    TOKENS,
    call,
    event,
    lines,
    message,
    reply,
    result,
    system,
    user,
)

CHAT = "projects/-w/chats/{}.jsonl"


@pytest.fixture
def built(traces):
    def build(*bodies):
        traces.write(CHAT.format("s"), lines(*bodies))
        traces.build()
        assert check_adapter(Qwen, sorted(traces.root.rglob("*.jsonl")), mutations=15) == []
        return traces

    return build


def test_a_turn_is_qwens_and_not_claudes(built):
    index = built(
        user("Run it"),
        system("attribution_snapshot"),
        reply({"text": "Hm", "thought": True}, "Running.", call("run_shell_command", command="make")),
        event("tool_call", call_id="c", duration_ms=62),
        result("run_shell_command", {"output": "no rule"}, status="success", resultDisplay={"exitCode": 1}),
        reply("It fails.", contextWindowSize=9000),
        system("custom_title", customTitle="The build"),
    )
    assert index.tuples("SELECT runtime, name, working_directory, git_branch FROM sessions") == [
        ("qwen", "The build", "/w", "trunk")
    ]
    assert index.tuples("SELECT role, text FROM timeline ORDER BY position") == [
        ("human.request", "Run it"),
        ("agent.reasoning", "Hm"),
        ("agent.commentary", "Running."),
        ("agent.tool_call.shell", "make"),
        ("tool.output", "no rule"),
        ("agent.final_answer", "It fails."),
    ]
    assert index.tuples("SELECT exit_code, failed, duration_ms FROM shell_commands") == [(1, 1, 62)]
    assert index.outcomes() == ["completed"]
    assert index.loops()[0]["model"] == {"id": "qwen3", "context_window": 9000}


@pytest.mark.parametrize(("error", "is_bare"), [("(none)", True), ("spawn failed", False)])
@pytest.mark.parametrize("background", ["", "Background PIDs: (none)\n"])
def test_an_output_loses_a_form_that_says_nothing(built, error, is_bare, background):
    ending = f"Error: {error}\nExit Code: 2\nSignal: (none)\n{background}Process Group PGID: 7"
    form = f"Command: make\nDirectory: (root)\nOutput: no rule\n{ending}"
    shell = "run_shell_command"
    index = built(user("a"), reply(call(shell, command="make")), result(shell, {"error": form}))
    assert index.said()[-1] == ("tool.output", "no rule" if is_bare else form)


def test_the_later_form_has_its_exit_code_before_notes_for_the_model(built):
    form = (
        "Directory: (root)\nOutput (stdout and stderr combined): 2\nExecution Error: (none)\nExit Code: 0\n"
        "Signal: (none)\nProcess Group PGID: (none)\n\nNote: it ran for 90s.\n\n"
        "If this command created or rewrote a deliverable file, say so."
    )
    shell = "run_shell_command"
    index = built(user("a"), reply(call(shell, command="wc")), result(shell, {"output": form}))
    assert index.tuples("SELECT text, exit_code FROM timeline WHERE role = 'tool.output'") == [
        ("2\n\nNote: it ran for 90s.", 0)
    ]


def test_what_the_model_is_told_of_its_permissions_is_no_request(built):
    told = user("All is allowed.", type="system", subtype="permission_context_snapshot")
    assert built(user("a"), told).said() == [
        ("human.request", "a"),
        ("runtime.instructions", "All is allowed."),
    ]


def test_thoughts_are_added_to_the_output_only_where_the_total_shows_them_apart(built):
    index = built(
        user("a"), reply("b"), user("c"), reply("d", usageMetadata=TOKENS | {"totalTokenCount": 140})
    )
    assert index.tuples("SELECT input, cached, output, reasoning FROM model_calls ORDER BY record_id") == [
        (100, 60, 30, 10),
        (100, 60, 40, 10),
    ]


def test_telemetry_counts_only_the_calls_that_have_no_line_of_their_own(built):
    index = built(
        user("a"),
        event("api_response", prompt_id="s########0", output_token_count=30),
        event("api_response", prompt_id="s#explore-c#0", subagent_name="explore", output_token_count=1),
        reply("b"),
        event("api_response", prompt_id="compress-17", output_token_count=7),
        event("api_response", subagent_name="managed-auto-memory-extractor", output_token_count=8),
    )
    assert index.column("SELECT output FROM model_calls ORDER BY record_id") == [30, 7, 8]


def test_a_fork_counts_its_copies_once(traces, built):
    copies = lines(user("a"), reply("b"), session="f", forkedFrom={"sessionId": "s"})
    traces.write(CHAT.format("f"), copies + lines(user("c"), reply("d"), session="f", prefix="v"))
    index = built(user("a"), reply("b"))
    assert index.sessions()["f"]["forked_from"]["native_id"] == "s"
    assert [loop["inherited"] for loop in index.loops("f")] == [1, 0]
    assert index.value("SELECT sum(output) FROM model_calls") == 60


def test_a_subagent_is_linked_named_and_counted(traces, built):
    printed = "Command: make\nOutput: Exit Code: 9\nError: (none)\nExit Code: 2\nSignal: (none)"
    child = lines(
        user("Look"),
        reply("Looking.", model=None),
        message("assistant", call("run_shell_command", command="make")),
        result("run_shell_command", {"error": printed}, durationMs=5),
        reply("Seen.", model=None),
        prefix="a",
        agentId="Explore-c",
        isSidechain=True,
    )
    traces.write("projects/-w/subagents/s/agent-Explore-c.jsonl", child)
    described = {"description": "A look", "persistedCliFlags": {"model": "qwen-flash"}}
    traces.write("projects/-w/subagents/s/agent-Explore-c.meta.json", json.dumps(described))
    index = built(
        user("a"),
        reply(call("agent", prompt="Look", subagent_type="explore")),
        result("agent", {"output": "Seen."}, resultDisplay={"subagentName": "Explore"}),
    )
    subagent = index.sessions()["s/Explore-c"]
    assert (subagent["name"], subagent["delegated_from"]["native_id"]) == ("A look", "s")
    assert {value["child_session_id"] for value in index.values("agent.delegation")} == {
        subagent["session_id"]
    }
    assert [value["source_session_id"] for value in index.values("subagent.report")] == [
        subagent["session_id"]
    ]
    assert [role for role, _ in index.said("s/Explore-c")][1::3] == ["agent.commentary", "agent.final_answer"]
    assert index.tuples("SELECT exit_code, duration_ms FROM shell_commands") == [(2, 5)]
    assert index.value("SELECT count(*) FROM model_calls WHERE model = 'qwen-flash'") == 2


def test_a_background_subagent_reports_in_a_loop_of_its_own(built):
    finished = (
        "<task-notification>\n<task-id>general-purpose-c</task-id>\n<status>completed</status>\n"
        '<summary>Agent "A look" completed.</summary>\n<result>a &lt; b</result>\n</task-notification>'
    )
    index = built(
        user("a"),
        reply(call("agent", prompt="Look")),
        result("agent", {"output": "Background agent launched successfully."}),
        reply("Started."),
        user(finished, subtype="notification"),
        reply("Done."),
    )
    assert [role for role, _ in index.said()][2] == "subagent.activity"
    assert index.said()[4] == ("subagent.report", "a < b")
    assert index.outcomes() == ["completed", "completed"]


def test_steering_is_what_was_typed(built):
    index = built(
        user("a", "<system-reminder>Plan first</system-reminder>"),
        user("[From the user] stop", subtype="mid_turn_user_message", systemPayload={"displayText": "stop"}),
    )
    assert index.said() == [
        ("human.request", "a"),
        ("runtime.context", "<system-reminder>Plan first</system-reminder>"),
        ("human.steering", "stop"),
        ("runtime.context", "[From the user] stop"),
    ]
    assert index.outcomes() == [None]


def test_a_mentioned_file_is_not_part_of_the_request(built):
    index = built(user("Explain @f", "\n--- Content from referenced files ---", "text of f"))
    assert index.said()[0] == ("human.request", "Explain @f")
    assert [value["category"] for value in index.values("runtime.context")] == ["file"]


def test_loops_fail_recover_and_are_interrupted(built):
    error = event("api_error", prompt_id="s########0", error_message="Overloaded")
    cancelled = [reply(call("glob")), result("glob", {"error": "Cancelled"}, status="cancelled")]
    index = built(
        *[user("a"), error],
        *[user("b"), error, reply("ok")],
        *[user("c"), *cancelled],
        *[user("d"), system("turn_result", state="cancelled")],
    )
    assert index.outcomes() == ["failed", "completed", "interrupted", "interrupted"]


def test_a_rewind_abandons_the_turns_after_its_parent(built):
    rewind = system("rewind") | {"parentUuid": "u1"}
    index = built(user("a"), reply("b"), user("c"), reply("d"), rewind, user("e"))
    assert index.column("SELECT text FROM timeline WHERE abandoned ORDER BY position") == ["c", "d"]


def test_a_summary_is_told_once_however_often_it_is_kept(built):
    history = [
        {"role": "user", "parts": [{"text": "So far.\n\nResume the prior task using the summary above. Go."}]}
    ]
    index = built(user("a"), *[system("chat_compression", compressedHistory=history)] * 2)
    assert index.said()[1:] == [
        ("runtime.compaction_summary", "So far."),
        ("runtime.compaction_summary", None),
    ]


@pytest.mark.parametrize(
    ("shown", "removed"),
    [
        ({"originalContent": "a\nb\n", "newContent": "c\n"}, 2),
        ({"originalContent": "a…", "truncatedForSession": True, "fileDiff": "@@\n-a\n-b\n-z\n+c\n"}, 3),
        (
            {
                "originalContent": "a…",
                "truncatedForSession": True,
                "fileDiffTruncated": True,
                "fileDiff": "@@\n",
            },
            0,
        ),
    ],
)
def test_an_overwrite_removes_what_the_result_shows_whole(built, shown, removed):
    write = call("write_file", file_path="/w/f", content="c\n")
    index = built(user("a"), reply(write), result("write_file", {"output": "ok"}, resultDisplay=shown))
    assert index.tuples("SELECT resolved_path, added, removed, failed FROM edits") == [
        ("/w/f", 1, removed, 0)
    ]


def test_an_unknown_line_is_reported(traces):
    traces.write(CHAT.format("s"), lines(user("a"), system("novel")))
    traces.build()
    assert "system/novel" in str(traces.json("status")["not_understood"])


def test_roots_follow_the_variables(monkeypatch, tmp_path):
    monkeypatch.setenv("QWEN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("QWEN_RUNTIME_DIR", str(tmp_path / "run"))
    assert Qwen.roots() == [tmp_path / "run" / "projects", tmp_path / "home" / "projects"]
