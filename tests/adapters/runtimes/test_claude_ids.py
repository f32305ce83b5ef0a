"""Which of Claude Code's lines are one event, where ids repeat or change; and which lines are not its own."""

import pytest

from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.runtimes.claude.adapter import Claude
from datasette_trace_index.adapters.runtimes.claude.markers import split
from tests.adapters.runtimes.claude_lines import Lines

LONG = "chatcmpl-the-same-for-every-response"


def outputs(index):
    return index.column("SELECT output FROM model_calls ORDER BY output")


@pytest.mark.parametrize("id", ["relay", LONG])
def test_each_response_counts_behind_a_gateway_with_one_id(traces, id):
    lines = Lines()
    lines.user("one")
    lines.reply("Looking", None, id, output=1, usage={"input_tokens": 0})
    for call in "ab":  # calls in parallel, with results between the lines of their response
        lines.call(call, "Read", {}, id=id, output=2)
        lines.result(call, "text")
    lines.call("c", "Read", {}, id=id, output=3, usage={"input_tokens": 20})
    lines.result("c", "text")
    lines.reply("First", id=id, output=4, usage={"input_tokens": 20})
    lines.user("two")
    lines.reply("Second", id=id, output=5, usage={"input_tokens": 20})
    lines.append(lines[2])
    assert check_adapter(Claude, [lines.save(traces.root)], mutations=5) == []
    assert outputs(traces.build()) == [2, 3, 4, 5]
    assert [text for role, text in traces.said() if role == "agent.final_answer"] == ["First", "Second"]


def test_sessions_that_share_only_a_stock_id_are_not_relatives(traces):
    for name in "ab":
        lines = Lines(name)
        lines.user("hello")
        lines.reply("Hi", id="msg_mock_001")
        lines.save(traces.root)
    assert outputs(traces.build()) == [5, 5]
    assert [session["forked_from"] for session in traces.sessions().values()] == [None, None]


def sdk_fork(parent, session, hour):
    fork = Lines(session, hour)
    for line in parent:
        original = {"sessionId": parent.session, "messageUuid": line["uuid"]}
        fork.line(line["type"], message=line["message"], timestamp=line["timestamp"], forkedFrom=original)
    return fork


def test_forks_of_forks_under_new_uuids_inherit_their_history(traces):
    parent = Lines("parent")
    parent.user("walrus")
    parent.reply("Tusks", id="msg_01" + "a" * 22, output=1)
    child = sdk_fork(parent, "child", 11)
    child.user("seal")
    child.reply("Fur", id="msg_01" + "b" * 22, output=2)
    grandchild = sdk_fork(child, "grandchild", 12)
    grandchild.line("custom-title", customTitle="Another way")
    for lines in (grandchild, child, parent):
        lines.save(traces.root)
        traces.build()
    inherited = {id: [item["inherited"] for item in traces.items(id)] for id in traces.sessions()}
    assert inherited == {"parent": [0, 0], "child": [1, 1, 0, 0], "grandchild": [1, 1, 1, 1]}
    assert (outputs(traces), traces.search("walrus")) == ([1, 2], ["walrus"])
    assert traces.sessions()["grandchild"]["name"] == "Another way"


def test_a_result_without_is_error_succeeded(traces):
    lines = Lines()
    lines.user("Write it")
    lines.call("w", "Write", {"file_path": "a.py", "content": "x"})
    lines.result("w", "File created")
    lines.save(traces.root)
    assert traces.build().items()[-1]["failed"] == 0


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ('<system-reminder role="a > b">OS</system-reminder>\nfix it', ["words", "reminder"]),
        ('fix it\n<system-reminder id="1">OS</system-reminder>', ["words", "reminder"]),
        ('<task-notification id="1">done</task-notification>', ["notification"]),
        ("<system-reminders>fix it", ["words"]),
    ],
)
def test_a_wrapper_may_have_attributes(text, kinds):
    parts = split(text)
    assert [part.kind for part in parts] == kinds
    assert len(parts) == 1 or parts[0].text == "fix it"


def test_qwen_codes_files_are_not_taken_for_claude_codes(traces):
    lines = Lines()
    lines.line("user", message={"role": "user", "parts": [{"text": "hello"}]})
    lines.line("system", subtype="ui_telemetry", systemPayload={})
    assert [Claude.identify(line, "s.jsonl") for line in lines] == [None, None]


def test_the_desktop_app_is_found_under_an_msix_install(monkeypatch, tmp_path):
    app = tmp_path / "Packages/Claude_abc123/LocalCache/Roaming/Claude"
    app.mkdir(parents=True)
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    assert app / "local-agent-mode-sessions" in Claude.roots()
