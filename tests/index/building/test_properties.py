"""Seeded property tests over the demo's six Runtimes."""

import json
import random
import shutil
import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest

from datasette_trace_index.demo import DEMO_TRACES
from datasette_trace_index.index.proof.audit import audit
from datasette_trace_index.index.storage import derived
from datasette_trace_index.sources import streams
from tests.support import Index, cold_facts

TRACES = {path.relative_to(DEMO_TRACES): path.read_bytes() for path in sorted(DEMO_TRACES.rglob("*.jsonl"))}


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


@pytest.mark.parametrize("seed", range(4))
def test_any_order_gives_the_same_facts(index, demo_index, seed):
    for name in random.Random(seed).sample(list(TRACES), len(TRACES)):
        index.build(DEMO_TRACES / name)
    assert index.facts() == Index(demo_index).facts()


def test_workers_and_small_batches_give_the_same_facts(index, demo_index, tmp_path, monkeypatch):
    assert cold_facts(tmp_path, DEMO_TRACES, workers=2) == Index(demo_index).facts()
    monkeypatch.setattr(streams.blocks, "__defaults__", (None, 100))
    assert index.build(DEMO_TRACES).facts() == Index(demo_index).facts()


@pytest.mark.parametrize("block_bytes", [700, 1 << 20])
def test_derived_rows_are_what_the_stored_items_give(index, monkeypatch, block_bytes):
    monkeypatch.setattr(streams.blocks, "__defaults__", (None, block_bytes))
    built = index.build(DEMO_TRACES).facts()
    assert index.value("SELECT count(*) FROM _items WHERE inherited") > 0
    assert index.build(DEMO_TRACES, rebuild=True).facts() == built
    with closing(sqlite3.connect(index.path)) as db, db:
        derived.derive_all(db)
    assert index.facts() == built


TORN = """SELECT
    (SELECT count(*) FROM items
     WHERE json_extract(semantic, '$.value.text.blob_id') NOT IN (SELECT blob_id FROM blobs))
  + (SELECT count(*) FROM items, json_each(record_ids) WHERE value NOT IN (SELECT record_id FROM records))
  + (SELECT count(*) FROM _sources s
     WHERE consumed - 1 > (SELECT coalesce(max(stop), 0) FROM _records WHERE source_id = s.source_id))
  + (SELECT count(*) FROM _sessions s
     WHERE items IS NOT (SELECT count(*) FROM items WHERE session_id = s.session_id))
"""


@contextmanager
def reader_beside(index):
    """Yields a list that gets, for each look, how many dangling or half-published rows it saw."""
    seen, stop = [], threading.Event()

    def look():
        with closing(sqlite3.connect(index.path, timeout=30)) as db:
            while not stop.wait(0.002):
                seen.append(db.execute(TORN).fetchone()[0])

    thread = threading.Thread(target=look)
    thread.start()
    try:
        yield seen
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize("seed", range(8))
def test_any_history_of_changes_ends_in_the_facts_of_a_cold_build(index, folder, tmp_path, seed):
    rng = random.Random(seed)
    names = rng.sample(list(TRACES), 5)
    whole = {name: TRACES[name] for name in names}
    written = dict.fromkeys(names, 0)
    homes = {name: [folder / "0" / name] for name in names}
    index.build(folder)
    with reader_beside(index) as seen:
        for step in range(1, 50):
            name = rng.choice(names)
            action = rng.choice(["append"] * 6 + ["rewrite", "move", "copy", "cut", "delete"])
            ids = index.ids()
            if action == "append":
                written[name] = min(written[name] + rng.randint(1, len(whole[name]) // 3), len(whole[name]))
            elif action == "rewrite" and whole[name][: written[name]].count(b"\n") > 3:
                for path in homes[name]:
                    put(path, whole[name][: written[name]])
                index.build(folder)
                whole[name] = whole[name].replace(b'{"', b'{ "', 1) if step % 2 else b" " + whole[name]
                written[name], ids = written[name] + 1, {}
            elif action in ("move", "copy"):
                if action == "move":
                    homes[name].pop().unlink(missing_ok=True)
                homes[name].append(folder / str(step) / name)
            for path in homes[name]:
                if action == "delete":
                    path.unlink(missing_ok=True)
                else:
                    put(
                        path,
                        whole[name][: rng.randint(0, written[name]) if action == "cut" else written[name]],
                    )
            index.build(folder, rebuild=rng.random() < 0.1)
            assert set(ids.values()) <= set(index.ids().values()), (step, action)
    for name in names:
        put(tmp_path / "retained" / name, whole[name][: written[name]])
    assert index.facts() == cold_facts(tmp_path, tmp_path / "retained")
    assert (index.broken_invariants(), set(seen)) == ([], {0})


ODD = [None, True, -1, 2**70, 1e308, "", "x", "\udcb2", [], [None], [[]], {}, {"type": "text"}]


def mutated(value, rng, ids):
    if rng.random() < 0.03:
        return rng.choice(ODD)
    if isinstance(value, dict):
        kept = {key: mutated(member, rng, ids) for key, member in value.items() if rng.random() > 0.03}
        # Parent links that point anywhere make cycles.
        return kept | {
            key: rng.choice(ids) for key in ("parentUuid", "parentId") if key in kept and rng.random() < 0.3
        }
    return [mutated(member, rng, ids) for member in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(12))
def test_mutated_traces_lose_no_source_and_break_no_invariant(index, folder, tmp_path, seed):
    rng, lines, contents = random.Random(seed), 0, {}
    for name, data in TRACES.items():
        records = [json.loads(line) for line in data.splitlines()]
        ids = [record.get("uuid") or record.get("id") for record in records]
        rest = [mutated(record, rng, ids) for record in records[2:] + rng.sample(records, 3)]
        if seed % 2:
            rng.shuffle(rest)
        encoded = [json.dumps(record).encode() for record in records[:2] + rest]
        encoded.insert(rng.randint(2, len(encoded)), b"{" + rng.randbytes(30).translate(None, b"\n}"))
        contents[name] = b"\n".join(encoded) + b"\n"
        lines += len(encoded)
    for share in (0.3, 0.6, 0.8, 1):
        for name, data in contents.items():
            put(folder / name, data[: int(len(data) * share)])
        index.build(folder)
    result = audit(index.path)
    assert (result.counts["verified"], result.problems, index.report.sources) == (lines, [], len(TRACES))
    assert index.facts() == cold_facts(tmp_path, folder)


def test_a_lost_index_is_made_again_from_the_archive_alone(index, folder, demo_index):
    shutil.copytree(DEMO_TRACES, folder, dirs_exist_ok=True)
    index.build(folder)
    shutil.rmtree(folder)
    index.path.unlink()
    assert index.build(folder, missing_ok=True).facts() == Index(demo_index).facts()
