"""The six invariants of Blobs, and how their publication fails."""

import json
import random
import sqlite3
import unicodedata
from contextlib import closing

import msgspec
import pytest

from datasette_trace_index.adapters.reader import project_file
from datasette_trace_index.demo import DEMO_TRACES
from datasette_trace_index.errors import TraceIndexError
from datasette_trace_index.index.building.rows import bound_call
from datasette_trace_index.index.building.transaction import Transaction
from datasette_trace_index.index.storage.search_text import CJK_RUN, indexed
from datasette_trace_index.model.semantic import SESSION_MEMBER, TEXT_MEMBER, ToolCall, parse_semantic
from datasette_trace_index.model.text import bound_text
from tests.support import Index
from tests.traces import Trace


def texts(index):
    return [item["value"]["text"] for item in index.items()]


def test_1_semantic_is_the_same_after_storage(demo_index):
    index, compared = Index(demo_index), set()
    for source in index.rows("SELECT * FROM sources"):
        sql = "SELECT ref, semantic FROM items_resolved JOIN _items USING (item_id) WHERE source_id = ?"
        stored = {row["ref"]: row["semantic"] for row in index.rows(sql, source["source_id"])}
        for ref, fact in project_file(source["locator"]).items.items():
            value = (
                bound_call(fact.value, fact.scripts, 65536)
                if isinstance(fact.value, ToolCall)
                else fact.value
            )
            expected = json.loads(msgspec.json.encode(value))
            if fact.text is not None:
                expected[TEXT_MEMBER[fact.role]] = msgspec.to_builtins(bound_text(fact.text, 65536))
            links = {"call_item_id", *SESSION_MEMBER.values()}
            assert {
                name: member for name, member in stored[ref]["value"].items() if name not in links
            } == expected
            assert parse_semantic(json.dumps(stored[ref])).role == fact.role
            compared.add(fact.role)
    assert len(compared) == 17


@pytest.mark.parametrize(
    ("bound", "prefix"), [(1, "a"), (2, "a"), (3, "aé"), (5, "aé"), (6, "aé語"), (9, "aé語"), (10, "aé語🙂")]
)
def test_2_a_prefix_ends_on_a_character_and_tells_the_whole_size(index, folder, bound, prefix):
    index.build(Trace().ask("aé語🙂").write(folder), max_text_bytes=bound)
    assert texts(index) == [{"value": prefix, "full_bytes": 10, "estimated_tokens": 4}]


def test_3_only_equal_whole_texts_share_and_their_items_stay_apart(index, folder):
    trace = Trace().ask("same start, one").answer("same start, two").ask("same start, one")
    index.build(trace.write(folder), max_text_bytes=10)
    items = index.rows("SELECT * FROM items ORDER BY item_id")
    first, other, again = (item["semantic"]["value"]["text"]["blob_id"] for item in items)
    assert first == again != other
    assert [item["record_ids"] for item in items] == [[1], [2], [3]]


def test_3_different_published_lengths_do_not_share(index, folder):
    gone = Trace("gone").ask("0123456789").write(folder)
    index.build(folder, max_text_bytes=4, archive=False)
    gone.unlink()
    Trace("here").ask("0123456789").write(folder)
    index.build(folder, max_text_bytes=6)
    assert index.column("SELECT text FROM blobs ORDER BY text") == ["0123", "012345"]


def test_4_blob_identity_is_not_part_of_the_domain(demo_index):
    index = Index(demo_index)
    assert list(index.rows("SELECT * FROM blobs")[0]) == ["blob_id", "text", "full_bytes", "estimated_tokens"]
    assert index.value("SELECT count(*) FROM items WHERE instr(semantic, '\"blob_id\"')") > 0
    assert index.value("SELECT count(*) FROM items_resolved WHERE instr(semantic, '\"blob_id\"')") == 0


def test_5_the_record_still_has_what_the_blob_leaves_out(index, folder):
    index.build(Trace().ask("x" * 50 + "the end").write(folder), max_text_bytes=20)
    assert index.column("SELECT text FROM blobs") == ["x" * 20]
    assert json.loads(index.run("record", "export", 1).stdout)["message"]["content"].endswith("the end")


def test_6_dropping_the_search_index_changes_no_item_and_a_build_brings_it_back(index):
    index.build(DEMO_TRACES)
    facts, items = index.facts(), index.rows("SELECT * FROM items_resolved")
    with closing(sqlite3.connect(index.path)) as db:
        db.execute("DROP TABLE item_search")
    assert index.rows("SELECT * FROM items_resolved") == items
    assert index.build(DEMO_TRACES).facts() == facts


def test_6_a_blob_need_not_be_searchable(index, folder):
    index.build(Trace().ask("<system-reminder>injected</system-reminder>\ntyped").write(folder))
    assert index.value("SELECT count(*) FROM blobs WHERE instr(text, 'injected')") == 1
    assert (index.search("injected"), index.search("typed")) == ([], ["typed"])


def test_a_blob_that_was_rolled_back_is_not_referenced_again(index, folder, monkeypatch):
    first = Trace("a").ask("shared words").write(folder)
    commit = Transaction.commit

    def fail_with_facts(transaction):
        if transaction.touched:
            raise sqlite3.OperationalError("disk I/O error")
        return commit(transaction)

    with monkeypatch.context() as patch, pytest.raises(TraceIndexError):
        patch.setattr(Transaction, "commit", fail_with_facts)
        index.build(first, archive=False)
    assert index.column("SELECT count(*) FROM _blobs UNION ALL SELECT count(*) FROM records") == [0, 0]
    index.build(Trace("b").ask("other words").answer("shared words").write(folder))
    assert [text["value"] for text in texts(index)] == ["other words", "shared words"]


def test_a_blob_goes_with_its_last_reference(index, folder):
    index.build(Trace().ask("first").answer("kept").write(folder))
    index.build(Trace().ask("second").answer("kept").write(folder))
    assert index.column("SELECT text FROM _blobs ORDER BY text") == ["kept", "second"]


def test_arguments_are_whole_or_left_out_and_files_survive(index, folder):
    small, large = {"file_path": "a", "content": "x"}, {"file_path": "b", "content": "x" * 100}
    index.build(Trace().ask("go").tool("Write", small).tool("Write", large).write(folder), max_text_bytes=50)
    calls = [item["value"] for item in index.items() if item["role"] == "agent.tool_call"]
    assert [call.get("arguments") for call in calls] == [small, None]
    assert index.column("SELECT path FROM file_touches") == ["a", "b"]


def test_arguments_too_deep_for_sqlite_are_left_out(index, folder):
    deep = json.loads("[" * 600 + "]" * 600)
    index.build(Trace().ask("go").tool("Odd", {"deep": deep}).write(folder))
    call = index.items()[1]["value"]
    assert (call["tool_name"], "arguments" in call) == ("Odd", False)


@pytest.mark.parametrize(
    "semantic",
    [
        {"role": "human.request", "value": {}},
        {"role": "human.request", "value": {"has_images": False, "exit_code": 1}},
        {"role": "agent.reasoning", "value": {"representation": "some"}},
        {"role": "runtime.context", "value": {"has_images": False, "category": "skill"}},
        {"role": "agent.tool_call.shell", "value": {}},
        {"role": "agent.thought", "value": {}},
    ],
)
def test_a_value_must_fit_its_role(semantic):
    with pytest.raises(msgspec.ValidationError):
        parse_semantic(json.dumps(semantic | {"evidence_strength": "structural"}))


def test_words_of_json_output_are_found_after_its_escapes(index, folder):
    output = json.dumps({"report": "Summary\nFindings\tnone", "path": "C:\\new"})
    index.build(Trace().ask("go").shell("report", output).write(folder))
    assert [index.search(word) for word in ("findings", "none", "new")] == [[output]] * 3


def test_the_quick_test_for_cjk_misses_no_character():
    every = map(chr, [*range(0xD800), *range(0xE000, 0x33000)])
    spaced = {c: f" {unicodedata.normalize('NFKC', c)} " for c in every if CJK_RUN.match(c)}
    assert [
        c for c, word in spaced.items() if unicodedata.normalize("NFKC", indexed(c.encode()).decode()) != word
    ] == []


def test_texts_of_all_sizes_leave_little_of_their_pages_empty(index, folder):
    trace, sizes = Trace().ask("go"), random.Random(0).choices(range(10, 14_000), k=120)
    for number, size in enumerate(sizes):
        trace.shell("ls", f"{number:{size}}")
    empty = index.build(folder).path.stat().st_size
    assert index.build(trace.write(folder)).path.stat().st_size - empty < 1.2 * sum(sizes)
