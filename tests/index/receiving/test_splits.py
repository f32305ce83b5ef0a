"""However traces are spread over origins, and however each origin's arrive, the totals are those of one build."""

import os
import shutil

import pytest

from datasette_trace_index.demo import DEMO_TRACES
from tests.support import Index
from tests.traces import Trace

from .splits import merged_split, totals, units_of

SEEDS = int(os.environ.get("TRACE_INDEX_TEST_SPLITS", "0"))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The demo and a family of forks, in a folder; and one build of it."""
    work = tmp_path_factory.mktemp("whole").resolve()
    home = shutil.copytree(DEMO_TRACES, work / "home")
    parent = Trace("parent").ask("plan it").shell("make", "no", exit_code=2).answer("planned")
    fork = parent.fork("fork").ask("another way").answer("done")
    for trace in parent.ask("go on").answer("gone on"), fork, fork.fork("last").ask("again").answer("again"):
        trace.write(home / "forks")
    return home, Index(work / "traces.db").build(home)


@pytest.mark.parametrize("seed", range(SEEDS or 3))
def test_any_split_gives_the_totals_of_one_build(whole, seed, tmp_path):
    home, one = whole
    merged = merged_split(home, units_of(one), seed, tmp_path)
    assert totals(merged) == totals(one)
    assert merged.broken_invariants() == []


@pytest.mark.parametrize("seed", range(SEEDS or 1))
def test_so_does_any_split_of_real_traces(real_traces, real_index, seed, tmp_path):
    one = Index(real_index)
    assert totals(merged_split(real_traces, units_of(one), seed, tmp_path)) == totals(one)
