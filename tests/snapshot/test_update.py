"""`--update` makes the same snapshot of newer traces."""

import pytest

from datasette_trace_index.snapshot import writing
from datasette_trace_index.snapshot.manifest import check_manifest
from tests.traces import Trace

from .made_up import Secrets
from .support import Snapshot, indexed

OLD, NEW = Secrets(1).password(), Secrets(2).password()


@pytest.fixture
def first(tmp_path):
    (tmp_path / "names").write_text("Zorblax\nNorthwind\n", encoding="utf-8")
    options = ["--all", "--static", "--redact", tmp_path / "names", "--no-tool-output", "--origin", "ana"]
    return Snapshot.of(tmp_path, Trace().ask(f"DB_PASSWORD={OLD} for Zorblax"), options=options)


def test_options_and_placeholders_stay(first, tmp_path, remembered):
    assert "Matched nothing: the --redact line 'Northwind'" in first.result.stderr
    assert "line 'Zorblax'" not in first.result.stderr
    (first.folder / "CNAME").touch()
    later = Trace("s2").ask(f"DB_PASSWORD={NEW}").shell("ls", "outputcanary").answer(f"zorblax has {OLD}")
    # The Session that showed the old password for what it is now stays out.
    updated = Snapshot(indexed(tmp_path, later), first.folder, "--update", "--session", "s2")
    assert updated.texts() == [
        "DB_PASSWORD=REDACTED_SECRET_2",
        "ls",
        None,
        "REDACTED_TEXT_1 has REDACTED_SECRET_1",
    ]
    assert updated.value("SELECT value FROM _meta WHERE key = 'origin'") == "ana"
    assert [path.name for path in first.folder.glob("site/session-*")] == ["session-2-1.html"]
    assert check_manifest(first.folder) == ["CNAME is not in manifest.json"]
    assert not any(secret[:8].encode() in remembered.read_bytes() for secret in (OLD, NEW))
    assert list(Snapshot(first.index, first.folder, "--update").sessions()) == ["s2"]


def test_a_failed_update_leaves_the_snapshot_as_it_was(first, tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError("no room")

    monkeypatch.setattr(writing, "write_manifest", fail)
    assert indexed(tmp_path, Trace("s2").ask("more")).run("snapshot", first.folder, "--update").exit_code == 1
    assert (check_manifest(first.folder), list(first.sessions())) == ([], ["s1"])


def test_it_refuses_a_missing_list_another_index_and_any_other_folder(first, tmp_path):
    other = indexed(tmp_path / "other", Trace("private").ask("hi"))
    assert "was made from" in other.run("snapshot", first.folder, "--update").stderr
    assert "is not a snapshot" in other.run("snapshot", tmp_path / "traces", "--update", "--all").stderr
    (tmp_path / "names").unlink()
    assert first.index.run("snapshot", first.folder, "--update").exit_code == 1
    assert not first.holds("zorblax")


def test_what_was_forgotten_goes_and_nothing_takes_its_place(tmp_path):
    index = indexed(tmp_path, Trace("s1").ask("zorblax"), Trace("s2").ask("hi"))
    Trace("of-bo").ask("hi").write(tmp_path / "bo")
    index.run("build", tmp_path / "bo", "--origin", "bo")
    named = Snapshot(index, tmp_path / "named", "--session", "s1", "--session", "s2")
    of_bo = Snapshot(index, tmp_path / "of-bo", "--origin", "bo", "--runtime", "claude", "--static")
    index.run("forget", "--session", "s1", "--session", "of-bo", "--yes")
    assert list(Snapshot(index, named.folder, "--update").sessions()) == ["s2"]
    assert not named.holds("zorblax")
    assert list(Snapshot(index, of_bo.folder, "--update").sessions()) == []
    assert index.run("snapshot", of_bo.folder, "--update", "--since", "2020-01-01").exit_code == 1
