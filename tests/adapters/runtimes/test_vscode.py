import itertools
import json

import pytest

from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.runtimes.vscode.adapter import VsCode
from tests.adapters.runtimes.folder import FIGURES
from tests.adapters.runtimes.vscode_samples import (
    CHAT,
    START,
    WORKSPACE,
    chat,
    finished,
    request,
    shown,
    terminal,
    transcript,
    write_samples,
)
from tests.support import Index, cold_facts

STORED, LOG = (f"{WORKSPACE}/chatSessions/{CHAT}.{suffix}" for suffix in ("json", "jsonl"))
TIMELINE = "SELECT role, text FROM timeline WHERE role != 'agent.tool_call' ORDER BY session_id, position"
IDS = "SELECT item_id, loop_id FROM timeline ORDER BY position"
READ = ("read_file", {"filePath": "/w/a.py"}, "x = 1")


def built(traces, *requests, **members):
    traces.write(STORED, json.dumps(chat(*requests, **members), indent=2))
    traces.build()
    return traces


def test_conforms(tmp_path):
    assert check_adapter(VsCode, write_samples(tmp_path), mutations=15) == []


def test_a_request_joins_what_was_shown_with_what_the_model_called(traces):
    traces.write(f"{WORKSPACE}/workspace.json", json.dumps({"folder": "file:///my%20work"}))
    reference = {"kind": "inlineReference", "inlineReference": {"path": "/w/a.py"}}
    edit = ("replace_string_in_file", {"filePath": "/w/a.py", "oldString": "1", "newString": "2"}, "Edited")
    parts = (shown("copilot_replaceString", "e"), "\n````\n", shown("vscode_editFile_internal", "i"))
    ending = finished(READ, edit, ("run_in_terminal", {"command": "make"}, "no rule"))
    asked = request("Go", *parts, terminal("make", 2), "See ", reference, completionTokens=7, **ending)
    index = built(traces, asked, customTitle="Going")
    assert index.tuples("SELECT name, working_directory FROM sessions") == [("Going", "/my work")]
    assert index.tuples(TIMELINE) == [
        ("human.request", "Go"),
        ("tool.output", "x = 1"),
        ("tool.output", "Edited"),
        ("agent.tool_call.shell", "make"),
        ("tool.output", "no rule"),
        ("agent.final_answer", "See `a.py`"),
    ]
    assert index.tuples("SELECT exit_code, failed FROM shell_commands") == [(2, 1)]
    assert index.tuples("SELECT resolved_path, added, removed FROM edits") == [("/w/a.py", 1, 1)]
    assert index.tuples("SELECT model, output, is_lower_bound FROM model_calls") == [("gpt-5", 7, 1)]


def test_a_call_that_the_person_cancelled_has_failed(traces):
    ending = finished(
        ("run_in_terminal", {"command": "git commit -m x"}, "The user cancelled the tool call.")
    )
    index = built(traces, request("Go", **ending))
    assert (index.column("SELECT failed FROM shell_commands"), index.rows("SELECT * FROM commits")) == (
        [1],
        [],
    )


def test_outcomes_and_a_button_press(traces):
    index = built(
        traces,
        request("a", number=1, isCanceled=True),
        request("b", number=2, result={"errorDetails": {"message": "Sorry"}}),
        request("Try Again", number=3, confirmation="Try Again", modelState={"value": 0}),
    )
    assert index.outcomes() == ["interrupted", "failed", None]
    assert index.tuples(TIMELINE)[-2:] == [("runtime.notice", "Sorry"), ("runtime.notice", "Try Again")]


def test_a_log_keeps_its_ids_as_it_grows_and_when_it_is_written_anew(traces):
    ending = finished(READ, ("run_in_terminal", {"command": "make"}, "ok"))
    lines = [
        {"kind": 0, "v": chat()},
        {"kind": 2, "k": ["requests"], "v": [request("Go", terminal("make", None), "Do")]},
    ]
    traces.write(LOG, lines)
    traces.build()
    early = traces.tuples("SELECT item_id, role FROM timeline ORDER BY position")
    lines.append({"kind": 2, "k": ["requests", 0, "response"], "i": 1, "v": [{"value": "Done"}]})
    lines += [{"kind": 1, "k": ["requests", 0, name], "v": value} for name, value in ending.items()]
    path = traces.write(LOG, lines)
    path.write_bytes(path.read_bytes() + b'{"kind":1,"k":["cus')
    traces.build()
    texts = dict(traces.tuples("SELECT item_id, text FROM timeline"))
    assert [texts[item_id] for item_id, _ in early] == ["Go", "make", "Done"]
    ids = traces.tuples(IDS)
    traces.write(LOG, [{"kind": 0, "v": chat(request("Go", terminal("make", None), "Done", **ending))}])
    traces.build()
    assert traces.tuples(IDS) == ids
    assert traces.tuples("SELECT count(*) FROM _superseded") == [(0,)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_request_that_the_log_takes_back_is_abandoned(traces, line_end):
    retry = {"kind": 2, "k": ["requests"], "i": 0, "v": [request("Go left", number=2)]}
    traces.write(LOG, line_end.join(map(json.dumps, [{"kind": 0, "v": chat(request("Go"))}, retry])))
    traces.build()
    assert traces.tuples("SELECT text, abandoned FROM timeline ORDER BY position") == [
        ("Go", 1),
        ("Go left", 0),
    ]


def test_a_transcript_merges_with_its_chat(traces):
    call = {"toolCallId": "c", "name": "read_file", "arguments": json.dumps(READ[1])}
    events = transcript(
        ("user.message", {"content": "Go"}),
        ("assistant.message", {"content": "Reading", "toolRequests": [call]}),
        ("tool.execution_start", {"toolCallId": "c", "toolName": "read_file"}),
        ("assistant.message", {"content": "Done"}),
    )
    traces.write(f"{WORKSPACE}/GitHub.copilot-chat/transcripts/{CHAT}.jsonl", events)
    traces.build()
    assert traces.tuples("SELECT runtime FROM sessions") == [("vscode",)]
    index = built(traces, request("Go", "Reading", shown("copilot_readFile"), "Done", **finished(READ)))
    assert [witnesses for *_, witnesses in index.witnessed()] == [2, 2, 2, 1, 2]
    assert index.outcomes() == ["completed"]


def test_a_subagent_is_a_session_of_its_own(traces):
    task = shown(
        "runSubagent", "sub", toolSpecificData={"kind": "subagent", "prompt": "Look", "result": "Seen"}
    )
    index = built(
        traces, request("Go", task, terminal("ls", 0) | {"subAgentInvocationId": "sub"}, **finished())
    )
    assert index.tuples("SELECT native_id FROM sessions WHERE delegated_from IS NOT NULL") == [
        (f"{CHAT}/sub",)
    ]
    assert [role for role, _ in index.tuples(TIMELINE)] == [
        *("human.request", "agent.delegation", "subagent.report"),
        *("agent.delegation", "agent.tool_call.shell", "tool.output", "agent.final_answer"),
    ]


@pytest.mark.parametrize(
    ("copy", "members"),
    [
        ({"sessionId": "fork", "creationDate": START + 9000}, {"completionTokens": 7}),
        ({"sessionId": None, "creationDate": None}, {"agent": {"extensionVersion": "0.31.3"}}),
    ],
)
def test_a_fork_or_an_export_counts_once(traces, copy, members):
    asked = request("Go", "Done", **finished(responseId="r"), **members)
    traces.write("copy.json", json.dumps(chat(asked, **copy)))
    index = built(traces, asked)
    assert index.tuples("SELECT inherited, count(*) FROM items GROUP BY 1") == [(0, 2), (1, 2)]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_forks_with_no_token_counts_count_once_in_any_order(traces, tmp_path, order):
    twice = [
        shown("runSubagent", id, toolSpecificData={"kind": "subagent", "prompt": "Look"}) for id in ("a", "b")
    ]
    shared = request("Go", *twice, "Done", **finished())
    chats = [chat(shared)] + [
        chat(
            shared | {"requestId": id}, request("Go", id, number=20), sessionId=id, creationDate=START + 9000
        )
        for id in ("fork", "sibling")
    ]
    own = """SELECT role, count(*) FROM timeline
             WHERE NOT inherited AND role IN ('agent.delegation', 'human.request') GROUP BY 1"""
    for arrived, number in enumerate(order):
        traces.write(f"{number}.json", json.dumps(chats[number]))
        forks = sum(map(bool, order[: arrived + 1]))
        assert traces.build().tuples(own) == [("agent.delegation", 4), ("human.request", 1 + forks)]
        assert traces.facts() == cold_facts(tmp_path, traces.root)


def test_only_the_chats_own_folders_are_searched(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    for name in ("chatSessions", "ms-python.python"):
        (tmp_path / WORKSPACE / name).mkdir(parents=True)
    found = [root for root in VsCode.roots() if root.is_relative_to(tmp_path) and root.exists()]
    assert found == [tmp_path / WORKSPACE / "chatSessions"]


@pytest.mark.parametrize(
    ("place", "known"),
    [
        (".config/Code/User/workspaceStorage", (4, 0, 15, 8, 19671, None, 1078, None)),
        ("exports/vscode-copilot", (6, 0, 13, 17, None, None, None, None)),
    ],
)
def test_real_traces(more_traces, tmp_path, place, known):
    index = Index(tmp_path / "traces.db").build(more_traces / place, archive=False)
    assert tuple(index.rows(FIGURES)[0].values()) == known
