"""Sources in a database and in a tree of files, from the build to `forget`."""

import codecs
import os
import shutil
import sys
from contextlib import closing

import pytest

from datasette_trace_index import processes
from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.registry import adapters
from datasette_trace_index.index.building import task_queue
from datasette_trace_index.sources.discovery import Finder
from tests.made_up_stores import TOKEN, Chatbot, Chats, Database, Tree
from tests.support import Index, cold_facts

SAID = [("human.request", "hello"), ("agent.commentary", "hi there"), ("human.request", "bye")]


@pytest.fixture(autouse=True)
def chatbot(monkeypatch):
    monkeypatch.setitem(adapters(), "chatbot", Chatbot)


def filled(store):
    return closing(store.put("a", 0, "hello").put("a", 1, "hi there").put("a", 2, "bye").put("b", 0, "other"))


@pytest.fixture(params=["database", "tree"])
def store(request, folder):
    with filled(
        Database(folder / "chatbot.db") if request.param == "database" else Tree(folder / "chats")
    ) as store:
        yield store


@pytest.fixture
def database(folder):
    with filled(Database(folder / "chatbot.db")) as database:
        yield database


def record_of(index, text):
    return next(item["record_ids"][0] for item in index.items() if item["text"] == text)


def public_ids(index):
    queries = "record_id FROM records", "-item_id FROM items", "loop_id * 1000 FROM loops"
    return {id for query in queries for id in index.column(f"SELECT {query}")}


def restored(index, target):
    assert index.run("restore", target, "--superseded").exit_code == 0
    return {path: path.read_bytes() for path in target.rglob("*") if path.is_file()}


def test_each_session_is_a_source_and_each_row_a_record_that_verifies(index, folder, store):
    assert index.build(folder).said("a") == SAID
    assert sorted(index.column("SELECT locator FROM sources")) == [f"{store.path}#a", f"{store.path}#b"]
    found = index.json("record", "verify", record_of(index, "hi there"))
    assert (found["status"], found["archived"]) == ("verified", True)
    assert found["native_locator"] in ("message/a-001", "a/001.json")
    assert (index.run("verify").exit_code, index.json("status")["missing"]) == (0, [])
    assert check_adapter(Chatbot, [store.path], mutations=5) == []


def test_a_row_is_found_by_its_locator_after_others_have_changed(index, folder, store):
    index.build(folder, archive=False)
    changed, deleted, same = (record_of(index, text) for _, text in SAID)
    store.put("a", 0, "a much longer hello").delete("a", 1)
    statuses = [index.json("record", "verify", record)["status"] for record in (changed, deleted, same)]
    assert statuses == ["hash_mismatch", "source_missing", "verified"]
    assert b'"bye"' in index.run("record", "export", same).stdout_bytes


def test_new_and_streaming_messages_are_growth(index, folder, store, tmp_path):
    ids = public_ids(index.build(folder))
    for text, state in (("Good", "running"), ("Goodbye, then", "running"), ("Goodbye, then", "done")):
        store.put("a", 3, text, state)
        assert index.run("verify").exit_code == 0
        assert index.build(folder).report.files["unchanged"] == 1
        assert ids <= (ids := public_ids(index))
    assert index.facts() == cold_facts(tmp_path, folder)
    assert (index.json("status")["superseded"], index.json("verify")["kept"]) == ([], [])
    assert len([path for path in restored(index, tmp_path / "back") if path.name == "a.jsonl"]) == 1


@pytest.mark.parametrize("how", ["deleted", "replaced"])
def test_a_row_that_is_taken_back_is_superseded(index, folder, store, tmp_path, how):
    old, kept = record_of(index.build(folder), "hi there"), index.items("a")[::2]
    store.delete("a", 1) if how == "deleted" else store.put("a", 1, "go away")
    for number in (3, 5):
        index.build(folder)
        store.put("a", number, "later")
    found = index.json("record", "inspect", old)
    assert (found["status"], "hi there" in str(found["value"])) == ("superseded", True)
    assert {item["item_id"] for item in kept} <= set(index.column("SELECT item_id FROM items"))
    assert index.build(folder).facts() == cold_facts(tmp_path, folder)
    assert index.run("verify").exit_code == 0


def test_a_store_that_is_gone_is_restored_and_indexed_again(index, folder, store, tmp_path):
    facts = index.build(folder).facts()
    files = {path.relative_to(folder): path.read_bytes() for path in folder.glob("chats/*/*.json")}
    store.close()
    shutil.rmtree(folder)
    index.path.unlink()
    assert index.build(folder, missing_ok=True).facts() == facts
    assert [source["state"] for source in index.json("status")["missing"]] == ["deleted"] * 2
    back = restored(index, tmp_path / "back")
    root = tmp_path / "back" / folder.relative_to(folder.anchor)
    assert {name: back[root / name] for name in files} == files
    assert cold_facts(tmp_path, tmp_path / "back") == facts


def test_no_credential_is_kept_and_a_forgotten_session_stays_out(index, folder, store, tmp_path):
    index.build(folder)
    assert index.run("snapshot", tmp_path / "shared", "--all").exit_code == 0
    shared = Index(tmp_path / "shared" / "traces.db")
    assert shared.json("verify", "--source", folder)["counts"]["verified"] == index.value(
        "SELECT count(*) FROM records"
    )
    assert index.run("forget", "--session", "a", "--yes").exit_code == 0
    store.put("a", 3, "hi there again")
    assert list(index.build(folder).sessions()) == ["b"]
    held = b"".join([index.path.read_bytes(), *restored(index, tmp_path / "back").values()])
    assert (b"other" in held, b"hi there" in held) == (True, False)
    assert TOKEN.encode() not in held + shared.path.read_bytes()


def test_a_change_to_a_store_is_seen_from_the_file_that_changed(index, folder, store):
    finder = Finder(adapters())
    before = finder.stamps([folder])
    store.put("b", 1, "news")
    changed = f"{store.path}-wal" if store.path.is_file() else str(store.path / "b" / "001.json")
    assert (finder.may_hold_traces(changed), finder.stamps([folder]) != before) == (True, True)
    assert index.build(changed).search("news") == ["news"]


@pytest.mark.parametrize("name", ["team/ana/traces.db", "devbox.archive"])
def test_a_change_to_a_received_file_is_worth_a_build(name):
    assert Finder(adapters()).may_hold_traces(name)


def test_an_unchanged_database_is_not_opened(index, folder, database, monkeypatch):
    index.build(folder)
    monkeypatch.delattr(Chats, "sessions")
    assert (index.build(folder).report.files, index.report.failed) == ({"unchanged": 2}, [])


@pytest.mark.skipif(sys.platform != "linux", reason="only a forked worker knows the made-up adapter")
def test_workers_share_the_sessions_of_a_database(index, folder, database, tmp_path, monkeypatch):
    database.close()  # a connection must not be carried across a fork
    monkeypatch.setattr(processes, "_can_fork", lambda: True)  # whatever idle threads other tests have left
    monkeypatch.setattr(task_queue, "JOB_BYTES", 1)
    assert index.build(folder, workers=2).facts() == cold_facts(tmp_path, folder, workers=0)
    assert index.said("a") == SAID


@pytest.mark.parametrize("endings", [("", "-wal"), ("", "-wal", "-shm"), ("",)], ids=str)
def test_a_copy_of_a_database_is_read_with_its_log_and_left_as_it_was(index, database, tmp_path, endings):
    if endings == ("",):
        database.close()
    (tmp_path / "copy").mkdir()
    for ending in endings:
        shutil.copy(f"{database.path}{ending}", tmp_path / "copy" / f"any name{ending}")
    before = {path: path.read_bytes() for path in (tmp_path / "copy").glob("*[!m]")}
    assert index.build(tmp_path / "copy" / "any name").said("a") == SAID
    assert len(os.listdir(tmp_path / "copy")) == len(endings)
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("journal_mode", ["WAL", "DELETE"])
def test_the_runtime_can_write_in_the_middle_of_a_reading(index, folder, monkeypatch, journal_mode):
    rows, pending = Chats.rows, ["written meanwhile"]

    def interrupted(store, native_id):
        for row in rows(store, native_id):
            yield row
            if pending:
                database.put("a", 3, pending.pop())

    monkeypatch.setattr(Chats, "rows", interrupted)
    with filled(Database(folder / "chatbot.db", journal_mode)) as database:
        assert index.build(folder).report.failed == []
        assert index.build(folder).said("a") == [*SAID, ("agent.commentary", "written meanwhile")]


def test_a_store_that_cannot_be_read_is_named_and_its_facts_stay(index, folder, database):
    index.build(folder)
    database.db.execute("ALTER TABLE message RENAME updated TO modified")
    (folder / "chatbot-broken.db").write_bytes(b"not SQLite at all " * 50)
    assert index.run("build", folder).exit_code == 1
    said = index.run("status").stdout
    assert f"{database.path}: a store that cannot be read (OperationalError: no such column" in said
    assert f"{folder / 'chatbot-broken.db'}: a store that cannot be read" in said
    assert index.said("a") == SAID


def test_a_file_of_a_tree_can_have_a_byte_order_mark(index, folder):
    file = Tree(folder / "chats").put("a", 0, "hello").path / "a" / "000.json"
    file.write_bytes(codecs.BOM_UTF8 + file.read_bytes())
    assert index.build(folder).said("a") == SAID[:1]


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_a_link_in_a_tree_is_not_followed(index, folder):
    tree = Tree(folder / "chats").put("a", 0, "hello")
    (tree.path / "a" / "001.json").symlink_to(tree.path / "auth.json")
    assert index.build(folder).column("SELECT native_locator FROM records") == ["a/000.json"]
