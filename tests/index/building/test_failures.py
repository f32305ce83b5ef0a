"""Builds that are killed, starved or crossed. Each time the next one finishes, and nothing is lost."""

import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest

from datasette_trace_index import processes
from datasette_trace_index.errors import TraceIndexError
from datasette_trace_index.index.archive.archive import Archive
from datasette_trace_index.index.building import projecting, task_queue
from datasette_trace_index.index.building.ingest import Ingest
from datasette_trace_index.index.building.transaction import Transaction
from datasette_trace_index.index.storage.database import write_lock
from tests.support import cold_facts
from tests.traces import Trace

posix_only = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, limits and permissions")
KILLS = int(os.environ.get("TRACE_INDEX_TEST_KILLS", "6"))
# The command, with workers and frequent commits even for a small folder. It says when it has started.
BUILD = """
import sys
from datasette_trace_index.cli import cli
from datasette_trace_index.commands import build
from datasette_trace_index.index.building import run_tasks, task_queue
run_tasks._MIN_PARALLEL_BYTES, task_queue.JOB_BYTES, run_tasks._COMMIT_BYTES = 0, 1, (1, 1)
print(flush=True)
cli(["build", *sys.argv[1:]])
"""


def start_build(index, *arguments, prefix=(), **options):
    command = [*prefix, sys.executable, "-c", BUILD, "--db", index.path, *arguments]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
    process.stdout.readline()
    return process


def finish(process):
    """Workers hold the pipes too, so this returns only when none is left."""
    errors = process.communicate(timeout=120)[1]
    assert "Traceback" not in errors
    return process.returncode, errors


def write_traces(folder, steps=20, word="step"):
    for number in range(12):
        trace = Trace(f"s{number}").ask(f"task {number}")
        for step in range(steps):
            trace.shell(f"make {word}{step}", random.Random(f"{number} {step}").randbytes(1500).hex(" ", 4))
        trace.write(folder)


def assert_recovers(index, folder, tmp_path):
    assert index.build(folder).facts() == cold_facts(tmp_path, folder)
    assert (index.run("verify").exit_code, index.value("PRAGMA integrity_check")) == (0, "ok")
    assert not index.path.with_name("traces.db.spool").exists()


@posix_only
@pytest.mark.parametrize("seed", range(KILLS))
def test_a_killed_build(index, folder, tmp_path, seed):
    work = ("cold", "grown", "rewritten", "rebuild")[seed % 4]
    write_traces(folder, steps=10)
    if work != "cold":
        index.build(folder)
    write_traces(folder, word="other" if work == "rewritten" else "step")
    process = start_build(index, folder, *(["--rebuild"] if work == "rebuild" else []))
    time.sleep(random.Random(seed).uniform(0, 0.25))
    process.kill()
    finish(process)
    if work != "cold":
        assert (len(index.sessions()), index.broken_invariants()) == (12, [])
    assert_recovers(index, folder, tmp_path)


def test_a_crash_between_the_two_commits_loses_nothing_even_if_the_traces_then_go(
    index, folder, tmp_path, monkeypatch
):
    Trace("grown").ask("one").write(folder), Trace("rewritten").ask("kept").answer("old").write(folder)
    index.build(folder)
    for trace in (
        Trace("grown").ask("one").answer("two"),
        Trace("rewritten").ask("kept").answer("new"),
        Trace("new").ask("hi"),
    ):
        trace.write(folder)
    expected, commit = cold_facts(tmp_path, folder), Transaction.commit

    def crash(transaction):
        if transaction.touched:
            raise KeyboardInterrupt
        return commit(transaction)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Transaction, "commit", crash)
        index.build(folder)
    assert index.search("two OR new OR hi") == []
    shutil.rmtree(folder)
    assert index.build(folder, missing_ok=True).facts() == expected
    assert index.json("verify")["counts"]["superseded"] == 1


def test_no_fact_is_committed_if_the_archive_cannot_commit(index, folder, tmp_path, monkeypatch):
    index.build(Trace("first").ask("one").write(folder))
    Trace("second").ask("two").write(folder)
    add = Archive.add

    def add_and_refuse_commits(archive, content):
        archive.db.set_authorizer(
            lambda _, word, *rest: sqlite3.SQLITE_DENY if word == "COMMIT" else sqlite3.SQLITE_OK
        )
        return add(archive, content)

    with monkeypatch.context() as patch, pytest.raises(TraceIndexError, match="Cannot write"):
        patch.setattr(Archive, "add", add_and_refuse_commits)
        index.build(folder)
    assert (len(index.sessions()), index.search("two")) == (1, [])
    assert_recovers(index, folder, tmp_path)


@posix_only
@pytest.mark.parametrize("room", [20_000, 300_000, 900_000])
def test_a_full_disk(index, folder, tmp_path, room):
    import resource

    write_traces(folder)
    process = start_build(
        index, folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    code, errors = finish(process)
    assert (code, "Cannot write" in errors) == (1, True)
    assert_recovers(index, folder, tmp_path)


@pytest.fixture
def unprivileged():
    """Root obeys permissions once it gives up these capabilities."""
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


@posix_only
def test_a_read_only_folder_can_be_read_but_not_built_in(index, folder, tmp_path, unprivileged):
    index.build(Trace("first").ask("hi").write(folder))
    write_traces(folder, steps=1)
    index.path.parent.chmod(0o500)
    code, errors = finish(start_build(index, folder, prefix=unprivileged))
    status = subprocess.run(
        [*unprivileged, sys.executable, "-m", "datasette_trace_index", "status", "--db", index.path]
    )
    index.path.parent.chmod(0o700)
    assert (code, "permissions" in errors, status.returncode) == (1, True, 0)
    assert_recovers(index, folder, tmp_path)


@posix_only
def test_an_unreadable_file_or_folder_stops_nothing_else(index, folder, tmp_path, unprivileged):
    write_traces(folder, steps=1)
    locked = folder / "s3.jsonl", Trace("inside").ask("hi").write(folder / "locked").parent
    for path in locked:
        path.chmod(0)
    code, errors = finish(start_build(index, folder, prefix=unprivileged))
    for path in locked:
        assert f"{path}: permission denied" in errors
        path.chmod(0o700)
    assert (code, len(index.sessions())) == (1, 11)
    assert_recovers(index, folder, tmp_path)


@posix_only
def test_what_cannot_be_read_is_not_called_deleted(index, folder, unprivileged):
    shut = Trace("inside").ask("hi").write(folder / "shut").parent
    index.build(folder)
    side = Trace().ask("hi").write(folder).with_suffix("") / "tool-results" / "out.txt"
    side.parent.mkdir(parents=True)
    side.touch(mode=0), shut.chmod(0)

    def run(command, *arguments):
        words = [*unprivileged, sys.executable, "-m", "datasette_trace_index", command, "--db", index.path]
        return json.loads(subprocess.run([*words, "--json", *arguments], capture_output=True).stdout)

    built, status, audit = run("build", folder), run("status"), run("verify")
    shut.chmod(0o700)
    assert (built["sessions"], [source["state"] for source in status["missing"]]) == (2, ["unreadable"])
    assert [note["message"] for note in status["failed"]] == [f"its side file {side}: permission denied"]
    assert ([each["status"] for each in audit["kept"]], audit["failures"]) == (["source_unreadable"], [])


def test_a_fault_in_reading_one_file_stops_no_other(index, folder, monkeypatch):
    write_traces(folder, steps=1)
    encode = projecting.encode_batch

    def run_out_of_memory(records, facts, *rest):
        if facts.sessions[0].native_id == "s3":
            raise MemoryError
        return encode(records, facts, *rest)

    monkeypatch.setattr(projecting, "encode_batch", run_out_of_memory)
    assert len(index.build(folder).sessions()) == 11
    assert [(note.path, "MemoryError" in note.message) for note in index.report.failed] == [
        (str(folder / "s3.jsonl"), True)
    ]


@posix_only
def test_a_worker_that_dies(index, folder, tmp_path, monkeypatch):
    write_traces(folder, steps=2)
    parent, run = os.getpid(), Ingest.run

    def die_in_a_worker(ingest, task):
        if os.getpid() != parent:
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return run(ingest, task)

    monkeypatch.setattr(Ingest, "run", die_in_a_worker)
    monkeypatch.setattr(task_queue, "JOB_BYTES", 1)
    monkeypatch.setattr(processes, "_can_fork", lambda: True)
    assert (len(index.build(folder, workers=2).sessions()), (tmp_path / "died").exists()) == (12, True)
    assert_recovers(index, folder, tmp_path)


def test_spawned_workers_give_the_same_facts(index, folder, tmp_path, monkeypatch):
    write_traces(folder, steps=2)
    monkeypatch.setattr(task_queue, "JOB_BYTES", 1)
    monkeypatch.setattr(processes, "_can_fork", lambda: False)
    assert index.build(folder, workers=2).facts() == cold_facts(tmp_path, folder, workers=0)


@posix_only
def test_ctrl_c_stops_a_build_and_its_workers(index, folder, tmp_path):
    write_traces(folder, steps=200)
    process = start_build(index, folder, start_new_session=True)
    while process.poll() is None and not any(index.path.parent.glob("*.spool/*")):
        time.sleep(0.001)
    os.killpg(process.pid, signal.SIGINT)
    assert finish(process) == (1, "\nAborted!\n")
    write_traces(folder, steps=200)
    assert index.run("build", folder).exit_code == index.run("verify").exit_code == 0


def test_two_builds_at_once(index, folder, tmp_path):
    write_traces(folder)
    processes = [start_build(index, folder) for _ in range(2)]
    assert [finish(process)[0] for process in processes] == [0, 0]
    assert_recovers(index, folder, tmp_path)


def test_a_second_writer_says_that_it_waits(index, folder):
    said = threading.Event()
    second = threading.Thread(
        target=lambda: index.build(Trace().ask("hi").write(folder), on_wait=lambda _: said.set())
    )
    with write_lock(index.path):
        second.start()
        assert said.wait(30)
        assert not index.path.exists()
    second.join()
    assert list(index.sessions()) == ["s1"]


def test_an_open_read_keeps_its_view_and_the_log_shrinks_afterwards(index, folder):
    index.build(Trace("first").ask("hi").write(folder))
    with closing(sqlite3.connect(index.path)) as reader:
        reader.execute("BEGIN")
        assert reader.execute("SELECT count(*) FROM sessions").fetchone() == (1,)
        write_traces(folder)
        index.build(folder)
        assert reader.execute("SELECT count(*) FROM sessions").fetchone() == (1,)
        reader.rollback()
        assert reader.execute("SELECT count(*) FROM sessions").fetchone() == (13,)
        index.build(Trace("last").ask("hi").write(folder))
        assert index.path.with_name("traces.db-wal").stat().st_size < 100_000


@pytest.mark.parametrize("damage", ["header", "pages", "cut"])
def test_a_corrupt_index_is_set_aside_and_made_again_from_the_archive(index, folder, damage):
    write_traces(folder, steps=3)
    facts = index.build(folder).facts()
    shutil.rmtree(folder)
    data = index.path.read_bytes()
    half = len(data) // 2
    damaged = {
        "header": b"\xff" * 200 + data[200:],
        "pages": data[:half] + b"\xff" * half,
        "cut": data[:half],
    }[damage]
    index.path.write_bytes(damaged)
    result = index.run("verify")
    assert (result.exit_code, "trace-index build" in result.stderr) == (1, True)
    assert index.build(folder, rebuild=True, missing_ok=True).facts() == facts
    assert [path.read_bytes() for path in index.path.parent.glob("*.damaged-??????")] == [damaged]


def test_a_lost_archive_is_noticed_and_filled_again(index, folder, tmp_path):
    path = Trace().ask("hi").write(folder)
    index.build(folder).path.with_name("traces.db.archive").unlink()
    assert "archive has lost" in index.run("verify").stdout
    index.build(folder)
    path.unlink()
    assert index.json("record", "verify", 1)["archived"] is True


def test_a_damaged_chunk_is_never_given_out_and_is_archived_again_from_the_file(index, folder, tmp_path):
    path = Trace().ask("hi").write(folder)
    with (
        closing(sqlite3.connect(index.build(folder).path.with_name("traces.db.archive"))) as archive,
        archive,
    ):
        archive.execute("UPDATE chunks SET data = substr(data, 1, 30)")
    assert index.json("record", "verify", 1)["archived"] is False
    assert "damaged" in index.run("restore", tmp_path / "bad").stderr
    assert "1 damaged files" in index.run("verify").stdout
    assert index.build(folder, rebuild=True).run("verify").exit_code == 0
    path.unlink()
    assert index.run("record", "export", 1).exit_code == 0


def test_an_older_copy_of_the_archive_does_not_take_facts_back(index, folder):
    archive = index.build(Trace().ask("one").write(folder)).path.with_name("traces.db.archive")
    old = archive.read_bytes()
    index.build(Trace().ask("one").answer("two").write(folder))
    archive.write_bytes(old)
    (folder / "s1.jsonl").unlink()
    assert index.build(folder, rebuild=True).search("two") == ["two"]


def test_an_archive_from_another_build_doubles_nothing(index, folder, tmp_path):
    facts = index.build(Trace().ask("hi").write(folder)).facts()
    other = type(index)(tmp_path / "other.db").build(folder)
    shutil.copy(other.path.with_name("other.db.archive"), index.path.with_name("traces.db.archive"))
    assert (index.build(folder).facts(), index.broken_invariants()) == (facts, [])


@pytest.mark.parametrize("kept", [0, 16384], ids=["all of it", "all but the first page"])
def test_a_damaged_archive_is_named_and_set_aside_by_the_next_build(index, folder, kept):
    write_traces(folder, steps=3)
    archive = index.build(folder).path.with_name("traces.db.archive")
    data = archive.read_bytes()
    archive.write_bytes(damaged := data[:kept] + b"\xff" * (len(data) - kept))
    result = index.run("verify")
    assert (result.exit_code, f"{archive} is damaged" in result.output) == (1, True)
    assert "archive was damaged" in index.run("build", folder).stderr
    assert [path.read_bytes() for path in archive.parent.glob("*.damaged-*.archive")] == [damaged]
    shutil.rmtree(folder)
    assert index.run("verify").exit_code == 0
