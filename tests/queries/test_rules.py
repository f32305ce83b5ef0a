"""What holds for every built-in query: its filters, what it may read, and what it makes of typed text."""

import re
import sqlite3
import time
from statistics import median

import pytest

from datasette_trace_index.index.reading.filters import Filters
from datasette_trace_index.queries import builtin_queries
from datasette_trace_index.queries.macros import QUOTED, expand
from datasette_trace_index.queries.metadata import database_metadata
from datasette_trace_index.queries.readonly import check, empty_index
from tests.traces import Trace

QUERIES = builtin_queries()
each_query = pytest.mark.parametrize("query", QUERIES, ids=lambda query: query.name)
AWKWARD = [
    '"',
    "'",
    "a:b",
    "AND",
    "NEAR(",
    "*",
    "-x",
    "%",
    "[",
    "^",
    " ",
    "a  b",
    "--force",
    "\\",
    "修 复",
    "\t",
    "a\0b",
]


def rows(path, query, /, missing="", **given):
    db = sqlite3.connect(path)
    try:
        return db.execute(query.sql, dict.fromkeys(query.parameters, missing) | given).fetchall()
    finally:
        db.close()


@each_query
def test_it_is_described_and_portable(query):
    with empty_index() as db:
        check(query, db)
    assert query.title.endswith("?") and query.description.endswith(".") and all(query.parameters.values())
    assert {"since", "until", "project", "runtime"} <= set(query.parameters)
    code = re.sub(QUOTED, "", query.sql)
    assert not re.search(r"\b_\w", code), "a private table"
    assert not re.search(r"(?i)->|\b(materialized|unixepoch|like|right join|full join|concat|format)\b", code)


@each_query
def test_it_is_short_and_has_no_backslash_for_format_sql_to_break(query):
    assert len(query.sql) < 2400 and "\\" not in query.sql


def test_most_are_much_shorter_and_the_filters_are_three_lines():
    assert median(len(query.sql) for query in QUERIES) < 1400
    assert len(expand("{{filters(t)}}")) < 400 and len(expand("{{filters(t)}}").splitlines()) == 3


@each_query
def test_unbound_parameters_are_as_empty_ones(query, demo_index):
    assert rows(demo_index, query, missing=None) == rows(demo_index, query)


@each_query
def test_it_answers_on_real_traces(query, real_index):
    assert rows(real_index, query)
    assert rows(real_index, query, since="1999-01-01", until="2999-01-01")


@each_query
def test_each_filter_applies(query, demo_index):
    for nothing in ({"since": "2999-01-01"}, {"until": "1999-01-01"}, {"project": "/no"}, {"runtime": "no"}):
        assert rows(demo_index, query, **nothing) == []


@each_query
def test_typed_text_is_never_syntax(query, demo_index):
    for name in query.own_parameters:
        for text in AWKWARD:
            try:
                rows(demo_index, query, **{name: text})
            except sqlite3.OperationalError as error:
                assert re.search(f'The (parameter {name}|value ".*") must be', str(error), re.DOTALL)


def test_replayed_history_changes_no_answer(given, index):
    trace = Trace("original").ask("go").tool("Edit", {"file_path": "/x"}).tool("mcp__a__b", {}, "x" * 8000)
    for _ in range(3):
        trace.shell("git commit -m x", "no", 128)
    given(trace.answer("done"))
    before = {query.name: rows(index.path, query) for query in QUERIES if query.name != "forks"}
    assert sum(map(bool, before.values())) > 20
    given(trace.fork("replay"))
    assert index.value("SELECT sum(inherited) FROM items") == 12
    assert {query.name: rows(index.path, query) for query in QUERIES if query.name != "forks"} == before


@pytest.mark.parametrize("text", ["配置", "nginx", "文件 修改", 'say "hi"', "src/a-b.py", "AND", "don't"])
def test_words_are_found_as_typed(given, ask, text):
    given(
        Trace("a").ask('修改nginx配置文件 say "hi" in src/a-b.py AND don\'t'), Trace("b").ask("置配 b a src")
    )
    assert ask("discussed", "native_id", text=text) == [("a",)]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("/w/app", "app inner tree"),
        ("/w/app/", "app inner tree"),
        ("app", "app inner tree"),
        ("/w/app/.claude/worktrees/fix", "app inner tree"),
        ("/w/app/src", "inner"),
        ("/w", "app app2 inner tree"),
        ("/w/ap", ""),
        ("/w/a_p", ""),
        ("/W/APP", ""),
        ("c:/work", "windows"),
        ("C:\\Work\\Site\\", "windows"),
    ],
)
def test_a_project_is_a_folder_with_all_beneath_it(given, ask, typed, expected):
    folders = {
        "app": "/w/app",
        "app2": "/w/app2",
        "inner": "/w/app/src",
        "tree": "/w/app/.claude/worktrees/fix",
        "windows": "C:\\Work\\Site",
    }
    index = given(*(Trace(name, cwd=cwd).ask("q").answer("a") for name, cwd in folders.items()))
    found = {session_id for (session_id,) in ask("discussed", "session_id", project=typed)}
    names = {name for name, session in index.sessions().items() if session["session_id"] in found}
    assert names == set(expected.split())
    db = sqlite3.connect(index.path)
    assert found == set(Filters(project=typed).session_ids(db))
    db.close()


@pytest.fixture
def los_angeles():
    if not hasattr(time, "tzset"):
        pytest.skip("this system cannot change its zone")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "PST8PDT,M3.2.0,M11.1.0")
        time.tzset()
        yield
    time.tzset()


def test_days_are_local_with_both_ends_included(given, ask, los_angeles):
    # The clocks go forward on the 8th, which runs from 08:00 to 07:00 UTC.
    starts = ["2026-03-08T07:59:54", "2026-03-08T07:59:55", "2026-03-09T06:59:54", "2026-03-09T06:59:55"]
    given(*(Trace(f"s{n}", start=start).ask("q") for n, start in enumerate(starts)))
    assert ask("requests_by_day", "day requests") == [("2026-03-09", 1), ("2026-03-08", 2), ("2026-03-07", 1)]
    assert ask("requests_by_day", "day requests", since="2026-03-08", until="2026-03-08") == [
        ("2026-03-08", 2)
    ]


@pytest.mark.parametrize(
    "bad", [{"since": "March"}, {"until": "2026-02-30"}, {"limit": "ten"}, {"limit": "-1"}]
)
def test_a_bad_value_is_an_error_that_names_it(given, ask, bad):
    given(Trace().ask("q"))
    with pytest.raises(sqlite3.OperationalError, match=f'The value "{next(iter(bad.values()))}" must be'):
        ask("daily_log", **bad)


@each_query
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "+09:00", "UTC"])
def test_without_the_plugin_a_zone_is_refused_wherever_it_would_matter(query, demo_index, zone):
    with pytest.raises(sqlite3.OperationalError, match="must be a time zone, and empty without the plugin"):
        rows(demo_index, query, tz=zone, since="2000-01-01")
    try:
        assert rows(demo_index, query, tz=zone) == rows(demo_index, query)
    except sqlite3.OperationalError as error:
        assert "empty without the plugin" in str(error)


@pytest.mark.parametrize(("name", "parameter"), [("file_history", "action"), ("unfinished", "outcome")])
def test_a_misspelt_choice_is_an_error(given, ask, name, parameter):
    given(Trace().ask("q").tool("Read", {"file_path": "/x"}))
    with pytest.raises(sqlite3.OperationalError, match=f"The parameter {parameter} must be"):
        ask(name, **{parameter: "nope"})


def test_metadata_hides_private_tables_and_describes_public_ones():
    tables = database_metadata([])["tables"]
    assert tables["_items"] == {"hidden": True}
    assert "hidden" not in tables["timeline"] and tables["timeline"]["columns"]["role"]
