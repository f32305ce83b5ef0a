"""Naming a file to SQLite."""

import sqlite3
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from datasette_trace_index.files import sqlite_uri


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PurePosixPath("/a b/#1?.db"), "file:///a%20b/%231%3F.db"),
        (PureWindowsPath(r"C:\Users\x.db"), "file:///C:/Users/x.db"),
        (PureWindowsPath(r"\\server\share\x.db"), "file:////server/share/x.db"),
    ],
)
def test_a_uri_never_names_a_host(path, uri):
    assert sqlite_uri(path) == uri


def test_sqlite_opens_the_file_that_was_named(tmp_path):
    with closing(sqlite3.connect(sqlite_uri(tmp_path / "é #50%.db"), uri=True)) as db:
        db.execute("CREATE TABLE t (x)")
    assert (tmp_path / "é #50%.db").exists()
