"""Gemini CLI traces, as the public views show them."""

import hashlib
import json

import pytest

from datasette_trace_index.adapters.runtimes.gemini.adapter import Gemini
from datasette_trace_index.adapters.runtimes.gemini.prompts import passages

ROOT = "/home/dev/my-app"
ID = "5e550000-0000-4000-8000-000000000001"
CHATS = "tmp/my-app/chats"
TOKENS = {"input": 100, "output": 10, "cached": 40, "thoughts": 5, "tool": 2, "total": 117}
SUMMARY = "<scratchpad>notes</scratchpad>\n<state_snapshot>so far</state_snapshot>"
MADE_UP = "Got it. Thanks for the additional context!"
IMAGE = {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}


def header(id=ID, **members):
    project_hash = hashlib.sha256(ROOT.encode()).hexdigest()
    return {"sessionId": id, "projectHash": project_hash, "startTime": "2026-06-01T10:00:00Z", **members}


def message(id, type, content, second="01", **members):
    return {"id": id, "timestamp": f"2026-06-01T10:00:{second}Z", "type": type, "content": content, **members}


def user(id, *parts, **members):
    return message(id, "user", [{"text": part} if type(part) is str else part for part in parts], **members)


def reply(id, text, *calls, **members):
    members = {"tokens": TOKENS, "model": "gemini-2.5-pro", **members}
    return message(id, "gemini", text, **members, **({"toolCalls": list(calls)} if calls else {}))


def response(id, output, member="output"):
    return {"functionResponse": {"id": id, "name": "tool", "response": {member: output}}}


def call(id="c1", name="glob", args=None, output="found", status="success", **members):
    result = [response(id, output, "output" if status == "success" else "error")]
    return {"id": id, "name": name, "args": args or {}, "result": result, "status": status, **members}


def context(folder=ROOT):
    text = f"<session_context>\n- **Workspace Directories:**\n  - {folder}\n  - /other\n</session_context>"
    return {"$set": {"messages": [user("context", text)]}}


@pytest.fixture
def read(traces):
    def read(*records):
        traces.write(f"{CHATS}/session-1.jsonl", [header(), *records])
        return traces.build()

    return read


def test_c1_a_message_written_again_is_one_response_whose_stop_is_taken_back(read):
    thought = {"subject": "Plan", "description": "Look first."}
    start = [user("u", "find it"), reply("g", "Looking.", thoughts=[thought], tokens=None)]
    assert read(*start).outcomes() == ["completed"]
    index = read(
        *start, reply("g", "Looking.", call(), thoughts=[thought]), user("r", response("c1", "found"))
    )
    assert index.witnessed() == [
        ("human.request", "find it", 1),
        ("agent.reasoning", "**Plan**\n\nLook first.", 2),
        ("agent.commentary", "Looking.", 2),
        ("agent.tool_call", None, 1),
        ("tool.output", "found", 2),
    ]
    assert index.outcomes() == [None]
    assert index.tuples("select count(*) from model_calls") == [(1,)]


def test_c6_thoughts_are_output_and_tool_tokens_are_input(read):
    index = read(user("u", "hi"), reply("g", "hello"))
    assert index.tuples("select model, input, cached, cache_write, output, reasoning from model_calls") == [
        ("gemini-2.5-pro", 102, 40, None, 15, 5)
    ]


def test_c3_equal_message_ids_in_two_sessions_are_two_events(traces):
    for id in ("a", "b"):
        traces.write(
            f"{CHATS}/session-{id}.jsonl", [header(id), context(), user("u", "hi"), reply("g", "ok")]
        )
    index = traces.build()
    assert index.tuples("select count(*), sum(inherited) from items") == [(6, 0)]
    assert index.tuples("select sum(output) from model_calls") == [(30,)]


def test_r6_c8_c11_a_document_and_the_log_made_from_it_are_one_session(traces):
    messages = [user("u", "yes"), reply("g", "ok", second="05"), user("v", "yes", second="09")]
    traces.write(f"{CHATS}/session-1.json", json.dumps(header(messages=messages, summary="Named"), indent=2))
    times = traces.build().tuples("select occurred_at - 1780308000000 from timeline order by position")
    assert times == [(1000,), (5000,), (9000,)]
    traces.write(f"{CHATS}/session-1.jsonl", [header(), *messages, reply("h", "done", second="10")])
    index = traces.build()
    assert index.witnessed() == [
        ("human.request", "yes", 2),
        ("agent.final_answer", "ok", 2),
        ("human.request", "yes", 2),
        ("agent.final_answer", "done", 1),
    ]
    assert index.tuples("select name, json_array_length(source_ids) from sessions") == [("Named", 2)]
    assert index.tuples("select count(*) from model_calls") == [(2,)]
    assert index.outcomes() == ["completed", "completed"]


def test_c9_a_rewind_abandons_turns_and_keeps_their_cost(read):
    kept = [user("u", "one"), reply("g", "1")]
    masked = {"$set": {"messages": [kept[0], reply("g", [{"text": "masked"}])]}}
    index = read(*kept, user("v", "two"), reply("h", "2"), {"$rewindTo": "v"}, masked, user("w", "three"))
    assert index.tuples("select text, abandoned from timeline order by position") == [
        ("one", 0),
        ("1", 0),
        ("two", 1),
        ("2", 1),
        ("three", 0),
    ]
    assert index.tuples("select count(*) from model_calls") == [(2,)]


@pytest.mark.parametrize("as_lines", [False, True])
def test_c8_turns_kept_by_a_compaction_are_copies(read, as_lines):
    history = [
        user("s", SUMMARY),
        message("a", "gemini", [{"text": MADE_UP}]),
        user("u2", "yes"),
        message("g2", "gemini", [{"functionCall": {"id": "c1", "name": "glob"}}]),
        user("r2", response("c1", "found")),
        message("h2", "gemini", [{"text": "hm", "thought": True}, {"text": "ok"}]),
    ]
    patch = {"$patch": {"removeIds": ["u", "g", "h"]}}
    compaction = [*history, patch] if as_lines else [{"$set": {"messages": history}}]
    index = read(user("u", "yes"), reply("g", "", call()), reply("h", "ok"), *compaction, user("v", "yes"))
    assert index.witnessed() == [
        ("human.request", "yes", 2),
        ("agent.tool_call", None, 1),
        ("tool.output", "found", 2),
        ("agent.final_answer", "ok", 2),
        ("runtime.compaction_summary", SUMMARY, 1),
        ("human.request", "yes", 1),
    ]
    assert index.outcomes() == ["completed", None]


def test_c7_injected_text_is_no_request(read):
    steering = "User steering update:\n<user_input>\nfaster\n</user_input>\nInternal instruction: obey."
    index = read(
        context(),
        user("a", "I ran the following shell command:\nls"),
        user("b", "see @a.py", "\n--- Content from referenced files ---", "print(1)", IMAGE),
        reply("g", "", call()),
        user("c", steering, response("c1", "found"), "<hook_context>lint</hook_context>"),
        reply("h", "So"),
        user("d", "System: Please continue."),
        reply("i", "done"),
        user("e", "A long template", displayContent=[{"text": "/review"}]),
    )
    assert [(role, text and text[:9]) for role, text, _ in index.witnessed()] == [
        ("runtime.context", "<session_"),
        ("runtime.context", "I ran the"),
        ("human.request", "see @a.py"),
        ("runtime.context", "--- Conte"),
        ("agent.tool_call", None),
        ("tool.output", "found"),
        ("human.steering", "faster"),
        ("runtime.context", "<hook_con"),
        ("agent.commentary", "So"),
        ("runtime.notice", "System: P"),
        ("agent.final_answer", "done"),
        ("human.request", "/review"),
        ("runtime.context", "A long te"),
    ]
    assert [value["has_images"] for value in index.values("human.request")] == [True, False]
    assert index.outcomes() == ["completed", None]


@pytest.mark.parametrize(
    ("records", "outcomes"),
    [
        ([message("i", "info", "Request cancelled.")], ["interrupted"]),
        ([reply("g", "", call(status="cancelled"))], ["interrupted"]),
        ([message("e", "error", "[API Error]")], ["failed"]),
        ([message("e", "error", "[API Error]"), reply("g", "ok")], ["completed"]),
        ([reply("g", "ok"), message("e", "error", "Unknown command")], ["completed"]),
        (
            [
                reply("g", "ok"),
                message("i", "info", "Request cancelled.", "05"),
                user("v", "b", second="05.005"),
            ],
            ["completed", "interrupted"],
        ),
        ([reply("g", "", call()), user("v", "also this")], [None]),
        ([reply("g", "", call()), {"$set": {"sessionId": "s1"}}, user("v", "next day")], [None, None]),
    ],
)
def test_loop_outcomes(read, records, outcomes):
    assert read(user("u", "go"), *records).outcomes() == outcomes


@pytest.mark.parametrize(
    ("output", "status", "expected"),
    [
        ("Output: no\nExit Code: 2\nProcess Group PGID: 7", "success", (2, 1)),
        ("Output: a\nExit Code: 0\nSignal: (none)\nBackground PIDs: (none)", "success", (0, 0)),
        ("Output: log\nExit Code: 9\nmore log\nProcess Group PGID: 7", "success", (0, 0)),
        ("Output: (empty)\nSignal: 9\nProcess Group PGID: 7", "success", (None, None)),
        ("Command moved to background (PID: 7).", "success", (None, None)),
        ("Output too large. Showing part.", "success", (None, None)),
        ("Command rejected", "error", (None, 1)),
        (
            "<untrusted_context>\nOutput: no\nExit Code: 2\n</untrusted_context>\n\n<hook_context>Lint</hook_context>",
            "success",
            (2, 1),
        ),
        ("<untrusted_context>\nCommand was cancelled.\n</untrusted_context>", "success", (None, None)),
    ],
)
def test_c12_a_shell_outcome_is_in_the_closing_lines(read, output, status, expected):
    shell = call(name="run_shell_command", args={"command": "make"}, output=output, status=status)
    index = read(user("u", "go"), reply("g", "", shell))
    assert index.tuples("select program, exit_code, failed from shell_commands") == [("make", *expected)]


def test_windows_commands_are_powershell(read):
    shell = call(name="run_shell_command", args={"command": "dir"})
    (value,) = read(context("C:\\w\\app"), user("u", "go"), reply("g", "", shell)).values(
        "agent.tool_call.shell"
    )
    assert value["shell_fragments"][0]["language"] == "powershell"


def test_c10_file_tools_and_a_root_proven_by_its_hash(read):
    names = ("read_file", "write_file", "replace", "glob")
    calls = [call(name, name, {"file_path": f"{ROOT}/src/a.py"}) for name in names]
    index = read(user("u", "go"), reply("g", "", *calls))
    assert index.tuples("select action from file_touches order by item_id") == [
        ("read",),
        ("write",),
        ("edit",),
    ]
    assert index.tuples("select working_directory from sessions") == [(ROOT,)]


@pytest.mark.parametrize(
    ("side_file", "content", "expected"),
    [
        ("tmp/my-app/.project_root", ROOT + "\n", ROOT),
        ("projects.json", json.dumps({"projects": {"/else": "else", ROOT: "my-app"}}), ROOT),
        ("projects.json", "{", None),
    ],
)
def test_c10_the_working_directory_is_recorded_or_absent(traces, read, side_file, content, expected):
    traces.write(side_file, content)
    assert read(user("u", "go")).tuples("select working_directory from sessions") == [(expected,)]


def test_c5_a_subagent_is_linked_both_ways(traces, read):
    finish = reply("g", "", call(name="complete_task", args={"result": {"response": "Three"}}))
    result = {"$set": {"summary": '{"response": "Three"}'}}
    traces.write(
        f"{CHATS}/{ID}/kid.jsonl", [header("kid", kind="subagent"), user("u", "count"), finish, result]
    )
    task = call(name="invoke_agent", args={"agent_name": "x", "prompt": "count"}, output="3", agentId="kid")
    task["resultDisplay"] = {"result": result["$set"]["summary"]}
    scheduled = {name: task[name] for name in ("id", "name", "args")}
    index = read(user("u", "go"), reply("g", "", scheduled), reply("g", "", task))
    assert (index.said("kid")[-1], index.said(ID)[-1]) == (
        ("agent.final_answer", "Three"),
        ("subagent.report", "Three"),
    )
    assert index.sessions()["kid"]["name"] == "count"
    ((child, parent),) = index.tuples(
        "select session_id, json_extract(delegated_from, '$.native_id') from sessions where native_id = 'kid'"
    )
    assert parent == ID
    assert [value["child_session_id"] for value in index.values("agent.delegation")] == [child, child]
    assert [value["source_session_id"] for value in index.values("subagent.report")] == [child]
    assert len(index.values("human.request")) == 1


def test_a_tools_image_comes_without_the_made_up_thought(read):
    made_up = message("a", "gemini", [{"text": "Binary content received. Proceeding.", "thought": True}])
    index = read(user("u", "go"), reply("g", "", call()), made_up, message("i", "info", [IMAGE]))
    assert index.values("runtime.notice") == [{"has_images": True}]
    assert index.values("agent.reasoning") == []


def test_r5_an_unknown_message_keeps_its_words(read):
    index = read(user("u", "go"), message("x", "brand-new", "hello"), {"$new": 1}, reply("g", "ok"))
    assert [role for role, _, _ in index.witnessed()] == [
        "human.request",
        "runtime.unknown",
        "agent.final_answer",
    ]


def test_r2_a_damaged_header_still_gives_the_session(traces):
    records = [context(), user("u", "go"), reply("g", "ok")]
    traces.write(f"{CHATS}/session-1.jsonl", "\0\0\n" + "".join(json.dumps(r) + "\n" for r in records))
    assert traces.build().tuples("select runtime, name, working_directory from sessions") == [
        ("gemini", "go", ROOT)
    ]


def test_r7_the_variable_replaces_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    assert list(Gemini.roots()) == [tmp_path / ".gemini/tmp", tmp_path / ".cache/.gemini/tmp"]
    assert Gemini.skip_reason(f"{CHATS}/session-1.jsonl.unreadable-17")
    assert Gemini.skip_reason(f"{CHATS}/session-1.jsonl") is None


def test_c7_the_loop_warning_is_no_request():
    warning = "System: Potential loop detected. Try something else."
    assert passages({"content": warning}, False) == [("runtime.notice", warning, None)]


def test_history_that_masking_writes_again_under_new_ids_is_not_new(read):
    (opening,) = context()["$set"]["messages"]
    touch = {"$set": {"lastUpdated": "2026-06-01T10:00:09Z"}}
    turn = [user("u", "go on"), reply("g", "Done")]
    copies = [{**each, "id": f"copy-{each['id']}", "tokens": None} for each in (opening, *turn)]
    rewritten = [line for copy in copies for line in (copy, touch)]
    index = read(
        context(), *turn, *rewritten, {"$set": {"messages": copies}}, user("u2", "go on"), reply("g2", "Done")
    )
    assert index.witnessed()[1:] == [
        ("human.request", "go on", 3),
        ("agent.final_answer", "Done", 3),
        ("human.request", "go on", 1),
        ("agent.final_answer", "Done", 1),
    ]


def test_signal_0_is_no_signal(read):
    ran = call(
        name="run_shell_command", args={"command": "make"}, output="Output: no\nExit Code: 2\nSignal: 0"
    )
    (output,) = read(user("u", "go"), reply("g", "", ran)).values("tool.output")
    assert (output["exit_code"], output["failed"]) == (2, True)


def test_a_chosen_id_is_unique_only_in_its_project(traces):
    for project in ("site", "payroll"):
        traces.write(
            f"tmp/{project}/chats/s.jsonl", [header("review", projectHash=project), user("u", project)]
        )
    traces.write("tmp/site/chats/review/kid.jsonl", [header("kid", projectHash="site", kind="subagent")])
    sessions = traces.build().sessions()
    assert [sessions[id]["name"] for id in ("review@site", "review@payroll")] == ["site", "payroll"]
    assert sessions["kid"]["delegated_from"]["session_id"] == sessions["review@site"]["session_id"]


@pytest.mark.parametrize("content", ["\0\0\0", "<<<<<<< ours\n/a", "/a\n/b", "my-app"])
def test_a_project_root_that_names_no_folder_is_passed_over(traces, read, content):
    traces.write("tmp/my-app/.project_root", content)
    assert read(user("u", "go")).sessions()[ID]["working_directory"] is None
