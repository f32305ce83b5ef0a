"""`make cluster`. The file's name keeps it out of `make test`."""

import os
import sys
from pathlib import Path

import pytest
from pyarrow import fs
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from datasette_trace_index import TraceIndex
from datasette_trace_index.index.publishing.keyed import KEYED_RELATIONS
from tests.snapshot.support import indexed
from tests.support import Index
from tests.traces import Trace

from .cluster import PATIENCE, Cluster
from .support import export, in_duckdb
from .team import archives_of_a_split, made_up_traces, totals, totals_of_index


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "SPARK_"))]:
            patch.delenv(name)
        for name, value in cluster.environment.items():
            patch.setenv(name, value)
        cluster.start_servers()
        yield cluster


def names_in(cluster, folder):
    found = cluster.store.get_file_info(fs.FileSelector(f"team/{folder}", recursive=True))
    return {each.path.removeprefix(f"team/{folder}/") for each in found if each.is_file}


def download(cluster, folder, copy):
    """Spark and DuckDB each need a library from the network to read S3 themselves."""
    for name in names_in(cluster, folder):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        with cluster.store.open_input_file(f"team/{folder}/{name}") as file:
            (copy / name).write_bytes(file.read())
    return copy


def test_an_export_that_loses_a_worker_has_the_totals_of_one_build(cluster, tmp_path):
    real = os.environ.get("TRACE_INDEX_TEST_TRACES")
    root = Path(real).resolve() if real else made_up_traces(tmp_path / "traces")
    whole = Index(tmp_path / "traces.db").build(root)
    for archive in archives_of_a_split(root, whole, 1, tmp_path).iterdir():
        with cluster.store.open_output_stream(f"team/archives/{archive.name}") as file:
            file.write(archive.read_bytes())

    arguments = [
        cluster.address("lake"),
        "--archives",
        cluster.address("archives"),
        "--spark",
        cluster.master,
    ]
    command = cluster.start(
        "export", sys.executable, "-m", "datasette_trace_index", "export", *arguments, "--all", "--unredacted"
    )
    cluster.wait_for("a task to be halfway", cluster.stalled.exists)
    assert {name.partition("/")[0] for name in names_in(cluster, "lake")} == {"_export.json", "_waiting"}
    cluster.kill("victim")  # its task would never have ended
    assert command.wait(PATIENCE) == 0, cluster.log("export")[-4000:]
    cluster.kill("export")

    lake, expected = download(cluster, "lake", tmp_path / "lake"), totals_of_index(whole)
    assert not (lake / "_waiting").exists()
    db = in_duckdb(lake)
    assert totals(lambda sql: db.sql(sql).fetchall()) == expected
    assert db.sql("SELECT DISTINCT origin FROM sessions ORDER BY 1").fetchall() == [
        ("ana",),
        ("bo",),
        ("cy",),
    ]
    with SparkSession.builder.master(cluster.master).config("spark.cores.max", 1).getOrCreate() as spark:
        for relation in KEYED_RELATIONS:
            spark.read.parquet(str(lake / relation.name)).createTempView(relation.name)
        assert totals(lambda sql: spark.sql(sql).collect()) == expected


def test_a_secret_that_one_task_finds_is_replaced_by_the_others(cluster, tmp_path):
    secret, team = "q8Zr4vLx27TnWp", tmp_path / "team"
    indexed(team / "ana", Trace("labelled").shell("env", f"DB_PASSWORD={secret}"))
    indexed(team / "bo", Trace("bare").ask(f"is {secret} wrong"))
    cluster.kill("victim")
    with SparkContext(cluster.master, conf=SparkConf().set("spark.cores.max", "1")) as spark:
        TraceIndex(tmp_path / "none.db").export_archives(team, tmp_path / "lake", spark=spark, all=True)
    texts = in_duckdb(tmp_path / "lake").sql("SELECT text FROM timeline ORDER BY 1").fetchall()
    assert texts == [("DB_PASSWORD=REDACTED_SECRET_1",), ("env",), ("is REDACTED_SECRET_1 wrong",)]


def test_an_export_to_a_bucket_is_redacted_and_kept_up_to_date(cluster, tmp_path):
    secret, address = "q8Zr4vLx27TnWp", cluster.address("own")
    march = Trace("march").ask("show it").shell("env", f"DB_PASSWORD={secret}")
    index = indexed(tmp_path, march, Trace("april", start="2026-04-02T09:00:00").ask("the okapi"))
    export(index, address, "--all", "--origin", "Ana María")
    assert export(index, address)["written"] == 0
    with cluster.store.open_output_stream("team/own/timeline/_notes.txt") as file:
        file.write(b"mine")
    index.run("forget", "--session", "april", "--yes")
    assert export(index, address)["removed"] > 0
    copy = download(cluster, "own", tmp_path / "copy")
    texts = str(in_duckdb(copy).sql("SELECT origin, text FROM timeline").fetchall())
    assert "Ana María" in texts and "DB_PASSWORD=" in texts and secret not in texts and "okapi" not in texts
    assert (copy / "timeline" / "_notes.txt").read_text() == "mine"
