"""OpenCode 2: its tables, its exports, and Sessions that it took over from version 1."""

import json
import sqlite3
from contextlib import closing

import pytest

from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.registry import adapters
from tests.adapters.runtimes import opencode_samples as samples
from tests.adapters.runtimes.opencode_samples import START, tokens
from tests.support import cold_facts

SCHEMA = """
CREATE TABLE IF NOT EXISTS session_v2 (id TEXT PRIMARY KEY, project_id, parent_id, slug, directory, title, version,
                                       revert, time_created, fork_session_id);
CREATE TABLE IF NOT EXISTS session_message (id TEXT PRIMARY KEY, session_id, type, seq, time_created, data);
CREATE TABLE IF NOT EXISTS session_part (message_id, ordinal, data, PRIMARY KEY (message_id, ordinal));
CREATE TABLE IF NOT EXISTS event_sequence (aggregate_id TEXT PRIMARY KEY, seq);
"""
PATCH = "--- a\n+++ a\n@@ -1,2 +1,2 @@\n   fig\n-  pare\n+  pear\n"


def message(kind, second, **members):
    return {"type": kind, "time": {"created": START + second * 1000}, **members}


def reply(second, *content, finish="stop", **members):
    content = [samples.text(part) if isinstance(part, str) else part for part in content]
    said = {"model": {"id": "big", "providerID": "acme"}, "tokens": tokens(), "finish": finish} | members
    response = message("assistant", second, content=content, **said)
    response["time"]["completed"] = START + (second + 5) * 1000
    return response


def tool(name, arguments, output="", **metadata):
    state = {
        "status": "completed",
        "input": arguments,
        "content": [samples.text(output)],
        "metadata": metadata,
    }
    return {"type": "tool", "id": "call_1", "name": name, "state": state}


def ordinary():
    """What version 2 makes of `samples.ordinary`."""
    return [
        message("user", 10, text="List the fruit"),
        reply(
            20,
            {"type": "reasoning", "text": "Look first."},
            tool("bash", {"command": "cat fruit.txt"}, "no such file", exit=1),
            tool("write", {"filePath": "/shop/fruit.txt", "content": "fig\n"}, "Wrote it."),
            finish="tool-calls",
        ),
        reply(30, "Listed."),
    ]


def save(traces, messages, id="ses_a", second=0, parent=None, origin=None, parts_apart=False):
    traces.root.mkdir(exist_ok=True)
    with closing(sqlite3.connect(traces.root / "opencode.db")) as db, db:
        db.executescript(SCHEMA)
        row = id, parent, START + second * 1000, origin
        db.execute(
            "REPLACE INTO session_v2 VALUES (?, 'p', ?, 's', '/shop', 'Fruit', '2.2.5', NULL, ?, ?)", row
        )
        db.execute("INSERT INTO event_sequence VALUES (?, 1) ON CONFLICT DO UPDATE SET seq = seq + 1", (id,))
        for seq, each in enumerate(messages):
            data, message_id = {name: each[name] for name in each if name != "type"}, f"msg_{id}_{seq}"
            if parts_apart and "content" in data:
                parts = [(message_id, *part) for part in enumerate(map(json.dumps, data["content"]))]
                db.executemany("REPLACE INTO session_part VALUES (?, ?, ?)", parts)
                data["content"] = []
            values = message_id, id, each["type"], seq, each["time"]["created"], json.dumps(data)
            db.execute("REPLACE INTO session_message VALUES (?, ?, ?, ?, ?, ?)", values)
    return traces.build()


def calls(traces):
    return traces.tuples("SELECT count(*), sum(input), sum(output) FROM model_calls")[0]


@pytest.mark.parametrize("parts_apart", [False, True])
def test_database_and_export_are_one_session_with_each_fact_once(traces, parts_apart):
    alone = save(traces, ordinary(), parts_apart=parts_apart).said()
    assert [role for role, _ in alone] == [
        *("human.request", "agent.reasoning", "agent.tool_call.shell", "tool.output"),
        *("agent.tool_call", "tool.output", "agent.final_answer"),
    ]
    info = {"id": "ses_a", "location": {"directory": "/shop"}, "time": {"created": START}}
    export = samples.write_export(traces.root / "export.json", {"info": info, "messages": ordinary()})
    assert traces.build().said() == alone
    assert {witnesses for *_, witnesses in traces.witnessed()} == {2}
    assert traces.tuples("SELECT name, working_directory FROM sessions") == [("Fruit", "/shop")]
    assert calls(traces) == (2, 270, 40)
    assert check_adapter(adapters()["opencode"], [export, traces.root / "opencode.db"], mutations=10) == []


def test_a_session_that_was_taken_over_goes_on_and_is_forked_with_each_call_once(traces, tmp_path):
    samples.write_database(traces.root / "opencode.db", samples.ordinary())
    before = traces.build().tuples("SELECT item_id, text FROM timeline ORDER BY position")
    assert save(traces, ordinary()).tuples("SELECT item_id, text FROM timeline ORDER BY position") == before
    history = [*ordinary(), message("user", 60, text="Sort it"), reply(70, "Sorted.")]
    save(traces, history)
    save(
        traces,
        [*history, message("user", 110, text="Undo"), reply(120, "Undone.")],
        "ses_b",
        100,
        origin="ses_a",
    )
    assert traces.tuples("SELECT count(*), sum(inherited) FROM timeline GROUP BY session_id") == [
        (9, 0),
        (11, 9),
    ]
    assert traces.tuples("SELECT count(*) FROM loops WHERE NOT inherited") == [(3,)]
    assert calls(traces) == (4, 540, 80)
    assert traces.facts() == cold_facts(tmp_path, traces.root)


def test_commands_and_edits(traces):
    work = (
        tool("shell", {"command": "make"}, "no rule", exit=2),
        tool("shell", {"command": "sleep 900"}, "Timed out before completion", timeout=True),
        tool("write", {"path": "/shop/a", "content": "fig\n"}, "Created file successfully: a"),
        tool("edit", {"path": "/shop/a", "oldString": "pare", "newString": "pear"}, files=[{"patch": PATCH}]),
    )
    save(traces, [message("user", 1, text="Go"), reply(2, *work, tokens=tokens(reasoning=7))])
    assert traces.tuples("SELECT program, exit_code, failed FROM shell_commands") == [
        ("make", 2, 1),
        ("sleep", None, 1),
    ]
    assert traces.tuples("SELECT resolved_path, added, removed FROM edits") == [
        ("/shop/a", 1, 0),
        ("/shop/a", 1, 1),
    ]
    assert calls(traces) == (1, 135, 27)


@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        (
            reply(20, "Half", finish=None, error={"type": "aborted", "message": "Step interrupted"}),
            "interrupted",
        ),
        (reply(20, finish=None, error={"type": "provider.error", "message": "Overloaded"}), "failed"),
        (message("idle", 20, outcome="interrupted"), "interrupted"),
        (message("idle", 20, outcome="failed", error={"message": "No such model"}), "failed"),
        (message("model-switched", 20), None),
    ],
)
def test_outcomes(traces, last, outcome):
    working = reply(2, tool("glob", {}), finish="tool-calls")
    assert save(traces, [message("user", 1, text="Go"), working, last]).outcomes() == [outcome]
    assert traces.tuples("SELECT * FROM _problems") == []


def test_steering_a_compaction_and_the_persons_own_command(traces):
    messages = [
        message("user", 1, text="Go"),
        reply(2, finish="tool-calls"),
        message("user", 8, text="Faster"),
        message("compaction", 9, status="completed", summary="So far", tokens=tokens()),
        reply(10, "Done."),
        message("idle", 16, outcome="succeeded"),
        message("shell", 60, command="ls", status="exited", exit=0, output={"output": "a"}),
    ]
    assert [role for role, _ in save(traces, messages).said()] == [
        *("human.request", "human.steering", "runtime.compaction_summary", "agent.final_answer"),
        *("agent.tool_call.shell", "tool.output"),
    ]
    assert traces.outcomes() == ["completed", "completed"]
    assert calls(traces)[0] == 3


def test_subagents_in_the_foreground_and_the_background(traces):
    report = '<subagent sessionID="{}" state="completed">\n{}\n</subagent>'.format
    waited = tool(
        "subagent", {"prompt": "Count"}, report("ses_b", "Two"), sessionID="ses_b", status="completed"
    )
    started = tool("subagent", {"prompt": "Weigh"}, "Started", sessionID="ses_c", status="running")
    late = message("synthetic", 30, text=report("ses_c", "Heavy"))
    assert save(traces, [message("user", 1, text="Go"), reply(2, waited, started), late]).said()[1:] == [
        *(("agent.delegation", "Count"), ("subagent.report", "Two")),
        *(("agent.delegation", "Weigh"), ("subagent.activity", "Started"), ("subagent.report", "Heavy")),
    ]
    task = message("user", 3, text="You are a subagent spawned by another session.\nCount")
    save(traces, [task], "ses_b", 3, parent="ses_a")
    sql = "SELECT role, text FROM timeline JOIN sessions USING (session_id) WHERE delegated_from IS NOT NULL"
    assert traces.tuples(sql) == [("agent.delegation", "Count")]


def test_a_response_that_grows_in_place_is_read_again(traces, tmp_path):
    streaming = {"type": "tool", "name": "shell", "state": {"status": "streaming", "input": '{"comm'}}
    request = message("user", 1, text="Go")
    assert len(save(traces, [request, reply(2, streaming, finish=None)]).said()) == 1
    assert (
        len(save(traces, [request, reply(2, tool("shell", {"command": "ls"}), finish="tool-calls")]).said())
        == 3
    )
    assert traces.facts() == cold_facts(tmp_path, traces.root)
