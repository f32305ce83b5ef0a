"""The archive: its size, its side files, damage to it, and what 0.1.0 wrote."""

import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from datasette_trace_index.index.archive import succession
from datasette_trace_index.index.archive.chunks import Chunks, add_chunk, compressor, join_last_chunks
from datasette_trace_index.sources.streams import zstd
from tests.support import Index, append, write_jsonl
from tests.traces import Trace

RELEASED = Path(__file__).parents[1] / "formats"


def archive_of(index):
    return Path(f"{index.path}.archive")


def in_archive(index, sql):
    with closing(sqlite3.connect(archive_of(index))) as db, db:
        return db.execute(sql).fetchall()


def restored(index, target, *options, pattern="*"):
    index.run("restore", target, *options)
    return sorted(path.read_bytes() for path in target.rglob(pattern) if path.is_file())


def spill(folder, data):
    path = folder / "s1" / "tool-results" / "out.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def test_chunks_that_come_line_by_line_end_near_the_size_of_one():
    trace, compress = Trace().ask("go"), compressor()
    for step in range(300):
        trace.shell(f"make step{step}", random.Random(step).randbytes(20).hex())
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE chunks (owner, start, data)")
        length = 0
        for line in trace.bytes.splitlines(keepends=True):
            add_chunk(db, 1, length, compress(line))
            join_last_chunks(db, 1, length := length + len(line))
        assert Chunks(db, 1).read(length) == trace.bytes
        assert db.execute("SELECT sum(length(data)) FROM chunks").fetchone()[0] < 1.2 * len(
            compress(trace.bytes)
        )


def test_a_build_joins_the_chunks_of_appended_lines(index, folder, tmp_path):
    trace = Trace().ask("one").answer("two").ask("three").answer("four")
    for line in trace.lines:
        append(folder / "s1.jsonl", [line])
        index.build(folder)
    assert (in_archive(index, "SELECT count(*) FROM chunks"), restored(index, tmp_path / "back")) == (
        [(1,)],
        [trace.bytes],
    )


@pytest.mark.parametrize("limit", [64 << 20, 10], ids=["as patches", "too large to patch"])
def test_every_version_of_an_edited_trace_comes_back(index, folder, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(succession, "_MAX_PATCHED_LINES_BYTES", limit)
    trace, versions = Trace().ask(os.urandom(50_000).hex()).answer("done"), []
    for number in range(4):
        trace.lines[1]["message"]["content"][0]["text"] = f"edit {number}"
        index.build(trace.write(folder)).build(trace.ask("more").write(folder))
        versions.append(trace.bytes)
    assert restored(index, tmp_path / "back", "--superseded") == versions
    assert (in_archive(index, "SELECT sum(length(data)) FROM chunks")[0][0] < 70_000) == (limit > 10)
    assert index.build(folder, rebuild=True).run("verify").exit_code == 0


def test_a_side_file_grows_is_cut_and_is_rewritten_without_loss(index, folder, tmp_path):
    Trace().ask("go").write(folder)
    for data in (b"first", b"first and more", b"", b"other words...", b"other"):
        spill(folder, data)
        index.build(folder)
    assert restored(index, tmp_path / "now", pattern="*.txt") == [b"other words..."]
    assert restored(index, tmp_path / "all", "--superseded", pattern="*.txt") == [
        b"first and more",
        b"other words...",
    ]


def test_metadata_that_is_replaced_is_kept_and_an_empty_copy_changes_nothing(index, folder, tmp_path):
    write_jsonl(folder / "agent-a1.jsonl", Trace().subagent("a1").ask("task").lines)
    versions = [b'{"description": "First"}', b'{"description": "Second"}']
    for data in (*versions, b""):
        (folder / "agent-a1.meta.json").write_bytes(data)
        index.build(folder)
    assert index.sessions()["s1/a1"]["name"].endswith("Second")
    assert restored(index, tmp_path / "back", "--superseded", pattern="*.meta.json") == versions


@pytest.mark.parametrize("how", ["as it was", "grown", "lost index"])
def test_a_rebuild_mends_traces_and_side_files(index, folder, tmp_path, how):
    trace = Trace().ask("go")
    spill(folder, b"spilled")
    index.build(trace.write(folder))
    in_archive(index, "UPDATE chunks SET data = substr(data, 1, 12)")
    assert "2 damaged files" in index.run("verify").stdout
    if how == "grown":
        trace.answer("done").write(folder)
    elif how == "lost index":
        index.path.unlink()
    # The trace is found by its noted path, unless it has to be searched for.
    assert index.build(*[folder] * (how == "grown"), rebuild=True).report.failed == []
    assert index.run("verify").exit_code == 0
    assert restored(index, tmp_path / "back", "--superseded") == [b"spilled", trace.bytes]


def test_a_cut_archive_gives_up_the_rest_and_is_left_as_it_was(index, folder, tmp_path):
    traces = [Trace(f"s{number}").ask(os.urandom(20_000).hex()) for number in range(10)]
    index.build(*(trace.write(folder) for trace in traces))
    shutil.rmtree(folder)
    os.truncate(archive_of(index), archive_of(index).stat().st_size - 16384)
    before = archive_of(index).read_bytes()
    result = index.run("restore", tmp_path / "back")
    back = {path.read_bytes() for path in (tmp_path / "back").rglob("*.jsonl")}
    assert (result.exit_code, len(back) >= 8, back <= {trace.bytes for trace in traces}) == (1, True, True)
    assert (index.json("record", "verify", 1)["archived"], archive_of(index).read_bytes()) == (True, before)
    index.path.unlink()
    assert len(index.build().sessions()) == len(back)


def test_the_readable_start_of_a_damaged_trace_is_restored_under_another_name(index, folder, tmp_path):
    trace = Trace().ask("x" * (3 << 20))
    index.build(trace.write(folder))
    in_archive(index, "DELETE FROM chunks WHERE start > 0")
    assert restored(index, tmp_path / "back", pattern="s1.jsonl*") == [trace.bytes[: 2 << 20]]
    assert not list((tmp_path / "back").rglob("*.jsonl"))


@pytest.mark.parametrize("released", sorted(RELEASED.iterdir()), ids=lambda folder: folder.name)
def test_a_released_archive_is_read_unchanged_and_is_enough_for_an_index(
    index, tmp_path, demo_index, released
):
    index.path.parent.mkdir()
    archive_of(index).write_bytes(
        before := zstd.decompress((released / "traces.db.archive.zst").read_bytes())
    )
    assert len(restored(index, tmp_path / "back", pattern="*.jsonl")) == 8
    assert (archive_of(index).read_bytes(), os.listdir(index.path.parent)) == (before, ["traces.db.archive"])
    assert (len(index.build().sessions()), index.broken_invariants()) == (9, [])
    shape = "SELECT m.type, m.name, c.name FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c ORDER BY 1, 2, 3"
    assert in_archive(index, shape) == in_archive(Index(demo_index), shape)
