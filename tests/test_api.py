"""`TraceIndex`, as a program uses it."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from datasette_trace_index import NotFound, TraceIndex, TraceIndexError
from datasette_trace_index.demo import DEMO_TRACES
from tests.traces import Trace

MANUAL = Path(__file__).parents[1] / "docs" / "python.md"


@pytest.fixture
def traces(index, folder):
    Trace("s1").ask("fix the walrus").shell("make", "x" * 500).answer("fixed").write(folder)
    Trace("s2", cwd="/srv/shop", start="2026-04-02T09:00:00").ask("feed the walrus").answer("fed").write(
        folder
    )
    with TraceIndex(index.path) as traces:
        assert traces.build(folder, max_text_bytes=100).sessions == 2
        yield traces


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    shutil.copytree(DEMO_TRACES, tmp_path / "box")
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL):
        exec(example, names)
        assert capsys.readouterr().out.strip() not in ("", "[]"), example
    assert "tide" in names["hit"].snippet.lower()


def test_the_manual_names_every_method_for_users():
    for_our_own_clients = {
        "blame_commits",
        "blame_file",
        "close",
        "evidence",
        "filters",
        "for_visitor",
        "opens_traces",
        "session_list",
    }
    public = {name for name in vars(TraceIndex) if not name.startswith("_")} - for_our_own_clients
    assert [name for name in public if f"{name}(" not in MANUAL.read_text(encoding="utf-8")] == []


def test_a_hit_leads_to_its_session_and_item(traces):
    (hit,) = traces.search("walrus", project=Path("/srv/shop"))
    assert hit.session == traces.session("s2") == traces.session(hit.session.session_id)
    assert traces.item(hit.item_id).text == "feed the walrus"
    assert traces.search("walrus", exclude_session=hit.session)[0].session.native_id == "s1"


def test_an_item_has_the_text_of_the_timeline(demo_index):
    with TraceIndex(demo_index) as traces:
        items = [item for session in traces.sessions(housekeeping=True) for item in traces.items(session)]
        rows = traces.query("SELECT item_id, role, text FROM timeline")
    assert sorted((item.item_id, item.role, item.text) for item in items) == sorted(
        tuple(row.values()) for row in rows
    )


def test_a_whole_item_goes_past_the_bound(traces):
    output = next(item for item in traces.items("s1") if item.role == "tool.output")
    assert (output.text, traces.item(output.item_id, whole=True).text) == ("x" * 100, "x" * 500)


def test_a_query_gives_every_row_and_cannot_write(traces):
    many = "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < :last) SELECT i FROM n {{limit}}"
    assert (len(traces.query(many, last=500)), traces.query(many, last=9, limit=1)) == (500, [{"i": 1}])
    with pytest.raises(TraceIndexError, match="can only read"):
        traces.query("DELETE FROM _items")
    with pytest.raises(TraceIndexError, match="no parameter sinse"):
        traces.query("cost_by_project", sinse="7d")


def test_a_record_is_checked_when_it_is_asked_for(traces, folder):
    record_id = traces.items("s2")[0].record_ids[0]
    first_line = (folder / "s2.jsonl").read_bytes().splitlines()[0]
    assert (traces.record(record_id).status, traces.record(record_id).data) == ("verified", first_line)
    (folder / "s2.jsonl").unlink()
    assert (traces.record(record_id).status, traces.record(record_id).data) == ("source_missing", first_line)


def test_it_sees_what_a_later_build_adds(traces, folder):
    assert len(traces.sessions()) == 2
    Trace("s3", start="2026-05-02T09:00:00").ask("more").write(folder)
    TraceIndex(traces.path).build(folder)
    assert [session.native_id for session in traces.sessions()] == ["s3", "s2", "s1"]


def test_reading_creates_no_index(tmp_path):
    with pytest.raises(NotFound, match="no index"), TraceIndex(tmp_path / "absent.db") as traces:
        traces.sessions()
    assert list(tmp_path.iterdir()) == []


def test_importing_the_package_does_not_import_the_library():
    code = "import sys, datasette_trace_index; print('sqlite3' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_session_that_has_been_forgotten_takes_no_mark(index, folder):
    with TraceIndex(index.build(Trace().ask("hi").write(folder)).path) as traces:
        session = traces.session("s1")
        traces.forget(session)
        with pytest.raises(TraceIndexError, match="no Session"):
            traces.mark(session, star=True)
