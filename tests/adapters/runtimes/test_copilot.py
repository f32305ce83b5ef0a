"""Copilot CLI event logs, as the public views show them."""

import pytest

from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.reader import project_file
from datasette_trace_index.adapters.runtimes.copilot.adapter import Copilot
from tests.support import Index, jsonl, write_jsonl

CONTEXT = {
    "cwd": "C:\\w\\my-app",
    "branch": "main",
    "repository": "dev/app",
    "repositoryHost": "example.invalid",
}
TOTALS = "SELECT sum(input) AS input, sum(cached) AS cached, sum(output) AS output FROM model_calls"


def event(kind, agent=None, **data):
    return {"type": kind, "data": data, **({"agentId": agent} if agent else {})}


def ask(text, delivery="idle", **data):
    return event("user.message", content=text, delivery=delivery, **data)


def reply(text, *requests, tokens=10, **data):
    members = {"model": "gpt-5-mini", "content": text, "toolRequests": requests, "outputTokens": tokens}
    return event("assistant.message", **members | data)


def turn(*events):
    return [event("assistant.turn_start"), *events, event("assistant.turn_end")]


def request(id, tool, **arguments):
    return {"toolCallId": id, "name": tool, "arguments": arguments}


def result(id, text, **data):
    return event("tool.execution_complete", toolCallId=id, success=True, result={"content": text}, **data)


def shutdown(input, output):
    usage = {"inputTokens": input, "outputTokens": output, "cacheReadTokens": input // 2}
    return event("session.shutdown", modelMetrics={"gpt-5-mini": {"usage": usage}})


def numbered(events, session="s1"):
    start = event("session.start", sessionId=session, context=CONTEXT, reasoningEffort="low")
    return [
        {"id": f"e{n}", "parentId": f"e{n - 1}", "timestamp": f"2026-08-01T10:00:{n:02}Z", **each}
        for n, each in enumerate([start, *events])
    ]


def indexed(folder, events):
    path = write_jsonl(folder / "s1/events.jsonl", numbered(events))
    assert check_adapter(Copilot, [path], mutations=10) == []
    return Index(folder / "traces.db").build(path)


def outcomes(index, native_id=None):
    return [loop["end"] and loop["end"]["outcome"] for loop in index.loops(native_id)]


def test_a_loop_spans_model_calls_and_a_call_is_one_fact_written_twice(tmp_path):
    (tmp_path / "s1").mkdir()
    (tmp_path / "s1/workspace.yaml").write_text("id: s1\nname: no\n", encoding="utf-8")
    start = event("tool.execution_start", toolCallId="c", toolName="edit", arguments={"path": "C:\\a.py"})
    first = reply("Editing", request("c", "edit", path="C:\\a.py"), reasoningText="Hm")
    events = [ask("Fix it", interactionId="i"), *turn(first, start, result("c", "Ok")), *turn(reply("Fixed"))]
    index = indexed(tmp_path, events)
    assert [(i["role"], i["text"], i["positions"]) for i in index.items()] == [
        ("human.request", "Fix it", [1]),
        ("agent.reasoning", "Hm", [3]),
        ("agent.commentary", "Editing", [3]),
        ("agent.tool_call", r'{"path":"C:\\a.py"}', [3, 4]),
        ("tool.output", "Ok", [5]),
        ("agent.final_answer", "Fixed", [8]),
    ]
    (loop,) = index.loops()
    assert (loop["native_id"], loop["model"]) == ("i", {"id": "gpt-5-mini", "effort": "low"})
    assert index.rows("SELECT path, action FROM file_touches") == [{"path": "C:\\a.py", "action": "edit"}]
    session = index.sessions()["s1"]
    assert (session["name"], session["working_directory"]) == ("no", CONTEXT["cwd"])
    assert (session["git_branch"], session["repository"]) == ("main", "https://example.invalid/dev/app")


def test_who_is_speaking(tmp_path):
    events = [
        event("tool.user_requested", toolCallId="u", arguments={"command": "ls"}),
        result("u", "a.py", isUserRequested=True),
        ask("Go"),
        ask("", "steering", source="system"),
        ask("<system_reminder>Mind</system_reminder>", "steering", source="system"),
        ask("<skill-context name='x'>Do</skill-context>", None),
        ask("Faster", "steering", attachments=[{"type": "file", "path": "a.PNG"}]),
        ask("Then this", "queued"),
    ]
    items = indexed(tmp_path, events).items()
    assert [i["role"] for i in items] == [
        *["runtime.context"] * 2,
        "human.request",
        "runtime.notice",
        "runtime.instructions",
        "human.steering",
        "human.request",
    ]
    assert (items[0]["loop_id"], items[5]["value"]["has_images"]) == (None, True)


def test_format_generations_without_delivery_position_decides(tmp_path):
    events = [
        ask("One", None),
        ask("More", None),
        *turn(reply("A")),
        ask("Two", None),
        event("session.resume"),
    ]
    path = write_jsonl(tmp_path / "s1.jsonl", numbered([*events, ask("Three", None)]))
    said = Index(tmp_path / "traces.db").build(path).said()
    assert [text for role, text in said if role == "human.request"] == ["One", "Two", "Three"]
    assert said[1] == ("human.steering", "More")


def test_autopilot_continues_the_loop_until_the_task_is_complete(tmp_path):
    done = [reply("", request("t", "task_complete")), event("session.task_complete", summary="All done")]
    again = ask("", isAutopilotContinuation=True)
    index = indexed(tmp_path, [ask("Go"), *turn(reply("Half")), again, *turn(*done)])
    assert outcomes(index) == ["completed"]
    assert index.said()[1::2] == [("agent.commentary", "Half"), ("agent.final_answer", "All done")]


def test_errors_aborts_and_notifications_end_and_begin_loops(tmp_path):
    error, woken = event("session.error", message="Limit"), event("system.notification", content="Built")
    events = [ask("One"), *turn(), error, ask("Two"), error, *turn(reply("B")), ask("Three"), event("abort")]
    index = indexed(tmp_path, [*events, woken, *turn(reply("Seen"))])
    assert outcomes(index) == ["failed", "completed", "interrupted", "completed"]
    last = index.loops()[-1]["loop_id"]
    assert [i["text"] for i in index.items() if i["loop_id"] == last] == ["Built", "Seen"]


def test_tool_failure_misread_success_is_true_when_a_command_fails(tmp_path):
    calls = [request(name, "bash", command=name) for name in ("false", "make", "sleep", "rm")]
    events = [
        reply("", *calls, request("p", "read_bash", shellId="7")),
        result(
            "false", "<shellId: 1 completed with exit code 0> quoted\n<shellId: 2 completed with exit code 1>"
        ),
        result("make", "<command started in background with shellId: 7>"),
        result("sleep", "<command with shellId: 8 is still running after 10 seconds.>"),
        event("tool.execution_complete", toolCallId="rm", success=False, error={"message": "Denied"}),
        result("p", "Broke\n<shellId: 7 completed with exit code 2>"),
    ]
    rows = indexed(tmp_path, [ask("Go"), *events]).rows("SELECT * FROM shell_commands")
    assert {row["program"]: (row["exit_code"], row["failed"]) for row in rows} == {
        "false": (1, 1),
        "make": (2, 1),
        "sleep": (None, None),
        "rm": (None, 1),
    }


def test_powershell_is_not_bash(tmp_path):
    (call,) = indexed(tmp_path, [reply("", request("c", "powershell", command="ls -r"))]).items()
    assert [fragment["language"] for fragment in call["value"]["shell_fragments"]] == ["powershell"]


@pytest.mark.parametrize("marker", ["agent", "parentToolCallId"])
def test_subagents_doubled_interleaved_children_are_sessions_of_their_own(tmp_path, marker):
    def lifecycle(kind, id):
        return event(f"subagent.{kind}", id if marker == "agent" else None, toolCallId=id)

    tasks = [
        request("a", "task", prompt="Do A"),
        request("b", "task", prompt="Do B", mode="background", name="bee"),
    ]
    events = [
        reply("", *tasks, request("r", "read_agent", agent_id="bee")),
        *[lifecycle("started", id) for id in "ab"],
        result("b", "Agent started in background"),
        *[ask(f"Do {id.upper()}", source="agent-s1", **{marker: id}) for id in "ab"],
        *[reply(f"Did {id}", tokens=3, model="claude-haiku-4.5", **{marker: id}) for id in "ba"],
        *[lifecycle("completed", id) for id in "ab"],
        result("a", "Did a"),
        result("r", "Agent is idle.\n\nDid b"),
    ]
    index = indexed(tmp_path, [ask("Fan out"), *turn(*events)])
    sessions = index.sessions()
    for id in "ab":
        assert index.said(f"s1/{id}") == [
            ("agent.delegation", f"Do {id.upper()}"),
            ("agent.final_answer", f"Did {id}"),
        ]
        assert sessions[f"s1/{id}"]["delegated_from"]["session_id"] == sessions["s1"]["session_id"]
        (loop,) = index.loops(f"s1/{id}")
        assert (loop["model"]["id"], loop["usage"]) == ("claude-haiku-4.5", {"output": 3})
    children = [sessions[f"s1/{id}"]["session_id"] for id in "ab"]
    for member in ("child_session_id", "source_session_id"):
        assert [i["value"][member] for i in index.items("s1") if member in i["value"]] == children
    assert index.loops("s1")[0]["usage"] == {"output": 10}


@pytest.mark.parametrize(
    ("first", "second", "totals"),
    [
        ([shutdown(100, 10)], [shutdown(300, 30)], (300, 150, 30)),
        ([shutdown(100, 10)], [shutdown(200, 20)], (300, 150, 30)),
        ([shutdown(100, 10), shutdown(100, 10)], [], (100, 50, 30)),
        ([], [shutdown(300, 35)], (300, 150, 35)),
        ([], [], (None, None, 30)),
    ],
    ids=["cumulative", "per run", "repeated", "more than the messages", "never"],
)
def test_running_totals_a_roll_up_adds_only_what_the_messages_lacked(tmp_path, first, second, totals):
    events = [
        ask("One"),
        reply("A"),
        *first,
        event("session.resume"),
        ask("Two"),
        reply("B", tokens=20),
        *second,
    ]
    index = indexed(tmp_path, events)
    assert tuple(index.rows(TOTALS)[0].values()) == totals
    assert [loop["usage"] for loop in index.loops()] == [{"output": 10}, {"output": 20}]


def test_one_response_many_lines_chunks_are_one_call(tmp_path):
    chunks = [
        reply("", request("c", "view"), apiCallId="r", tokens=1),
        reply("Also", apiCallId="r", tokens=159),
    ]
    index = indexed(tmp_path, [ask("Go"), *turn(*chunks), shutdown(100, 159)])
    assert index.column("SELECT output FROM model_calls ORDER BY output") == [0, 159]
    assert outcomes(index) == [None]


def test_a_compaction_is_a_call_that_ends_no_loop(tmp_path):
    used = {"inputTokens": 500, "outputTokens": 5}
    compaction = event("session.compaction_complete", summaryContent="So far", compactionTokensUsed=used)
    index = indexed(tmp_path, [ask("Go"), compaction, *turn(reply("A")), shutdown(100, 10)])
    assert index.said()[1] == ("runtime.compaction_summary", "So far")
    assert index.rows(TOTALS) == [{"input": 600, "cached": 50, "output": 15}]
    assert [loop["usage"] for loop in index.loops()] == [{"output": 10}]


@pytest.mark.parametrize(
    ("undone", "rewind"),
    [
        ([], event("session.info", infoType="rewind", message="Rewound")),
        ([ask("Two"), reply("B")], event("session.snapshot_rewind", upToEventId="e5")),
    ],
)
def test_a_tree_read_as_a_list_a_rewind_abandons_only_what_it_undid(tmp_path, undone, rewind):
    prompt = event("system.message", content="Prompt")
    items = indexed(tmp_path, [ask("One"), *turn(reply("A")), prompt, *undone, rewind, ask("Three")]).items()
    assert [i["text"] for i in items if i["abandoned"]] == ["Prompt", "Two", "B"][: 1 + len(undone)]


def test_forks_share_event_uuids_but_short_ids_relate_nothing(tmp_path):
    copied = [{**each, "id": f"{n:036}"} for n, each in enumerate([ask("One"), reply("A", tokens=100)])]
    for session in ("s1", "s2"):
        write_jsonl(tmp_path / session / "events.jsonl", numbered([*copied, ask("Two"), reply("B")], session))
    index = Index(tmp_path / "traces.db").build(tmp_path)
    assert [i["inherited"] for i in index.items("s2")] == [1, 1, 0, 0]
    assert index.value("SELECT sum(output) FROM model_calls") == 120


def test_unknown_record_types_and_a_damaged_header_lose_only_themselves(tmp_path):
    path = write_jsonl(tmp_path / "s1/events.jsonl", [])
    path.write_bytes(b"\0\n" + jsonl(numbered([event("brand.new", content="Words"), ask("Go")])[1:]))
    index = Index(tmp_path / "traces.db").build(path)
    assert index.said("s1") == [("runtime.unknown", "Words"), ("human.request", "Go")]
    assert project_file(str(path)).unknown == [("brand.new", 1)]


def test_files_not_found_copilot_home(tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path))
    write_jsonl(tmp_path / "session-state/s1/events.jsonl", numbered([ask("Go")]))
    index = Index(tmp_path / "traces.db")
    assert index.run("build").exit_code == 0
    assert list(index.sessions()) == ["s1"]


def test_real_logs_conform(real_traces):
    assert check_adapter(Copilot, sorted(real_traces.glob(".copilot/**/*.jsonl"))[::4], mutations=5) == []


@pytest.mark.parametrize(("requests", "output"), [(2, 50), (1, 70)])
def test_running_totals_are_told_by_their_requests_when_messages_give_no_tokens(tmp_path, requests, output):
    def run(requests, input, output):
        end = shutdown(input, output)
        end["data"]["modelMetrics"]["gpt-5-mini"]["requests"] = {"count": requests}
        return [ask("Go"), *turn(reply("A", tokens=None)), end]

    index = indexed(tmp_path, [*run(1, 100, 20), event("session.resume"), *run(requests, 300, 50)])
    assert index.value("SELECT sum(output) FROM model_calls") == output


def test_late_versions_state_the_exit_code_and_log_copies_of_messages(tmp_path):
    ran = [reply("", request("c", "bash", command="make")), result("c", "no", shellExecution={"exitCode": 2})]
    copies = [event("model.message", content="A title"), event("skill.context_delivered_ref")]
    index = indexed(tmp_path, [ask("Go"), *ran, *copies])
    assert index.rows("SELECT exit_code, failed FROM shell_commands") == [{"exit_code": 2, "failed": 1}]
    assert project_file(str(tmp_path / "s1/events.jsonl")).unknown == []


def receipt(input, output, agent=None, **members):
    usage = {
        "model": "gpt-5-mini",
        "apiCallId": "relay",
        "inputTokens": input,
        "outputTokens": output,
        **members,
    }
    return event("session.usage_record", agent, usage=usage)


CALLS = """SELECT native_id, loop_id IS NOT NULL, input, output, is_lower_bound
           FROM model_calls JOIN sessions USING (session_id) ORDER BY output"""


def calls_in(index):
    return [tuple(row.values()) for row in index.rows(CALLS)]


def test_each_usage_record_is_a_call_of_its_own_agent_and_the_shutdown_adds_none(tmp_path):
    child = [ask("Look", agent="kid"), receipt(200, 2, "kid"), reply("Seen", agent="kid")]
    compaction = event(
        "session.compaction_complete", compactionTokensUsed={"inputTokens": 300, "outputTokens": 3}
    )
    first = turn(receipt(100, 1), reply("Asking", request("t", "task")), *child, receipt(300, 3), compaction)
    index = indexed(
        tmp_path, [ask("Go"), *first, shutdown(600, 6), event("session.resume"), shutdown(600, 6)]
    )
    assert calls_in(index) == [("s1", 1, 100, 1, 0), ("s1/kid", 1, 200, 2, 0), ("s1", 1, 300, 3, 0)]


def test_totals_count_once_across_a_rotated_log(tmp_path):
    link = event("session.journal_link", sessionId="s1", previousFile="events.1.jsonl")
    events = numbered([ask("Go"), *turn(receipt(100, 1), reply("Ok")), link, shutdown(100, 1)])
    write_jsonl(tmp_path / "s1/events.1.jsonl", events[:-2])
    write_jsonl(tmp_path / "s1/events.jsonl", [events[-2], events[0], events[-1]])
    assert calls_in(Index(tmp_path / "traces.db").build(tmp_path / "s1")) == [("s1", 1, 100, 1, 0)]


def test_responses_with_one_id_each_count_and_output_alone_is_a_lower_bound(tmp_path):
    id = "the-same-id-for-every-response-of-a-gateway"
    turns = turn(reply("", request("c", "view"), apiCallId=id, tokens=2)) + turn(
        reply("Ok", apiCallId=id, tokens=1)
    )
    index = indexed(tmp_path, [ask("Go"), *turns])
    assert calls_in(index) == [("s1", 1, None, 1, 1), ("s1", 1, None, 2, 1)]
    assert index.said()[-1] == ("agent.final_answer", "Ok")
    index = indexed(tmp_path, [ask("Go"), *turns, shutdown(500, 3)])
    assert calls_in(index) == [("s1", 0, 500, 0, 0), ("s1", 1, None, 1, 0), ("s1", 1, None, 2, 0)]


def test_late_event_types_are_known(tmp_path):
    events = [
        event("instruction.update", content="Be brief"),
        event("session.handoff", summary="Half done"),
        ask('<system_reminder source="hook">Lint</system_reminder>'),
        *map(
            event, ("human_response.recorded", "session.fusion_resolved", "assistant.fusion_phase_completed")
        ),
    ]
    assert [role for role, _ in indexed(tmp_path, events).said()] == [
        "runtime.instructions",
        "runtime.context",
        "runtime.notice",
    ]
    assert project_file(str(tmp_path / "s1/events.jsonl")).unknown == []


@pytest.mark.parametrize(
    "content", [b'name: "\\ud800"', b'name: "\\UFFFFFFFF"', b"name: [a]", b"- a", b"\xff\0"]
)
def test_an_odd_workspace_file_loses_nothing(tmp_path, content):
    (tmp_path / "s1").mkdir()
    (tmp_path / "s1/workspace.yaml").write_bytes(content)
    index = Index(tmp_path / "traces.db").build(
        write_jsonl(tmp_path / "s1/events.jsonl", numbered([ask("Go")]))
    )
    assert (index.said(), index.sessions()["s1"]["git_branch"]) == ([("human.request", "Go")], "main")
