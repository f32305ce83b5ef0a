"""Codex messages, turns and usage in each format, as the public views show them."""

import pytest

from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.reader import project_file
from datasette_trace_index.adapters.runtimes.codex.adapter import Codex
from tests.adapters.runtimes.codex_lines import (
    CWD,
    T0,
    THREAD,
    ask,
    call,
    event,
    figures,
    header,
    indexed,
    iso,
    item,
    line,
    message,
    output,
    response,
    rollout,
    say,
    tokens,
    turn,
    uuid7,
)
from tests.support import Index, jsonl

TURN, NEXT = uuid7(T0 + 1000), uuid7(T0 + 2000)
ENVIRONMENT = f"<environment_context>\n<cwd>{CWD}</cwd>\n</environment_context>"
FORMS = {
    "message": lambda text: message("user", text),
    "event": lambda text: event("user_message", message=text),
    "item": lambda text: item("UserMessage", id="u", content=[{"type": "text", "text": text}]),
}


def test_a_turn_is_a_loop_with_its_model_usage_and_witnesses(tmp_path):
    git = {"branch": "main", "repository_url": "git@example.invalid:dev/app.git"}
    body = [*ask("Fix it"), *say("Looking", "commentary"), *say("Fixed"), tokens(100)]
    name = event("thread_name_updated", thread_name="The fix")
    index = indexed(tmp_path, [header(git=git), *turn(TURN, *body, last_agent_message="Fixed"), name])
    assert [(i["role"], i["text"], i["positions"], i["evidence_strength"]) for i in index.items()] == [
        ("human.request", "Fix it", [3, 4], "structural"),
        ("agent.commentary", "Looking", [5, 6], "structural"),
        ("agent.final_answer", "Fixed", [7, 8, 10], "structural"),
    ]
    (loop,) = index.loops()
    assert (loop["native_id"], loop["end"]["outcome"]) == (TURN, "completed")
    assert loop["model"] == {"id": "gpt-5.4", "effort": "high", "context_window": 9000}
    assert loop["usage"] == {"input": 100, "cached": 50, "output": 10}
    session = index.sessions()[THREAD]
    assert (session["name"], session["git_branch"]) == ("The fix", "main")
    assert session["repository"] == git["repository_url"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("has_turns", [True, False])
def test_format_generations_a_prompt_in_only_one_form_is_a_request(tmp_path, form, has_turns):
    turns = [[FORMS[form](text), message("assistant", "Done")] for text in ("One", "Two")]
    if has_turns:
        turns = [turn(TURN, *turns[0]), turn(NEXT, *turns[1])]
    index = indexed(tmp_path, [header(), *turns[0], *turns[1]])
    done = ("agent.final_answer", "Done")
    assert index.said() == [("human.request", "One"), done, ("human.request", "Two"), done]
    assert index.items()[0]["evidence_strength"] == ("heuristic" if form == "message" else "structural")
    assert len(index.loops()) == 2


def test_format_generations_bare_rollout(tmp_path):
    lines = [
        message("user", ENVIRONMENT),
        message("user", "List files"),
        message("assistant", "Listing"),
        call("c", "shell", command=["bash", "-lc", "ls -l"]),
        output("c", '{"output":"a.py","metadata":{"exit_code":0,"duration_seconds":0.5}}'),
        message("assistant", "One file"),
    ]
    start = [{"id": THREAD, "timestamp": iso(T0), "instructions": None}, {"record_type": "state"}]
    index = indexed(tmp_path, start + [each["payload"] for each in lines])
    assert index.said()[1:] == [
        ("human.request", "List files"),
        ("agent.commentary", "Listing"),
        ("agent.tool_call.shell", "ls -l"),
        ("tool.output", "a.py"),
        ("agent.final_answer", "One file"),
    ]
    assert index.sessions()[THREAD]["working_directory"] == CWD
    assert index.rows("SELECT program, exit_code, duration_ms FROM shell_commands") == [
        {"program": "ls", "exit_code": 0, "duration_ms": 500}
    ]


def test_format_generations_before_turns_were_bracketed(tmp_path):
    context = line("turn_context", model="gpt-5")
    parts = [event("agent_reasoning", text=text) for text in ("First", "Second")]
    thought = response("reasoning", summary=[{"text": "First"}, {"text": "Second"}])
    first = [*ask("One"), context, *parts, event("agent_message", message="A"), tokens(100), thought]
    second = [*ask("Two"), context, call("c", "update_plan"), event("turn_aborted", reason="interrupted")]
    index = indexed(
        tmp_path, [header(), *first, message("assistant", "A"), *second, *ask("Three"), *ask("Four")]
    )
    assert [(i["role"], i["text"], i["positions"]) for i in index.items()[:3]] == [
        ("human.request", "One", [1, 2]),
        ("agent.reasoning", "First\nSecond", [4, 5, 8]),
        ("agent.final_answer", "A", [6, 9]),
    ]
    loops = index.loops()
    assert [loop["end"] and loop["end"].get("outcome") for loop in loops] == [None, "interrupted", None, None]
    assert (loops[0]["model"]["id"], loops[0]["usage"]["input"]) == ("gpt-5", 100)
    requests = [i["loop_id"] for i in index.items() if i["role"] == "human.request"]
    assert requests == [loop["loop_id"] for loop in loops]


@pytest.mark.parametrize("forms", [("message", "event"), ("event", "message"), ("message", "event", "item")])
def test_one_fact_written_twice_in_any_order_but_yes_twice_is_two(tmp_path, forms):
    yes = [FORMS[form]("yes") for form in forms]
    index = indexed(tmp_path, [header(), *turn(TURN, *yes, *yes, *say("Ok")[::-1], *yes)])
    assert [(i["role"], len(i["positions"]), i["evidence_strength"]) for i in index.items()] == [
        ("human.request", len(forms), "structural"),
        ("human.steering", len(forms), "structural"),
        ("agent.final_answer", 2, "structural"),
        ("human.steering", len(forms), "structural"),
    ]


def test_one_fact_written_twice_plans_thoughts_searches_and_compactions(tmp_path):
    action = {"type": "search", "query": "wal"}
    body = [
        item("Reasoning", id="r", summary_text=["Hm"]),
        response("reasoning", id="r", summary=[{"text": "Hm"}], encrypted_content="x"),
        response("web_search_call"),
        response("reasoning", summary=[], encrypted_content="x"),
        event("web_search_end", call_id="w", action=action),
        response("web_search_call", action=action),
        line("compacted", message="So far", replacement_history=[message("user", "Old")["payload"]]),
        event("context_compacted"),
        event("agent_message", message="Here:\n"),
        item("Plan", id="p", text="Step"),
        message("assistant", "Here:\n<proposed_plan>\nStep\n</proposed_plan>", phase="final_answer"),
    ]
    index = indexed(tmp_path, [header(), *turn(TURN, *body)])
    assert [(i["role"], i["text"], i["positions"]) for i in index.items()] == [
        ("agent.reasoning", "Hm", [3, 4]),
        ("agent.tool_call", None, [5]),
        ("agent.reasoning", None, [6]),
        ("agent.tool_call", '{"type":"search","query":"wal"}', [7, 8]),
        ("runtime.compaction_summary", "So far", [9, 10]),
        ("agent.commentary", "Here:\n", [11, 13]),
        ("agent.final_answer", "Step", [12, 13]),
    ]


def test_who_is_speaking_injected_blocks_are_never_human(tmp_path):
    body = [
        message("developer", "<permissions instructions>Ask</permissions instructions>", "Be brief"),
        message("user", "# AGENTS.md instructions for x", ENVIRONMENT, "<new_tag>x</new_tag>"),
        message("user", "An unmarked preamble"),
        *ask("Warning: this is mine"),
        *say("Noted", "commentary"),
        message("user", "An unmarked reminder"),
        *ask("\n# Files mentioned by the user:\n\n## a.png\n\n## My request for Codex:\nUse it"),
    ]
    index = indexed(tmp_path, [header(), *turn(TURN, *body)])
    assert [(i["role"], i["value"].get("category")) for i in index.items()] == [
        ("runtime.instructions", "permission"),
        ("runtime.instructions", None),
        ("runtime.instructions", "project"),
        ("runtime.context", "environment"),
        ("runtime.unknown", None),
        ("runtime.unknown", None),
        ("human.request", None),
        ("agent.commentary", None),
        ("runtime.unknown", None),
        ("runtime.context", "file"),
        ("human.steering", None),
    ]
    assert [text for role, text in index.said() if "human" in role] == ["Warning: this is mine", "Use it"]


def test_an_image_and_its_wrappers_are_one_request(tmp_path):
    sent = message("user", "See", "<image name=[Image #1]>", "</image>")
    sent["payload"]["content"].insert(2, {"type": "input_image", "image_url": "data:image/png;base64,AA"})
    (request,) = indexed(tmp_path, [header(), *turn(TURN, sent, ask("See")[1])]).items()
    assert (request["text"], request["positions"], request["value"]["has_images"]) == ("See", [3, 4], True)


def test_outcomes_and_late_lines_go_by_turn_id(tmp_path):
    *first, late_end = turn(TURN, *ask("One"), *say("A"))
    failing = turn(NEXT, *ask("Two"), late_end, *say("B"), error={"message": "Quota"})
    index = indexed(tmp_path, [header(), *first, *failing])
    assert [loop["end"]["outcome"] for loop in index.loops()] == ["completed", "failed"]
    assert index.said()[1::2] == [("agent.final_answer", "A"), ("agent.commentary", "B")]
    assert index.said()[-1] == ("runtime.notice", "Quota")


def test_a_tree_read_as_a_list_rolled_back_turns_are_abandoned_and_still_count(tmp_path):
    turns = [turn(uuid7(T0 + n), *ask(f"Q{n}"), tokens(100, 100 * n)) for n in (1, 2, 3, 4)]
    undo, compaction = event("thread_rolled_back", num_turns=1), turn(NEXT, line("compacted", message=""))
    index = indexed(tmp_path, [header(), *turns[0], *turns[1], *turns[2], *compaction, undo, undo, *turns[3]])
    requests = {i["text"]: i["abandoned"] for i in index.items() if i["role"] == "human.request"}
    assert requests == {"Q1": 0, "Q2": 1, "Q3": 1, "Q4": 0}
    assert index.value("SELECT sum(input) FROM model_calls") == 400


def test_running_totals_a_repeat_adds_nothing(tmp_path):
    first = turn(TURN, event("token_count", info=None), tokens(100), tokens(100), tokens(100, 200))
    second = turn(NEXT, tokens(100, 200), tokens(0, 210), tokens(30, 240))
    assert [loop["usage"]["input"] for loop in indexed(tmp_path, [header(), *first, *second]).loops()] == [
        200,
        30,
    ]


@pytest.mark.parametrize("step", [1, -1])
def test_one_response_many_lines_a_usage_record_and_its_echo_are_one_call(tmp_path, step):
    record = line("token_usage_record", thread_id=THREAD, response_id="r", usage=figures(30))
    foreign = line("token_usage_record", thread_id="other", response_id="x", usage=figures(7000))
    second = turn(NEXT, *[record, tokens(30, 130)][::step], record, foreign)
    index = indexed(tmp_path, [header(), *turn(TURN, tokens(100)), *second])
    assert index.column("SELECT input FROM model_calls ORDER BY input") == [30, 100]


def test_token_buckets_input_already_includes_the_cache(tmp_path):
    usage = {**figures(100), "cache_write_input_tokens": 20, "reasoning_output_tokens": 4}
    counted = event("token_count", info={"last_token_usage": usage, "total_token_usage": usage})
    (loop,) = indexed(tmp_path, [header(), *turn(TURN, counted)]).loops()
    assert loop["usage"] == {"input": 100, "cached": 50, "cache_write": 20, "output": 10, "reasoning": 4}


def test_unknown_record_types_are_counted_and_keep_their_words(tmp_path):
    odd = [line("brand-new"), event("novel", message="Words"), item("Novel"), response("message", role=7)]
    index = indexed(tmp_path, [header(), *turn(TURN, *odd, *ask("Go"))])
    assert index.said() == [("runtime.unknown", "Words"), ("human.request", "Go")]
    (path,) = tmp_path.glob("rollout-*")
    assert [kind for kind, _ in project_file(str(path)).unknown] == [
        "brand-new",
        "event_msg/novel",
        "event_msg/item_completed/Novel",
        "response_item/message/7",
    ]


def test_damaged_line_a_lost_header_or_turn_start_costs_only_itself(tmp_path):
    path = rollout(tmp_path, [])
    path.write_bytes(
        b"\0\0\n" + jsonl(turn(TURN, *ask("One"))) + b"\0\n" + jsonl(turn(NEXT, *ask("Two"))[1:])
    )
    index = Index(tmp_path / "traces.db").build(path)
    assert index.sessions()[THREAD]["working_directory"] == CWD
    assert [loop["native_id"] for loop in index.loops()] == [TURN, NEXT]


def test_files_not_found_codex_home_and_the_archive(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    rollout(tmp_path / "sessions/2026/05/28", [header()])
    rollout(tmp_path / "archived_sessions", [header(NEXT)], NEXT)
    (tmp_path / "history.jsonl").write_bytes(jsonl([{"session_id": THREAD, "ts": 1, "text": "Hi"}]))
    index = Index(tmp_path / "traces.db")
    assert index.run("build").exit_code == 0
    assert set(index.sessions()) == {THREAD, NEXT}


def test_a_name_kept_outside_the_rollout_is_the_last_one_given(tmp_path):
    given = [(THREAD, "Old"), (THREAD, "New"), (NEXT, "Another")]
    (tmp_path / "session_index.jsonl").write_bytes(
        jsonl({"id": id, "thread_name": name} for id, name in given)
    )
    rollout(tmp_path / "sessions/2026/05/28", [header(), *turn(TURN, *ask("Go"))])
    sessions = Index(tmp_path / "traces.db").build(tmp_path).sessions()
    assert {id: session["name"] for id, session in sessions.items()} == {THREAD: "New"}


def test_real_rollouts_conform(real_traces):
    samples = sorted(real_traces.glob(".codex/**/*.jsonl"), key=lambda path: path.stat().st_size)
    assert check_adapter(Codex, samples[:60:3], mutations=5) == []
