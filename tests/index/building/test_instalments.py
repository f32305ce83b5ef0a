"""A large Source is written while a worker still reads it."""

import pytest

from datasette_trace_index.index.building.instalments import INSTALMENTS_FROM_BYTES
from datasette_trace_index.index.building.writer import Writer
from tests.support import Index, cold_facts
from tests.traces import Trace


@pytest.fixture(scope="module")
def large():
    trace = Trace()
    for number in range(12):
        trace.ask(f"step {number}").shell(f"make {number}", f"built {number}" + " " * 800_000).answer("done")
    assert len(trace.bytes) > INSTALMENTS_FROM_BYTES
    return trace


def test_instalments_give_the_facts_and_bytes_of_one_reading(tmp_path, large):
    path = large.write(tmp_path / "home")
    index = Index(tmp_path / "traces.db").build(tmp_path / "home", workers=1)
    assert index.value("SELECT revision FROM _sources") > 2
    assert (index.report.files, index.report.records) == ({"new": 1}, len(large.lines))
    assert index.facts() == cold_facts(tmp_path, tmp_path / "home", workers=0)
    assert index.build(tmp_path / "home").report.files == {"unchanged": 1}
    path.unlink()
    assert index.run("verify").exit_code == 0


def test_copies_that_are_read_at_the_same_time_are_one_source(tmp_path, large):
    large.write(tmp_path / "home" / "a")
    large.write(tmp_path / "home" / "b")
    large.fork("s1").ask("more").write(tmp_path / "home" / "c")
    index = Index(tmp_path / "traces.db").build(tmp_path / "home", workers=3)
    assert index.facts() == cold_facts(tmp_path, tmp_path / "home" / "c", workers=0)
    assert index.run("verify").exit_code == 0


def test_a_build_that_stops_between_instalments_keeps_them_and_the_next_goes_on(tmp_path, large, monkeypatch):
    large.write(tmp_path / "home")
    index, apply = Index(tmp_path / "traces.db"), Writer.apply

    def stop_after_the_second(writer, result, spool):
        apply(writer, result, spool)
        if result.earlier:
            writer.commit()
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Writer, "apply", stop_after_the_second)
        index.build(tmp_path / "home", workers=1)
    ids = index.ids()
    assert 0 < index.value("SELECT count(*) FROM records") < len(large.lines)
    assert index.run("verify").exit_code == 0
    assert index.build(tmp_path / "home").report.files == {"grown": 1}
    assert index.facts() == cold_facts(tmp_path, tmp_path / "home", workers=0)
    assert ids.items() <= index.ids().items()
