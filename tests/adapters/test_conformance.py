"""Every adapter passes the conformance check, and broken ones do not."""

import json

import pytest

from datasette_trace_index.adapters.adapter import Adapter
from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.registry import adapters
from datasette_trace_index.demo import DEMO_TRACES
from datasette_trace_index.sources.recognition import NotATrace, recognise

# The other adapters are checked on the traces of their own tests.
IN_THE_DEMO = sorted(folder.name for folder in DEMO_TRACES.iterdir())


@pytest.mark.parametrize("runtime", IN_THE_DEMO)
def test_built_in_adapters_conform_on_the_demo(runtime):
    assert (
        check_adapter(adapters()[runtime], sorted((DEMO_TRACES / runtime).rglob("*.jsonl")), mutations=150)
        == []
    )


@pytest.fixture(scope="module")
def real_samples(real_traces):
    by_runtime = {}
    for path in sorted(real_traces.rglob("*.json*")):
        try:
            by_runtime.setdefault(recognise(str(path), adapters()).runtime, []).append(path)
        except NotATrace:
            continue
    return by_runtime


@pytest.mark.parametrize("runtime", IN_THE_DEMO)
def test_built_in_adapters_conform_on_real_traces(runtime, real_samples):
    assert check_adapter(adapters()[runtime], real_samples[runtime], mutations=3) == []


class Sound(Adapter):
    runtime = "toy"
    title = "Toy"

    @classmethod
    def identify(cls, record, path):
        return "one" if "toy" in record else None

    def push(self, record, out):
        out.enter("one")
        out.open_loop()
        self.finish(out.add("agent.commentary", str(record.get("toy"))), record, out)

    def finish(self, item, record, out):
        out.end_loop("completed", item)


class Blind(Sound):
    @classmethod
    def identify(cls, record, path):
        return None


class Misnamed(Sound):
    @classmethod
    def identify(cls, record, path):
        return "another"


class Raising(Sound):
    def finish(self, item, record, out):
        out.add("tool.output", exit_code="zero")


class Forgetful(Sound, dict=True):
    def finish(self, item, record, out):
        self.seen = getattr(self, "seen", 0) + 1
        out.add("runtime.notice", str(self.seen))


class Trusting(Sound):
    last: str = ""

    def finish(self, item, record, out):
        self.last = record["toy"]


class Hasty(Sound):
    def finish(self, item, record, out):
        out.amend(item, "agent.final_answer")


class Dangling(Sound):
    def finish(self, item, record, out):
        out.witness(item + 7)


class Mispairing(Sound):
    def finish(self, item, record, out):
        out.add("tool.output", call=item)


class Overciting(Sound):
    def finish(self, item, record, out):
        out.witness(item, 99)


@pytest.fixture
def check(tmp_path, monkeypatch):
    sample = tmp_path / "toy.jsonl"
    sample.write_text("".join(json.dumps({"toy": word}) + "\n" for word in "abc"), encoding="utf-8")

    def check(adapter):
        monkeypatch.setitem(adapters(), "toy", adapter)
        return check_adapter(adapter, [sample])

    return check


def test_a_sound_adapter_passes(check):
    assert check(Sound) == []


@pytest.mark.parametrize(
    ("adapter", "fault"),
    [
        (Blind, "not recognised"),
        (Misnamed, "was never entered"),
        (Raising, "Record 0 raised an exception"),
        (Forgetful, "resuming gives other sessions, items"),
        (Trusting, "at /toy: its state or facts cannot be saved"),
        (Hasty, "not the answer that ended its Loop"),
        (Dangling, "no Item's handle"),
        (Mispairing, "no call"),
        (Overciting, "a Record that does not exist"),
    ],
)
def test_a_broken_adapter_fails(check, adapter, fault):
    assert fault in check(adapter)[0]


def test_nothing_passes_unchecked():
    assert "not registered" in check_adapter(Sound, [])[0]
    assert check_adapter(adapters()["gemini"], []) == ["no sample files were given"]
