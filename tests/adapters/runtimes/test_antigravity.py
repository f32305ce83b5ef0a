"""Antigravity traces, as the public views show them."""

import json

import pytest

from datasette_trace_index.adapters.runtimes.antigravity.adapter import Antigravity

APP = "antigravity-cli"
TIMES = "Created At: 2026-06-01T10:00:01Z\nCompleted At: 2026-06-01T10:00:03Z\n\n\t\t"


def logs(id="one"):
    return f"{APP}/brain/{id}/.system_generated/logs"


def step(index, source, type, content=None, **members):
    said = {"status": "DONE", "created_at": "2026-06-01T10:00:00Z", "content": content, **members}
    return {"step_index": index, "source": source, "type": type, **said}


def ask(index, words="go", after="", **members):
    return step(
        index, "USER_EXPLICIT", "USER_INPUT", f"<USER_REQUEST>\n{words}\n</USER_REQUEST>{after}", **members
    )


def reply(index, text=None, *calls, **members):
    return step(index, "MODEL", "PLANNER_RESPONSE", text, tool_calls=list(calls), **members)


def call(name, **arguments):
    return {"name": name, "args": {key: json.dumps(value) for key, value in arguments.items()}}


def run(command, folder="/w"):
    return call("run_command", CommandLine=command, Cwd=folder, WaitMsBeforeAsync=500)


def result(index, text, **members):
    return step(index, "MODEL", "GENERIC", text, **members)


def exited(index, code, **members):
    return result(index, f"{TIMES}The command exited with code {code}.", **members)


def message(index, sender, words):
    line = f"[Message] timestamp=now sender={sender} priority=HIGH content={words}"
    return step(index, "SYSTEM", "SYSTEM_MESSAGE", f"Note\n<SYSTEM_MESSAGE>\n{line}\n</SYSTEM_MESSAGE>")


@pytest.fixture
def read(traces):
    def read(*records):
        traces.write(f"{logs()}/transcript.jsonl", list(records))
        return traces.build()

    return read


def test_c7_only_the_request_is_the_persons(read):
    settings = (
        "The user changed setting `Model Selection` from None to Gemini 3.1 Pro (Low). No need to comment."
    )
    after = f"<ADDITIONAL_METADATA>noon</ADDITIONAL_METADATA><USER_SETTINGS_CHANGE>{settings}</USER_SETTINGS_CHANGE>"
    words = "what is </USER_REQUEST> or <ADDITIONAL_METADATA>?"
    checkpoint = "{{ CHECKPOINT 0 }}\n# USER Objective:\n### Tags\n\n# User Requests\n1. what is"
    index = read(
        ask(0, words, after, media=[{"mime_type": "image/png"}]),
        step(1, "SYSTEM", "CONVERSATION_HISTORY"),
        reply(2, "Tags.", thinking="Hm."),
        step(3, "SYSTEM", "CHECKPOINT", checkpoint),
        ask(4),
    )
    assert [row[:2] for row in index.witnessed()] == [
        ("human.request", words),
        ("runtime.context", "noon"),
        ("runtime.state", settings),
        ("agent.reasoning", "Hm."),
        ("agent.final_answer", "Tags."),
        ("runtime.compaction_summary", checkpoint),
        ("human.request", "go"),
    ]
    assert index.values("human.request")[0]["has_images"]
    assert [loop["model"] for loop in index.loops()] == [{"id": "Gemini 3.1 Pro", "effort": "low"}] * 2
    assert index.tuples("select native_id, name, working_directory from sessions") == [("one", "Tags", None)]
    assert index.tuples("select * from model_calls") == []


@pytest.mark.parametrize(
    ("text", "members", "expected"),
    [
        ("The command completed successfully.\nThe command failed with exit code: 9", {}, (0, 0)),
        ("The command failed with exit code: 2", {}, (2, 1)),
        ("Command exited with code 0.", {}, (0, 0)),
        ("Running in the background", {}, (None, None)),
        ("", {"status": "ERROR", "error": "denied"}, (None, 1)),
    ],
)
def test_c12_a_shell_outcome_is_in_the_opening_lines(read, text, members, expected):
    index = read(ask(0), reply(1, None, run("make all")), result(2, TIMES + text, **members))
    assert index.tuples("select program, exit_code, failed, duration_ms from shell_commands") == [
        ("make", *expected, 2000)
    ]


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1), (2, 1, 0), (1, 0, 2)])
def test_c9_results_pair_by_step_number_in_any_order_of_lines(read, order):
    steps = [reply(1, None, run("a"), run("b")), exited(2, 5), exited(3, 6)]
    index = read(ask(0), *[steps[position] for position in order])
    assert index.tuples("select program, exit_code from shell_commands order by 1") == [("a", 5), ("b", 6)]


def test_a_call_that_never_ran_takes_no_later_result(read):
    error = step(2, "SYSTEM", "ERROR_MESSAGE", error="invalid call")
    index = read(ask(0), reply(1, None, run("a")), error, reply(3, None, run("b")), exited(4, 6))
    assert index.tuples("select program, exit_code from shell_commands order by 1") == [("a", None), ("b", 6)]


def test_c1_a_step_written_twice_is_one_item(read):
    start = [ask(0), reply(1, None, run("a")), result(2, "so far", status="RUNNING")]
    read(*start)
    index = read(*start, exited(2, 1, created_at="2026-06-01T10:00:09Z"))
    assert index.witnessed()[2:] == [("tool.output", TIMES + "The command exited with code 1.", 2)]
    assert index.tuples("select exit_code from shell_commands") == [(1,)]


def test_a_step_number_used_again_loses_nothing(read):
    index = read(ask(0, "first"), ask(0, "second", created_at="2026-06-01T11:00:00Z"))
    assert index.witnessed() == [("human.request", "first", 1), ("human.request", "second", 1)]


def test_c6_c8_the_full_transcript_gives_the_text_and_usage_counts_once(traces, read):
    usage = {
        "input_tokens": 20,
        "cache_read_tokens": 600,
        "output_tokens": 7,
        "model": "gemini-3-pro-preview",
    }
    plain = {"name": "run_command", "args": {"CommandLine": "true", "Cwd": "/w", "WaitMsBeforeAsync": 500}}
    whole = "long " * 20 + "answer"
    traces.write(f"{logs()}/transcript_full.jsonl", [ask(0), reply(1, None, plain), reply(3, whole, **usage)])
    cut = reply(3, "long <truncated 101 bytes>", truncated_fields=["content"], **usage)
    index = read(ask(0), reply(1, None, run("true")), cut)
    assert [(role, witnesses) for role, _, witnesses in index.witnessed()] == [
        ("human.request", 2),
        ("agent.tool_call.shell", 2),
        ("agent.final_answer", 2),
    ]
    assert index.witnessed()[2][1] == whole
    assert index.values("agent.tool_call.shell")[0]["arguments"] == plain["args"]
    assert index.tuples("select model, input, cached, output from model_calls") == [
        ("gemini-3-pro-preview", 620, 600, 7)
    ]
    assert index.outcomes() == ["completed"]


def test_files_windows_commands_and_cut_arguments(read):
    cut = {"name": "run_command", "args": {"CommandLine": '"echo \\"a\\"\n<truncated 9 bytes>'}}
    calls = [
        call("view_file", AbsolutePath="file:///w/a%20b"),
        call("write_to_file", TargetFile="/w/c"),
        call("replace_file_content", TargetFile="/w/d"),
        run("dir", "C:\\w"),
        cut,
    ]
    index = read(ask(0), reply(1, None, *calls))
    assert index.tuples("select path, action from file_touches order by 1") == [
        ("/w/a b", "read"),
        ("/w/c", "write"),
        ("/w/d", "edit"),
    ]
    fragments = [value["shell_fragments"][0] for value in index.values("agent.tool_call.shell")]
    assert [(fragment["language"], fragment["text"]["value"][:8]) for fragment in fragments] == [
        ("powershell", "dir"),
        ("bash", 'echo "a"'),
    ]


def test_c5_subagents_are_linked_from_the_parents_side(traces, read):
    traces.write(f"{logs('kid2')}/transcript.jsonl", [ask(0, "second"), reply(1, "done")])
    index = read(
        ask(0),
        reply(1, None, call("invoke_subagent", Subagents=[{"Prompt": "first"}, {"Prompt": "second"}])),
        result(2, '{\n "conversationId":  "kid1"\n}\n{\n "conversationId":  "kid2"\n}'),
        reply(3, "Started."),
        message(4, "system", "restarted"),
        message(5, "kid2", "found 3"),
        reply(6, "Three."),
    )
    ((child, parent),) = index.tuples(
        "select session_id, json_extract(delegated_from, '$.native_id') from sessions where native_id = 'kid2'"
    )
    assert parent == "one"
    delegations = {
        (value["text"]["value"], value.get("child_session_id")) for value in index.values("agent.delegation")
    }
    assert delegations >= {("first", None), ("second", child)}
    (report,) = index.values("subagent.report")
    assert (report["text"]["value"], report["source_session_id"]) == ("found 3", child)
    assert len(index.values("human.request")) == 1
    assert index.outcomes() == ["completed"] * 3


@pytest.mark.parametrize(
    ("records", "outcomes"),
    [
        ([reply(1)], ["completed"]),
        ([reply(1, "So", status="RUNNING")], [None]),
        ([reply(1), step(2, "SYSTEM", "ERROR_MESSAGE", "empty")], ["failed"]),
        ([reply(1), step(2, "SYSTEM", "ERROR_MESSAGE", "empty"), reply(3, "ok")], ["completed"]),
        ([reply(1, None, run("a")), ask(3)], [None, None]),
    ],
)
def test_loop_outcomes(read, records, outcomes):
    index = read(ask(0), *records)
    assert index.outcomes() == outcomes
    assert index.tuples("select count(*) from items where loop_id is null") == [(0,)]


def test_r5_an_unknown_step_keeps_its_words(read):
    index = read(ask(0), step(1, "SYSTEM", "BRAND_NEW", "hello"), reply(2, "ok"))
    assert index.witnessed()[1:] == [("runtime.unknown", "hello", 1), ("agent.final_answer", "ok", 1)]


@pytest.mark.parametrize("has_history", [False, True])
def test_c10_the_workspace_and_title_come_from_shared_files(traces, read, has_history):
    summary = {"Title": "Named", "WorkspaceURIs": ["file:///c%3A/my%20app"]}
    traces.write(
        f"{APP}/cache/conversation_metadata.json", [{"conversations": {"one": {"summary": summary}}}]
    )
    if has_history:
        lines = [{"conversationId": id, "workspace": f"/w/{id}"} for id in ("other", "one")]
        traces.write(f"{APP}/history.jsonl", lines)
    index = read(ask(0), step(1, "SYSTEM", "CHECKPOINT", "# USER Objective:\nGuessed"))
    assert index.tuples("select name, working_directory from sessions") == [
        ("Named", "/w/one" if has_history else "c:/my app")
    ]


def test_r7_copies_make_no_session_and_stores_are_reported(traces, read):
    traces.write(f"{logs()}/chunks/transcript/0.jsonl", [ask(0)])
    traces.write(f"{APP}/brain/one/scratch/transcript.jsonl", [ask(0)])
    stores = [traces.write(f"{APP}/conversations/{name}", "\0") for name in ("one.db", "two.pb")]
    assert read(ask(0)).tuples("select count(*) from sources") == [(1,)]
    assert ["unread" in Antigravity.skip_reason(str(store)) for store in stores] == [False, True]


def test_a_moved_transcript_takes_its_id_from_its_first_record(traces):
    traces.write("saved.jsonl", [ask(0), reply(1, "ok")])
    index = traces.build()
    ((fingerprint,),) = index.tuples("select fingerprint from records where source_position = 0")
    assert index.tuples("select native_id from sessions") == [(fingerprint[:32],)]


def test_the_editors_steps_are_context(read):
    viewed = step(0, "USER_EXPLICIT", "VIEW_FILE", "The person opened a.py")
    index = read(viewed, ask(1), step(2, "SYSTEM", "KNOWLEDGE_ARTIFACTS", "Notes on the build"))
    assert index.said() == [
        ("runtime.context", "The person opened a.py"),
        ("human.request", "go"),
        ("runtime.context", "Notes on the build"),
    ]


def test_r7_the_editors_own_folder_is_searched():
    assert ("antigravity-ide", "brain") in [root.parts[-2:] for root in Antigravity.roots()]


def test_c12_a_background_commands_exit_comes_in_its_tasks_message(read):
    started = result(2, f"{TIMES}Tool is running as a background task with task id: one/task-2\nLogs: x")
    ended = 'Task id "one/task-2" finished with result:\n\n\t\tThe command exited with code 3.\nOutput:\nno'
    index = read(ask(0), reply(1, None, run("make")), started, message(3, "one/task-2", ended))
    assert index.tuples("SELECT exit_code, failed FROM shell_commands") == [(3, 1)]
    assert index.witnessed()[2][2] == 2


@pytest.mark.parametrize("linked", [f"{logs()}/transcript.jsonl", logs(), f"{APP}/brain/one"])
def test_a_transcript_behind_a_link_keeps_its_conversation_id(traces, linked):
    traces.write(f"{logs()}/transcript.jsonl", [ask(0)])
    target = (traces.root / linked).rename(traces.root / "moved.jsonl")
    try:
        (traces.root / linked).symlink_to(target)
    except OSError:
        pytest.skip("needs symbolic links")
    assert list(traces.build().sessions()) == ["one"]
    assert traces.build().json("status")["missing"] == []
