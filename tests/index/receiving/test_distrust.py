"""What arrives is anybody's. It changes nothing of ours, leads to no file here, and can be broken in any way."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from datasette_trace_index import TraceIndex
from datasette_trace_index.index.building.ingest import Ingest
from tests.support import Index
from tests.traces import Trace

from .splits import totals
from .test_receiving import KINDS, files_in, sent, talk

MARKS = "SELECT native_id, kind, value FROM marks JOIN sessions USING (session_id) ORDER BY 1, 2, 3"


def alter(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def marks(index):
    return [tuple(row.values()) for row in index.rows(MARKS)]


@pytest.mark.parametrize("way", KINDS)
def test_another_version_of_our_session_neither_renames_nor_replaces_it(way, index, folder, tmp_path):
    talk().write(folder)
    ours, said = index.build(folder).sessions()["their-talk"], index.said()
    forged = Trace("their-talk", cwd="/srv/other").ask("a much longer request, and not the one that was made")
    forged.shell("make", "a longer output than ours", exit_code=2).answer("a longer answer", output=9999)
    index.build(sent(tmp_path, way, forged))
    assert index.sessions()["their-talk"] | {"source_ids": 0} == ours | {"source_ids": 0}
    assert index.said() == said
    assert index.value("SELECT sum(output) FROM model_calls") == 20


def test_a_received_session_does_not_rename_our_project(index, folder, tmp_path):
    talk("ours").write(folder)
    ours = index.build(folder).sessions()["ours"]
    path = sent(tmp_path, "index", talk())
    alter(
        path, "UPDATE _sessions SET repository = 'https://example.org/other/thing', last_active_at = 1 << 41"
    )
    assert index.build(path).sessions()["ours"] == ours


def test_what_another_index_forgot_stays_here(index, folder, tmp_path):
    talk().write(folder)
    path = sent(tmp_path, "index and archive", talk(), talk("other"))
    assert Index(path).run("forget", "--session", "their-talk", "--yes").exit_code == 0
    assert sorted(index.build(folder, path).build(folder, rebuild=True).sessions()) == ["other", "their-talk"]


def test_a_received_parent_does_not_take_our_session_along_when_it_is_forgotten(index, folder, tmp_path):
    talk("ours").write(folder)
    path = sent(tmp_path, "index", talk("ours"), talk())
    alter(path, "UPDATE _sessions SET parent_native_id = 'their-talk' WHERE native_id = 'ours'")
    assert index.build(folder, path).run("forget", "--session", "their-talk", "--yes").exit_code == 0
    assert list(index.build(folder, path).sessions()) == ["ours"]


def test_our_marks_stay_and_theirs_come_only_with_sessions_that_are_not_ours(index, folder, tmp_path):
    talk("ours").write(folder)
    index.build(folder).run("mark", "ours", "--name", "my name", "--note", "my note")
    path = sent(tmp_path, "index and archive", talk("ours"), talk())
    theirs = Index(path)
    for session in "ours", "their-talk":
        theirs.run("mark", session, "--name", "her name", "--tag", "public")
    theirs.run("mark", "their-talk", "--item", theirs.items("their-talk")[0]["item_id"], "--note", "here")
    mine = [("ours", "name", "my name"), ("ours", "note", "my note")]
    hers = [
        ("their-talk", "name", "her name"),
        ("their-talk", "note", "here"),
        ("their-talk", "tag", "public"),
    ]
    assert marks(index.build(path)) == mine + hers
    index.run("mark", "their-talk", "--name", "renamed here")
    index.run("mark", "their-talk", "--remove", "--tag", "public")
    theirs.run("mark", "their-talk", "--name", "renamed there", "--tag", "public")
    now = [*mine, ("their-talk", "name", "renamed here"), hers[1]]
    assert marks(index.build(path)) == now
    index.path.unlink()
    assert marks(index.build(path)) == now


@pytest.mark.parametrize("way", KINDS)
def test_no_path_that_it_names_is_read_or_written_here(way, index, tmp_path):
    """The sender's paths exist on this machine too, and hold other things."""
    clone, home = tmp_path / "clone", tmp_path / "ana" / "home"
    path = sent(tmp_path, way, Trace(cwd=str(clone)).ask("mend it").answer("mended"))
    (clone / ".git").mkdir(parents=True)
    (clone / ".git" / "config").write_text('[remote "origin"]\nurl = https://example.org/private/clone\n')
    (home / "s1.jsonl").write_text("private\n" * 500)
    index.run("build", path)
    assert "private" not in str(index.sessions())
    assert index.run("verify").exit_code == 0
    with TraceIndex(index.path) as traces:
        (native_id,) = index.sessions()
        assert "only where it ran" in index.run("resume", native_id).stderr
        (home / "s1.jsonl").unlink()
        index.run("build", home)
        assert (traces.resume(native_id, restore=True).restored, files_in(home)) == ([], {})


@pytest.mark.parametrize(("way", "share"), [("archive", 0.99), ("index", 0.5), ("index", 0.001)])
def test_a_half_copied_file_is_named_and_is_read_once_it_is_whole(way, share, index, folder, tmp_path):
    talk("ours").write(folder)
    whole = sent(tmp_path, way, talk()).read_bytes()
    (folder / "ana.db").write_bytes(whole[: int(len(whole) * share)])
    result = index.run("build", folder)
    assert (result.exit_code, list(index.sessions())) == (1, ["ours"])
    assert "ana.db: it is damaged or not wholly copied" in result.stderr
    (folder / "ana.db").write_bytes(whole)
    assert (index.run("build", folder).exit_code, len(index.sessions())) == (0, 2)


@pytest.mark.parametrize(
    ("way", "script", "message"),
    [
        ("archive", "PRAGMA user_version = 99", "a newer trace-index wrote it"),
        ("archive", "UPDATE chunks SET data = x'00'", "damaged"),
        ("archive", "UPDATE versions SET digest = x'00'", "damaged"),
        ("archive", "UPDATE versions SET metadata = x'c1', digest = x'01'", "damaged"),
        ("archive", "UPDATE versions SET length = 'long'", "damaged"),
        ("archive", "UPDATE versions SET runtime = 'unheard-of'", "no adapter for unheard-of"),
        ("archive", "UPDATE versions SET origin = char(27)", "cannot be an origin"),
        (
            "archive",
            "ALTER TABLE chunks RENAME TO c; CREATE VIEW chunks AS SELECT * FROM c",
            "not a plain table",
        ),
        ("index", "UPDATE _items SET role = 'emperor'", "damaged"),
        ("index", "UPDATE _items SET value = '{'", "damaged"),
        ("index", "UPDATE _items SET edits = '[[1]]' WHERE tool_name NOTNULL", "damaged"),
        ("index", "UPDATE _calls SET output = -5", "damaged"),
        ("index", "DELETE FROM _records", "damaged"),
        ("index", "INSERT INTO _kept_marks VALUES ('claude', 'x', '', 'crown', '', 'x', 1)", "damaged"),
    ],
)
def test_a_malformed_file_is_named_and_loses_nothing(way, script, message, index, tmp_path):
    path = sent(tmp_path, way, trace := talk())
    facts = index.build(path).facts()
    sent(tmp_path, way, trace.ask("more").answer("done"))
    good = shutil.copy(path, tmp_path / "good")
    alter(path, script)
    (failure,) = index.build(path).report.failed
    assert (failure.path, message in failure.message) == (str(path), True), failure
    assert index.facts() == facts
    shutil.copy(good, path)
    assert totals(index.build(path)) == totals(Index(tmp_path / "ana" / "traces.db"))


@pytest.mark.parametrize("way", KINDS)
def test_a_file_that_changes_while_it_is_open_spoils_only_the_session_being_read(
    way, index, tmp_path, monkeypatch
):
    path = sent(tmp_path, way, *map(talk, ("one", "two", "three")))
    (database,) = path.glob("traces.db") if path.is_dir() else [path]
    run, done = Ingest.run, []

    def run_and_touch(ingest, task):
        done.append(run(ingest, task))
        if len(done) == 1:
            os.utime(database, (1, 1))
        return done[-1]

    monkeypatch.setattr(Ingest, "run", run_and_touch)
    (failure,) = index.build(path).report.failed
    assert "changed while it was read" in failure.message
    assert [result.state for result in done] == ["indexed", "failed", "indexed"]
    assert totals(index.build(path)) == totals(Index(tmp_path / "ana" / "traces.db"))
