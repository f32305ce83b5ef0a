import json
import shutil

import pytest

from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.registry import adapters
from tests.adapters.runtimes import cline_samples as samples
from tests.adapters.runtimes.cline_samples import (
    MAIN,
    START,
    call,
    message,
    reply,
    request,
    result,
    write_session,
)
from tests.adapters.runtimes.folder import FIGURES
from tests.support import Index

USAGE = "SELECT count(*), sum(input), sum(cached), sum(output), min(model) FROM model_calls"
OUTPUTS = "SELECT exit_code, failed FROM timeline WHERE role = 'tool.output' ORDER BY position"


def test_a_session(traces):
    ran = [
        {"query": "ls", "result": "fig", "success": True},
        {"query": "make", "result": "[Command exited with code 4]\n", "success": False},
    ]
    write_session(
        traces.root,
        request("Go"),
        reply(call("run_commands", commands=["ls", "make"])),
        result(ran),
        request("Faster"),
        reply(call("editor", path="/shop/a.txt", old_text="fgi", new_text="fig")),
        result(json.dumps({"query": "edit", "result": "Edited", "success": True})),
        reply("Nearly"),
        message("user", "[SYSTEM] This run is not complete"),
        reply(call("submit_and_exit", summary="Done")),
        result("Submitted"),
    )
    assert [each for each in traces.build().said() if "tool" not in each[0]] == [
        ("human.request", "Go"),
        ("human.steering", "Faster"),
        ("agent.commentary", "Nearly"),
        ("runtime.context", "[SYSTEM] This run is not complete"),
        ("agent.final_answer", "Done"),
    ]
    assert traces.tuples("SELECT name, working_directory, git_branch FROM sessions") == [
        ("Fruit", "/shop", "main")
    ]
    assert traces.tuples(OUTPUTS) == [(4, 1), (None, 0)]
    assert traces.tuples("SELECT resolved_path, added, removed FROM edits") == [("/shop/a.txt", 1, 1)]
    assert traces.tuples(USAGE) == [(4, 400, 120, 80, "big")]


def test_errors_and_cancelling(traces):
    error = message("assistant", "Overloaded", metadata={"displayRole": "error"})
    write_session(traces.root, request("One"), error, request("Two"), status="cancelled")
    assert traces.build().outcomes() == ["failed", "interrupted"]


def test_a_subagent_is_matched_by_its_task(traces):
    write_session(
        traces.root, request("Ask"), reply(call("spawn_agent", task="Count")), result('{"text": "Two"}')
    )
    for name, task in (("agent_1", "Other"), ("agent_2", "Count")):
        write_session(traces.root, message("user", task), reply("Two"), id=f"{MAIN}__{name}")
    sessions = traces.build().sessions()
    child = sessions[f"{MAIN}__agent_2"]
    assert (child["delegated_from"]["session_id"], child["working_directory"]) == (
        sessions[MAIN]["session_id"],
        "/shop",
    )
    assert traces.said(MAIN)[1:] == [("agent.delegation", "Count"), ("subagent.report", "Two")]
    assert traces.values("subagent.report")[0]["source_session_id"] == child["session_id"]


def test_a_fork_is_counted_once(traces):
    shared, fork = [request("Go"), reply("Done")], {"forkedFromSessionId": MAIN, "forkedAt": START + 1500}
    write_session(traces.root, *shared)
    write_session(
        traces.root, *shared, request("Again"), reply("Other"), id="0_fork", metadata={"fork": fork}
    )
    assert [item["text"] for item in traces.build().items("0_fork") if not item["inherited"]] == [
        "Again",
        "Other",
    ]
    assert traces.value("SELECT count(*) FROM model_calls") == 2


def test_a_compaction_is_put_where_it_happened(traces):
    path = write_session(traces.root, request("One"), reply("1"), request("Two"))
    summary = message("user", "Context summary", metadata={"kind": "compaction_summary", "summary": "So far"})
    samples.write_json(
        path.with_name(f"{MAIN}.compaction.json"), {"source_message_count": 2, "messages": [summary]}
    )
    assert traces.build().said()[2:] == [("runtime.compaction_summary", "So far"), ("human.request", "Two")]


@pytest.mark.parametrize("sent", [samples.SENT, None], ids=["both files", "only what was shown"])
def test_a_task(traces, sent):
    samples.write_task(traces.root, sent=sent)
    assert [
        each for each in traces.build().said() if each[0].startswith(("human", "agent.final", "agent.reas"))
    ] == [
        ("human.request", "Spell it"),
        ("agent.reasoning", "Easy."),
        ("agent.final_answer", "Spelt."),
        ("human.request", "Now test"),
    ]
    assert traces.outcomes() == ["completed", "interrupted"]
    assert traces.tuples("SELECT resolved_path, added, removed FROM edits") == [("/shop/a.txt", 1, 1)]
    assert traces.column("SELECT text FROM timeline WHERE role = 'agent.tool_call.shell'") == ["make test"]
    assert traces.tuples(OUTPUTS) == [(None, 0), (2, 1)]
    assert traces.tuples(USAGE) == [(4, 400, 120, 80, "big")]
    assert traces.column("SELECT started_at FROM _loops ORDER BY position")[1] == START + 5000


def test_a_call_with_no_result_does_not_take_a_later_one(traces):
    sent = [
        message("user", "<task>Look</task>"),
        message("assistant", call("ask_followup_question", question="Where?")),
        message("user", "[TASK RESUMPTION] This task was interrupted."),
        message("assistant", call("execute_command", command="ls"), call("use_mcp_tool", tool_name="look")),
        message(
            "user",
            "[execute_command for 'ls'] Result:\nCommand failed with exit code 2.",
            "[Tool]\n[use_mcp_tool for 'eyes'] Result:\nError:\nNot connected",
        ),
    ]
    samples.write_task(traces.root, shown=None, sent=sent)
    sql = "SELECT tool_name, exit_code, failed FROM timeline WHERE role = 'tool.output' ORDER BY position"
    assert traces.build().tuples(sql) == [("execute_command", 2, 1), ("use_mcp_tool", None, 1)]


def test_a_result_that_follows_the_persons_feedback_still_answers_its_call(traces):
    refused = samples.asked(4, "[execute_command for 'rm a'] Result:\nThe user denied this operation.")
    shown = [
        samples.entry(2, "command", "rm a", "ask"),
        samples.entry(3, "user_feedback", "Keep it"),
        refused,
    ]
    samples.write_task(traces.root, shown=[*samples.SHOWN[:2], *shown], sent=None)
    assert traces.build().tuples("SELECT program, failed FROM shell_commands") == [("rm", 1)]


def test_words_typed_on_resuming_in_plan_mode_are_a_request(traces):
    typed = "New message to respond to (in the <response> parameter):\n<user_message>\nGo on\n</user_message>"
    samples.write_task(traces.root, shown=None, sent=[*samples.SENT[:4], message("user", typed)])
    assert traces.build().said()[-1] == ("human.request", "Go on")


@pytest.mark.parametrize("shown", [samples.SHOWN[:2], None], ids=["both files", "only what was sent"])
def test_the_counts_on_a_response_stand_in_for_those_that_were_shown(traces, shown):
    metrics = {"tokens": {"prompt": 70, "completion": 20, "cached": 30}}
    samples.write_task(
        traces.root, shown=shown, sent=[samples.SENT[0], samples.SENT[1] | {"metrics": metrics}]
    )
    assert traces.build().tuples(USAGE) == [(1, 100, 30, 20, "big")]


def test_a_task_that_goes_on_as_a_session_counts_once(traces):
    samples.write_task(traces.root)
    warning = message(
        "user", "Warning: this is a legacy conversation, which means tool names may have changed."
    )
    later = [each | {"ts": START + 60_000} for each in (request("Again"), reply("Done"))]
    write_session(traces.root, *samples.SENT, warning, *later, id=samples.TASK)
    asked = [text for role, text in traces.build().said() if role == "human.request"]
    assert asked == ["Spell it", "Now test", "Again"]
    assert traces.value("SELECT count(*) FROM shell_commands") == 1
    assert traces.tuples(USAGE) == [(5, 500, 150, 100, "big")]


def test_roo_has_the_cache_in_its_input_and_other_extensions_are_left_alone(traces):
    shown = [samples.entry(0, "text", "Go"), samples.asked(1, "", apiProtocol="anthropic")]
    for extension in (samples.EXTENSIONS["roo"], "another.fork"):
        samples.write_task(traces.root, extension, shown, sent=None)
    assert traces.build().column("SELECT runtime FROM sessions") == ["roo"]
    assert traces.tuples(USAGE) == [(1, 70, 30, 20, "big")]


def test_a_task_that_was_copied_out_is_read_once(traces, tmp_path):
    shutil.copytree(samples.write_task(tmp_path / "editor") / samples.TASK, traces.root / "saved")
    assert list(traces.build().sessions()) == [samples.TASK]
    assert traces.outcomes() == ["completed", "interrupted"]


def test_a_printed_line_of_an_unknown_kind_is_counted(traces):
    traces.write("printout.jsonl", [*samples.SHOWN, {"type": "hum", "ts": START}])
    assert [row["type"] for row in traces.build().json("status")["not_understood"]] == ["hum"]


def test_conforms(tmp_path):
    written = samples.write_samples(tmp_path)
    assert (
        check_adapter(adapters()["cline"], [p for p in written if written[p] == "cline"], mutations=10) == []
    )


@pytest.mark.parametrize(
    ("place", "known"),
    [
        ("exports/cline", (2, 0, 2, 0, 59_782, 27_584, 1_087, None)),
        *(
            (f".config/Code/User/globalStorage/{name}", (1, 0, 1, 0, *[None] * 4))
            for name in samples.EXTENSIONS.values()
        ),
    ],
)
def test_real_traces(more_traces, tmp_path, place, known):
    index = Index(tmp_path / "traces.db").build(more_traces / place, archive=False)
    assert tuple(index.rows(FIGURES)[0].values()) == known
