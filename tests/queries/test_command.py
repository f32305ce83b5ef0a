import json
import signal
import subprocess
import sys

import pytest

from tests.support import run
from tests.traces import Trace

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture
def query(given):
    index = given(Trace().ask("one").answer("a").ask("two").answer("b").ask("three"))
    return lambda *arguments, **keywords: index.run("query", *arguments, **keywords)


def started(index, sql, *options):
    command = [
        sys.executable,
        *options,
        "-m",
        "datasette_trace_index",
        "query",
        sql,
        "--limit=0",
        "--db",
        index,
    ]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")


def test_sql_with_parameters(query):
    result = query("SELECT text, :limit AS o FROM timeline WHERE text = :t;", "-p", "t", "two", "--json")
    assert json.loads(result.stdout) == [{"text": "two", "o": ""}]


def test_sql_from_stdin_with_search_json_and_macros(query):
    sql = "\ufeffSELECT {{text(s.rowid)}} AS t, value FROM item_search('two') s, json_each('[7]')"
    assert query("-", "--csv", input=sql).stdout == "t,value\ntwo,7\n"


def test_a_canned_query_says_when_it_was_cut(query):
    result = query("daily_log", "--json", "--limit", 2)
    assert [row["request"] for row in json.loads(result.stdout)] == ["three", "two"]
    assert "Cut after 2 rows" in result.stderr
    assert query("daily_log", "--limit", 3).stderr == query("daily_log", "--limit", 0).stderr == ""
    assert len(json.loads(query("daily_log", "--json", "-p", "limit", 1).stdout)) == 1


def test_a_table_is_bounded(query):
    result = query(f"{ENDLESS} SELECT i FROM n")
    assert len(result.stdout.splitlines()) == 101 and "Cut after 100 rows" in result.stderr


def test_filters_take_the_shorthands_of_other_commands(given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    index = given(Trace("here", cwd=str(tmp_path)).ask("here"), Trace("there").ask("there"))
    result = index.run("query", "daily_log", "--json", "-p", "project", ".", "-p", "until", "today")
    assert [row["request"] for row in json.loads(result.stdout)] == ["here"]
    own = index.run(
        "query", "SELECT :since AS s, :project AS p", "-p", "since", "5", "-p", "project", ".", "--csv"
    )
    assert own.stdout == "s,p\n5,.\n"


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM _items",
        "DROP VIEW items",
        "PRAGMA query_only = 0",
        "PRAGMA journal_mode = DELETE",
        "CREATE TEMP TABLE t (a)",
        "ATTACH 'made.db' AS made",
        "VACUUM INTO 'made.db'",
        "INSERT INTO item_search (item_search) VALUES ('delete-all')",
    ],
)
def test_it_only_reads(query, index, tmp_path, monkeypatch, sql):
    monkeypatch.chdir(tmp_path)
    before = index.path.read_bytes()
    result = query(sql)
    assert result.exit_code == 1 and "can only read" in result.stderr
    assert index.path.read_bytes() == before and not (tmp_path / "made.db").exists()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["daily_lgo"], 1, "Did you mean daily_log?"),
        (["daily_log", "-p", "snice", "x"], 2, "Did you mean since?"),
        (["daily_log", "-p", "day", "x"], 1, 'The value "x" must be a day such as'),
        (["SELECT nope FROM items"], 1, "no such column: nope. `trace-index schema`"),
        (["SELECT 1; SELECT 2"], 1, "one statement"),
        (["/* nothing */"], 1, "no SELECT"),
        (["SELECT 1", "--json", "--csv"], 2, "one of"),
        ([], 2, "--list"),
    ],
)
def test_errors_name_the_way_out(query, arguments, code, message):
    result = query(*arguments)
    assert (result.exit_code, result.stdout) == (code, "") and message in result.stderr


def test_listing_needs_no_index(index):
    listed = json.loads(index.run("query", "--list", "--json").stdout)
    assert len(listed) >= 28 and all(entry["name"] and entry["title"] for entry in listed)
    assert "-p path" in index.run("query", "--list", "file_history").stdout
    assert index.run("query", "SELECT 1").exit_code == 1 and not index.path.exists()


def test_a_saved_query_runs_by_name_and_is_never_replaced(query):
    assert query("--save", "mine", "SELECT :a AS a", "--title", "My\nown").exit_code == 0
    assert "mine\tMy own\n" in query("--list").stdout
    for name, sql in [
        ("mine", "SELECT 2"),
        ("MINE", "SELECT 2"),
        ("forks", "SELECT 2"),
        ("../up", "SELECT 2"),
        ("w", "DROP VIEW items"),
    ]:
        assert query("--save", name, sql).exit_code == 1
    assert query("mine", "-p", "a", "1").stdout == "a\n1\n"


def test_a_broken_pack_is_said_and_the_rest_run(query, tmp_path):
    pack = tmp_path / "pack.yml"
    pack.write_text("good: SELECT 1 AS n\nbad: SELEC\n", encoding="utf-8")
    result = query("good", "--queries", pack)
    assert (result.exit_code, result.stdout) == (0, "n\n1\n") and "'bad'" in result.stderr


def test_names_complete():
    environment = {
        "_TRACE_INDEX_COMPLETE": "bash_complete",
        "COMP_WORDS": "trace-index query failing",
        "COMP_CWORD": "2",
    }
    assert run(env=environment).stdout.split() == ["plain,failing_programs", "plain,failing_tools"]


@pytest.mark.parametrize("text", ["SELECT 1", "cost_by_model"])
def test_it_starts_without_the_heavy_imports(demo_index, text):
    with started(demo_index, text, "-X", "importtime") as process:
        imported = {line.split("|")[-1].strip() for line in process.communicate()[1].splitlines()}
    assert "sqlite3" in imported and not imported & {"datasette", "yaml", "pluggy", "sqlite_utils"}


def test_a_closed_pipe_is_no_error(demo_index):
    with started(demo_index, f"{ENDLESS} SELECT i FROM n") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait(30)) == ("", 0)


@pytest.mark.skipif(sys.platform == "win32", reason="no SIGINT to send")
def test_ctrl_c_stops_a_query_inside_sqlite(demo_index):
    with started(demo_index, f"{ENDLESS} SELECT i FROM n WHERE i < 3", "-u") as process:
        try:
            assert [process.stdout.readline() for _ in range(2)] == ["i\n", "1\n"]
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 1 and process.stderr.read().strip() == "Aborted!"
        finally:
            process.kill()


def test_a_filter_that_can_never_match_is_said(query):
    assert "No Session has the Runtime 'claud'" in query("cost_by_model", "-p", "runtime", "claud").stderr
    assert "No Session is in the project 'ap'" in query("cost_by_model", "-p", "project", "ap").stderr
    assert query("cost_by_model", "-p", "project", "app").stderr == ""
