"""A column that the index gains cannot go into a snapshot unseen."""

import sqlite3

import pytest

from datasette_trace_index.index.publishing.columns import COPIED_TABLES, DERIVED_TABLES, LEFT_OUT_TABLES
from datasette_trace_index.index.storage.database import create_schema
from datasette_trace_index.index.storage.sql import column


@pytest.fixture(scope="module")
def schema():
    db = sqlite3.connect(":memory:", isolation_level=None)
    create_schema(db, journal_mode="OFF")
    yield db
    db.close()


def test_each_table_is_declared_once(schema):
    tables = column(schema, "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB '_*'")
    assert sorted([*COPIED_TABLES, *DERIVED_TABLES, *LEFT_OUT_TABLES]) == sorted(tables)


@pytest.mark.parametrize("table", COPIED_TABLES)
def test_each_column_is_declared_once_and_numbers_hold_no_text(schema, table):
    types = dict(schema.execute("SELECT name, type FROM pragma_table_info(?)", (table,)))
    assert sorted(COPIED_TABLES[table].declared) == sorted(types)
    assert {types[name] for name in COPIED_TABLES[table].numbers.split()} <= {"INTEGER", "REAL"}
