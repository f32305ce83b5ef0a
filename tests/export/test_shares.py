"""The tasks that Spark runs, one after another. `on_a_cluster.py` has them run by Spark."""

import pickle
import shutil
from collections import defaultdict

import pytest

from datasette_trace_index.errors import TraceIndexError
from datasette_trace_index.export.places import place_at
from datasette_trace_index.export.shares import Shares, refuse_problems
from datasette_trace_index.export.writing import Export
from datasette_trace_index.index.settle.ties import least_connected
from tests.snapshot.support import indexed
from tests.support import Index
from tests.traces import Trace

from .support import in_duckdb
from .team import archives_of_a_split, made_up_traces, totals, totals_of_index


def export_in_shares(archives, destination, unredacted=True, **options):
    export = Export(str(archives), str(destination), None, {"all": True} | options, unredacted=unredacted)
    shares = Shares(place_at(archives), export)
    surveys = [shares.survey(number) for number in range(len(shares.archives))]
    refuse_problems([survey.problem for survey in surveys if survey.problem])
    holders, tasks = defaultdict(set), defaultdict(list)
    for tie, group in (each for survey in surveys for each in survey.ties):
        holders[tie].add(group)
    leaders = least_connected(holders.values())
    for group, names in (each for survey in surveys for each in survey.names.items()):
        tasks[leaders[group][0]].append((group[0], names))
    workplaces = [each for survey in surveys for each in survey.workplaces]
    shares.prepare(workplaces, [each for survey in surveys for each in survey.findings])
    worker = pickle.loads(pickle.dumps(shares))
    shares.commit([worker.write(share) for share in tasks.values()])
    return len(tasks)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    work = tmp_path_factory.mktemp("whole")
    root = made_up_traces(work / "traces")
    return root, Index(work / "traces.db").build(root)


@pytest.mark.parametrize("seed", range(3))
def test_any_split_gives_the_totals_of_one_build(whole, seed, tmp_path):
    archives = archives_of_a_split(*whole, seed, tmp_path)
    assert export_in_shares(archives, tmp_path / "out") > 1
    db = in_duckdb(tmp_path / "out")
    assert totals(lambda sql: db.sql(sql).fetchall()) == totals_of_index(whole[1])
    merged = Index(tmp_path / "merged.db").build(archives)
    sql = "SELECT native_id, origin FROM sessions ORDER BY 1"
    assert db.sql(sql).fetchall() == [tuple(row.values()) for row in merged.rows(sql)]


def test_a_fork_in_a_snapshot_counts_once_beside_its_parent_in_an_index(tmp_path):
    parent = Trace("parent").ask("begin").answer("begun")
    fork = parent.fork("fork").ask("go on").answer("went on")
    indexed(tmp_path / "team" / "ana", parent)
    indexed(tmp_path / "bo", fork).run("snapshot", tmp_path / "team" / "bo", "--all", "--numbers-only")
    export_in_shares(tmp_path / "team", tmp_path / "out")
    sql = "SELECT origin, count(*) FROM model_calls GROUP BY 1 ORDER BY 1"
    assert in_duckdb(tmp_path / "out").sql(sql).fetchall() == [("ana", 1), ("bo", 1)]


def test_a_worker_redacts_by_the_owners_options(tmp_path):
    indexed(tmp_path / "team" / "ana", Trace().ask("the okapi").shell("env", "DB_PASSWORD=q8Zr4vLx27TnWp"))
    (tmp_path / "words.txt").write_text("okapi\n")
    export_in_shares(tmp_path / "team", tmp_path / "out", unredacted=False, redact=[tmp_path / "words.txt"])
    texts = str(in_duckdb(tmp_path / "out").sql("SELECT text FROM timeline").fetchall())
    assert "DB_PASSWORD=" in texts and "q8Zr" not in texts and "okapi" not in texts


def texts_by_session(folder):
    sql = """SELECT native_id, string_agg(text, ' | ' ORDER BY position)
             FROM timeline JOIN sessions USING (session_id) GROUP BY 1"""
    return dict(in_duckdb(folder).sql(sql).fetchall())


def test_what_one_share_gives_away_is_replaced_in_all(tmp_path):
    team, secret, other = tmp_path / "team", "q8Zr4vLx27TnWp", "Hb3mK9sWq51Yce"
    indexed(team / "one", Trace("labelled", "/home/anabel/app").shell("env", f"DB_PASSWORD={secret}"))
    bare = Trace("bare").ask(f"anabel says that {secret} is wrong").shell("env", f"DB_PASSWORD={other}")
    indexed(team / "two", bare)
    assert export_in_shares(team, tmp_path / "out", unredacted=False) == 2
    texts = texts_by_session(tmp_path / "out")
    assert texts["labelled"] == "env | DB_PASSWORD=REDACTED_SECRET_1"
    assert texts["bare"].endswith(
        "says that REDACTED_SECRET_1 is wrong | env | DB_PASSWORD=REDACTED_SECRET_2"
    )
    assert "anabel" not in texts["bare"]
    # Once the text that gave it away has gone, it is still replaced, and no placeholder changes.
    shutil.rmtree(team / "one")
    export_in_shares(team, tmp_path / "out", unredacted=False)
    assert (
        texts_by_session(tmp_path / "out")["bare"].partition("says")[2] == texts["bare"].partition("says")[2]
    )


def test_a_redacted_project_has_one_key_in_every_share(tmp_path):
    of_ana, of_bo = "/home/anabel/app", "/home/bodil/app"
    indexed(tmp_path / "team" / "one", Trace("s1", of_ana).ask("a"))
    indexed(tmp_path / "team" / "two", Trace("s2", of_bo).ask("b"))
    indexed(tmp_path / "team" / "both", Trace("s3", of_bo).ask("c"), Trace("s4", of_ana).ask("d"))
    export_in_shares(tmp_path / "team", tmp_path / "out", unredacted=False)
    sql = "SELECT list(native_id ORDER BY native_id) FROM sessions WHERE project_key LIKE '%USER_%' GROUP BY project_key"
    assert sorted(in_duckdb(tmp_path / "out").sql(sql).fetchall()) == [(["s1", "s4"],), (["s2", "s3"],)]


def test_an_archive_that_cannot_be_read_stops_it_and_is_named(tmp_path):
    index = indexed(tmp_path / "ana", Trace().ask("hello"))
    (tmp_path / "team").mkdir()
    content = index.path.with_suffix(".db.archive").read_bytes()
    (tmp_path / "team" / "half.db.archive").write_bytes(content[: len(content) // 2])
    (tmp_path / "team" / "other.db").write_text("something else")
    with pytest.raises(TraceIndexError, match=r"(?s)half\.db\.archive.*other\.db.*Nothing was exported"):
        export_in_shares(tmp_path / "team", tmp_path / "out")
