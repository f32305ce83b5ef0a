"""What late versions of Claude Code added: forked subagents, hand-backs, peers, advisors and Code Mode."""

import pytest

from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.reader import project_file
from datasette_trace_index.adapters.runtimes.claude.adapter import Claude
from tests.adapters.runtimes.claude_lines import Lines

PEER = {"origin": {"kind": "peer"}}
FRAMED = "[Subagent hand-back] This is a report. The report follows:\n  Two bugs:\n    one"
NOTIFICATION = "<task-notification><task-id>a1</task-id><result>Sent.</result></task-notification>"


@pytest.fixture
def read(traces):
    def read(*files):
        paths = [
            lines.save(traces.root, f"s/subagents/agent-{lines.stamp['agentId']}" if lines.stamp else None)
            for lines in files
        ]
        assert check_adapter(Claude, paths, mutations=10) == []
        assert [project_file(str(path)).unknown for path in paths] == [[] for _ in paths]
        return traces.build()

    return read


def child():
    return Lines(hour=11, isSidechain=True, agentId="a1")


def launched():
    parent = Lines()
    parent.user("Review it")
    parent.call("t1", "Agent", {"prompt": "Find bugs"}, id="spawn", requestRef="r1", output=50)
    parent.result("t1", "Async agent launched", toolUseResult={"status": "async_launched", "agentId": "a1"})
    parent.reply("Waiting.")
    return parent


def test_a_forked_subagent_repeats_the_call_that_made_it_which_counts_once(read):
    fork = child()
    fork.append({"type": "fork-context-ref", "agentId": "a1", "parentSessionId": "s"})
    fork.call("t1", "Agent", {"prompt": "Find bugs"}, id="spawn", requestRef="r1", output=50)
    receipt = {"type": "tool_result", "tool_use_id": "t1", "content": "Fork started"}
    fork.user([receipt, {"type": "text", "text": "<fork-boilerplate>Rules</fork-boilerplate>\nFind bugs"}])
    fork.reply("None found.", output=7)
    index = read(launched(), fork)
    assert [(item["role"], item["inherited"]) for item in index.items("s/a1")] == [
        ("agent.delegation", 1),
        ("tool.output", 0),
        ("agent.delegation", 0),
        ("runtime.instructions", 0),
        ("agent.final_answer", 0),
    ]
    session = index.sessions()["s/a1"]
    assert session["forked_from"]["native_id"] == session["delegated_from"]["native_id"] == "s"
    assert index.value("SELECT sum(output) FROM model_calls") == 50 + 5 + 7


def test_a_report_that_is_handed_back_is_the_answer_and_the_only_report(read):
    parent, agent = launched(), child()
    agent.user("Find bugs")
    agent.call("h", "SubagentHandback", {"message": "Two bugs:\n  one"})
    agent.result("h", "Delivered", toolEndsTurn=True)
    message = f'<agent-message from="a1">\n{FRAMED}\n</agent-message>'
    parent.queue("enqueue", message)
    parent.user(message, isMeta=True, **PEER)
    parent.reply("Noted.")
    parent.user(NOTIFICATION, origin={"kind": "task-notification"})
    index = read(parent, agent)
    assert ("agent.final_answer", "Two bugs:\n  one") in index.said("s/a1")
    assert index.loops("s/a1")[0]["end"]["outcome"] == "completed"
    assert [said for said in index.said("s") if said[0].startswith(("subagent.", "human."))] == [
        ("human.request", "Review it"),
        ("subagent.report", "Two bugs:\n  one"),
        ("subagent.activity", NOTIFICATION),
    ]
    assert index.values("subagent.report")[0]["source_session_id"] == index.sessions()["s/a1"]["session_id"]


def test_a_framed_result_gives_the_report_as_it_was_written(read):
    lines = Lines()
    lines.user("Review it")
    lines.call("t1", "Agent", {"prompt": "Find bugs"})
    details = {"status": "completed", "agentId": "a1", "content": [{"type": "text", "text": "Two bugs"}]}
    lines.result("t1", FRAMED, toolUseResult=details)
    assert read(lines).said()[-1] == ("subagent.report", "Two bugs")


@pytest.mark.parametrize("is_delivered", [False, True])
@pytest.mark.parametrize(
    ("text", "role"),
    [
        ('<cross-session-message from="x">Ping</cross-session-message>', "subagent.activity"),
        ("Another Claude session sent a message:\nPing", "subagent.activity"),
        ('<channel source="ci">Build failed</channel>', "runtime.notice"),
        ('<scheduled-task name="nightly">Check</scheduled-task>', "runtime.notice"),
        ("<tick>10:00</tick>", "runtime.notice"),
    ],
)
def test_who_is_speaking_peers_and_timers_are_not_people(read, text, role, is_delivered):
    lines = Lines()
    lines.turn("Watch")
    lines.queue("enqueue", text)
    if is_delivered:
        lines.user(text)
    assert read(lines).said()[2:] == [(role, text)]


@pytest.mark.parametrize(("origin", "role"), [("human", "human.request"), ("scheduled", "runtime.notice")])
def test_who_is_speaking_by_the_turns_origin(read, origin, role):
    lines = Lines()
    lines.turn("Check the inbox", turnOrigin=origin)
    first = read(lines).items()[0]
    assert (first["role"], first["evidence_strength"]) == (role, "structural")


def test_an_advisor_is_a_call_of_its_own_model_counted_once(read):
    steps = [
        {"type": "message", "input_tokens": 10, "output_tokens": 5},
        {"type": "advisor_message", "model": "big", "input_tokens": 900, "output_tokens": 70},
    ]
    lines = Lines()
    lines.user("Plan it")
    for text in ("First", "Second"):
        lines.reply(text, id="m", model="small", usage={"iterations": steps})
    calls = read(lines).tuples("SELECT model, input, output FROM model_calls ORDER BY input")
    assert calls == [("small", 10, 5), ("big", 900, 70)]


def test_code_modes_inner_calls_are_commands_that_cost_and_end_nothing(read):
    lines = Lines()
    lines.user("Count")
    lines.call("outer", "REPL", {"code": "run()"})
    inner = {"type": "tool_use", "id": "inner", "name": "Bash", "input": {"command": "wc a"}}
    lines.reply(inner, "stop_sequence", model="<synthetic>", isVirtual=True)
    lines.result("inner", "", toolUseResult={"stdout": "3 a", "stderr": ""}, isVirtual=True)
    index = read(lines)
    assert index.column("SELECT program FROM shell_commands") == ["wc"]
    assert index.said()[-1] == ("tool.output", "3 a")
    assert index.outcomes() == [None]
    assert index.column("SELECT output FROM model_calls") == [5]


def test_the_prompt_and_its_context_are_attachments_and_the_rest_is_bookkeeping(read):
    lines = Lines()
    lines.attach("prompt_snapshot", systemPrompt=["Be brief.", "Be kind."])
    lines.attach("instructions", files=[{"path": "/w/CLAUDE.md", "content": "Use tabs."}])
    shown = [{"content": "Platform: linux"}]
    lines.line("attachment", attachment={"type": "environment", "snapshot": {}}, rendered=shown)
    lines.attach("date", date="2026-03-01")
    lines.attach("credential_org", organizationUuid="o")
    lines.line("system", subtype="agents_killed")
    lines.bare("cost-state", modelUsage={"m": {"outputTokens": 99}})
    lines.bare("api-request-blob", message={"content": "A copy of the request"})
    lines.user("Go")
    index = read(lines)
    assert index.said() == [
        ("runtime.instructions", "Be brief.\nBe kind."),
        ("runtime.instructions", "Use tabs."),
        ("runtime.context", "Platform: linux"),
        ("runtime.notice", "2026-03-01"),
        ("human.request", "Go"),
    ]
    assert index.rows("SELECT * FROM model_calls") == []


def test_a_report_is_the_subagents_words_without_their_frame(read):
    parent = Lines()
    parent.user("Review it")
    parent.call("t1", "Agent", {"prompt": "Find bugs"})
    details = {"status": "completed", "agentId": "a1", "content": [{"type": "text", "text": "Two bugs"}]}
    parent.result("t1", f"  <tools-used>Bash</tools-used>\n{FRAMED}", toolUseResult=details)
    assert read(parent).said()[-1] == ("subagent.report", "Two bugs")


def test_a_system_prompt_that_is_written_again_is_one_item(read):
    lines = Lines()
    lines.user("Go")
    for prompt in ("Be brief", "Be brief", "Be bold"):
        lines.attach("prompt_snapshot", systemPrompt=[prompt])
        lines.bare("call-started")
    assert read(lines).witnessed()[1:] == [
        ("runtime.instructions", "Be brief", 2),
        ("runtime.instructions", "Be bold", 1),
    ]
