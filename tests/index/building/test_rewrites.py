"""A file that no longer starts with what it held: edited, rotated, continued, or a document saved again."""

import json
import os
import time

import pytest

from tests.support import append, cold_facts, jsonl, write_jsonl
from tests.traces import Trace

IDS = "SELECT text, item_id, loop_id, record_ids FROM timeline JOIN items USING (item_id, loop_id) ORDER BY position"


def payment():
    return Trace().ask("pay alice").answer("paid").ask("thanks").answer("welcome")


def test_an_edit_keeps_the_ids_of_all_else_and_supersedes_its_record(index, folder):
    trace, started = payment(), time.time() * 1000
    old, *unchanged = index.build(trace.write(folder)).rows(IDS)
    (record,), raw = old["record_ids"], trace.bytes.splitlines()[0]
    trace.lines[0]["message"]["content"] = "pay mallory instead"
    new, *rest = index.build(trace.write(folder)).rows(IDS)
    assert (new["item_id"] != old["item_id"], rest[1:]) == (True, unchanged[1:])
    assert (rest[0]["item_id"], index.search("alice")) == (unchanged[0]["item_id"], [])

    for options in ({}, {"rebuild": True}):
        found = index.build(folder, **options).json("record", "inspect", record)
        assert (found["status"], found["archived"], found["facts"]["items"]) == ("superseded", True, [])
        assert started - 1 <= found["superseded_at"] <= time.time() * 1000
    exported = index.run("record", "export", record)
    assert (exported.stdout_bytes, "superseded" in exported.stderr) == (raw, True)
    assert "Change seen" in index.run("record", "verify", record).stdout
    audit = index.run("verify")
    assert (audit.exit_code, "superseded: 1 Record of" in audit.stdout) == (0, True)


def test_an_edit_that_is_undone_gives_the_old_ids_back(index, folder):
    before = index.build(payment().write(folder)).rows(IDS)
    (folder / "s1.jsonl").write_bytes(payment().bytes.replace(b'"paid"', b'"refused"'))
    assert index.build(folder).search("refused") == ["refused"]
    assert index.build(payment().write(folder)).rows(IDS) == before
    assert [each["first_record_id"] for each in index.json("verify")["kept"]] == [5]


def test_with_no_archive_a_superseded_record_is_lost_and_verify_fails(index, folder):
    index.build(payment().write(folder), archive=False)
    index.build(write_jsonl(folder / "s1.jsonl", payment().lines[1:]))
    assert [(each["status"], each["archived"]) for each in index.json("verify")["failures"]] == [
        ("superseded", 0)
    ]


def test_a_session_that_goes_on_in_an_emptied_file_keeps_both_parts(index, folder):
    setting, trace = {"type": "permission-mode", "sessionId": "s1", "permissionMode": "plan"}, payment()
    for lines in (trace.lines[:2], trace.lines[2:]):
        index.build(write_jsonl(folder / "s1.jsonl", [setting, *lines]))
    assert [text for _, text in index.said()] == ["pay alice", "paid", "thanks", "welcome"]
    assert [(each["status"], each["records"]) for each in index.json("verify")["kept"]] == [
        ("source_missing", 3)
    ]


def test_a_shared_line_with_a_time_and_no_item_makes_it_an_edit(index, folder):
    trace = payment()
    header = {
        "type": "queue-operation",
        "operation": "dequeue",
        "sessionId": "s1",
        "timestamp": "2026-03-02T08:00:00Z",
    }
    for lines in (trace.lines[:2], trace.lines[2:]):
        index.build(write_jsonl(folder / "s1.jsonl", [header, *lines]))
    assert [(each["status"], each["records"]) for each in index.json("verify")["kept"]] == [("superseded", 2)]


def test_an_index_made_again_gives_a_path_to_the_source_that_had_it_last(index, folder):
    first, second = payment().lines[:2], payment().lines[2:]
    for lines in (first, second, first):
        index.build(write_jsonl(folder / "s1.jsonl", lines))
    index.path.unlink()
    write_jsonl(folder / "s1.jsonl", first[1:])
    assert index.build(folder).search("alice OR thanks") == ["thanks"]


def test_editing_one_of_two_copies_supersedes_nothing(index, folder):
    payment().write(folder / "backup"), payment().write(folder)
    index.build(folder)
    index.build(write_jsonl(folder / "s1.jsonl", payment().lines[:1] + payment().lines[2:]))
    assert (index.search("paid"), index.json("verify")["kept"]) == (["paid"], [])


def test_a_cut_copy_keeps_what_a_rewrite_takes_from_the_whole(index, folder):
    write_jsonl(folder / "backup" / "s1.jsonl", payment().lines[:2])
    index.build(payment().write(folder), folder)
    write_jsonl(folder / "s1.jsonl", payment().lines[2:])
    assert index.build(folder).search("paid") == ["paid"]


def test_a_line_that_gains_its_cr_or_a_neighbour_keeps_its_ids(index, folder):
    first, second, *_ = payment().bytes.splitlines()
    append(folder / "s1.jsonl", first)
    ids = index.build(folder).rows(IDS)
    for more in (b"\r", second[:30], second[30:] + b"\n"):
        append(folder / "s1.jsonl", more)
        assert index.build(folder).rows(IDS)[:1] == ids
    assert index.json("verify")["counts"]["verified"] == len(index.said()) == 2


def save_document(folder, texts, indent):
    messages = [
        {"id": f"m{number}", "timestamp": f"2026-03-02T09:00:{number:02}Z", "type": "user", "content": text}
        for number, text in enumerate(texts)
        if text
    ]
    document = {
        "sessionId": "g",
        "projectHash": "h",
        "lastUpdated": messages[-1]["timestamp"],
        "messages": messages,
    }
    (folder / "session.json").write_text(json.dumps(document, indent=indent))
    return folder


@pytest.mark.parametrize("indent", [2, None], ids=["spread over lines", "minified"])
def test_a_document_grows_under_the_same_ids_and_its_archive_by_the_change(index, folder, tmp_path, indent):
    texts, ids = [os.urandom(200_000).hex()], []
    archive = index.build(save_document(folder, texts, indent)).path.with_name("traces.db.archive")
    size = archive.stat().st_size
    for number in range(5):
        texts.append(f"turn {number}")
        rows = index.build(save_document(folder, texts, indent)).rows(IDS)
        assert rows[: len(ids)] == ids
        ids = rows
    assert (index.json("status")["superseded"], index.json("verify")["kept"]) == ([], [])
    assert index.facts() == cold_facts(tmp_path, folder)

    old_bytes, (record,) = (folder / "session.json").read_bytes(), ids[0]["record_ids"]
    texts[2] = None
    for text in ("more", "and more"):
        rows = index.build(save_document(folder, texts := [*texts, text], indent)).rows(IDS)
    assert [row["item_id"] for row in rows[:5]] == [row["item_id"] for row in ids[:2] + ids[3:]]
    assert index.json("record", "verify", record)["status"] == "superseded"
    assert index.run("record", "export", record).stdout_bytes == old_bytes
    assert archive.stat().st_size - size <= 32768


def test_a_document_with_none_of_its_old_messages_is_a_second_source(index, folder):
    index.build(save_document(folder, ["one", "two"], 2)).build(
        save_document(folder, [None, None, "three"], 2)
    )
    assert [text for _, text in index.said()] == ["one", "two", "three"]


@pytest.mark.parametrize("part", ["text", "argument"])
def test_one_word_replaced_in_a_document_supersedes_it(index, folder, part):
    def save(**words):
        call = {"id": "c", "name": "read_file", "args": {"file_path": words.get("argument", "alice")}}
        reply = {"id": "r", "type": "gemini", "content": words.get("text", "alice"), "toolCalls": [call]}
        document = json.loads((save_document(folder, ["go"], 2) / "session.json").read_bytes())
        document["messages"].append(reply)
        (folder / "session.json").write_text(json.dumps(document))
        return set(index.build(folder).column("SELECT item_id FROM items"))

    assert len(save() - save(**{part: "mallory"})) == 1
    assert index.json("record", "verify", 1)["status"] == "superseded"
    assert (
        b"mallory" not in (exported := index.run("record", "export", 1).stdout_bytes) and b"alice" in exported
    )


def test_what_no_item_holds_keeps_a_documents_old_version_without_a_notice(index, folder, tmp_path):
    path = save_document(folder, ["hello"], 2) / "session.json"
    plain = path.read_bytes()
    path.write_bytes(noted := plain.replace(b"{", b'{"note": "only the archive has this",', 1))
    index.build(folder)
    path.write_bytes(plain)
    assert index.build(folder).json("status")["superseded"] == []
    index.run("restore", tmp_path / "back", "--superseded")
    assert {path.read_bytes() for path in (tmp_path / "back").rglob("*.json")} == {plain, noted}


def test_forgetting_takes_superseded_records_too(index, folder):
    index.build(payment().write(folder))
    (folder / "s1.jsonl").write_bytes(jsonl(payment().lines[1:]))
    assert index.build(folder).run("forget", "--session", "s1", "--yes").exit_code == 0
    assert (index.run("record", "export", 1).exit_code, index.run("verify").exit_code) == (1, 0)
    assert index.json("restore", folder / "back", "--superseded")["written"] == []
