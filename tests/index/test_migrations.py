"""The storage format: a released one always opens, an older one migrates, a newer one is refused."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlite_utils import Migrations

from datasette_trace_index.index import migrations
from datasette_trace_index.index.storage.database import FORMAT
from datasette_trace_index.index.storage.locations import migrated_copies
from datasette_trace_index.sources.streams import zstd
from tests.support import Index, cold_facts
from tests.traces import Trace
from tests.web.client import Site, with_token
from tests.web.pages.reader import Reader

# Each folder holds what that format's release made of the demo. The traces themselves are gone.
# From format 2 on, one Session has a star, a tag and a note.
FORMATS = Path(__file__).with_name("formats")
RELEASED = sorted(int(folder.name) for folder in FORMATS.iterdir())
older = pytest.mark.parametrize("released", [each for each in RELEASED if each < FORMAT], indirect=True)
with_marks = pytest.mark.parametrize("released", [each for each in RELEASED if each >= 2], indirect=True)
# All but the order of a table's columns, which no statement depends on.
SHAPE = """SELECT m.type, m.name, json_array(c.name, c.type, c."notnull", c.dflt_value, c.pk) AS member
           FROM sqlite_master m, pragma_table_info(m.name) c
           UNION SELECT m.type, m.name, json_array(i.name, i."unique", i.partial, c.seqno, c.name)
           FROM sqlite_master m, pragma_index_list(m.name) i, pragma_index_info(i.name) c
           UNION SELECT type, name, json_array(sql LIKE '%AUTOINCREMENT%', sql LIKE '%WITHOUT ROWID%') FROM sqlite_master"""


@pytest.fixture(params=RELEASED)
def released(request, tmp_path):
    """A folder with traces.db, its archive and snapshot.db."""
    folder = tmp_path / "released"
    folder.mkdir()
    for packed in (FORMATS / str(request.param)).iterdir():
        (folder / packed.stem).write_bytes(zstd.decompress(packed.read_bytes()))
    return folder


def test_each_format_has_its_files():
    assert list(range(1, FORMAT + 1)) == RELEASED


def test_a_released_index_and_archive_open_whole(released, tmp_path):
    index = Index(released / "traces.db")
    status = index.json("status")
    assert status["format"] == FORMAT
    assert status["counts"] == {"sources": 8, "records": 195, "sessions": 9, "loops": 16, "items": 134}
    assert (index.broken_invariants(), len(index.search("tide")) > 10) == ([], True)
    ids = index.ids()
    assert index.run("restore", tmp_path / "back").exit_code == 0
    assert index.build().run("mark", "6513270e", "--remove").exit_code == 0
    assert index.facts() == cold_facts(tmp_path, tmp_path / "back")
    assert ids.items() <= index.ids().items()


@with_marks
@pytest.mark.parametrize("name", ["traces.db", "traces.db.archive", "snapshot.db"])
def test_released_marks_are_kept(released, tmp_path, name):
    index = Index(released / name)
    if name == "traces.db.archive":
        index = Index(tmp_path / "other.db").build(released / name)
    marks = index.json("query", "SELECT kind, value FROM marks ORDER BY 1")
    assert [tuple(mark.values()) for mark in marks] == [
        ("note", "Kept for good."),
        ("star", ""),
        ("tag", "demo"),
    ]


@pytest.mark.parametrize("name", ["traces.db", "traces.db.archive"])
def test_a_migrated_file_has_the_schema_of_a_new_one(released, tmp_path, folder, name):
    for parent in (released, tmp_path):
        Index(parent / "traces.db").build(folder)
    assert Index(released / name).rows(SHAPE) == Index(tmp_path / name).rows(SHAPE)


def test_a_migration_gives_out_no_id_of_a_forgotten_source_again(released, folder):
    with closing(sqlite3.connect(released / "traces.db")) as db, db:
        db.execute("UPDATE sqlite_sequence SET seq = 50 WHERE name = '_sources'")
    index = Index(released / "traces.db").build(Trace().ask("hi").write(folder))
    assert index.value("SELECT max(source_id) FROM sources") == 51


def test_a_migrated_archive_keeps_its_counts_of_ids(released, folder):
    archive = released / "traces.db.archive"
    with closing(sqlite3.connect(archive)) as db, db:
        db.execute("DELETE FROM sqlite_sequence")
        db.execute("INSERT INTO sqlite_sequence VALUES ('sides', 40), ('versions', 50)")
    Index(released / "traces.db").build(Trace().ask("hi").write(folder))
    assert Index(archive).value("SELECT max(version_id) FROM versions") == 51
    assert Index(archive).value("SELECT seq FROM sqlite_sequence WHERE name = 'sides'") == 40


def test_a_released_snapshot_opens_whole_and_is_left_as_it_was(released):
    snapshot = Index(released / "snapshot.db")
    before = snapshot.path.read_bytes()
    texts = "SELECT item_id, session_id, role, text FROM timeline ORDER BY 1"
    assert snapshot.json("query", texts) == snapshot.rows(texts)
    listed = snapshot.json("sessions", "--housekeeping")
    assert {each["native_id"]: each["name"] for each in listed} == {
        native_id: each["name"] for native_id, each in snapshot.sessions().items()
    }
    assert snapshot.json("search", "tide")
    assert snapshot.path.read_bytes() == before


@pytest.mark.parametrize("name", ["traces.db", "snapshot.db"])
def test_datasette_serves_a_released_file(released, name):
    assert len(Reader(released / name).json(".json?housekeeping=1")["sessions"]) == 9


def test_serve_opens_a_released_snapshot(released):
    page = with_token(
        Index(released / "snapshot.db"), "GET", "/-/traces.json?housekeeping=1", is_snapshot=True
    )
    assert len(page.json()["sessions"]) == 9


@older
def test_a_failed_migration_changes_nothing(released, monkeypatch):
    index, steps = Index(released / "traces.db"), Migrations("failing")
    before = index.rows("SELECT * FROM sqlite_master, pragma_user_version")
    steps(name="works")(lambda db: db["_sessions"].add_column("added", str))
    steps(name="fails")(lambda db: db.execute("no such statement"))
    monkeypatch.setitem(migrations.STEPS_TO, FORMAT, steps)
    assert index.run("status").exit_code == 1
    assert index.rows("SELECT * FROM sqlite_master, pragma_user_version") == before


@pytest.mark.parametrize("name", ["traces.db", "traces.db.archive"])
def test_a_newer_format_is_refused_and_left_alone(index, folder, name):
    path = index.build(Trace().ask("hi").write(folder)).path.with_name(name)
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    for command in (["build", folder], ["status"]):
        result = index.run(*command)
        assert (result.exit_code, "newer trace-index" in result.stderr, path.read_bytes()) == (
            1,
            True,
            before,
        )


@pytest.mark.parametrize("name", ["traces.db", "snapshot.db"])
def test_what_was_released_shows_its_diffs_with_no_build(released, demo_index, name):
    sql = "SELECT runtime, count(*), sum(added), sum(removed) FROM edits JOIN sessions USING (session_id) GROUP BY 1"
    index = Index(released / name)
    assert index.json("query", sql) == Index(demo_index).rows(sql)
    (edit,) = index.json("query", "SELECT min(item_id) AS item_id FROM edits WHERE removed")
    assert Reader(index.path).open(f"/item/{edit['item_id']}").select(".diff ins")


def test_forgetting_does_not_break_a_server_of_a_released_snapshot(released):
    site = Site(released / "snapshot.db")
    first = site.json("/-/traces.json")["sessions"][0]
    Index(released / "traces.db").run("forget", "--session", first["native_id"], "--yes")
    assert site.get("").status_code == 200


@older
def test_forgetting_leaves_no_migrated_copy(released):
    listed = Index(released / "snapshot.db").json("sessions")
    assert list(migrated_copies().rglob("snapshot.db"))
    Index(released / "traces.db").run("forget", "--session", listed[0]["native_id"], "--yes")
    assert not migrated_copies().exists()
