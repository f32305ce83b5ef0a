"""A build of another archive, index or snapshot: what is read, whose it is, and what lasts."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from datasette_trace_index import TraceIndex
from datasette_trace_index.sources.streams import zstd
from tests.support import Index
from tests.traces import Trace
from tests.web.client import Site

from .splits import hand_over, totals

# A trace's bytes, an index's word for it, and that without words: the other ways are mixtures of these.
KINDS = ["archive", "index", "numbers"]


def talk(session="their-talk"):
    return Trace(session).ask("mend the tide table").shell("make", "broken", exit_code=2).answer("mended")


def sent(tmp_path, way, *traces, name="ana"):
    """From a machine of that name, as things stand there now."""
    for trace in traces:
        trace.write(tmp_path / name / "home")
    shutil.rmtree(tmp_path / name / "snapshot", ignore_errors=True)
    return hand_over(tmp_path / name / "home", way, tmp_path / name)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("way", KINDS)
def test_only_what_is_new_is_read_and_the_file_is_left_as_it_was(way, index, tmp_path):
    trace = talk()
    path = sent(tmp_path, way, trace, talk("other"))
    before = files_in(tmp_path / "ana")
    assert index.build(path).report.received_sources == {"new": 2}
    assert files_in(tmp_path / "ana") == before
    assert index.build(path).report.received.keys() == {"unchanged"}
    items = index.column("SELECT item_id FROM timeline")
    sent(tmp_path, way, trace.ask("and the moon").answer("that too"))
    assert sum(index.build(path).report.received_sources.values()) == 1
    assert (index.report.sources, totals(index)) == (2, totals(Index(tmp_path / "ana" / "traces.db")))
    assert set(items) < set(index.column("SELECT item_id FROM timeline"))
    assert index.broken_invariants() == []


@pytest.mark.parametrize("order", [1, -1])
def test_a_session_counts_once_in_every_way_at_once_and_the_best_is_shown(order, index, tmp_path):
    trace = talk().ask("write to pat@northwind.org").answer("sent")
    for number, way in list(enumerate([*KINDS, "snapshot"]))[::order]:
        index.build(sent(tmp_path, way, trace, name=f"copy-{number}"))
    one = Index(tmp_path / "copy-0" / "traces.db")
    assert (totals(index), index.said()) == (totals(one), one.said())
    assert index.search("northwind") == one.search("northwind") != []
    assert list(index.sessions()) == ["their-talk"]


@pytest.mark.parametrize("way", KINDS)
@pytest.mark.parametrize("ours_first", [True, False])
def test_our_own_session_coming_back_stays_ours(way, ours_first, index, folder, tmp_path):
    older = sent(tmp_path, way, trace := talk())
    trace.ask("more").answer("done").write(folder)
    for path in (folder, older) if ours_first else (older, folder):
        index.build(path)
    one = Index(tmp_path / "one.db").build(folder)
    assert (totals(index), index.said()) == (totals(one), one.said())
    assert index.column("SELECT origin FROM sessions") == ["local"]


@pytest.mark.parametrize("way", KINDS)
def test_what_was_received_outlives_the_file_and_the_index(way, index, tmp_path):
    index.run("build", sent(tmp_path, way, talk()), "--origin", "Ana Ruiz")
    facts = index.facts()
    shutil.rmtree(tmp_path / "ana")
    assert index.build(rebuild=True).facts() == facts
    index.path.unlink()
    assert index.build().facts() == facts
    assert index.column("SELECT origin FROM sessions") == ["Ana Ruiz"]
    assert index.run("verify").exit_code == 0


@pytest.mark.parametrize("way", ["index and archive", "index", "evidence"])
def test_evidence_is_kept_where_the_bytes_came_along(way, index, tmp_path):
    trace = Trace(cwd="/srv/app").ask("mend it").answer("mended")
    index.build(sent(tmp_path, way, trace))
    shutil.rmtree(tmp_path / "ana")
    has_bytes = way != "index"
    record_id = index.items()[0]["record_ids"][0]
    assert index.json("record", "verify", record_id)["status"] == ("verified" if has_bytes else "withheld")


def test_an_archive_s_chunks_are_not_compressed_again(index, tmp_path):
    path = sent(tmp_path, "archive", talk())
    with closing(sqlite3.connect(path)) as db, db:
        (frame,) = db.execute("SELECT data FROM chunks").fetchone()
        theirs = zstd.compress(zstd.decompress(frame), level=19)
        db.execute("UPDATE chunks SET data = ?", (theirs,))
    with closing(sqlite3.connect(f"{index.build(path).path}.archive")) as db:
        assert db.execute("SELECT data FROM chunks").fetchall() == [(theirs,)] != [(frame,)]


def test_an_archive_s_traces_are_restored_apart_from_ours(index, tmp_path):
    index.build(sent(tmp_path, "archive", talk())).run("restore", tmp_path / "back")
    ((path, data),) = files_in(tmp_path / "back").items()
    assert (path.is_relative_to(tmp_path / "back" / "received" / "local"), data) == (True, talk().bytes)


def test_in_a_folder_each_file_goes_by_the_origin_that_it_states_or_else_by_its_name(index, tmp_path):
    team = tmp_path / "team"
    (team / "bo").mkdir(parents=True)
    shutil.copy(sent(tmp_path, "archive", talk("a")), team / "ana.db.archive")
    shutil.copy(sent(tmp_path, "index", talk("b"), name="b"), team / "bo" / "traces.db")
    sent(tmp_path, "archive", talk("c"), name="c")
    Index(tmp_path / "c" / "traces.db").run("snapshot", team / "x", "--all", "--origin", "cy", "--static")
    report = index.build(team).report
    assert (report.failed, report.skipped) == ([], [])
    assert {name: row["origin"] for name, row in index.sessions().items()} == {
        "a": "ana",
        "b": "bo",
        "c": "cy",
    }
    index.run("build", team / "bo", "--origin", "dee")
    assert index.sessions()["b"]["origin"] == "dee"


def test_a_snapshot_of_a_merged_index_passes_on_what_it_received(index, tmp_path):
    lead = Index(tmp_path / "lead" / "traces.db").build(sent(tmp_path, "numbers", talk()))
    assert lead.run("snapshot", tmp_path / "team", "--all").exit_code == 0
    index.build(tmp_path / "team").build(tmp_path / "ana" / "traces.db.archive")
    assert totals(index) == totals(Index(tmp_path / "ana" / "traces.db"))


def test_files_of_the_first_format_are_read_as_they_are(index, tmp_path):
    released = tmp_path / "released"
    released.mkdir()
    for packed in (Path(__file__).parents[1] / "formats" / "1").iterdir():
        (released / packed.stem).write_bytes(zstd.decompress(packed.read_bytes()))
    before = files_in(released)
    archive = Index(tmp_path / "archive.db").build(released / "traces.db.archive")
    snapshot = Index(tmp_path / "snapshot.db").build(released / "snapshot.db")
    bare = Index(tmp_path / "bare.db").build(shutil.copy(released / "traces.db", tmp_path / "old.db"))
    for each in snapshot, bare, index.build(released):
        assert (each.report.failed, each.broken_invariants()) == ([], [])
        assert totals(each)["calls"] == totals(archive)["calls"] != []
    assert (index.report.sessions, files_in(released)) == (9, before)


@pytest.mark.parametrize("way", KINDS)
def test_a_forgotten_session_does_not_come_back(way, index, folder, tmp_path):
    talk().write(folder)
    assert index.build(folder).run("forget", "--session", "their-talk", "--yes").exit_code == 0
    assert index.build(sent(tmp_path, way, talk())).sessions() == {}


def test_a_session_that_was_forgotten_as_numbers_stays_out(index, tmp_path):
    index.build(sent(tmp_path, "numbers", talk(), name="bo"))
    assert index.run("forget", "--origin", "local", "--yes").exit_code == 0
    assert index.build(sent(tmp_path, "archive", talk())).sessions() == {}


def test_two_indexes_that_each_know_a_part_of_a_session_add_up(index, tmp_path):
    later = Trace("their-talk", start="2026-03-03T09:00:00")
    later.lines = [{"uuid": None}] * 9  # so that its ids are others
    later.lines = later.ask("go on").say("looking").answer("done").lines[9:]
    index.build(sent(tmp_path, "index", talk()), sent(tmp_path, "index", later, name="bo"))
    one = Index(tmp_path / "one.db").build(tmp_path / "ana" / "home", tmp_path / "bo" / "home")
    assert (totals(index), index.said()) == (totals(one), one.said())


def test_a_fork_s_copy_of_a_queued_request_is_inherited(index, tmp_path):
    parent = talk()
    fork = parent.fork("fork").ask("another way").answer("done")
    queued = {"type": "queue-operation", "operation": "enqueue", "content": "mend the tide table"}
    parent.lines.insert(0, queued | {"sessionId": parent.session, "timestamp": "2026-03-02T09:00:01.000Z"})
    index.build(sent(tmp_path, "archive", parent), sent(tmp_path, "index", fork, name="bo"))
    assert index.column("SELECT text FROM timeline WHERE role = 'human.request' AND inherited") == [
        "mend the tide table"
    ]


def test_its_page_says_whose_it_is_and_offers_no_way_to_resume_it(index, tmp_path):
    index.run("build", sent(tmp_path, "index", talk()), "--origin", "<b>ana")
    page = Site(index.path).get("/-/traces/session/claude/their-talk").text
    assert "from &lt;b&gt;ana" in page and "It came from another archive" in page
    assert "--resume" not in page


@pytest.mark.parametrize("way", ["index", "numbers"])
def test_marks_on_what_came_without_bytes_stay_when_its_trace_comes(way, index, folder, tmp_path):
    index.build(sent(tmp_path, way, talk()))
    with TraceIndex(index.path) as traces:
        (session,) = traces.sessions()
        traces.mark(session, note="a notecanary")
        traces.mark(session, star=True, item=traces.items(session)[1].item_id)
    marked = "SELECT kind || ifnull(position, '') FROM marks LEFT JOIN timeline USING (item_id) ORDER BY 1"
    assert index.column(marked) == ["note", "star1"]
    assert index.build(talk().write(folder)).column(marked) == ["note", "star1"]
    index.path.unlink()
    assert index.build().column(marked) == ["note", "star1"]
    assert index.run("forget", "--session", "their-talk", "--yes").exit_code == 0
    assert not any(b"notecanary" in data for data in files_in(index.path.parent).values())


def test_a_received_name_is_no_title_for_a_session_of_ours(index, folder, tmp_path):
    theirs = Index(sent(tmp_path, "index", talk()))
    theirs.run("mark", "their-talk", "--name", "as Ana calls it")
    index.build(talk().write(folder), theirs.path)
    index.run("mark", "their-talk", "--name", "as I call it")
    index.run("snapshot", tmp_path / "out", "--all")
    index.run("mark", "their-talk", "--remove")
    for each in index, Index(tmp_path / "out" / "traces.db"):
        assert each.column("SELECT name FROM sessions") == ["mend the tide table"]


def test_an_index_that_reads_its_own_snapshot_does_not_grow_by_it_again_and_again(index, folder):
    trace = Trace().ask("go").answer("done")
    for _ in range(3):
        trace.ask("more").write(folder)
        index.build(folder).run("snapshot", folder / "shared", "--update", "--all", "--numbers-only")
        index.build(folder)
    assert index.column("SELECT count(*) FROM records GROUP BY source_id") == [len(trace.lines)] * 2
