"""Following the traces as they are written."""

import os
import time
from contextlib import contextmanager
from threading import Thread

import pytest

from datasette_trace_index.errors import TraceIndexError
from datasette_trace_index.index.building import build as building
from datasette_trace_index.index.building import follow
from datasette_trace_index.index.building.background import Following
from datasette_trace_index.index.building.build import BuildOptions
from tests.support import Index, append
from tests.traces import Trace


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


@contextmanager
def following(index, roots, say):
    """In a thread, where a test can patch it."""
    state = Following(say, on_first_build=lambda report: None)
    follower = follow.Follower(index, roots, lambda method, argument: getattr(state, method)(argument))
    thread = Thread(target=follower.run)
    thread.start()
    try:
        yield state
    finally:
        follower.stop.set()
        thread.join()


def has(index, text):
    return lambda: any(said == text for _, said in index.said())


@pytest.fixture
def builds(monkeypatch):
    """The paths of each build that has ended. Sweeps come only when a watch begins."""
    done, build = [], follow.build

    def noted(index, paths, options):
        report = build(index, paths, options)
        done.append(list(paths))
        return report

    monkeypatch.setattr(follow, "build", noted)
    monkeypatch.setattr(follow, "_MIN_SWEEP_SECONDS", 3600)
    return done


def test_only_what_changed_is_built_and_then_it_rests(folder, builds):
    """The index lies among the traces, beside a file that cannot be parsed."""
    trace, said = Trace().ask("first"), []
    path, _ = trace.write(folder), Trace("s2").ask("other").write(folder)
    (folder / "broken.jsonl").write_bytes(b"\xff{{{\n")
    index = Index(folder / "traces.db").build(folder)
    with following(index.path, [folder], said.append):
        wait_for(lambda: builds)
        time.sleep(0.7)  # until the watch is set
        append(path, trace.ask("second").lines[-1:])
        wait_for(lambda: len(builds) > 1)
        (folder / "notes.txt").write_text("no trace", encoding="utf-8")
        time.sleep(1.5)
    assert has(index, "second")()
    assert builds == [[folder], [path]]
    assert said == []


def test_changes_before_the_watch_and_folders_that_appear_later_are_picked_up(
    index, folder, tmp_path, builds
):
    later = tmp_path / "not" / "yet"
    index.build(folder)
    Trace("s1").ask("during the first build").write(folder)
    with following(index.path, [folder, later], [].append):
        wait_for(has(index, "during the first build"))
        Trace("s2").ask("in a new root").write(later)
        wait_for(has(index, "in a new root"))
        Trace("s3").ask("moved in").write(tmp_path / "outside" / "deep")
        (tmp_path / "outside").rename(later / "inside")
        wait_for(has(index, "moved in"))


def test_with_no_paths_it_follows_those_that_a_build_remembered(index, folder):
    assert index.run("build", folder).exit_code == 0
    Trace().ask("remembered").write(folder)
    with following(index.path, [], [].append):
        wait_for(has(index, "remembered"))


def test_with_no_root_at_all_it_waits_for_one(index, folder, builds):
    index.build(folder)
    with following(index.path, [folder / "later"], [].append):
        wait_for(lambda: builds)
        Trace().ask("at last").write(folder / "later")
        wait_for(has(index, "at last"))


def test_a_write_that_raises_no_event_is_found_by_a_sweep(index, folder, monkeypatch):
    monkeypatch.setattr(follow, "_MIN_SWEEP_SECONDS", 0)
    monkeypatch.setattr(follow.Follower, "_matters", lambda *event: False)
    trace = Trace().ask("first")
    index.build(folder)
    path = trace.write(folder)
    with following(index.path, [folder], [].append):
        wait_for(has(index, "first"))
        append(path, trace.ask("second").lines[-1:])
        wait_for(has(index, "second"))


def test_a_failed_build_is_reported_once_and_following_goes_on(index, folder, monkeypatch):
    failures, said, build = [], [], follow.build

    def fail(*arguments):
        failures.append(arguments)
        raise TraceIndexError("the disk is full")

    monkeypatch.setattr(follow, "_RETRY_SECONDS", 0)
    with following(index.path, [folder], said.append) as state:
        state.wait_until_shown()
        monkeypatch.setattr(follow, "build", fail)
        Trace().ask("missed").write(folder)
        wait_for(lambda: len(failures) > 1)
        assert "the disk is full" in state.problem
        monkeypatch.setattr(follow, "build", build)
        wait_for(has(index, "missed"))
        wait_for(lambda: state.problem is None)
    assert len(said) == 1 and "the disk is full" in said[0]


def test_the_first_build_shows_the_newest_sessions_before_it_reads_the_rest(index, folder, monkeypatch):
    monkeypatch.setattr(building, "_FIRST_SHOWN_BYTES", 50_000)
    for age, name in enumerate(["new", "older", "oldest"]):
        os.utime(Trace(name).ask(name).write(folder), (2e9 - age, 2e9 - age))
    shown = []
    options = BuildOptions(newest_first=True, on_progress=lambda *done: shown.append(list(index.sessions())))
    building.build(index.path, [folder], options)
    assert shown[0] == ["new"]
    assert [row["text"] for row in index.rows("SELECT text FROM timeline ORDER BY item_id")] == [
        "new",
        "older",
        "oldest",
    ]
