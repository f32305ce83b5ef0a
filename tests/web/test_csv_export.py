import csv
import io
import sqlite3
from contextlib import closing
from urllib.parse import urlencode

import pytest

from tests.traces import Trace
from tests.web.client import Site

TEXTS = ['=HYPERLINK("a","b")', "@SUM(1)", "-12.5", 'plain, "quoted",=not a cell\n=nor this']


@pytest.mark.parametrize(
    "path",
    [
        "/timeline.csv?_col=text",
        "/timeline.csv?_col=text&_stream=on&_dl=1",
        ".csv?" + urlencode({"sql": "SELECT text FROM timeline"}),
    ],
)
def test_formulas_stay_text_in_datasettes_own_export(index, folder, path):
    trace = Trace()
    for text in TEXTS:
        trace.ask(text)
    rows = csv.DictReader(io.StringIO(Site(index.build(trace.write(folder)).path).get(path).text))
    assert [row["text"] for row in rows] == [f"'{TEXTS[0]}", "'@SUM(1)", *TEXTS[2:]]


def test_another_databases_export_is_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as db, db:
        db.execute("CREATE TABLE sheet AS SELECT '=1+1' AS formula")
    assert Site(tmp_path / "other.db").get("/sheet.csv").text.split() == ["rowid,formula", "1,=1+1"]
