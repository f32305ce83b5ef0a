from contextlib import closing

import pytest

from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.reader import project_file
from datasette_trace_index.adapters.registry import adapters
from datasette_trace_index.adapters.runtimes.opencode.stores import Database
from tests.adapters.runtimes import opencode_samples as samples
from tests.adapters.runtimes.folder import FIGURES
from tests.adapters.runtimes.opencode_samples import START, ordinary, reply, session, text, tokens, tool, user
from tests.support import Index, cold_facts

WORKING = reply(tool("glob", {}), finish="tool-calls")
COMPACTION = {"type": "compaction", "auto": True}


def built(traces, *exports, name="opencode.db"):
    samples.write_database(traces.root / name, *exports)
    return traces.build()


def totals(traces):
    return traces.tuples(
        "SELECT count(*), sum(input), sum(cached), sum(cache_write), sum(output) FROM model_calls"
    )[0]


def test_database_tree_and_export_are_one_session_with_each_fact_once(traces):
    alone = built(traces, ordinary()).said()
    assert [role for role, _ in alone] == [
        *("human.request", "agent.reasoning", "agent.tool_call.shell", "tool.output"),
        *("agent.tool_call", "tool.output", "agent.final_answer"),
    ]
    samples.write_tree(traces.root / "storage", ordinary())
    samples.write_export(traces.root / "export.json", ordinary())
    assert traces.build().said() == alone
    assert {witnesses for *_, witnesses in traces.witnessed()} == {3}
    assert traces.tuples("SELECT runtime, name, working_directory FROM sessions") == [
        ("opencode", "Fruit", "/shop")
    ]
    assert traces.outcomes() == ["completed"]
    assert totals(traces) == (2, 270, 60, 10, 40)


def test_kilo_is_told_from_opencode_and_both_conform(traces):
    written = samples.write_samples(traces.root)
    counts = traces.build().tuples("SELECT runtime, json_array_length(source_ids) FROM sessions ORDER BY 1")
    assert counts == [("kilo", 3), ("opencode", 3)]
    assert (
        check_adapter(adapters()["opencode"], [p for p in written if written[p] == "opencode"], mutations=10)
        == []
    )


@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        (reply("Half", finish=None, error={"name": "MessageAbortedError"}), "interrupted"),
        (reply(finish=None, error={"name": "APIError", "data": {"message": "Overloaded"}}), "failed"),
        (reply("Cut", finish="length"), "failed"),
        (reply("First this", tool("glob", {})), None),
        (
            reply(tool("bash", {}, "The user rejected permission to use this specific tool call.", "error")),
            "interrupted",
        ),
    ],
)
def test_outcomes(traces, last, outcome):
    assert built(traces, session(user("Go"), last)).outcomes() == [outcome]
    assert not traces.values("agent.final_answer")


def test_what_the_person_said(traces):
    attached = [
        text("<file>", synthetic=True),
        text('"Say \\"hi\\" to"'),
        {"type": "file", "mime": "image/png"},
        text("her"),
    ]
    during = user("Faster", time={"created": START + 22_000})
    built(
        traces,
        session(
            user(*attached), WORKING, during, reply("Hi"), title="New session - 2026-05-28T20:26:40.000Z"
        ),
    )
    assert [each for each in traces.said() if not each[0].startswith(("agent", "tool"))] == [
        ("runtime.context", "<file>"),
        ("human.request", 'Say "hi" to\nher'),
        ("human.steering", "Faster"),
    ]
    assert traces.values("human.request")[0]["has_images"]
    assert traces.outcomes() == ["completed"]
    assert traces.value("SELECT name FROM sessions") == 'Say "hi" to her'


@pytest.mark.parametrize(
    ("compaction", "after"),
    [(COMPACTION, text("Continue", synthetic=True)), (COMPACTION | {"overflow": True}, text("Go"))],
)
def test_an_automatic_compaction_stays_in_its_loop(traces, compaction, after):
    built(
        traces,
        session(
            user("Go"), WORKING, user(compaction), reply("So far", summary=True), user(after), reply("Done")
        ),
    )
    assert [role for role, _ in traces.said()][3:] == [
        "runtime.compaction_summary",
        "runtime.context",
        "agent.final_answer",
    ]
    assert traces.outcomes() == ["completed"]
    assert totals(traces)[0] == 3


def test_a_compaction_after_the_answer_leaves_it_unless_the_agent_goes_on(traces):
    compacted = [user("Go"), reply("Done"), user(COMPACTION), reply("So far", summary=True)]
    assert built(traces, session(*compacted)).said()[1] == ("agent.final_answer", "Done")
    built(
        traces,
        session(*compacted, user(text("Continue if you have next steps", synthetic=True)), reply("More")),
    )
    assert traces.outcomes() == ["completed"]
    assert traces.column("SELECT text FROM timeline WHERE role = 'agent.final_answer'") == ["More"]


def test_a_quoted_request_can_end_in_a_newline(traces):
    assert built(traces, session(user('"Go on"\n'))).said() == [("human.request", "Go on")]


def test_a_command_that_the_person_ran_is_no_request(traces):
    notice = text("The following tool was executed by the user", synthetic=True)
    built(
        traces, session(user(notice), reply(tool("bash", {"command": "ls"}, "fig"), finish=None, tokens={}))
    )
    assert [role for role, _ in traces.said()] == ["runtime.notice", "agent.tool_call.shell", "tool.output"]
    assert (traces.outcomes(), totals(traces)[0]) == (["completed"], 0)


def test_a_snapshot_does_not_take_an_id_for_a_secret(traces, tmp_path):
    id = "ses_22ac7351effeKqXWbRtYpZd13m"
    assert built(traces, ordinary(id=id)).run("snapshot", tmp_path / "out", "--all").exit_code == 0
    published = Index(tmp_path / "out" / "traces.db")
    assert list(published.sessions()) == [id]
    assert published.value("SELECT locator FROM sources") == "opencode.db"


def test_a_compaction_by_hand_leaves_the_answer(traces):
    built(
        traces,
        session(user("Go"), reply("Done"), user({"type": "compaction"}), reply("So far", summary=True)),
    )
    assert traces.said()[1:] == [("agent.final_answer", "Done"), ("runtime.compaction_summary", "So far")]


@pytest.mark.parametrize(
    ("counted", "model", "output"),
    [
        (tokens(reasoning=8, total=163), "big", 28),
        (tokens(reasoning=8, total=155), "big", 20),
        (tokens(reasoning=8), "big", 20),
        (tokens(reasoning=8), "gemini-2.5-pro", 28),
    ],
)
def test_reasoning_is_in_the_output_once(traces, counted, model, output):
    step = {"type": "step-finish", "tokens": counted}
    assert totals(built(traces, session(user("Go"), reply("Done", step, tokens=counted, modelID=model)))) == (
        1,
        135,
        30,
        5,
        output,
    )


def test_each_step_of_an_early_message_counts(traces):
    steps = [{"type": "step-finish", "tokens": tokens(output)} for output in (7, 20)]
    assert totals(built(traces, session(user("Go"), reply(*steps)))) == (2, 270, 60, 10, 27)


def test_a_fork_is_counted_once(traces):
    stopped = reply(finish=None, tokens={}, error={"name": "MessageAbortedError"})
    shared = [user("Wait"), stopped, user("Go"), reply("Done")]
    built(
        traces,
        session(*shared),
        session(*shared, user("Again"), reply("Other"), id="ses_0", created=START + 47_000),
    )
    sessions = traces.sessions()
    assert sessions["ses_0"]["forked_from"]["session_id"] == sessions["ses_a"]["session_id"]
    assert [item["text"] for item in traces.items("ses_0") if not item["inherited"]] == ["Again", "Other"]
    assert totals(traces)[0] == 2


def test_subagents_that_start_together_are_not_copies(traces):
    report = '<task id="ses_b" state="completed">\n<task_result>\nTwo\n</task_result>\n</task>'
    parent = session(user("Ask"), reply(tool("task", {"prompt": "Count"}, report, sessionId="ses_b")))
    children = [
        session(user("Count"), reply("Two", tokens=tokens(n)), id=id, parentID="ses_a")
        for n, id in enumerate(["ses_b", "ses_c"])
    ]
    built(traces, parent, *children)
    assert traces.said("ses_a")[1:] == [("agent.delegation", "Count"), ("subagent.report", "Two")]
    assert (
        traces.values("subagent.report")[0]["source_session_id"] == traces.sessions()["ses_b"]["session_id"]
    )
    assert traces.said("ses_c") == [("agent.delegation", "Count"), ("agent.final_answer", "Two")]
    assert not any(item["inherited"] for item in traces.items())


def test_a_revert_abandons_and_can_be_taken_back(traces):
    turns = [user("One"), reply("1"), user("Two"), reply("2")]
    built(traces, session(*turns, revert={"messageID": "msg_ses_a_002"}))
    assert [item["text"] for item in traces.items() if item["abandoned"]] == ["Two", "2"]
    assert not any(item["abandoned"] for item in built(traces, session(*turns)).items())


def test_failures(traces):
    timeout = "<shell_metadata>\nshell tool terminated command after exceeding timeout"
    calls = [
        tool("bash", {"command": "a"}, exit=0),
        tool("bash", {"command": "b"}, exit=3),
        tool("bash", {"command": "c"}, timeout),
    ]
    built(
        traces, session(user("Go"), reply(*calls, tool("invalid", {}), tool("read", {}, "No file", "error")))
    )
    outputs = traces.tuples(
        "SELECT exit_code, failed FROM timeline WHERE role = 'tool.output' ORDER BY position"
    )
    assert outputs == [(0, 0), (3, 1), (None, 1), (None, 1), (None, 1)]


def test_a_diff_gets_its_indent_back(traces):
    given = {"filePath": "/shop/a.py", "oldString": "a:\n        b()", "newString": "a:\n        c()"}
    edit = tool("edit", given, diff="--- a.py\n+++ a.py\n@@ -4,2 +4,2 @@\n if a:\n-    b()\n+    c()\n")
    export = samples.write_export(traces.root / "export.json", session(user("Go"), reply(edit)))
    (edits,) = [item.edits for item in project_file(str(export)).items.values() if item.edits]
    assert edits[0].hunks.splitlines()[1:] == ["     if a:", "-        b()", "+        c()"]


def test_streaming_only_adds(traces, tmp_path):
    command, time = {"command": "make"}, {"start": START + 21_000}
    said = text("Let me see.", time=time | {"end": START + 22_000})
    states = [
        [text("", time=time)],
        [text("Let me see.\n\n", time=time)],
        [said, tool("bash", {}, status="pending")],
        [said, tool("bash", command, status="running")],
        [said, tool("bash", command, "built", exit=0)],
    ]
    seen = set()
    with closing(samples.connect(traces.root / "opencode.db")) as db:  # so the rows stay in the -wal
        for updated, parts in enumerate(states):
            samples.save(db, session(user("Go"), reply(*parts, finish=None)), updated)
            now = set(traces.build().tuples("SELECT item_id, role, text FROM timeline"))
            assert seen <= now
            seen = now
        assert len(seen) == 4
        assert traces.facts() == cold_facts(tmp_path, traces.root)
    assert "uperseded" not in traces.run("status").stdout


def count_changes(db):
    db.executescript(
        """CREATE TABLE event_sequence (aggregate_id TEXT PRIMARY KEY, seq);
           INSERT INTO event_sequence VALUES ('ses_a', 0)"""
    )


EDIT = "UPDATE part SET time_updated = 2, data = replace(data, 'Listed', 'Sorted') WHERE session_id = '{}';"
COUNT = "UPDATE event_sequence SET seq = seq + 1"
CHANGES = {
    "an update": EDIT.format("ses_a") + COUNT,
    "a deletion": "DELETE FROM part WHERE id = 'prt_ses_a_001_0';" + COUNT,
    "an update of a Session that has no count": EDIT.format("ses_b"),
    "a migration that drops the counts": EDIT.format("ses_a") + "DELETE FROM event_sequence",
    "an imported part": """INSERT INTO part SELECT id || 'x', message_id, session_id, 1, 1, data FROM part
                           WHERE id = 'prt_ses_a_001_0'""",
    "an imported message": """INSERT INTO message SELECT id || 'x', session_id, time_created, 1, data FROM message
                              WHERE id = 'msg_ses_a_001'""",
    "an earlier version's turn": EDIT.format("ses_a")
    + "UPDATE message SET time_updated = 2 WHERE id = 'msg_ses_a_002'",
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen_whoever_makes_it(traces, tmp_path, change):
    with closing(samples.connect(traces.root / "opencode.db")) as db:
        samples.save(db, ordinary())
        samples.save(db, session(user("Count it"), reply("Listed.", tokens=tokens(7)), id="ses_b"))
        count_changes(db)
        before = traces.build().facts()
        db.executescript(CHANGES[change])
        assert traces.build().report.files["unchanged"] == 1
        assert before != traces.facts() == cold_facts(tmp_path, traces.root)


def test_counted_changes_are_found_without_reading_each_part(tmp_path):
    def steps(parts):
        path = tmp_path / str(parts) / "opencode.db"
        with closing(samples.connect(path)) as db:
            samples.save(db, session(reply(*["word"] * parts)))
            count_changes(db)
            taken, store = [], Database(str(path))
            store.db = db
            db.set_progress_handler(lambda: taken.append(1), 1)
            assert list(store.sessions()) == ["ses_a"]
        return len(taken)

    assert steps(300) == steps(3)


def test_usual_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("KILO_DB", "mine.db")
    samples.write_database(tmp_path / "kilo" / "opencode-dev.db")
    assert [root.name for root in adapters()["kilo"].roots()] == [
        "kilo.db",
        "opencode-dev.db",
        "mine.db",
        "storage",
    ]


@pytest.mark.parametrize(
    ("place", "known"),
    [
        # The published outputs leave the reasoning out.
        ("exports/opencode", (22, 2, 33, 743, 36_753_626, 32_825_500, 235_727 + 73_871, 73_871)),
        (".local/share/opencode/opencode.db", (3, 0, 3, 1, 8_200, 0, 1_985, 0)),
    ],
)
def test_real_traces(more_traces, tmp_path, place, known):
    index = Index(tmp_path / "traces.db").build(more_traces / place, archive=False)
    assert tuple(index.rows(FIGURES)[0].values()) == known
    assert index.json("status")["not_understood"] == []
