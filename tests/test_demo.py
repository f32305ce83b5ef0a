"""The demo shows everything, and is understood whole."""

from collections import Counter

import pytest

from datasette_trace_index.adapters.reader import project_file
from datasette_trace_index.demo import DEMO_TRACES
from datasette_trace_index.model.semantic import SHAPES
from tests.support import Index


@pytest.fixture
def demo(demo_index):
    return Index(demo_index)


def test_every_role_appears_and_one_item_is_unknown(demo):
    roles = Counter(demo.column("SELECT role FROM timeline"))
    assert set(roles) == set(SHAPES)
    assert roles["runtime.unknown"] == 1


def test_every_record_is_understood():
    traces = [project_file(str(path)) for path in DEMO_TRACES.rglob("*.jsonl")]
    assert [facts.unknown + facts.damaged for facts in traces] == [[]] * 8


def test_all_runtimes_work_on_one_project_at_known_prices(demo):
    assert set(demo.column("SELECT runtime FROM model_calls")) == {
        folder.name for folder in DEMO_TRACES.iterdir()
    }
    assert demo.column("SELECT DISTINCT working_directory FROM sessions") == ["/home/dev/tidepool"]
    assert demo.rows("SELECT model FROM model_calls WHERE cost_usd IS NULL") == []
    assert all(session["name"] for session in demo.sessions().values())


@pytest.mark.parametrize(
    "rows",
    [
        "sessions WHERE json_extract(forked_from, '$.session_id')",
        "sessions WHERE json_extract(delegated_from, '$.session_id')",
        "loops WHERE json_extract(\"end\", '$.outcome') = 'interrupted'",
        "items WHERE inherited",
        "items WHERE abandoned",
        "items WHERE json_extract(semantic, '$.value.has_images')",
        "shell_commands WHERE failed",
        "file_touches WHERE action = 'edit'",
        "timeline WHERE tool_name = 'apply_patch'",
        "timeline WHERE tool_name = 'TodoWrite'",
        "timeline WHERE instr(text, char(27) || '[31m')",
        "timeline WHERE instr(text, '```python')",
        "timeline WHERE instr(text, '満潮')",
    ],
)
def test_it_shows(demo, rows):
    assert demo.value(f"SELECT count(*) FROM {rows}") > 0


def test_it_is_small_and_has_no_name_that_a_wheel_would_leave_out():
    files = [path for path in DEMO_TRACES.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 150_000
    assert {path.suffix for path in files} == {".json", ".jsonl"}
    assert not list(DEMO_TRACES.rglob(".*"))
