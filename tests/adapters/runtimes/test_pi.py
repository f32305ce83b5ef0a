import json

import pytest

from datasette_trace_index.adapters.reader import project_file
from datasette_trace_index.adapters.runtimes.pi.adapter import Pi
from tests.support import append, cold_facts, jsonl, write_jsonl

NAME = "2026-03-01T10-00-00-000Z_{}.jsonl"
P, F, C = (f"019e0000-0000-7000-8000-00000000000{n}" for n in range(3))
USAGE = {"input": 10, "cacheRead": 200, "cacheWrite": 30, "output": 100}


def header(id=P, minute=0, **members):
    return {
        "type": "session",
        "id": id,
        "timestamp": f"2026-03-01T10:{minute:02}:00Z",
        "cwd": "/w/a.b",
        **members,
    }


def entries(*bodies, first=1):
    return [
        {
            "id": f"e{n}",
            "parentId": f"e{n - 1}" if n > 1 else None,
            "timestamp": f"2026-03-01T10:{n:02}:00Z",
            **body,
        }
        for n, body in enumerate(bodies, first)
    ]


def message(role, content, **members):
    return {"type": "message", "message": {"role": role, "content": content, **members}}


def user(text):
    return message("user", text)


def reply(block, stop="stop", **members):
    block = {"type": "text", "text": block} if isinstance(block, str) else block
    return message("assistant", [block], **{"model": "m", "stopReason": stop, "usage": USAGE, **members})


def bash(id):
    return reply({"type": "toolCall", "id": id, "name": "bash", "arguments": {"command": id}}, "toolUse")


@pytest.fixture
def built(index, folder):
    """Index entries one at a time, and check that one cold build says the same."""

    def build(*bodies):
        path = write_jsonl(folder / NAME.format(P), [header()])
        for entry in entries(*bodies):
            append(path, [entry])
            index.build(folder)
        assert index.facts() == cold_facts(index.path.parent, folder)
        return index

    return build


def test_format_generations_format_1_has_no_ids(index, folder):
    old = [{"timestamp": "2026-03-01T10:01:00Z", **body} for body in (user("go"), reply("ok"))]
    index.build(write_jsonl(folder / "old.jsonl", [header(thinkingLevel="high"), *old]))
    assert index.said() == [("human.request", "go"), ("agent.final_answer", "ok")]
    assert index.loops()[0]["model"] == {"id": "m", "effort": "high"}
    assert index.sessions()[P]["working_directory"] == "/w/a.b"


def test_damaged_header_loses_only_that_line(index, folder):
    path = write_jsonl(folder / NAME.format(P), [])
    append(path, b'{"type":"sess\0\0\n' + jsonl(entries(user("go"), reply("ok"))))
    assert index.build(path).said(P) == [("human.request", "go"), ("agent.final_answer", "ok")]


def test_unknown_record_types_are_counted(folder):
    path = write_jsonl(folder / "p.jsonl", [header(), *entries({"type": "new"}, message("odd", "words"))])
    facts = project_file(str(path))
    assert facts.unknown == [("new", 1), ("message/odd", 2)]
    assert [(item.role, item.text) for item in facts.items.values()] == [("runtime.unknown", "words")]


def test_files_not_found_variables_and_setting_move_the_root(monkeypatch, tmp_path):
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(tmp_path))
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(tmp_path / "a"))
    (tmp_path / "settings.json").write_text(json.dumps({"sessionDir": str(tmp_path / "b")}), "utf-8")
    assert {tmp_path / name for name in ("sessions", "a", "b")} <= set(Pi.roots())


def test_forks_replay_history_that_counts_once(index, folder):
    shared = entries(user("go"), reply("ok"))
    own = entries(user("more"), reply("ok", usage={"input": 1, "output": 50}), first=6)
    fork = [header(F, 5, parentSession="C:\\gone\\" + NAME.format(P)), *shared, *own]
    index.build(write_jsonl(folder / NAME.format(F), fork))
    index.build(write_jsonl(folder / NAME.format(P), [header(), *shared]))
    assert index.value("SELECT sum(output) FROM model_calls") == 150
    assert [item["inherited"] for item in index.items(F)] == [1, 1, 0, 0]
    assert index.sessions()[F]["forked_from"]["native_id"] == P


def test_token_buckets_input_includes_the_cache(built):
    usage = built(user("go"), reply("ok")).loops()[0]["usage"]
    assert usage == {"input": 240, "cached": 200, "cache_write": 30, "output": 100}


def test_who_is_speaking(built):
    skill = '<skill name="s" location="/s">\nRules\n</skill>'
    index = built(
        message("bashExecution", None, command="ls", output="a"),
        user(skill + "\n\ngo"),
        bash("a"),
        user("faster"),
        {"type": "custom_message", "customType": "subagent-notify", "content": "found"},
    )
    assert [said for said in index.said() if said[0] != "agent.tool_call.shell"] == [
        ("runtime.context", "ls\na"),
        ("human.request", "go"),
        ("runtime.instructions", skill),
        ("human.steering", "faster"),
        ("subagent.report", "found"),
    ]


def test_tree_read_as_a_list_rewinds_and_returns(built):
    index = built(
        user("start"),
        reply("a"),
        user("left"),
        reply("b"),
        {**user("right"), "parentId": "e2"},
        reply("c"),
        {**user("left again"), "parentId": "e4"},
        {**reply("own parent"), "parentId": "e8"},
    )
    assert [item["text"] for item in index.items() if item["abandoned"]] == ["right", "c"]


def test_tool_failure_is_read_and_never_assumed(built):
    index = built(
        user("go"),
        bash("a"),
        message("toolResult", "no\n\nCommand exited with code 2", toolCallId="a", isError=True),
        bash("b"),
        message("toolResult", "Command aborted", toolCallId="b", isError=True),
        bash("c"),
    )
    rows = index.rows("SELECT exit_code, failed FROM shell_commands ORDER BY program")
    assert [tuple(row.values()) for row in rows] == [(2, 1), (None, 1), (None, None)]


def test_a_retry_stays_in_its_loop(built):
    index = built(user("a"), reply("", "error"), reply("ok"), user("b"), reply("", "aborted"))
    assert [loop["end"]["outcome"] for loop in index.loops()] == ["completed", "interrupted"]


def test_system_messages_are_instructions_and_an_edit_changes_no_item(built):
    prompt = message("system", "Be brief", sections={"cwd": "/w", "skills": "pdf"}, toolsAdded=["read"])
    edit = {"type": "context_edit", "targetId": "e2", "replacement": {"content": "shorter"}}
    items = built(prompt, user("a long request"), edit).items()
    assert [(item["role"], item["value"].get("category"), item["text"]) for item in items] == [
        ("runtime.instructions", None, "Be brief"),
        ("runtime.context", "environment", "/w"),
        ("runtime.instructions", "skill", "pdf"),
        ("runtime.instructions", "tool_catalog", '{"toolsAdded":["read"]}'),
        ("human.request", None, "a long request"),
        ("runtime.state", None, "shorter"),
    ]


@pytest.mark.parametrize("kind", ["usage", "model_usage"])
def test_a_call_with_no_message_counts_under_its_own_model(built, kind):
    index = built(user("go"), reply("ok"), {"type": kind, "model": "small", "usage": USAGE})
    rows = index.rows("SELECT model, input FROM model_calls ORDER BY model")
    assert rows == [{"model": "m", "input": 240}, {"model": "small", "input": 240}]


def test_oh_my_pi_titles_injected_text_and_subagents(index, folder):
    own = entries(
        user("Read @a.py"),
        message("fileMention", None, files=[{"path": "a.py", "content": "pass"}]),
        message("user", "Go on", synthetic=True),
        message("pythonExecution", None, code="1 + 1", output="2"),
        {"type": "ttsr_injection", "injectedRules": ["tabs"]},
        {"type": "title_change", "title": "Later"},
    )
    path = write_jsonl(folder / NAME.format(P), [{"type": "title", "title": "First"}, header(), *own])
    task = entries({"type": "session_init", "systemPrompt": "Scout"}, user("Look"), reply("Seen"), first=10)
    write_jsonl(path.with_suffix("") / "Scout.jsonl", [header(C, 9), *task])
    index.build(folder)
    assert project_file(str(path)).unknown == []
    assert index.said(P) == [
        ("human.request", "Read @a.py"),
        ("runtime.context", "a.py\npass"),
        ("runtime.notice", "Go on"),
        ("runtime.context", "1 + 1\n2"),
    ]
    assert index.said(C) == [
        ("runtime.instructions", "Scout"),
        ("agent.delegation", "Look"),
        ("agent.final_answer", "Seen"),
    ]
    sessions = index.sessions()
    assert (sessions[P]["name"], sessions[C]["delegated_from"]["native_id"]) == ("Later", P)


def test_a_chosen_id_is_unique_only_in_its_folder(index, folder):
    for minute, project in enumerate(("site", "payroll")):
        name = f"{project}/2026-03-01T10-0{minute}-00Z_review.jsonl"
        write_jsonl(folder / name, [header("review", minute), *entries(user(project), first=5 + minute)])
    write_jsonl(folder / "fork.jsonl", [header(F, 9, parentSession=f"/s/{name}")])
    sessions = index.build(folder).sessions()
    assert {id: each["name"] for id, each in sessions.items() if id != F} == {
        "review@2026-03-01T10-00-00Z": "site",
        "review@2026-03-01T10-01-00Z": "payroll",
    }
    assert sessions[F]["forked_from"]["session_id"] == sessions["review@2026-03-01T10-01-00Z"]["session_id"]
    assert Pi.resume_command("review@2026-03-01T10-00-00Z") == ["pi", "--session", "review"]


def test_a_summary_is_written_by_the_model_in_force(built):
    summary = {"type": "compaction", "summary": "so far", "usage": USAGE}
    index = built(user("go"), reply("ok"), summary, {"type": "model_change", "modelId": "next"}, summary)
    assert index.column("SELECT model FROM model_calls ORDER BY occurred_at") == ["m", "m", "next"]


def test_the_calls_of_a_script_are_calls(built):
    calls = [
        {"name": "write", "arguments": {"path": "a.py", "content": "x"}, "status": "ok"},
        {
            "name": "bash",
            "arguments": {"command": "make"},
            "status": "error",
            "error": "Command exited with code 2",
        },
        {"name": "bash", "arguments": {"command": "sleep 9"}, "status": "unfinished"},
    ]
    script = reply({"type": "toolCall", "id": "t", "name": "codemode", "arguments": {}}, "toolUse")
    index = built(
        user("go"), script, message("toolResult", "done", toolCallId="t", nestedCalls={"calls": calls})
    )
    assert index.column("SELECT path FROM file_touches") == ["a.py"]
    assert index.rows("SELECT program, exit_code, failed FROM shell_commands ORDER BY 1") == [
        {"program": "make", "exit_code": 2, "failed": 1},
        {"program": "sleep", "exit_code": None, "failed": None},
    ]
