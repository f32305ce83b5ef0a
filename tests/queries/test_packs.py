import pluggy
import pytest

from datasette_trace_index.adapters.registry import plugins
from datasette_trace_index.queries import builtin_queries, load_queries
from datasette_trace_index.queries.yaml_files import pack_entry


def load(*paths, **options):
    queries, problems = load_queries(paths, **options)
    return {query.name: query for query in queries[len(builtin_queries()) :]}, problems


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize(
    "text",
    [
        "queries:\n  one: SELECT 1",
        "one:\n  sql: SELECT 1;\n  write: false",
        "title: Ours\ndatabases:\n  any:\n    queries:\n      one: {sql: SELECT 1, params: [], hide_sql: true}",
    ],
)
def test_each_yaml_shape(tmp_path, text):
    queries, problems = load(write(tmp_path / "pack.yml", text))
    assert ({name: query.sql for name, query in queries.items()}, problems) == ({"one": "SELECT 1"}, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sql_file_as_editors_save_it(tmp_path, encoding):
    text = "-- Title: Café?\n-- description: One\n--   two.\n-- topic: Ours\n-- param a: Any.\n-- :no\nSELECT :a, ':b';\n"
    write(tmp_path / "pack" / "mine.sql", text.replace("\n", "\r\n"), encoding)
    write(tmp_path / "pack" / "README.md", "not a query")
    write(tmp_path / "pack" / "._mine.sql", "\0")
    queries, problems = load(tmp_path / "pack")
    assert problems == []
    assert queries["mine"][:6] == (
        "mine",
        "Café?",
        "One two.",
        "Ours",
        "-- :no\nSELECT :a, ':b'",
        {"a": "Any."},
    )


def test_macros_expand_outside_strings(tmp_path):
    sql = "SELECT '{{limit}}' FROM timeline t WHERE {{filters(t)}}"
    query = load(write(tmp_path / "q.sql", sql))[0]["q"]
    assert query.sql.startswith("SELECT '{{limit}}' FROM")
    assert list(query.parameters) == [
        "since",
        "until",
        "project",
        "runtime",
        "origin",
        "tag",
        "starred",
        "tz",
    ]


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ("DELETE FROM _items", "can only read"),
        ("WITH x AS (SELECT 1) DELETE FROM _items", "can only read"),
        ("WITH x AS (SELECT 1) UPDATE sqlite_master SET sql = ''", "can only read"),
        ("ATTACH 'other.db' AS other", "can only read"),
        ("VACUUM INTO (SELECT 'copy.db')", "can only read"),
        ("PRAGMA table_info(items)", "can only read"),
        ("SELECT * FROM pragma_database_list", "can only read"),
        ("SELECT count(*) FROM pragma_database_list", "can only read"),
        ("SELECT load_extension('x')", "can only read"),
        ("SELECT 1; DELETE FROM _items", "one statement"),
        ("SELECT * FROM nowhere", "no such table: nowhere"),
        ("SELECT :_cookie_token", "cannot start with '_'"),
        ("SELECT @_cookie_token", "_cookie_token"),
        ("SELECT {{nothing}}", "no macro"),
        ("SELECT {{time}}", "takes 1"),
        ("{sql: SELECT 1, write: true}", "cannot set 'write'"),
        ("{sql: SELECT 1, description_html: <b>}", "cannot set 'description_html'"),
        ("{sql: SELECT 1, on_success_redirect: /}", "cannot set"),
        ("{sql: SELECT 1, allow: {id: root}}", "cannot set 'allow'"),
        ("{sql: [SELECT 1]}", "must be text"),
        ('{sql: SELECT 1, title: "\\ud800"}', "not valid Unicode"),
        ("{title: Nothing}", "no sql"),
    ],
)
def test_a_bad_query_is_named_and_the_rest_load(tmp_path, entry, reason):
    path = write(tmp_path / "pack.yml", f"queries:\n  bad: {entry}\n  good: SELECT 1\n")
    queries, (problem,) = load(path)
    assert list(queries) == ["good"]
    assert str(path) in problem and "'bad'" in problem and reason in problem


@pytest.mark.parametrize("name", ["timeline", "a/b", "<b>", "_items", "cost_by_model", "a.json"])
def test_a_name_that_cannot_be_had(tmp_path, name):
    queries, (problem,) = load(write(tmp_path / "pack.yml", f"'{name}': SELECT 1"))
    assert queries == {} and repr(name) in problem


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"queries:\n  a: [", "line 2"),
        (b"queries:\n  a: SELECT 1\n  a: SELECT 2", "given twice"),
        (b"- SELECT 1", "expected `queries:`"),
        (b"a: SELECT '\xe9'", "not UTF-8"),
        (b"a: " + b"[" * 5000, "not valid YAML"),
        (b"#" * (1 << 21), "at most 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_the_rest_load(tmp_path, content, reason):
    write(tmp_path / "pack" / "good.sql", "SELECT 1")
    (tmp_path / "pack" / "bad.yml").write_bytes(content)
    queries, (problem,) = load(tmp_path / "pack")
    assert list(queries) == ["good"] and "bad.yml" in problem and reason in problem


def test_a_missing_pack_is_named(tmp_path):
    (problem,) = load(tmp_path / "gone.yml")[1]
    assert "gone.yml" in problem


def test_the_users_folder_and_plugins_are_personal(tmp_path, user_folder):
    class Plugin:
        @pluggy.HookimplMarker("trace_index")
        def register_query_packs(self, register):
            register(write(tmp_path / "theirs.sql", "SELECT 2"))

    write(user_folder / "mine.sql", "SELECT 1")
    name = plugins().register(Plugin())
    try:
        queries, problems = load(user_folder)
        assert (list(queries), problems) == (["theirs", "mine"], [])
        assert load(personal=False) == ({}, [])
    finally:
        plugins().unregister(name=name)


def test_a_pack_entry_loads_as_it_was_written(tmp_path):
    sql = "SELECT 'a: #b  \n'  AS \"é\"\n\tFROM timeline -- :x\n  WHERE role = :role"
    queries, problems = load(write(tmp_path / "pack.yml", pack_entry("shared", sql)))
    assert (queries["shared"].sql, problems) == (sql, [])
