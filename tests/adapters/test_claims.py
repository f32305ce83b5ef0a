"""No adapter claims another's files, whichever line comes first and whichever adapter is asked first."""

import json

from datasette_trace_index.adapters.registry import BUILT_IN, adapters
from datasette_trace_index.demo import DEMO_TRACES
from tests.adapters.runtimes import droid_lines as droid
from tests.adapters.runtimes import qwen_lines as qwen
from tests.support import write_jsonl


def claimants(path):
    records = [json.loads(line) for line in path.read_bytes().splitlines()]
    return {
        runtime
        for runtime, adapter in adapters().items()
        if runtime in BUILT_IN and any(adapter.identify(record, str(path)) for record in records)
    }


def test_the_demo_traces_have_one_claimant():
    paths = {path: folder.name for folder in DEMO_TRACES.iterdir() for path in folder.rglob("*.jsonl")}
    assert {path: claimants(path) for path in paths} == {path: {runtime} for path, runtime in paths.items()}


def test_qwen_is_not_taken_for_claude(tmp_path):
    lines = qwen.lines(qwen.user("a"), qwen.system("rewind"), qwen.reply("b"), qwen.result("glob", {}))
    assert claimants(write_jsonl(tmp_path / "s.jsonl", lines)) == {"qwen"}


def test_droid_is_not_taken_for_pi(tmp_path):
    lines = [droid.header(), *droid.numbered(droid.user("a"), droid.reply("b"), droid.outcome("completed"))]
    assert claimants(write_jsonl(tmp_path / f"{droid.MAIN}.jsonl", lines)) == {"droid"}
