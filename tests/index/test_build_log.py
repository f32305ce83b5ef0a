"""What is remembered between builds, and what `status` makes of it."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from datasette_trace_index.index import build_log
from datasette_trace_index.index.build_log import Schedule, build_log_path, changing_log, read_log
from datasette_trace_index.index.storage.database import write_lock
from tests.traces import Trace
from tests.web.pages.reader import Reader, texts


@pytest.fixture
def usual(tmp_path, monkeypatch):
    """A Runtime's usual folder, which it cleans up after 30 days."""
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "agent"))
    return Trace("usual").ask("hello").write(tmp_path / "agent" / "projects").parent


@pytest.fixture
def days_pass(monkeypatch):
    clock = SimpleNamespace(now=build_log._now())
    monkeypatch.setattr(build_log, "_now", lambda: clock.now)
    return lambda days: setattr(clock, "now", clock.now + days * 86_400_000)


def remembered(index):
    return [each["path"] for each in index.json("status")["paths"]]


def test_a_named_folder_is_looked_at_until_it_is_dropped(index, folder, monkeypatch):
    Trace("one").ask("1").write(folder)
    monkeypatch.chdir(folder)
    index.run("build", ".")
    monkeypatch.chdir(folder.parent)
    index.path.unlink()
    Trace("two").ask("2").write(folder)
    assert (index.run("build").exit_code, sorted(index.sessions()), remembered(index)) == (
        0,
        ["one", "two"],
        [str(folder)],
    )
    assert index.run("build", "--drop", folder.name).exit_code == 0
    Trace("three").ask("3").write(folder)
    assert (index.run("build").exit_code, sorted(index.sessions()), remembered(index)) == (
        0,
        ["one", "two"],
        [],
    )
    assert "is not remembered" in index.run("build", "--drop", folder).stderr


def test_what_is_looked_at_anyway_or_is_not_there_is_not_remembered(index, folder, usual):
    index.run("build", folder, folder / "absent")
    index.run("build", folder, Trace().ask("1").write(folder), usual, usual / "usual.jsonl")
    assert remembered(index) == [str(folder)]


def test_a_remembered_folder_that_is_away_is_no_failure(index, folder):
    Trace().ask("1").write(folder)
    index.run("build", folder)
    folder.rename(folder.with_name("unplugged"))
    assert (index.run("build").exit_code, list(index.sessions()), remembered(index)) == (
        0,
        ["s1"],
        [str(folder)],
    )


def test_status_warns_as_a_clean_up_nears_and_a_build_elsewhere_does_not_count(
    index, folder, usual, days_pass
):
    index.run("build")
    days_pass(22)
    assert index.json("status")["warnings"] == []
    days_pass(1)
    index.run("build", folder)
    assert "after 30 days, and its folders were last read 23 days ago" in index.run("status").stdout
    index.run("build", usual.parent)
    assert index.json("status")["warnings"] == []


def test_a_scheduled_build_is_silent_and_leaves_while_another_runs(index, usual):
    with write_lock(index.path):
        result = index.run("build", "--scheduled")
    assert (result.exit_code, result.output, index.path.exists()) == (0, "", False)
    result = index.run("build", "--scheduled")
    assert (result.exit_code, result.output, list(index.sessions())) == (0, "", ["usual"])


def test_a_scheduled_build_that_fails_is_told_until_one_succeeds(index, usual, tmp_path, monkeypatch):
    index.run("build")
    prices = tmp_path / "prices.yml"
    prices.write_text("{")
    with changing_log(index.path) as log:
        log.schedule = Schedule(60, {"TRACE_INDEX_PRICES": str(prices)})
    monkeypatch.setattr(os, "environ", dict(os.environ))
    assert index.run("build", "--scheduled").exit_code == 1
    (warning,) = index.json("status")["warnings"]
    assert warning.startswith("The last build failed") and "prices.yml" in warning
    prices.write_text("{}")
    (usual / "wide.jsonl").write_bytes("{}".encode("utf-16"))
    assert index.run("build", "--scheduled").exit_code == 1
    assert "could not read 1 of its paths" in index.run("status").stdout
    (usual / "wide.jsonl").unlink()
    assert (index.run("build", "--scheduled").exit_code, index.json("status")["warnings"]) == (0, [])


def test_nothing_is_put_beside_a_file_that_is_no_index(index, folder):
    index.path.parent.mkdir()
    index.path.write_text("notes")
    assert (index.run("build", folder).exit_code, build_log_path(index.path).exists()) == (1, False)


def test_the_path_of_a_forgotten_trace_is_forgotten_too(index, folder):
    kept, private = (Trace(name).ask("1").write(folder) for name in ("kept", "private"))
    index.run("build", kept, private)
    index.run("forget", "--session", "private", "--yes")
    assert remembered(index) == [str(kept)]


def test_the_pages_tell_the_owner_of_a_failed_build(index, usual):
    index.run("build")
    with changing_log(index.path) as log:
        log.error = "the disk is <full>"
    assert texts(Reader(index.path).open(), "#notices .warn") == ["The last build failed: the disk is <full>"]


def test_changes_at_the_same_moment_are_all_kept(index, tmp_path):
    def remember(number):
        (tmp_path / f"box{number}").mkdir()
        with changing_log(index.path) as log:
            time.sleep(0.01)
            log.remember([tmp_path / f"box{number}"])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(remember, range(4)))
    assert len(read_log(index.path).paths) == 4
