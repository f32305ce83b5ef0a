import json

import pytest

from datasette_trace_index.adapters.reader import project_file
from datasette_trace_index.adapters.runtimes.claude.adapter import Claude
from tests.adapters.runtimes.claude_lines import Lines
from tests.support import append, cold_facts, write_jsonl

HUMAN = {"origin": {"kind": "human"}}
COMMAND = "<command-name>/{}</command-name>\n<command-args>{}</command-args>"


@pytest.fixture
def lines():
    return Lines()


@pytest.fixture
def built(index, folder, lines):
    """Index `lines` a Record at a time, and check that one cold build says the same."""

    def build():
        path = folder / "s.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        for line in lines:
            append(path, [line])
            index.build(folder)
        assert index.facts() == cold_facts(index.path.parent, folder)
        return index

    return build


def human(index, native_id=None):
    return [said for said in index.said(native_id) if said[0].startswith("human.")]


def outcomes(index):
    return [(loop["end"] or {}).get("outcome") for loop in index.loops()]


def abandoned(index):
    return [item["text"] for item in index.items() if item["abandoned"]]


def test_unknown_record_types_are_counted_and_keep_their_text(lines, folder, index):
    lines.user("go")
    lines.bare("brand-new")
    lines.line("system", subtype="novel", content="a")
    lines.attach("fresh", content="b")
    lines.line("assistant", message={"content": "still here", "usage": "many", "model": 3})
    path = lines.save(folder)
    assert [kind for kind, _ in project_file(str(path)).unknown] == [
        "brand-new",
        "system/novel",
        "attachment/fresh",
    ]
    assert index.build(folder).said()[1:] == [
        ("runtime.unknown", "a"),
        ("runtime.unknown", "b"),
        ("agent.final_answer", "still here"),
    ]


def test_format_generations_inline_subagents_are_sessions(lines, built):
    lines.user("go")
    call = lines.call("t", "Task", {"prompt": "look"})
    root = lines.user("look", parent=None, isSidechain=True)
    lines.reply("found", None, isSidechain=True)
    lines.result("t", "found", parent=call)
    index = built()
    child = index.sessions()[f"s/{root}"]
    assert index.said(f"s/{root}") == [("agent.delegation", "look"), ("agent.final_answer", "found")]
    _, delegation, report = index.items("s")
    assert (
        delegation["value"]["child_session_id"] == report["value"]["source_session_id"] == child["session_id"]
    )


def test_files_wrongly_found_make_no_session(lines, folder, index):
    lines.turn("go")
    lines.save(folder)
    lines.save(folder / "s" / "tool-results", "copy")
    write_jsonl(folder / "titles.jsonl", [{"type": "summary", "summary": "x", "leafUuid": "u"}])
    run = folder / "s" / "subagents" / "workflows" / "wf_1"
    write_jsonl(run / "journal.jsonl", [{"type": "started", "agentId": "a"}])
    child = Lines(isSidechain=True, agentId="a")
    child.turn("task")
    child.save(run, "agent-a")
    (run / "agent-a.meta.json").write_text(json.dumps({"description": "Scout"}), "utf-8")
    sessions = index.build(folder).sessions()
    assert {id: session["name"] for id, session in sessions.items()} == {"s": "go", "s/a": "Scout"}
    assert sessions["s/a"]["delegated_from"]["session_id"] == sessions["s"]["session_id"]
    assert len(sessions["s"]["source_ids"]) == 1


def test_files_not_found_variable_moves_the_root(monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    assert tmp_path / "projects" in Claude.roots()


def test_one_response_many_lines_is_one_call(lines, built):
    lines.user("go")
    lines.reply({"type": "thinking", "thinking": "hm"}, id="m", output=1)
    lines.reply("first", id="m", output=1)
    lines.reply("last", id="m", output=159)
    index = built()
    assert index.rows("SELECT output, is_lower_bound FROM model_calls") == [
        {"output": 159, "is_lower_bound": 0}
    ]
    assert index.said()[1:] == [
        ("agent.reasoning", "hm"),
        ("agent.commentary", "first"),
        ("agent.final_answer", "last"),
    ]


def test_placeholder_output_tokens_are_a_lower_bound(lines, built):
    lines.user("go")
    lines.reply("looking", None, output=2)
    lines.reply("done", None, output=2)
    index = built()
    assert index.column("SELECT is_lower_bound FROM model_calls") == [1, 1]
    assert [(item["role"], item["evidence_strength"]) for item in index.items()[1:]] == [
        ("agent.commentary", "structural"),
        ("agent.final_answer", "heuristic"),
    ]


@pytest.mark.parametrize("declared", [False, True])
def test_forks_replay_history_that_counts_once(lines, folder, index, declared):
    lines.queue("enqueue", "go")
    lines.queue("dequeue")
    lines.user("go")
    lines.reply("ok", output=100)
    fork = Lines("a-fork", hour=13)
    fork.queue("enqueue", "go")
    fork.queue("dequeue")
    origin = {"forkedFrom": {"sessionId": "s"}} if declared else {}
    fork.extend({**line, "sessionId": "a-fork", **origin} for line in lines if "uuid" in line)
    fork.user("go", parent=lines.last)
    fork.reply("more", output=50)
    index.build(fork.save(folder)).build(lines.save(folder))
    assert index.value("SELECT sum(output) FROM model_calls") == 150
    assert [item["inherited"] for item in index.items("a-fork")] == [1, 1, 0, 0]
    assert index.sessions()["a-fork"]["forked_from"]["native_id"] == "s"


@pytest.mark.parametrize("has_own_file", [False, True])
def test_subagents_are_neither_dropped_nor_doubled(lines, folder, index, has_own_file):
    child = Lines(isSidechain=True, agentId="a")
    child.user("look")
    child.call("r", "Read", {"file_path": "/x"}, output=7, model="claude-haiku-4-5")
    lines.user("go")
    lines.call("t", "Agent", {"prompt": "look"})
    for line in child:
        lines.line(
            "progress", parentToolUseID="t", data={"type": "agent_progress", "agentId": "a", "message": line}
        )
    lines.result(
        "t", "seen", toolUseResult={"status": "completed", "agentId": "a", "usage": {"output_tokens": 7}}
    )
    lines.save(folder)
    if has_own_file:
        child.save(folder / "s" / "subagents", "agent-a")
    index.build(folder)
    calls = index.rows(
        "SELECT native_id, output FROM model_calls JOIN sessions USING (session_id) ORDER BY 1"
    )
    assert calls == [{"native_id": "s", "output": 5}, {"native_id": "s/a", "output": 7}]
    assert [role for role, _ in index.said("s/a")] == ["agent.delegation", "agent.tool_call"]
    assert index.said("s")[-1] == ("subagent.report", "seen")


def test_token_buckets_input_includes_the_cache(lines, built):
    lines.user("go")
    lines.reply("ok", usage={"cache_read_input_tokens": 200, "cache_creation_input_tokens": 30})
    assert built().loops()[0]["usage"] == {"input": 240, "cached": 200, "cache_write": 30, "output": 5}


def test_who_is_speaking_injected_text_is_not_a_request(lines, built):
    lines.user(COMMAND.format("model", "opus"))
    lines.user("<local-command-stdout>Set</local-command-stdout>")
    lines.user("<bash-input>ls</bash-input>")
    lines.turn(
        [{"type": "text", "text": "<ide_selection>x</ide_selection>"}, {"type": "text", "text": "one"}]
    )
    lines.turn("<system-reminder>a</system-reminder>\ntwo\n<system-reminder>b</system-reminder>")
    lines.turn("<task-notification><task-id>z</task-id></task-notification>")
    lines.turn("news", origin={"kind": "channel"})
    lines.user(COMMAND.format("review", "42"))
    lines.turn("Review the change.", isMeta=True)
    index = built()
    assert human(index) == [("human.request", text) for text in ("one", "two", "/review 42")]
    assert outcomes(index) == ["completed"] * 5


def test_who_is_speaking_queued_words_appear_once(lines, built):
    lines.user("go", **HUMAN)
    lines.call("t", "Bash", {"command": "make"})
    for words in ("handed over", "next", "and next", "never sent"):
        lines.queue("enqueue", words)
    lines.result("t", "ok")
    lines.queue("remove")
    lines.attach("queued_command", commandMode="prompt", prompt="handed over")
    lines.reply("Done.")
    lines.turn("next\nand next")
    assert human(built()) == [
        ("human.request", "go"),
        ("human.steering", "never sent"),
        ("human.steering", "handed over"),
        ("human.request", "next"),
        ("human.steering", "and next"),
    ]


def test_one_fact_written_twice_has_two_witnesses(lines, built):
    lines.turn("yes")
    lines.extend(lines[:])
    lines.turn("yes")
    index = built()
    assert [item["positions"] for item in index.items()] == [[0, 2], [1, 3], [4], [5]]
    assert index.value("SELECT count(*) FROM model_calls") == 2


def test_tree_read_as_a_list_rewinds_and_returns(lines, built):
    first = lines.turn("start", "started")
    left = lines.turn("left", "went left")
    lines.turn("right", "went right", parent=first)
    lines.turn("left again", parent=left)
    assert abandoned(built()) == ["right", "went right"]


def test_tree_read_as_a_list_other_branches_undo_nothing(lines, built):
    lines.user("go")
    one = lines.call("a", "Read", {"file_path": "/a"}, id="m")
    lines.result("b", "early", parent="s-3")
    lines.call("b", "Read", {"file_path": "/b"}, id="m", parent="s-2")
    lines.result("a", "late", parent=one)
    lines.reply("Done.")
    lines.line("system", subtype="compact_boundary", content="Compacted", parent=None)
    lines.turn("next")
    lines.turn("orphan", parent="gone")
    index = built()
    items = index.items()
    assert abandoned(index) == []
    assert items[2]["value"]["call_item_id"] == items[3]["item_id"]


def test_two_writers_of_one_file_undo_nothing_and_cost_linear_work(lines, folder, index):
    tips = [lines.turn("start")] * 2
    for turn in range(600):
        tips[turn % 2] = lines.turn(f"turn {turn}", parent=tips[turn % 2])
    path = lines.save(folder)
    assert len(project_file(str(path)).rewinds) < 20 * 600
    assert abandoned(index.build(path)) == []


def test_project_is_the_recorded_folder(lines, folder, index):
    lines.turn("go", cwd="/w/my.app/.claude/worktrees/fix", gitBranch="fix")
    lines.bare("custom-title", customTitle="Mine")
    lines.bare("ai-title", aiTitle="Generated")
    path = lines.save(folder / "-w-my-app")
    session = index.build(path).sessions()["s"]
    assert (session["working_directory"], session["git_branch"], session["name"]) == (
        "/w/my.app/.claude/worktrees/fix",
        "fix",
        "Mine",
    )
    assert project_file(str(path)).sessions[0].description.project_root == "/w/my.app"


def test_tool_failure_is_read_and_never_assumed(lines, built):
    lines.user("go")
    for name in "abc":
        lines.call(name, "Bash", {"command": name}, id="m")
    lines.result("a", "Exit code 2\nno", {"is_error": True})
    lines.result("b", "Exit code 3 is documented", {"is_error": False})
    lines.result("c", "Running", toolUseResult={"backgroundTaskId": "bg"})
    lines.reply("Waiting.")
    lines.turn(
        "<task-notification><task-id>bg</task-id><status>failed</status>"
        "<summary>It failed with exit code 9</summary></task-notification>"
    )
    assert built().rows("SELECT exit_code, failed FROM shell_commands ORDER BY program") == [
        {"exit_code": 2, "failed": 1},
        {"exit_code": None, "failed": 0},
        {"exit_code": 9, "failed": 1},
    ]


def test_loop_outcomes(lines, built):
    lines.user("interrupt me")
    lines.reply("Starting", None)
    lines.user("[Request interrupted by user]")
    lines.user("fail")
    lines.reply("API Error", model="<synthetic>", isApiErrorMessage=True)
    lines.line("system", subtype="turn_duration")
    lines.turn("be refused", "too soon")
    lines.user("Stop hook feedback:\nkeep going", isMeta=True)
    lines.line("system", subtype="stop_hook_summary")
    lines.reply("really done")
    lines.user("stay open")
    lines.call("t", "Bash", {"command": "sleep 9"})
    index = built()
    assert outcomes(index) == ["interrupted", "failed", "completed", None]
    assert [text for role, text in index.said() if role == "agent.final_answer"] == ["really done"]


@pytest.mark.parametrize(
    ("between", "role"),
    [
        (lambda lines: None, "human.steering"),
        (lambda lines: lines.queue("dequeue"), "human.request"),
        (lambda lines: lines.attach("hook_success", hookName="SessionStart:resume"), "human.request"),
        (lambda lines: setattr(lines, "hour", 12), "human.request"),
    ],
)
def test_a_prompt_steers_only_a_turn_that_is_still_running(lines, built, between, role):
    lines.user("go")
    lines.call("t", "Bash", {"command": "make"})
    lines.result("t", "ok")
    between(lines)
    lines.user("more")
    assert human(built())[-1] == (role, "more")
