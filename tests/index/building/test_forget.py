import shutil

import pytest

from datasette_trace_index.adapters import Adapter
from datasette_trace_index.adapters.registry import adapters
from datasette_trace_index.demo import DEMO_TRACES
from tests.support import cold_facts, write_jsonl
from tests.traces import Trace

CANARIES = (b"zebracanary", b"doomed", b"secretproject")


def leaks(index):
    """Also inside the archive's compressed chunks."""
    back = index.path.parent.parent / "back"
    shutil.rmtree(back, ignore_errors=True)
    index.run("restore", back, "--superseded")
    files = [path for root in (index.path.parent, back) for path in root.rglob("*") if path.is_file()]
    return {
        (path.name, canary) for path in files for canary in CANARIES if canary in path.read_bytes().lower()
    }


@pytest.fixture
def doomed(index, folder):
    Trace("kept", start="2026-05-01T12:00:00").ask("ordinary words").answer("shared answer").write(folder)
    trace = Trace("doomed", cwd="/work/secretproject")
    trace.ask("an early ZebraCanary").write(folder)
    index.build(folder)
    trace.lines.clear()
    trace.ask("ZebraCanary " * 3000).shell("cat zebracanary.txt", "ZEBRACANARY").write(folder)
    trace.subagent("a1").ask("zebracanary task").write(folder / "doomed" / "subagents")
    (folder / "doomed" / "tool-results").mkdir()
    (folder / "doomed" / "tool-results" / "out.json").write_text("zebracanary")
    index.build(folder)
    index.build(trace.answer("shared answer").write(folder))
    return trace


@pytest.mark.parametrize(
    "selection", [["--session", "doom"], ["--project", "/work/secretproject"], ["--before", "2026-04-01"]]
)
def test_no_byte_is_left_and_it_stays_forgotten(index, folder, tmp_path, doomed, selection):
    assert len(leaks(index)) > 3
    assert index.run("forget", *selection, "--yes").exit_code == 0
    assert (leaks(index), index.search("zebracanary")) == (set(), [])
    expected = cold_facts(tmp_path, folder / "kept.jsonl")
    assert index.facts() == expected
    doomed.ask("zebracanary again").write(folder)
    doomed.subagent("late").ask("zebracanary").write(folder / "doomed" / "subagents")
    assert index.build(folder, rebuild=True).facts() == expected
    index.path.unlink()
    assert (index.build(folder).facts(), index.report.forgotten) == (expected, 4)
    assert leaks(index) == set()


def test_the_archives_own_pages_keep_nothing(index, folder):
    noise = bytes(range(256)).hex()
    index.build(Trace("doomed").ask(noise).write(folder), Trace("kept").ask("hi").write(folder))
    archive = index.path.with_name("traces.db.archive")
    chunk = max(type(index)(archive).column("SELECT data FROM chunks"), key=len)[20:120]
    assert chunk in archive.read_bytes()
    index.run("forget", "--session", "doomed", "--yes")
    assert chunk not in archive.read_bytes()


def test_nothing_goes_without_a_selection_and_a_yes(index, doomed):
    facts = index.facts()
    assert [index.run("forget", *options).exit_code for options in (["--yes"], ["--session", "doomed"])] == [
        2,
        2,
    ]
    assert index.run("forget", "--session", "nobody", "--yes").exit_code == 1
    assert index.run("forget", "--session", "doomed", "--before", "2026-03-01", "--yes").exit_code == 0
    assert index.facts() == facts


def test_a_fork_is_named_and_takes_over_the_history_that_it_holds(index, folder, tmp_path):
    parent = Trace("parent").ask("origin").answer("first", output=100)
    fork = parent.fork("fork").ask("onward").answer("second", output=50).write(folder)
    index.build(parent.write(folder), fork)
    assert index.json("forget", "--session", "parent", "--yes")["copies_in"] == [
        {"runtime": "claude", "native_id": "fork"}
    ]
    assert index.facts() == cold_facts(tmp_path, fork)
    assert index.value("SELECT sum(output) FROM model_calls") == 150


def test_a_subagent_inside_its_parents_file_is_not_forgotten_alone(index, folder):
    trace = Trace().ask("delegate").ask("inline task")
    trace.lines[1] |= {"isSidechain": True, "parentUuid": None}
    facts = index.build(trace.write(folder)).facts()
    result = index.run("forget", "--session", "s1/s1-1", "--yes")
    assert (result.exit_code, "inside the file of s1" in result.stderr, index.facts()) == (1, True, facts)


def test_ids_are_not_used_again(index, folder):
    before = index.build(Trace("a").ask("hi").write(folder)).ids()
    index.run("forget", "--session", "a", "--yes")
    after = index.build(Trace("b").ask("ho").write(folder)).ids()
    assert (set(before.values()), set(after.values())) == ({1}, {2})


@pytest.mark.parametrize(
    "options",
    [
        ["--project", "", "--before", "2030-01-01"],
        ["--project", "/a/app", "--before", ""],
        ["--project", "app"],
    ],
)
def test_an_empty_or_ambiguous_selection_removes_nothing(index, folder, options):
    index.build(*(Trace(name, f"/{name}/app").ask("hi").write(folder) for name in "ab"))
    assert (index.run("forget", *options, "--yes").exit_code, len(index.sessions())) == (2, 2)


@pytest.mark.parametrize("name", ["traces.db", "traces.db.archive"])
def test_an_older_copy_of_either_file_does_not_bring_it_back(index, folder, doomed, name):
    older = index.path.with_name(name).read_bytes()
    index.run("forget", "--session", "doomed", "--yes")
    index.path.with_name(name).write_bytes(older)
    assert (list(index.build(folder).sessions()), leaks(index)) == (["kept"], set())


def test_a_transcript_whose_id_is_in_its_path_stays_forgotten_elsewhere(index, folder):
    transcript = next(DEMO_TRACES.glob("antigravity/**/transcript.jsonl"))
    index.build(transcript).run("forget", "--before", "2100-01-01", "--yes")
    assert index.build(shutil.copyfile(transcript, folder / "copy.jsonl")).sessions() == {}


def test_status_counts_each_forgotten_session_once(index, doomed):
    index.run("forget", "--session", "doomed", "--yes")
    assert index.json("status")["forgotten_sessions"] == 2


class Nested(Adapter):
    runtime = title = "nested"

    @classmethod
    def identify(cls, record, path):
        return record.get("nested")

    def push(self, record, out):
        out.enter(record["nested"])
        out.add("human.request", "zebracanary")
        if "parent" in record:
            out.delegated_from(record["parent"])
        if "child" in record:
            out.spawned(record["child"])


@pytest.mark.parametrize("order", ["bcde", "edcb"])
@pytest.mark.parametrize("together", [True, False])
def test_later_subagents_stay_out_at_any_depth(index, folder, monkeypatch, order, together):
    monkeypatch.setitem(adapters(), "nested", Nested)
    index.build(write_jsonl(folder / "a.jsonl", [{"nested": "a", "child": "e"}]))
    assert index.run("forget", "--session", "a", "--yes").exit_code == 0
    links = {"b": {"parent": "a"}, "c": {"parent": "b"}, "d": {"parent": "c"}, "e": {}}
    for name in order:
        write_jsonl(folder / f"{name}.jsonl", [{"nested": name} | links[name]])
        if not together:
            index.build(folder)
    assert (index.build(folder).sessions(), leaks(index)) == ({}, set())
