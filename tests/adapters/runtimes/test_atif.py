import json

import pytest

from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.runtimes.atif.adapter import Atif
from tests.adapters.runtimes.atif_documents import METRICS, RUN, agent, trajectory, user, using
from tests.adapters.runtimes.folder import FIGURES
from tests.support import Index

MAIN = "job/trial/agent/trajectory.json"
TIMELINE = "SELECT role, text FROM timeline ORDER BY session_id, position"
TOKENS = "SELECT count(*), sum(input), sum(output) FROM model_calls"
FAMILY = """SELECT s.native_id, p.native_id AS parent
            FROM sessions s LEFT JOIN sessions p
            ON p.session_id = json_extract(s.delegated_from, '$.session_id') ORDER BY 1"""


@pytest.fixture
def built(traces):
    def build(documents):
        paths = [traces.write(name, json.dumps(document, indent=1)) for name, document in documents.items()]
        traces.build()
        assert check_adapter(Atif, paths, mutations=10) == []
        return traces

    return build


def test_a_run(built):
    edit = {"command": "str_replace", "path": "/app/a.py", "old_str": "x\n", "new_str": "y\n"}
    steps = (
        {"source": "system", "message": "Be brief"},
        user("Mend it"),
        using("execute_bash", {"command": "make"}, content="no rule\n[Command finished with exit code 2]"),
        using("str_replace_editor", edit, source_call_id="c", content="ok"),
        agent("Done", reasoning_content="Hm"),
    )
    index = built({MAIN: trajectory(*steps, extra={"cwd": "/app"})})
    assert [role for role, _ in index.tuples(TIMELINE)] == [
        "runtime.instructions",
        "human.request",
        "agent.tool_call.shell",
        "tool.output",
        "agent.tool_call",
        "tool.output",
        "agent.reasoning",
        "agent.final_answer",
    ]
    assert index.tuples("SELECT native_id, working_directory FROM sessions") == [(RUN, "/app")]
    assert index.tuples("SELECT exit_code, failed FROM shell_commands") == [(2, 1)]
    assert index.tuples("SELECT resolved_path, added, removed FROM edits") == [("/app/a.py", 1, 1)]
    assert index.tuples(TOKENS) == [(3, 300, 30)]


@pytest.mark.parametrize("mark", [{"is_copied_context": True}, {}])
def test_a_continuation_goes_on_in_the_same_loop(built, mark):
    compaction = {"source": "system", "message": "Summed up", "extra": {"context_management": {}}}
    totals = {"total_prompt_tokens": 999, "total_completion_tokens": 99}
    rest = (user("Go", **mark), user("So far", **mark), agent("One"), agent("Two"), agent("Done"))
    index = built(
        {
            MAIN: trajectory(user("Go"), compaction),
            MAIN.replace(".json", ".cont-1.json"): trajectory(
                *rest, session_id=f"{RUN}-cont-1", final_metrics=totals
            ),
        }
    )
    assert index.tuples(TIMELINE)[:3] == [
        ("human.request", "Go"),
        ("runtime.compaction_summary", "Summed up"),
        ("runtime.context", "So far"),
    ]
    assert index.outcomes() == ["completed"]
    assert index.tuples(TOKENS) == [(3, 300, 30)]


def test_runs_that_share_a_stock_id_stay_apart(built):
    run = trajectory(user("Go"), agent("Done"), session_id="default")
    index = built({MAIN: run, MAIN.replace("trial", "again"): run | {"notes": "again"}})
    assert index.tuples("SELECT count(*) FROM sessions") == [(2,)]
    assert index.tuples(TOKENS) == [(2, 200, 20)]


def test_subagents_in_the_document_in_a_file_and_among_the_steps(built):
    child, sidechain = trajectory(user("Look"), agent("Seen")), {"is_sidechain": True, "agent_id": "side"}
    in_file = {"trajectory_id": f"{RUN}-file"}
    parent = trajectory(
        user("Go"),
        using("task", {"prompt": "Look"}, content="Seen", subagent_trajectory_ref=[{"trajectory_id": "in"}]),
        using("task", {}, subagent_trajectory_ref=[in_file | {"trajectory_path": "child.json"}]),
        user("Aside", extra=sidechain),
        subagent_trajectories=[child | {"trajectory_id": "in"}],
    )
    index = built({MAIN: parent, "job/trial/agent/child.json": child | in_file})
    assert index.tuples(FAMILY) == [
        (RUN, None),
        (f"{RUN}-file", RUN),
        (f"{RUN}/in", RUN),
        (f"{RUN}/side", RUN),
    ]
    assert index.tuples("SELECT text FROM timeline WHERE role = 'human.request'") == [("Go",)]


def test_totals_count_where_no_step_has_metrics(built):
    totals = {f"total_{name}": number for name, number in METRICS.items()}
    index = built({MAIN: trajectory(user("Go"), agent("Done", metrics=None), final_metrics=totals)})
    assert index.tuples(TOKENS) == [(1, 100, 10)]


def test_a_data_set_has_a_session_for_each_line(traces):
    traces.write("runs.jsonl", [trajectory(user(word), agent("Done"), session_id=None) for word in "abc"])
    traces.build()
    assert traces.tuples("SELECT count(*) FROM sessions") == [(3,)]


@pytest.mark.parametrize(("place", "known"), [("jobs", (2, 0, 2, 2, 6722, None, 770, None))])
def test_real_traces(more_traces, tmp_path, place, known):
    index = Index(tmp_path / "traces.db").build(more_traces / place, archive=False)
    assert tuple(index.rows(FIGURES)[0].values()) == known
