import sqlite3
from contextlib import closing

import pytest

from datasette_trace_index.queries import builtin_queries, catalog


@pytest.fixture
def ask(index):
    """`ask("name", "column other", parameter="x")`: tuples, from a connection with nothing of ours in it."""

    def ask(name, columns=None, **given):
        (query,) = (query for query in builtin_queries() if query.name == name)
        assert set(given) <= set(query.parameters)
        with closing(sqlite3.connect(index.path)) as db:
            db.row_factory = sqlite3.Row
            rows = db.execute(query.sql, dict.fromkeys(query.parameters, "") | given).fetchall()
        return [tuple(row[column] for column in columns.split()) if columns else tuple(row) for row in rows]

    return ask


@pytest.fixture
def given(index, folder):
    """Index these Traces."""

    def given(*traces):
        for trace in traces:
            trace.write(folder)
        return index.build(folder)

    return given


@pytest.fixture(autouse=True)
def user_folder(tmp_path, monkeypatch):
    """Each test has a folder of saved queries to itself."""
    path = tmp_path / "config" / "queries"
    monkeypatch.setattr(catalog, "user_folder", lambda: path)
    return path
