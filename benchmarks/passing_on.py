"""The commands that go through a whole index, each taking turns with what it is compared to."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from .building import cold_build
from .measure import (
    TRACE_INDEX,
    Command,
    Corpus,
    duration,
    empty,
    heading,
    medians,
    peak_megabytes,
    row,
    seconds,
    share,
)


def measure_passing_on(corpus: Corpus, runs: int) -> None:
    heading(f"Checking, publishing and merging: {corpus}")
    made = corpus.scratch / "made"

    def afresh(command: Command, result: Path) -> float:
        empty(result)
        return seconds(command)

    def beside(figure: str, command: Command, result: Path, other: Callable[[], float], name: str) -> None:
        taken, others = medians(runs, lambda: afresh(command, result), other)
        share(figure, taken, others, name)

    cold = partial(cold_build, corpus)
    cold()
    empty(made)
    made.mkdir()
    beside("`verify`", corpus.ours("verify"), made / "nothing", cold, "cold build")
    snapshot = corpus.ours("snapshot", made / "snapshot", "--all")
    # This run also fills the scanner's cache of compiled rules.
    row("A snapshot's peak memory", f"{peak_megabytes(snapshot):.0f} MB")
    beside("`snapshot --all`", snapshot, made / "snapshot", cold, "cold build")
    for kind in ("parquet", "atif"):
        export = corpus.ours("export", made / kind, "--all", "--format", kind)
        row(f"An export's peak memory, as {kind}", f"{peak_megabytes(export):.0f} MB")
        beside("Its time", export, made / kind, partial(afresh, snapshot, made / "snapshot"), "snapshot")
    for kind, path in {"an archive": corpus.archive, "a snapshot": made / "snapshot"}.items():
        merge = [TRACE_INDEX, "build", path, "--origin", "other", "--db", made / kind / "traces.db"]
        beside(f"A build from {kind}", merge, made / kind, cold, "cold build")
        row("The same, with nothing new", duration(seconds(merge)))
    empty(made)
