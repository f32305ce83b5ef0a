"""Everything that happened once counts once, whichever file came first."""

from itertools import permutations

import pytest

from datasette_trace_index.index.settle.sessions import name_from
from tests.traces import Trace


def family():
    parent = (
        Trace("c-parent")
        .ask("origin")
        .shell("make")
        .tool("Edit", {"file_path": "a.py"})
        .answer("done", output=80)
    )
    fork = parent.fork("b-fork").ask("branch").answer("twig", output=50)
    return parent, fork, fork.fork("a-grandchild").ask("leaf").answer("bud", output=7)


def output_by_session(index):
    rows = index.rows(
        "SELECT native_id, sum(output) AS output FROM model_calls JOIN sessions USING (session_id) GROUP BY 1"
    )
    return {row["native_id"]: row["output"] for row in rows}


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_replayed_history_is_shown_but_counts_once(index, folder, order):
    for number in order:
        index.build(family()[number].write(folder))
    assert output_by_session(index) == {"c-parent": 100, "b-fork": 50, "a-grandchild": 7}
    assert [item["inherited"] for item in index.items("b-fork")] == [1] * 6 + [0] * 2
    assert [(loop["inherited"], loop["usage"]) for loop in index.loops("b-fork")] == [
        (1, None),
        (0, {"input": 100, "output": 50}),
    ]
    assert (index.search("origin"), index.column("SELECT program FROM shell_commands")) == (
        ["origin"],
        ["make"],
    )
    assert index.column("SELECT path FROM file_touches") == ["a.py"]
    sessions = index.sessions()
    assert [
        (each["name"], (each["forked_from"] or {}).get("native_id")) for _, each in sorted(sessions.items())
    ] == [
        ("leaf", "b-fork"),
        ("branch", "c-parent"),
        ("origin", None),
    ]
    assert sessions["b-fork"]["forked_from"]["session_id"] == sessions["c-parent"]["session_id"]


def test_without_the_ancestor_the_sibling_that_began_first_owns_it(index, folder):
    parent = family()[0]
    late, early = parent.fork("a", hours_later=5).ask("x"), parent.fork("b", hours_later=2).ask("y")
    assert output_by_session(index.build(late.write(folder), early.write(folder))) == {"b": 100}


def test_equal_words_are_not_one_event(index, folder):
    index.build(*(Trace(name).ask("yes").answer("ok").ask("yes").write(folder) for name in "ab"))
    assert (index.search("yes"), output_by_session(index)) == (["yes"] * 4, {"a": 10, "b": 10})


def test_a_parent_whose_file_starts_afresh_still_owns_its_history(index, folder):
    parent, fork, _ = family()
    index.build(parent.write(folder), fork.write(folder))
    parent.lines = parent.lines[:0]
    parent.ask("unrelated").lines[0]["uuid"] = "another"
    assert output_by_session(index.build(parent.write(folder))) == {"c-parent": 100, "b-fork": 50}


@pytest.mark.parametrize("child_first", [True, False])
def test_a_subagent_is_linked_both_ways(index, folder, child_first):
    parent = Trace().ask("go").tool("Agent", {"prompt": "look"}, "seen")
    parent.lines[-1]["toolUseResult"] = {"status": "completed", "agentId": "a1"}
    paths = [parent.write(folder), parent.subagent("a1").ask("look").answer("seen", output=5).write(folder)]
    for path in reversed(paths) if child_first else paths:
        index.build(path)
    main, child = (index.sessions()[name] for name in ("s1", "s1/a1"))
    assert child["delegated_from"]["session_id"] == main["session_id"]
    _, delegation, report = (item["value"] for item in index.items("s1"))
    assert delegation["child_session_id"] == report["source_session_id"] == child["session_id"]
    assert output_by_session(index) == {"s1": 10, "s1/a1": 5}


def test_worktrees_share_their_repositorys_project(index, folder):
    places = {
        "a": "/w/app",
        "b": "/w/app/.claude/worktrees/fix",
        "c": "/w/app-2",
        "d": "C:\\w\\app\\.worktrees\\x",
    }
    index.build(*(Trace(name, cwd).ask("hi").write(folder) for name, cwd in places.items()))
    assert index.column("SELECT project FROM sessions ORDER BY native_id") == [
        "/w/app",
        "/w/app",
        "/w/app-2",
        "C:\\w\\app",
    ]


def test_a_name_is_one_line_cut_between_words():
    assert name_from("## Fix\n\x1b[31mthe\x1b[0m\tbuild") == "Fix the build"
    assert name_from("word " * 50) == " ".join(["word"] * 20) + "…"


@pytest.mark.parametrize(
    ("relation", "columns"),
    {
        "sources": "source_id",
        "records": "record_id source_id",
        "sessions": "session_id native_id",
        "loops": "loop_id session_id",
        "items": "item_id session_id loop_id",
        "items_resolved": "item_id session_id loop_id",
        "timeline": "item_id session_id loop_id",
        "blobs": "blob_id",
        "model_calls": "record_id session_id loop_id",
        "shell_commands": "item_id session_id",
        "file_touches": "item_id session_id",
    }.items(),
)
def test_filtering_by_session_or_id_scans_no_table(index, folder, relation, columns):
    index.build(folder)
    for column in columns.split():
        plan = index.rows(f"EXPLAIN QUERY PLAN SELECT * FROM {relation} WHERE {column} = 1")
        assert [step["detail"] for step in plan if step["detail"].startswith("SCAN")] == []


def test_a_fork_began_when_the_history_that_it_owns_did(index, folder):
    parent = family()[0]
    fork = parent.fork("fork", hours_later=48).ask("later")
    fork.lines.insert(
        0, {"type": "queue-operation", "sessionId": "fork", "timestamp": fork.lines[-1]["timestamp"]}
    )
    began = "SELECT date(created_at / 1000, 'unixepoch') FROM sessions WHERE native_id = 'fork'"
    assert index.build(fork.write(folder)).value(began) == "2026-03-02"
    assert index.build(parent.write(folder)).value(began) == "2026-03-04"
