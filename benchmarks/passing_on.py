"""The commands that go through a whole index, each against a cold build."""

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
)


def measure_passing_on(corpus: Corpus) -> None:
    heading(f"Checking, publishing and merging: {corpus}")
    (cold,) = medians(3, lambda: cold_build(corpus))
    made = corpus.scratch / "made"

    def timed(figure: str, command: Command) -> None:
        taken = seconds(command)
        row(figure, duration(taken), f"cold build {duration(cold)}", f"{taken / cold:.1f} cold builds")

    empty(made)
    made.mkdir()
    timed("`verify`", corpus.ours("verify"))
    # This run also fills the scanner's cache of compiled rules.
    memory = peak_megabytes(corpus.ours("snapshot", made / "first", "--all"))
    timed("`snapshot --all`", corpus.ours("snapshot", made / "snapshot", "--all"))
    row("Its peak memory", f"{memory:.0f} MB")
    for kind in ("parquet", "atif"):
        timed(f"`export --all` as {kind}", corpus.ours("export", made / kind, "--all", "--format", kind))
    for kind, path in {"an archive": corpus.archive, "a snapshot": made / "snapshot"}.items():
        merge = [TRACE_INDEX, "build", path, "--origin", "other", "--db", made / kind / "traces.db"]
        timed(f"A build from {kind}", merge)
        timed("The same, with nothing new", merge)
    empty(made)
