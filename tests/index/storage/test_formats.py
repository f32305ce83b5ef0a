"""The storage format: a released one always opens, an older one migrates, a newer one is refused."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import zstandard

from datasette_trace_index.index.storage import migrations
from tests.support import cold_facts
from tests.traces import Trace

RELEASED = Path(__file__).with_name("formats")


def test_an_older_index_migrates_when_it_is_read(index, folder, monkeypatch):
    facts = index.build(Trace().ask("hi").write(folder)).facts()
    monkeypatch.setattr(
        migrations, "STEPS", [*migrations.STEPS, lambda db: db["_sessions"].add_column("added", str)]
    )
    assert index.json("status")["format"] == migrations.current_format()
    assert (index.column("SELECT added FROM _sessions"), index.facts()) == ([None], facts)


def test_a_failed_migration_changes_nothing(index, folder, monkeypatch):
    before = index.build(Trace().ask("hi").write(folder)).rows(
        "SELECT * FROM sqlite_master, pragma_user_version"
    )
    steps = [lambda db: db["_sessions"].add_column("added", str), lambda db: db.execute("no such statement")]
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, *steps])
    assert index.run("build", folder).exit_code == 1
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


@pytest.mark.parametrize("released", sorted(RELEASED.iterdir()), ids=lambda folder: folder.name)
def test_a_released_index_and_archive_open_whole(index, tmp_path, released):
    """Each folder holds what that format's release made of the demo. The traces themselves are gone."""
    index.path.parent.mkdir()
    for packed in released.iterdir():
        index.path.with_name(packed.stem).write_bytes(zstandard.decompress(packed.read_bytes()))
    counts = index.json("status")["counts"]
    assert counts == {"sources": 8, "records": 195, "sessions": 9, "loops": 16, "items": 134}
    assert (index.broken_invariants(), len(index.search("tide")) > 10) == ([], True)
    ids = index.ids()
    assert index.run("restore", tmp_path / "back").exit_code == 0
    assert index.build(rebuild=True).facts() == cold_facts(tmp_path, tmp_path / "back")
    assert ids.items() <= index.ids().items()
