"""Files as they are really found: damaged, half written, saved again, huge, or no trace at all."""

import codecs
import json
import os
import sqlite3
from contextlib import closing

import pytest
from blake3 import blake3

from datasette_trace_index.sources import framing
from datasette_trace_index.sources.streams import zstd
from tests.support import Index, append, run
from tests.traces import Trace

TRACE = Trace().ask("café, please").shell("ls", "menu.txt").answer("voilà")
SAID = [
    ("human.request", "café, please"),
    ("agent.tool_call.shell", "ls"),
    ("tool.output", "menu.txt"),
    ("agent.final_answer", "voilà"),
]
LINES = TRACE.bytes.splitlines(keepends=True)


def saved(folder, data, name="s1.jsonl"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data)
    return folder / name


def respaced(**options):
    return "".join(json.dumps(line, **options) + "\n" for line in TRACE.lines).encode()


RESAVED = {
    "crlf": TRACE.bytes.replace(b"\n", b"\r\n"),
    "bom": codecs.BOM_UTF8 + TRACE.bytes,
    "blank lines": b"\n \n" + TRACE.bytes.replace(b"\n", b"\n\r\n\t\n"),
    "no last newline": TRACE.bytes[:-1],
    "indented": b"".join(b"  " + line for line in LINES),
    "compact": respaced(separators=(",", ":"), ensure_ascii=False),
    "sorted keys": respaced(sort_keys=True),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_file_saved_again_gives_the_same_facts_and_exact_ranges(index, folder, form):
    data = RESAVED[form]
    index.build(saved(folder, data, "Documents de Zoé/ma trace.jsonl"))
    assert index.said() == SAID
    records = index.rows("SELECT * FROM records")
    ranges = [data[record["content_range"]["start"] : record["content_range"]["end"]] for record in records]
    assert ranges == [line for line in data.removeprefix(codecs.BOM_UTF8).split(b"\n") if line.strip()]
    assert [record["fingerprint"] for record in records] == [blake3(raw).hexdigest() for raw in ranges]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (TRACE.bytes.decode().encode("utf-16"), "UTF-16"),
        (TRACE.bytes.decode().encode("utf-16-be"), "UTF-16"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 50, "damaged zstd"),
        (zstd.compress(TRACE.bytes)[:-20], "damaged zstd"),
    ],
)
def test_a_form_that_no_runtime_writes_is_named_at_every_build(index, folder, data, cause):
    saved(folder, data, "odd.jsonl")
    TRACE.write(folder)
    for _ in range(2):
        result = index.run("build", folder)
        assert (result.exit_code, cause in result.stderr, "odd.jsonl" in result.stderr) == (1, True, True)
    assert index.said() == SAID


def test_a_lone_surrogate_reads_as_a_replacement_character(index, folder):
    path = Trace().ask("a\udcb2b").tool("T\ud83d", {"k\udcb2": "v\ud83d"}, "out\udcb2").write(folder)
    items = index.build(path).items()
    assert [item["text"] for item in items] == ["a\ufffdb", '{"k\ufffd":"v\ufffd"}', "out\ufffd"]
    assert index.sessions()["s1"]["name"] == "a\ufffdb"
    assert index.run("record", "export", 1).stdout_bytes == path.read_bytes().split(b"\n")[0]


@pytest.mark.parametrize("damage", [b"\0" * 40, b"plain text", b'{"type":"us', b"[1]"])
@pytest.mark.parametrize("line", [1, 2])
def test_a_damaged_line_is_a_record_with_no_item_and_is_located(index, folder, damage, line):
    path = saved(folder, b"".join([b"\n", *LINES[: line - 1], damage + b"\n", *LINES[line - 1 :]]))
    result = index.run("build", path)
    assert result.exit_code == 0
    assert f"{path}, line {line + 1}" in result.stderr
    assert (index.said(), index.value("SELECT count(*) FROM records")) == (SAID, 5)
    assert index.json("status")["damaged"][0]["example_record_id"] == line


def test_a_nul_in_a_name_or_a_text_breaks_no_relation(index, folder):
    index.build(Trace().ask("before\0after").tool("a\0b", {}, "x\0y").write(folder))
    assert [item["value"].get("tool_name") or item["value"]["text"]["value"] for item in index.items()] == [
        "before\0after",
        "a\0b",
        "x\0y",
    ]
    assert index.search("after") == ["before\0after"]


def test_a_half_written_line_waits_and_then_appears_once(index, folder):
    path = saved(folder, TRACE.bytes[:-30])
    assert index.build(path).said() == SAID[:3]
    assert (index.report.damaged, index.value("SELECT count(*) FROM records")) == ([], 3)
    append(path, TRACE.bytes[-30:])
    assert (index.build(path).said(), index.value("SELECT count(*) FROM records")) == (SAID, 4)


def test_a_file_that_grows_while_it_is_read_is_finished_by_the_next_build(index, folder, monkeypatch):
    path, finish = saved(folder, b"".join(LINES[:2])), framing.LineFramer.finish

    def grow(framer):
        if framer.consumed and path.stat().st_size < len(TRACE.bytes):
            append(path, b"".join(LINES[2:]))
        return finish(framer)

    monkeypatch.setattr(framing.LineFramer, "finish", grow)
    assert index.build(path).said() == SAID[:2]
    assert index.build(path).said() == SAID


def test_a_huge_first_line_is_bounded_and_its_neighbours_survive(index, folder):
    index.build(Trace().ask("word " * (2 << 20)).answer("done", output=7).write(folder))
    text = index.items()[0]["value"]["text"]
    assert (len(text["value"]), text["full_bytes"] >= (10 << 20) - 1) == (65536, True)
    assert index.value("SELECT output FROM model_calls") == 7


def test_a_record_over_the_limit_or_too_deep_is_fingerprinted_but_has_no_items(index, folder, monkeypatch):
    monkeypatch.setattr(framing, "MAX_RECORD_BYTES", 3 << 20)
    huge, deep = b'{"a":"' + b"x" * (5 << 20) + b'"}', b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}"
    index.build(saved(folder, b"".join([LINES[0], huge + b"\n", deep + b"\n", *LINES[1:]])))
    assert index.said() == SAID
    assert index.column("SELECT fingerprint FROM records")[1:3] == [
        blake3(raw).hexdigest() for raw in (huge, deep)
    ]
    assert [(note.line, note.message[:14]) for note in index.report.damaged] == [
        (2, "over the limit"),
        (3, "nested too dee"),
    ]
    assert index.run("verify").exit_code == 0


def test_an_unknown_record_type_is_counted_with_an_example(index, folder):
    path = saved(folder, TRACE.bytes + b'{"type":"brand-new"}\n' * 2)
    assert "brand-new, 2 Records" in index.run("build", path).stderr
    expected = {"runtime": "claude", "type": "brand-new", "records": 2, "example_record_id": 5}
    assert (index.json("status")["not_understood"], index.said()) == ([expected], SAID)


def test_an_empty_file_a_non_trace_and_a_missing_path_do_not_stop_the_rest(index, folder):
    paths = saved(folder, b"", "empty.jsonl"), saved(folder, b'{"a": 1}\n', "data.jsonl"), folder / "nowhere"
    result = index.run("build", *paths, TRACE.write(folder))
    assert result.exit_code == 1
    for message in ("empty.jsonl: empty file", "data.jsonl: not a trace", "nowhere: no such file"):
        assert message in result.stderr
    assert (index.said(), len(index.sessions())) == (SAID, 1)
    assert index.run("build", folder).exit_code == 0


@pytest.mark.skipif(os.name == "nt", reason="needs links, FIFOs and names that are not Unicode")
def test_links_loops_and_odd_entries_in_a_folder(index, folder, tmp_path):
    TRACE.write(tmp_path / "elsewhere")
    Trace("outside").ask("not asked for").write(tmp_path)
    for name, target in {
        "a": tmp_path / "elsewhere",
        "b": tmp_path / "elsewhere",
        "loop": folder,
        "up": tmp_path,
    }.items():
        (folder / name).symlink_to(target)
    (folder / "dangling.jsonl").symlink_to(tmp_path / "gone")
    os.mkfifo(folder / "pipe.jsonl")
    saved(folder, Trace("hidden").ask("hi").bytes, os.fsdecode(b".dot/caf\xe9.jsonl"))
    report = index.json("build", folder)
    assert (report["files"], sorted(index.sessions())) == ({"new": 2}, ["hidden", "s1"])
    assert [note["message"] for note in report["failed"]] == ["not a regular file"]
    assert index.run("verify").exit_code == 0


def test_with_no_path_the_usual_folders_are_searched_and_listed(index, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "moved"))
    TRACE.write(tmp_path / "moved" / "projects" / "-app")
    result = index.run("build")
    assert (result.exit_code, index.said()) == (0, SAID)
    assert f"Searched {tmp_path / 'moved' / 'projects'}" in result.stderr


def test_ranges_of_a_compressed_source_count_plain_bytes_across_frames(index, folder):
    index.build(saved(folder, b"".join(map(zstd.compress, LINES)), "s1.jsonl.zst"))
    assert index.said() == SAID
    assert index.run("record", "export", 3).stdout_bytes == LINES[2][:-1]


def test_a_file_that_is_not_an_index_is_left_untouched(folder, tmp_path):
    other, text = tmp_path / "other" / "other.db", tmp_path / "other" / "notes.db"
    other.parent.mkdir()
    with closing(sqlite3.connect(other)) as db:
        db.execute("CREATE TABLE items (a)")
    text.write_text("my notes, " * 50)
    before = {path: path.read_bytes() for path in other.parent.iterdir()}
    for path in before:
        for command in (["build", TRACE.write(folder)], ["status"], ["verify"]):
            result = Index(path).run(*command)
            assert (result.exit_code, "not a trace index" in result.stderr) == (1, True)
    assert {path: path.read_bytes() for path in other.parent.iterdir()} == before


@pytest.mark.parametrize(
    "command", [["status"], ["verify"], ["record", "verify", "1"], ["forget", "--before", "2030-01-01"]]
)
def test_reading_commands_never_create_a_database(tmp_path, command):
    result = run(*command, "--db", tmp_path / "none.db")
    assert (result.exit_code, "trace-index build" in result.stderr, list(tmp_path.iterdir())) == (1, True, [])


def test_an_index_among_its_traces_does_not_read_itself(folder):
    index = Index(folder / "traces.db").build(TRACE.write(folder))
    report = index.build(folder, *folder.iterdir()).report
    assert (report.files, report.skipped, report.failed) == ({"unchanged": 1}, [], [])
