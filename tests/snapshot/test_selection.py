"""What goes out, and what the command refuses."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from datasette_trace_index.snapshot import parallel, writing
from tests.support import Index, write_jsonl
from tests.traces import Trace

from .made_up import Secrets
from .support import Snapshot, indexed


@pytest.fixture
def family(tmp_path):
    parent = (
        Trace("parent").ask("parentcanary asks").shell("ls parentcanary", "parentcanary.txt").answer("done")
    )
    parent.lines.append({"type": "custom-title", "customTitle": "parentcanary title", "sessionId": "parent"})
    parent.lines[0]["gitBranch"] = "parentcanary-branch"
    fork = parent.fork("fork")
    fork.lines.insert(0, fork.lines.pop())
    fork.ask("the fork asks").answer("the fork answers")
    child = parent.subagent("a1").ask("childcanary task").answer("reported")
    other = (
        Trace("other", cwd="/srv/othercanary", start="2026-04-10T12:00:00").ask("othercanary").answer("no")
    )
    return indexed(tmp_path, parent, fork, child, other)


def test_a_session_comes_with_its_subagents_and_nothing_else(family, tmp_path):
    snapshot = Snapshot(family, tmp_path / "out", "--session", "parent")
    assert len(snapshot.sessions()) == 2
    assert snapshot.holds("childcanary")
    assert not snapshot.holds("othercanary")
    assert not snapshot.holds("the fork asks")


def test_inherited_history_is_left_out_unless_its_owner_is_selected(family, tmp_path):
    snapshot = Snapshot(family, tmp_path / "out", "--session", "fork", "--with-evidence", "--keep-paths")
    assert not any(snapshot.holds(f"{whose}canary") for whose in ("parent", "child", "other"))
    assert [(item["position"], item["text"]) for item in snapshot.items()] == [
        (0, "the fork asks"),
        (1, "the fork answers"),
    ]
    assert [loop["session_position"] for loop in snapshot.loops()] == [0]
    session = snapshot.sessions()["fork"]
    assert session["name"] == "the fork asks"
    assert session["forked_from"].keys() == {"native_id", "record_id"}
    assert snapshot.value("SELECT count(*) FROM _evidence") == 2
    assert snapshot.run("verify", "--source", tmp_path / "traces").exit_code == 0


def test_inherited_history_stays_with_its_owner(family, tmp_path):
    snapshot = Snapshot(family, tmp_path / "out", "--session", "fork", "--session", "parent")
    assert snapshot.said("fork") == family.said("fork")
    assert snapshot.value("SELECT sum(inherited) FROM items") == 4


def test_a_subagent_alone_shows_nothing_of_its_parent(family, tmp_path):
    (child,) = family.column("SELECT native_id FROM sessions WHERE delegated_from IS NOT NULL")
    snapshot = Snapshot(family, tmp_path / "out", "--session", child)
    assert snapshot.texts() == ["childcanary task", "reported"]
    assert not snapshot.holds("parentcanary")


@pytest.mark.parametrize("options", [("--project", "/srv/othercanary"), ("--since", "2026-04-01")])
def test_filters_select(family, tmp_path, options):
    assert list(Snapshot(family, tmp_path / "out", *options).sessions()) == ["other"]


def test_with_nothing_to_replace_the_relations_are_the_index_s(family, tmp_path):
    snapshot = Snapshot(family, tmp_path / "out", "--all", "--keep-paths")
    relations = (
        "sources records sessions loops items_resolved timeline model_calls shell_commands file_touches"
    )
    for relation in relations.split():
        sql = f"SELECT * FROM {relation} ORDER BY 1, 2"
        assert snapshot.rows(sql) == family.rows(sql), relation


def test_every_demo_session_makes_a_sound_snapshot_alone(demo_index, tmp_path):
    index = Index(demo_index)
    for number, native_id in enumerate(index.sessions()):
        snapshot = Snapshot(index, tmp_path / str(number), "--session", native_id, "--with-evidence")
        assert snapshot.run("verify").exit_code == 0
        own = [item["role"] for item in index.items(native_id) if not item["inherited"]]
        assert [item["role"] for item in snapshot.items(native_id)] == own


def test_flags_leave_out_output_reasoning_and_context(tmp_path):
    trace = Trace().ask("go").shell("make", "outputcanary", exit_code=2)
    trace._respond({"type": "thinking", "thinking": "thoughtcanary"}, "tool_use")
    trace._line(
        "user", {"role": "user", "content": "<system-reminder>contextcanary</system-reminder>"}, isMeta=True
    )
    index = indexed(tmp_path, trace.answer("done"))
    flags = {
        "--no-tool-output": "outputcanary",
        "--no-reasoning": "thoughtcanary",
        "--no-context": "contextcanary",
    }
    for flag, gone in flags.items():
        snapshot = Snapshot(index, tmp_path / flag, "--all", flag, "--with-evidence", "--keep-paths")
        assert [canary for canary in flags.values() if not snapshot.holds(canary)] == [gone]
        assert snapshot.value("SELECT exit_code FROM shell_commands") == 2
        assert snapshot.run("verify").exit_code == 0


@pytest.mark.parametrize(
    "options", [(), ("--all", "--session", "fork"), ("--since", "2026-02-02", "--until", "2026-01-01")]
)
def test_a_selection_must_be_explicit(family, tmp_path, options):
    assert family.run("snapshot", tmp_path / "out", *options).exit_code == 2
    assert not (tmp_path / "out").exists()


def test_an_empty_selection_writes_nothing(family, tmp_path):
    result = family.run("snapshot", tmp_path / "out", "--since", "2030-01-01")
    assert (result.exit_code, "No Session matches" in result.stderr) == (1, True)
    assert not (tmp_path / "out").exists()


def test_it_never_overwrites(family, tmp_path):
    kept = write_jsonl(tmp_path / "out" / "mine", [1])
    for target in (kept, kept.parent):
        assert family.run("snapshot", target, "--all").exit_code == 1
    assert list(kept.parent.iterdir()) == [kept]


def test_a_dry_run_lists_and_writes_nothing(tmp_path):
    token = Secrets(1).token()
    result = indexed(tmp_path, Trace().ask(f"use {token}")).run(
        "snapshot", tmp_path / "out", "--all", "--dry-run"
    )
    assert "s1  1 Item  use REDACTED_SECRET_1" in result.stdout
    assert f"{token[:6]}… (40 characters), 1 time, as in Item 1" in result.stdout
    assert token not in result.output
    assert not (tmp_path / "out").exists()


def test_the_report_never_goes_into_the_folder(family, tmp_path):
    assert (
        family.run("snapshot", tmp_path / "out", "--all", "--report", tmp_path / "out" / "r").exit_code == 2
    )
    snapshot = Snapshot(family, tmp_path / "out", "--all", "--report", tmp_path / "r", "--json")
    assert "home path: dev" in (tmp_path / "r").read_text(encoding="utf-8")
    assert json.loads(snapshot.result.stdout)["replacements"][0]["value"] == "dev"
    assert not snapshot.holds("home path: dev")


def test_literals_in_an_unknown_encoding_are_refused(family, tmp_path):
    (tmp_path / "words").write_bytes("Müller".encode("latin-1"))
    result = family.run("snapshot", tmp_path / "out", "--all", "--redact", tmp_path / "words")
    assert (result.exit_code, "Save it as UTF-8" in result.stderr) == (1, True)


def test_a_full_disk_is_explained_and_leaves_nothing(family, tmp_path, monkeypatch):
    def fill(folder, draft, *about):
        draft.executescript("PRAGMA max_page_count = 1; INSERT INTO _evidence VALUES (1, zeroblob(1e6))")

    monkeypatch.setattr(writing, "write_bundle", fill)
    result = family.run("snapshot", tmp_path / "out", "--all")
    assert (result.exit_code, "needs room" in result.stderr) == (1, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["private", "traces"]


def test_the_database_is_compact_and_has_no_log(family, tmp_path):
    with closing(sqlite3.connect(Snapshot(family, tmp_path / "out").path)) as db:
        found = [
            db.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("journal_mode", "freelist_count", "integrity_check")
        ]
    assert found == ["delete", 0, "ok"]


def test_workers_give_the_same_snapshot(tmp_path, monkeypatch):
    trace = Trace().ask("go")
    for text, _ in Secrets(2).kinds().values():
        trace.shell("cat", text)
    alone = Snapshot.of(tmp_path, trace)
    monkeypatch.setattr(parallel, "_MIN_PARALLEL_BYTES", 0)
    monkeypatch.setattr(parallel, "_BATCH_BYTES", 2000)
    monkeypatch.setattr(parallel, "processors", lambda: 2)
    shared = Snapshot(alone.index, tmp_path / "shared")
    for relation in ("items_resolved", "records"):
        assert shared.rows(f"SELECT * FROM {relation}") == alone.rows(f"SELECT * FROM {relation}")


def test_real_traces_keep_their_hashes_and_ids(real_index, real_traces, tmp_path):
    index = Index(real_index)
    snapshot = Snapshot(index, tmp_path / "out", "--all", "--json")
    hashes = re.compile(r"\b(?:[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b")
    sql = "SELECT text FROM timeline WHERE coalesce(full_bytes, 0) < 60000 AND text IS NOT NULL"
    before, after = (
        {found for text in each.column(sql) for found in hashes.findall(text)} for each in (index, snapshot)
    )
    assert len(before) > 500
    assert before <= after
    secrets = [
        each for each in json.loads(snapshot.result.stdout)["replacements"] if each["kind"] == "secret"
    ]
    assert sum(each["count"] for each in secrets) < 100
    assert snapshot.run("verify", "--source", real_traces).exit_code == 0


def test_the_current_folder_is_not_replaced(family, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    result = family.run("snapshot", ".", "--all")
    assert result.exit_code == 1
    assert "Name a new folder inside it" in result.output
    assert (tmp_path / "here").samefile(".")


def test_a_listed_origin_is_replaced_unless_it_is_the_one_that_is_stated(tmp_path):
    index = Index(tmp_path / "index.db")
    for origin in ("northwind-laptop", "joanna", "roberto"):
        Trace(f"s{len(origin)}").ask(f"see /home/roberto/app{len(origin)}").write(tmp_path / str(len(origin)))
        index.run("build", tmp_path / str(len(origin)), "--origin", origin)
    (tmp_path / "names").write_text("Northwind\nJoanna\n", encoding="utf-8")
    made = Snapshot(index, tmp_path / "out", "--all", "--origin", "joanna", "--redact", tmp_path / "names")
    assert sorted(made.column("SELECT origin FROM sessions")) == [
        "REDACTED_TEXT_1-laptop",
        "joanna",
        "roberto",
    ]
    assert not made.holds("northwind")


def test_a_session_keeps_its_id_whatever_its_folder_is_called(tmp_path):
    native_id = "019e5c7d-27d9-7c41-b3f2-8a61d04e9b57"
    path = (
        tmp_path
        / ".pi/agent/sessions/--app-token-accounting--"
        / f"2026-05-25T00-16-06-617Z_{native_id}.jsonl"
    )
    write_jsonl(path, Trace(native_id).ask("hi").lines)
    made = Snapshot(Index(tmp_path / "index.db").build(path), tmp_path / "out")
    assert list(made.sessions()) == [native_id]
