"""Marks: setting them, finding by them, and all that they outlive."""

import sqlite3
from contextlib import closing

import pytest

from datasette_trace_index import TraceIndex
from datasette_trace_index.index.building import marking
from datasette_trace_index.index.storage.locations import archive_path
from tests.support import Index, write_jsonl
from tests.traces import Trace

MARKS = """SELECT kind, value, (SELECT text FROM timeline t WHERE t.item_id = m.item_id) AS text
           FROM marks m ORDER BY 1, 2"""
EXPECTED = [
    ("name", "Quokka hunt", None),
    ("note", "the wombat did it", "It was the clock."),
    ("star", "", None),
    ("tag", "Demo", None),
]


def trace():
    return Trace("s1").ask("Why is it flaky?").say("Looking.").answer("It was the clock.")


def marks(index):
    return [tuple(row.values()) for row in index.rows(MARKS)]


def mark_all(index):
    index.run("mark", "s1", "--star", "--tag", "Demo", "--name", "Quokka hunt")
    index.run("mark", "s1", "--item", index.items("s1")[-1]["item_id"], "--note", "the wombat did it")
    return index


@pytest.fixture
def marked(index, folder):
    trace().write(folder)
    trace().subagent("a1").ask("Look around").write(folder)
    Trace("s2").ask("Something else").answer("Done.").write(folder)
    return mark_all(index.build(folder))


def test_a_name_holds_everywhere_until_it_is_removed(marked, folder):
    assert marks(marked) == EXPECTED
    trace().ask("And now?").write(folder)
    assert marked.build(folder).sessions()["s1"]["name"] == "Quokka hunt"
    assert "★ [Demo] Quokka hunt" in marked.run("sessions").stdout
    marked.run("mark", "s1", "--remove", "--name", "--tag", "demo")
    assert marked.sessions()["s1"]["name"] == "Why is it flaky?"
    assert marks(marked) == EXPECTED[1:3]
    marked.run("mark", "s1", "--remove")
    assert marks(marked) == EXPECTED[1:2]


def test_names_and_notes_are_searched(marked):
    with TraceIndex(marked.path) as traces:
        assert [(hit.kind, hit.snippet) for hit in traces.search("quokka")] == [("title", "Quokka hunt")]
        (hit,) = traces.search("wombat")
        assert (hit.kind, traces.item(hit.item_id).text) == ("note", "It was the clock.")
        traces.mark("s1", item=hit.item_id, remove=True)
        assert traces.search("wombat") == []


@pytest.mark.parametrize("option", [("--tag", "DEMO"), ("--starred",)])
def test_they_select_a_session_with_its_subagents(marked, option):
    assert [each["native_id"] for each in marked.json("sessions", *option)] == ["s1", "s1/a1"]
    assert "Something" not in marked.run("search", "Something", *option).stdout
    marked.run("forget", *option, "--yes")
    assert list(marked.sessions()) == ["s2"]


def test_they_select_in_canned_queries(marked):
    with TraceIndex(marked.path) as traces:
        calls = [
            sum(row["calls"] for row in traces.query("cost_by_project", **given))
            for given in ({"starred": True}, {"tag": "demo"}, {"starred": False}, {"tag": "other"})
        ]
    assert calls == [2, 2, 3, 0]


@pytest.mark.parametrize("archive", [True, False])
@pytest.mark.parametrize("lost", ["index", "archive"])
def test_they_outlive_either_file(index, folder, archive, lost):
    trace().write(folder)
    mark_all(index.build(folder, archive=archive))
    if lost == "archive":
        archive_path(index.path).unlink()
        assert marks(index.build(folder)) == EXPECTED
        index.run("mark", "s1", "--star")
    index.path.unlink()
    Trace("s0").ask("This takes the first ids").write(folder)
    assert marks(index.build(folder)) == EXPECTED
    assert set(index.column("SELECT archived FROM _sources")) == {archive}


def test_they_outlive_a_rebuild_and_a_rewrite(marked, folder):
    assert marks(marked.build(folder, rebuild=True)) == EXPECTED
    first, _, last = trace().lines
    write_jsonl(folder / "s1.jsonl", [first, last])
    assert marks(marked.build(folder)) == EXPECTED
    noted = marked.value("SELECT item_id FROM marks WHERE kind = 'note'")
    write_jsonl(folder / "s1.jsonl", [first, *Trace("s1").ask("x").ask("y").ask("z").ask("Again").lines[3:]])
    assert marked.build(folder).value("SELECT item_id FROM marks WHERE kind = 'note'") == noted


def test_an_older_copy_of_the_index_brings_back_no_removed_mark(marked, folder):
    older = marked.path.read_bytes()
    marked.run("mark", "s1", "--remove", "--star")
    marked.path.write_bytes(older)
    assert [kind for kind, *_ in marks(marked.build(folder))] == ["name", "note", "tag"]


def test_forget_leaves_no_byte_of_them(marked):
    marked.run("mark", "s1", "--remove", "--tag", "Demo")
    marked.run("forget", "--session", "s1", "--yes")
    held = b"".join(path.read_bytes() for path in marked.path.parent.iterdir() if path.is_file()).lower()
    assert [word for word in (b"quokka", b"wombat", b"demo") if word in held] == []


def test_a_snapshot_has_them_only_when_asked_and_takes_none(marked, tmp_path):
    marked.run("mark", "s1", "--note", "Ask ann@corp-mail.com")
    marked.run("snapshot", tmp_path / "plain", "--tag", "Demo")
    held = b"".join(path.read_bytes() for path in (tmp_path / "plain").rglob("*.db")).lower()
    assert [word for word in (b"quokka", b"wombat", b"demo") if word in held] == []
    assert Index(tmp_path / "plain" / "traces.db").sessions().keys() == {"s1", "s1/a1"}
    marked.run("snapshot", tmp_path / "with", "--starred", "--with-marks")
    snapshot = Index(tmp_path / "with" / "traces.db")
    assert marks(snapshot) == [EXPECTED[0], ("note", "Ask REDACTED_EMAIL_1", None), *EXPECTED[1:]]
    assert snapshot.sessions()["s1"]["name"] == "Quokka hunt"
    assert "takes no marks" in snapshot.run("mark", "s1", "--star").stderr


def test_a_busy_index_shows_a_mark_after_its_next_commit(marked, folder, monkeypatch):
    monkeypatch.setattr(marking, "_INDEX_SECONDS", 0.01)
    with closing(sqlite3.connect(marked.path, isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert "is kept" in marked.run("mark", "s2", "--name", "Later").stderr
    assert marked.build(folder).sessions()["s2"]["name"] == "Later"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--star", "--item", 1), "has no Item 1"),
        (("--star", "--tag", " "), "from 1 to 60"),
        (("--tag", "a,b"), "comma"),
        (("--name",), "from 1 to 200"),
    ],
)
def test_a_bad_mark_changes_nothing(marked, options, message):
    assert (
        marked.value("SELECT native_id FROM sessions JOIN items USING (session_id) WHERE item_id = 1") != "s2"
    )
    result = marked.run("mark", "s2", *options)
    assert (result.exit_code, marks(marked)) == (1, EXPECTED)
    assert message in result.stderr
