"""No adapter claims another's files, whichever line comes first and whichever adapter is asked first."""

import json

import pytest

from datasette_trace_index.adapters.registry import adapters
from datasette_trace_index.demo import DEMO_TRACES
from datasette_trace_index.sources.discovery import discover
from datasette_trace_index.sources.framing import DocumentFramer, LineFramer, frames
from datasette_trace_index.sources.places import kinds_of_store
from datasette_trace_index.sources.records import records
from tests.adapters.runtimes import atif_documents as atif
from tests.adapters.runtimes import cline_samples, cursor_samples, opencode_samples, vscode_samples
from tests.adapters.runtimes import droid_lines as droid
from tests.adapters.runtimes import qwen_lines as qwen
from tests.support import Index, write_jsonl

NOT_TRACES = {
    "package.json": {"name": "a", "version": "1.0.0", "type": "module", "scripts": {"test": "jest"}},
    "settings.json": {"editor.fontSize": 14, "chat.agent.enabled": True},
    "workflow.json": {"schema_version": "1.0", "session_id": "s", "steps": [{"source": "user"}]},
    "collection.json": {"version": 3, "requests": [{"requestId": "r", "url": "/a"}]},
    "patch.jsonl": {"kind": 0, "v": {"requests": []}},
    "chat.jsonl": {"role": "user", "message": {"content": [{"type": "text", "text": "Hello"}]}},
    "tuning.jsonl": {"messages": [{"role": "user", "content": "Hello"}]},
    "chart.json": {"data": {"id": "a"}, "bubbles": [{"x": 1}]},
    "table.json": [{"id": number, "type": "user", "text": "a"} for number in range(2000)],
}
# Folders of Runtimes that have no adapter.
NOT_READ = (".kimi-code", ".kiro", ".local/share/amp", ".local/share/goose", "projects")


def built_in_adapters():
    return {name: kind for name, kind in adapters().items() if kind.__module__.startswith("datasette_")}


def claimants(path):
    built_in = built_in_adapters()
    if stores := discover([path], built_in).stores:
        return {
            runtime
            for runtime, adapter in built_in.items()
            for store in stores
            for kind in kinds_of_store(store, adapter)
            if kind.read(store, lambda opened: opened.is_mine() and opened.sessions())
        }
    with path.open("rb") as stream:
        framer = DocumentFramer() if path.suffix == ".json" else LineFramer()
        values = [value for _, value in records(frames(stream, framer)) if isinstance(value, dict)]
    return {
        runtime
        for runtime, adapter in built_in.items()
        if any(adapter.identify(value, str(path)) for value in values)
    }


def write_samples(folder):
    lines = qwen.lines(qwen.user("a"), qwen.system("rewind"), qwen.reply("b"), qwen.result("glob", {}))
    turn = droid.numbered(droid.user("a"), droid.reply("b"), droid.outcome("completed"))
    samples = {
        write_jsonl(folder / "s.jsonl", lines): "qwen",
        write_jsonl(folder / f"{droid.MAIN}.jsonl", [droid.header(), *turn]): "droid",
        write_jsonl(folder / "trajectory.json", [atif.trajectory(atif.user("a"), atif.agent("b"))]): "atif",
    }
    for module in (cline_samples, cursor_samples, opencode_samples, vscode_samples):
        samples |= module.write_samples(folder)
    return samples | {path: demo.name for demo in DEMO_TRACES.iterdir() for path in demo.rglob("*.jsonl")}


def test_each_sample_has_one_claimant(tmp_path):
    samples = write_samples(tmp_path)
    assert set(samples.values()) == set(built_in_adapters())
    assert {path: claimants(path) for path in samples} == {path: {name} for path, name in samples.items()}


@pytest.mark.parametrize("name", NOT_TRACES)
def test_ordinary_json_has_none(tmp_path, name):
    (tmp_path / name).write_text(json.dumps(NOT_TRACES[name]))
    assert claimants(tmp_path / name) == set()


def test_real_traces_of_other_runtimes_give_no_session(more_traces, tmp_path):
    index = Index(tmp_path / "traces.db").build(*(more_traces / name for name in NOT_READ), archive=False)
    assert index.rows("SELECT runtime FROM sources") == []
