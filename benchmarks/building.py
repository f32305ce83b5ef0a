"""Cold and idle builds, size and memory, beside agentsview."""

import gc
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any
from unittest import mock

from datasette_trace_index.index.building.build import BuildOptions, build
from datasette_trace_index.index.building.ingest import Ingest

from .measure import Corpus, duration, empty, heading, medians, peak_megabytes, race, row, seconds


def cold_build(corpus: Corpus) -> float:
    empty(corpus.index.parent)
    return seconds(corpus.ours("build", corpus.home))


def cold_sync(corpus: Corpus) -> float:
    empty(corpus.peer_data)
    return seconds(corpus.peer("sync"))


def measure_building(corpus: Corpus, runs: int) -> None:
    heading(f"Building: {corpus}")
    ours, sync = corpus.ours("build", corpus.home), corpus.peer("sync")
    # These come first, and warm the file cache for the timed runs.
    row("The writer's share of the processor time", f"{_writers_share(corpus):.0%}")
    empty(corpus.index.parent)
    empty(corpus.peer_data)
    row("Peak memory", f"{peak_megabytes(ours):.0f} MB", f"agentsview {peak_megabytes(sync):.0f} MB")
    cold, peer_cold = medians(runs, lambda: cold_build(corpus), lambda: cold_sync(corpus))
    race("Cold build", cold, peer_cold)
    race("Build with nothing to do", *medians(9, lambda: seconds(ours), lambda: seconds(sync)))
    row("Cold build, for each MB", *(duration(each / corpus.bytes * 1e6) for each in (cold, peer_cold)))
    row(
        "Sessions found", _sessions(corpus.index), f"agentsview {_sessions(corpus.peer_data / 'sessions.db')}"
    )
    index, archive = (path.stat().st_size / corpus.bytes for path in (corpus.index, corpus.archive))
    peer = sum(path.stat().st_size for path in corpus.peer_data.glob("*.db*")) / corpus.bytes
    row("Index, share of the traces", f"{index:.2f}", f"agentsview {peer:.2f}")
    row("Archive, share of the traces", f"{archive:.2f}")
    row("Both", f"{index + archive:.2f}")


def _writers_share(corpus: Corpus) -> float:
    """Of a cold build in this process: all but the reading, which is what workers can take over."""
    reading, read = 0.0, Ingest.run

    def timed(*arguments: Any) -> object:
        nonlocal reading
        started = time.thread_time()
        result = read(*arguments)
        reading += time.thread_time() - started
        return result

    empty(corpus.index.parent)
    gc.disable()  # as the command does
    with mock.patch.object(Ingest, "run", timed):
        started = time.process_time()
        build(corpus.index, [corpus.home], BuildOptions(workers=0))
        whole = time.process_time() - started
    gc.enable()
    return 1 - reading / whole


def _sessions(database: Path) -> str:
    with closing(sqlite3.connect(database)) as db:
        return f"{db.execute('SELECT count(*) FROM sessions').fetchone()[0]:,}"
