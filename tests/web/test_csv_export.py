import csv
import io
import sqlite3
from contextlib import closing
from urllib.parse import urlencode

import pytest

from tests.traces import Trace
from tests.web.client import IS_DATASETTE_1, Site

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


def test_a_querys_csv_has_every_row(index, folder):
    trace = Trace()
    for number in range(130):
        trace.ask(f"={number}").answer("done")
    site = Site(
        index.build(trace.write(folder)).path, settings={"max_returned_rows": 20, "default_page_size": 10}
    )
    sql = "/-/query.csv" if IS_DATASETTE_1 else ".csv"
    for path, rows in {
        "/daily_log.csv": 130,
        "/daily_log.csv?limit=50": 50,
        f"{sql}?sql=SELECT 1, 2, text FROM timeline WHERE role = :role&role=human.request": 130,
    }.items():
        _, *found = csv.reader(io.StringIO(site.get(path).text))
        assert (len(found), {row[2][:2] for row in found}) == (rows, {"'="})


def test_a_csv_that_cannot_be_whole_is_refused(demo_index):
    site = Site(demo_index, settings={"max_csv_mb": 1})
    sql = "SELECT hex(zeroblob(100)) FROM records a, records b"
    response = site.get(f"{'/-/query' * IS_DATASETTE_1}.csv?sql={sql}")
    assert (response.status_code, "max_csv_mb" in response.text) == (400, True)


@pytest.mark.skipif(not IS_DATASETTE_1, reason="Datasette 0.65 has no TSV")
@pytest.mark.parametrize(
    "path", ["/timeline.tsv?_stream=1&_dl=1", "/-/query.tsv?sql=SELECT 1, text FROM timeline"]
)
def test_tsv_is_whole_and_has_no_formula(index, folder, path):
    trace = Trace()
    for text in TEXTS:
        trace.ask(text)
    site = Site(
        index.build(trace.write(folder)).path, settings={"max_returned_rows": 2, "default_page_size": 2}
    )
    rows = csv.DictReader(io.StringIO(site.get(path).text), delimiter="\t")
    assert [row["text"] for row in rows] == [f"'{TEXTS[0]}", "'@SUM(1)", *TEXTS[2:]]
