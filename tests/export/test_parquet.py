import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import duckdb
import pyarrow as pa
import pytest
from pyarrow import dataset

from datasette_trace_index import TraceIndex
from datasette_trace_index.export import extras, parquet
from datasette_trace_index.export.places import Folder
from datasette_trace_index.index.publishing.keyed import KEYED_RELATIONS
from tests.snapshot.support import indexed
from tests.support import Index
from tests.traces import Trace

from .support import export, files_in, in_duckdb

PASSWORD = "q8Zr4vLx27TnWp"
RELATIONS = [relation.name for relation in KEYED_RELATIONS]


def march():
    return Trace("march").ask("what is the password?").shell("env", f"DB_PASSWORD={PASSWORD}").answer("found")


def april():
    return Trace("april", start="2026-04-30T23:59:48").ask("rename the okapi").say("looking").answer("done")


def rows(folder, relation):
    return dataset.dataset(folder / relation, partitioning="hive").to_table().to_pylist()


def everything(folder):
    return json.dumps([rows(folder, relation) for relation in RELATIONS], default=str)


def without_ids(value):
    """The same for a row of the index and of an export."""
    if isinstance(value, dict):
        return {
            name: without_ids(member)
            for name, member in value.items()
            if member is not None
            and (name == "native_id" or not name.endswith(("_id", "_ids", "month", "origin")))
        }
    if isinstance(value, datetime):
        return (value - datetime.fromtimestamp(0, UTC)) // timedelta(milliseconds=1)
    return int(value) if isinstance(value, bool) else value


@pytest.fixture(scope="module")
def demo(demo_index, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    export(Index(demo_index), folder, "--all", "--unredacted", "--with-marks")
    return folder


@pytest.mark.parametrize("relation", sorted(set(RELATIONS) - {"items"}))
def test_an_unredacted_export_has_the_rows_of_the_index(demo, demo_index, relation):
    def plain(rows):
        return sorted(json.dumps(without_ids(row), sort_keys=True) for row in rows)

    assert plain(rows(demo, relation)) == plain(Index(demo_index).rows(f"SELECT * FROM {relation}"))


def test_columns_are_typed(demo):
    calls, loops = (dataset.dataset(demo / name).schema for name in ("model_calls", "loops"))
    assert [calls.field(name).type for name in ("occurred_at", "input", "cost_usd", "is_lower_bound")] == [
        pa.timestamp("ms", tz="UTC"),
        pa.int64(),
        pa.float64(),
        pa.bool_(),
    ]
    assert loops.field("usage").type.field("output").type == pa.int64()


@pytest.mark.parametrize(
    ("joined", "in_sqlite"),
    [
        ("timeline JOIN items USING (item_id) JOIN loops l ON l.loop_id = items.loop_id", None),
        (
            "model_calls JOIN records USING (record_id) JOIN sources USING (source_id) JOIN items USING (item_id)",
            None,
        ),
        ("shell_commands c JOIN timeline o ON o.call_item_id = c.item_id", None),
        ("loops JOIN timeline ON item_id = answer_item_id", None),
        (
            "items i JOIN timeline t ON t.item_id = json_extract_string(semantic, '$.value.call_item_id')",
            "_string",
        ),
        (
            "items JOIN sessions s ON s.session_id = json_extract_string(semantic, '$.value.child_session_id')",
            "_string",
        ),
        (
            "sessions c JOIN sessions p ON p.session_id = json_extract_string(c.delegated_from, '$.session_id')",
            "_string",
        ),
    ],
)
def test_keys_join_as_ids_do(demo, demo_index, joined, in_sqlite):
    expected = Index(demo_index).value(f"SELECT count(*) FROM {joined.replace(in_sqlite or '@', '')}")
    assert in_duckdb(demo).sql(f"SELECT count(*) FROM {joined}").fetchall() == [(expected,)] != [(0,)]


def test_every_witness_is_a_record(demo):
    witnesses = {record for item in rows(demo, "items") for record in item["record_ids"]}
    assert witnesses and witnesses <= {record["record_id"] for record in rows(demo, "records")}


def test_keys_are_the_same_whatever_else_a_machine_has_or_leaves_out(tmp_path):
    export(
        indexed(tmp_path / "a", april(), march().ask("and later")), tmp_path / "one", "--all", "--unredacted"
    )
    export(indexed(tmp_path / "b", march()), tmp_path / "two", "--all", "--numbers-only")
    for relation, key in ("sessions", "session_id"), ("timeline", "item_id"), ("model_calls", "record_id"):
        one, two = (
            {(row[key], row.get("role")) for row in rows(tmp_path / n, relation)} for n in ("one", "two")
        )
        assert two and two < one


def test_rows_are_filed_by_origin_and_by_their_own_month(tmp_path):
    export(indexed(tmp_path, april()), tmp_path / "out", "--all", "--unredacted", "--origin", "ana/../é=1")
    sql = "SELECT origin, month, count(*) FROM model_calls GROUP BY ALL ORDER BY 2"
    assert in_duckdb(tmp_path / "out").sql(sql).fetchall() == [
        ("ana/../é=1", "2026-04", 1),
        ("ana/../é=1", "2026-05", 1),
    ]


def test_a_large_partition_is_split_and_loses_no_row(tmp_path, monkeypatch):
    for name in "_ROWS_AT_ONCE", "_GROUP_BYTES", "_GROUPS_IN_A_FILE":
        monkeypatch.setattr(parquet, name, 3)
    trace = Trace()
    for number in range(20):
        trace.ask(f"request {number}")
    export(indexed(tmp_path, trace), tmp_path / "out", "--all", "--unredacted")
    assert len(files_in(tmp_path / "out" / "timeline")) == 3
    assert len({row["text"] for row in rows(tmp_path / "out", "timeline")}) == 20


def test_it_redacts_unless_told_not_to(tmp_path):
    index = indexed(tmp_path, march(), april())
    with TraceIndex(index.path) as traces:
        traces.decide("okapi", "remove")
        assert traces.export(tmp_path / "out", all=True).sessions == 2
    export(index, tmp_path / "raw", "--all", "--unredacted")
    for word in PASSWORD, "okapi", "/home/dev":
        assert word not in everything(tmp_path / "out")
        assert word in everything(tmp_path / "raw")
    if os.name == "posix":
        assert {(tmp_path / "raw" / name).stat().st_mode & 0o77 for name in files_in(tmp_path / "raw")} == {0}
    assert "holds a redacted export" in index.run("export", tmp_path / "out", "--unredacted").stderr
    assert "holds an unredacted export" in index.run("export", tmp_path / "raw").stderr
    assert "holds an export as parquet" in index.run("export", tmp_path / "out", "--format", "atif").stderr


def test_what_is_left_out_stays_out_unredacted_too_and_next_time(tmp_path):
    index = indexed(tmp_path, march(), april())
    export(index, tmp_path / "out", "--session", "march", "--unredacted", "--no-tool-output")
    assert "okapi" not in everything(tmp_path / "out")
    export(index, tmp_path / "out", "--all", "--unredacted")
    assert "okapi" in everything(tmp_path / "out") and PASSWORD not in everything(tmp_path / "out")


@pytest.mark.parametrize("options", [["--dry-run"], ["--review"]])
def test_a_look_writes_nothing(tmp_path, options):
    result = indexed(tmp_path, march()).run("export", tmp_path / "out", "--all", *options)
    assert "REDACTED_SECRET" in result.stdout and not (tmp_path / "out").exists()


def test_run_again_it_writes_only_what_changed(tmp_path):
    index, out = indexed(tmp_path, march(), april()), tmp_path / "out"
    export(index, out, "--all")
    before = files_in(out)
    assert export(index, out)["written"] == 0 and files_in(out) == before
    indexed(tmp_path, april().ask("one more"))
    export(index, out)
    kept = {name for name, stamp in files_in(out).items() if before.get(name) == stamp}
    assert kept >= {name for name in before if "2026-03" in name}
    assert [row["text"] for row in rows(out, "timeline")].count("rename the okapi") == 1
    assert "one more" in everything(out)


@pytest.mark.parametrize("selection", [["--all"], ["--session", "april"]])
def test_forget_reaches_the_next_export_and_other_files_stay(tmp_path, selection):
    index, out = indexed(tmp_path, march(), april()), tmp_path / "out"
    export(index, out, *selection, "--unredacted")
    (theirs := out / "timeline" / "origin=local" / "month=2026-04" / "_notes.txt").write_text("mine")
    assert index.run("forget", "--session", "april", "--yes").exit_code == 0
    export(index, out, *selection, "--unredacted")
    assert "okapi" not in everything(out) and not list(out.rglob("*2026-05"))
    assert theirs.read_text() == "mine"


def test_a_slip_in_a_filter_does_not_empty_an_export(tmp_path):
    index, out = indexed(tmp_path, april()), tmp_path / "out"
    export(index, out, "--all", "--unredacted")
    assert "No Session matches" in index.run("export", out, "--project", "nope", "--unredacted").stderr
    assert "okapi" in everything(out)


def test_a_manifest_cannot_name_a_file_outside(tmp_path):
    index, out = indexed(tmp_path, april()), tmp_path / "out"
    export(index, out, "--all", "--unredacted")
    (outside := tmp_path / "outside.txt").write_text("mine")
    manifest = json.loads((out / "_export.json").read_text())
    manifest["files"] |= dict.fromkeys(["../outside.txt", "items/../../outside.txt", str(outside)], "0")
    (out / "_export.json").write_text(json.dumps(manifest))
    export(index, out, "--unredacted")
    assert outside.exists()


def test_at_each_step_a_reader_gets_the_old_or_the_new_or_an_error_and_a_rerun_finishes(
    tmp_path, monkeypatch
):
    def seen(folder):
        try:
            counts = (
                f"SELECT count(*) FROM '{folder}/{name}/*/*/*.parquet'" for name in ("timeline", "loops")
            )
            return tuple(reader.sql(" UNION ALL ".join(counts)).fetchall())
        except duckdb.Error as error:
            assert "export-is-being-updated" in str(error)
            return "refused"

    def watched(change):
        def look_after(*arguments):
            change(*arguments)
            states.append(seen(out))
            if states.count("refused") == len(RELATIONS) + 5:
                shutil.copytree(out, tmp_path / "stopped")

        return look_after

    index, out, reader = indexed(tmp_path, april()), tmp_path / "out", duckdb.connect(config={"threads": 1})
    export(index, out, "--all", "--unredacted")
    states = [old := seen(out)]
    indexed(tmp_path, march(), april().ask("one more"))
    with monkeypatch.context() as patch:
        patch.setattr("datasette_trace_index.export.destination._REQUESTS_AT_ONCE", 1)
        for name in "put", "move", "delete":
            patch.setattr(Folder, name, watched(getattr(Folder, name)))
        export(index, out, "--unredacted")
    assert set(states) == {old, "refused", seen(out)} and len(set(states)) == 3
    export(index, tmp_path / "stopped", "--unredacted")
    assert files_in(tmp_path / "stopped").keys() == files_in(out).keys()


def test_without_pyarrow_it_names_the_extra(tmp_path, demo_index, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda library: None)
    result = Index(demo_index).run("export", tmp_path / "out", "--all")
    assert result.exit_code == 1 and ".[parquet]" in result.stderr and not (tmp_path / "out").exists()
