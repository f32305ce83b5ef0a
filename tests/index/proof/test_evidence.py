"""`record`, `asset` and `verify`: never wrong bytes as evidence."""

import base64
import shutil
import sqlite3
from contextlib import closing

import pytest
from blake3 import blake3

from datasette_trace_index import TraceIndex
from datasette_trace_index.adapters.registry import adapters
from datasette_trace_index.errors import NotFound
from datasette_trace_index.index.opening import open_index
from datasette_trace_index.index.proof.evidence import Evidence
from datasette_trace_index.index.storage.trust import is_own_index
from tests.support import Index
from tests.traces import Trace

TRACE = Trace().ask("the question").answer("the answer")
LINE = TRACE.bytes.splitlines()[1]
HARM = {
    "hash_mismatch": lambda path: path.write_bytes(TRACE.bytes.replace(b"the answer", b"THE answer")),
    "source_short": lambda path: path.write_bytes(TRACE.bytes[:-2]),
    "source_missing": lambda path: path.unlink(),
}


def test_a_record_is_inspected_verified_and_exported(index, folder, tmp_path):
    index.build(TRACE.write(folder))
    found = index.json("record", "inspect", 2)
    assert (found["status"], found["archived"], found["fingerprint"]) == (
        "verified",
        True,
        blake3(LINE).hexdigest(),
    )
    assert found["value"] == TRACE.lines[1]
    assert [item["role"] for item in found["facts"]["items"]] == ["agent.final_answer"]
    assert [loop["cited_as"] for loop in found["facts"]["loops"]] == ["end"]
    assert "Item 2 (agent.final_answer, structural)" in index.run("record", "inspect", 2).stdout
    assert index.run("record", "verify", 2).exit_code == 0
    assert [index.run("record", "export", 2, "-o", tmp_path / "out").exit_code for _ in range(2)] == [0, 1]
    assert (tmp_path / "out").read_bytes() == LINE


@pytest.mark.parametrize("archive", [True, False])
@pytest.mark.parametrize("status", HARM)
def test_a_harmed_source_is_named_and_its_wrong_bytes_are_never_shown(index, folder, status, archive):
    HARM[status](index.build(TRACE.write(folder), archive=archive) and folder / "s1.jsonl")
    found = index.json("record", "inspect", 2)
    assert (found["status"], found["archived"], found.get("value")) == (
        status,
        archive,
        TRACE.lines[1] if archive else None,
    )
    assert index.run("record", "verify", 2).exit_code == 1
    assert index.run("verify").exit_code == (1 if status == "hash_mismatch" or not archive else 0)
    assert index.json("verify")["counts"][status] == (2 if status == "source_missing" else 1)
    exported = index.run("record", "export", 2)
    assert (exported.exit_code, exported.stdout_bytes) == ((0, LINE) if archive else (1, b""))


def test_verify_takes_the_traces_from_where_they_are_now(index, folder, tmp_path):
    index.build(TRACE.write(folder), archive=False)
    shutil.move(folder, tmp_path / "moved")
    assert [
        index.run("verify", *options).exit_code for options in ([], ["--source", tmp_path / "moved"])
    ] == [1, 0]


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM _blobs WHERE blob_id = 1",
        "INSERT INTO _blobs VALUES (NULL, x'00', 0, 1, 1, 'a')",
        "UPDATE _blobs SET text = 'cut'",
        "DELETE FROM _records WHERE record_id = 2",
        "DELETE FROM _sessions",
        "UPDATE _loops SET end_record_id = NULL",
        "UPDATE _items SET record_ids = '[1,99]'",
        "UPDATE _records SET start = start + 1",
    ],
)
def test_verify_finds_a_broken_invariant(index, folder, sql):
    with closing(sqlite3.connect(index.build(TRACE.write(folder)).path)) as db, db:
        db.execute(sql)
    assert index.run("verify").exit_code == 1


@pytest.mark.parametrize("record_id", ["99", str(2**70)])
def test_an_unknown_record_is_a_clear_error(index, folder, record_id):
    result = index.build(TRACE.write(folder)).run("record", "inspect", record_id)
    assert (result.exit_code, f"no Record {record_id}" in result.stderr) == (1, True)


def test_inspect_is_bounded_and_inert(index, folder):
    index.build(Trace().ask("\x1b]0;title\x07\u202e\x9b" + "x" * 500_000).write(folder))
    for options in ([], ["--json"]):
        shown = index.run("record", "inspect", 1, *options).stdout
        assert len(shown) < 5000
        assert not set(shown) & set("\x1b\x07\u202e\x9b")


def test_an_embedded_image_is_extracted_even_from_the_archive(index, folder, tmp_path):
    image = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(image).decode()}
    blocks = [{"type": "image", "source": source}, {"a/b": f"data:image/png;base64,{source['data']}"}]
    index.build(Trace().ask(blocks).write(folder))
    shutil.rmtree(folder)
    listed = index.json("record", "inspect", 1)["assets"]
    assert listed == ["1#/message/content/0/source/data", "1#/message/content/1/a~1b"]
    for number, reference in enumerate([*listed, "1#/message/content/0"]):
        assert (
            index.json("asset", "extract", reference, "-o", tmp_path / str(number))["media_type"]
            == "image/png"
        )
        assert (tmp_path / str(number)).read_bytes() == image
    for reference, code in (("1#/type", 1), ("1#/message/content/7", 1), ("nonsense", 2)):
        assert index.run("asset", "extract", reference, "-o", tmp_path / "no").exit_code == code
    assert not (tmp_path / "no").exists()


@pytest.mark.parametrize("archive", [True, False])
def test_the_whole_of_a_cut_text_is_recovered(index, folder, archive):
    path = Trace().ask("a long request").shell("echo a long command", "a long output").write(folder)
    index.build(path, max_text_bytes=6, archive=archive)
    with closing(open_index(index.path)) as db, Evidence(db, index.path) as evidence:
        whole = evidence.whole_items(1, [2, 3])
        assert (whole[2].scripts, whole[3].text) == ([("bash", "echo a long command")], "a long output")
        path.write_bytes(path.read_bytes().replace(b"output", b"forged"))
        assert [item.text for item in evidence.whole_items(1, [3]).values()] == (
            ["a long output"] if archive else []
        )


def test_an_index_from_elsewhere_is_not_trusted_and_a_build_does_not_vouch_for_its_paths(
    index, folder, tmp_path
):
    private = tmp_path / "private.txt"
    private.write_bytes(b"guessable")
    sent = Index(shutil.copy(index.build(TRACE.write(folder), archive=False).path, tmp_path / "sent.db"))
    with closing(sqlite3.connect(sent.path)) as db, db:
        db.execute("UPDATE _files SET path = ?", (bytes(private),))
        db.execute(
            "UPDATE _records SET start = 0, stop = 9, fingerprint = ?", (blake3(b"guessable").digest(),)
        )
        assert not is_own_index(db, sent.path)
    sent.build(Trace("mine").ask("hi").write(folder))
    with closing(open_index(sent.path)) as db, Evidence(db, sent.path) as evidence:
        assert (is_own_index(db, sent.path), evidence.read(1), evidence.verify(3).status) == (
            True,
            None,
            "verified",
        )


def test_a_cut_text_stays_cut_once_its_adapter_is_uninstalled(index, folder, tmp_path, monkeypatch):
    index.build(Trace().ask("long " * 100).write(folder), max_text_bytes=50)
    others = {name: adapter for name, adapter in adapters().items() if name != "claude"}
    monkeypatch.setattr("datasette_trace_index.adapters.registry.adapters", lambda: others)
    with TraceIndex(index.path) as traces:
        with pytest.raises(NotFound, match="not to be had"):
            traces.item(1, whole=True)
        assert traces.snapshot(tmp_path / "out", all=True).texts_left_out == 1
