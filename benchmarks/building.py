"""Cold and idle builds, size, memory, `verify` and `snapshot`."""

from .measure import Corpus, duration, empty, heading, medians, peak_megabytes, race, row, seconds


def cold_build(corpus: Corpus) -> float:
    empty(corpus.index.parent)
    return seconds(corpus.ours("build", corpus.home))


def cold_sync(corpus: Corpus) -> float:
    empty(corpus.peer_data)
    return seconds(corpus.peer("sync"))


def measure_building(corpus: Corpus) -> float:
    """Leaves both tools' indexes built, and returns the seconds of our cold build."""
    heading(f"Building: {corpus.name}, {corpus.bytes / 1e6:,.0f} MB")
    build, sync = corpus.ours("build", corpus.home), corpus.peer("sync")
    # The runs that measure memory come first, and warm the file cache for the timed ones.
    memory, peer_memory = peak_megabytes(build), peak_megabytes(sync)
    cold, peer_cold = medians(corpus.runs, lambda: cold_build(corpus), lambda: cold_sync(corpus))
    race("Cold build", cold, peer_cold)
    row(
        "Cold build, for each MB",
        duration(cold / corpus.bytes * 1e6),
        f"agentsview {duration(peer_cold / corpus.bytes * 1e6)}",
    )
    race("Build with nothing to do", *medians(5, lambda: seconds(build), lambda: seconds(sync)))
    row("Peak memory", f"{memory:.0f} MB", f"agentsview {peer_memory:.0f} MB")
    peer_size = sum(path.stat().st_size for path in corpus.peer_data.glob("*.db*"))
    row(
        "Index, share of the traces",
        f"{corpus.index.stat().st_size / corpus.bytes:.2f}",
        f"agentsview {peer_size / corpus.bytes:.2f}",
    )
    row(
        "Archive, share of the traces",
        f"{corpus.index.with_name('traces.db.archive').stat().st_size / corpus.bytes:.2f}",
    )
    race("`verify`", *medians(3, lambda: seconds(corpus.ours("verify"))), cold, "cold build")
    return cold


def measure_snapshot(corpus: Corpus, cold: float) -> None:
    heading(f"Publishing: {corpus.name}")
    target = corpus.scratch / "snapshot"
    snapshot = corpus.ours("snapshot", target, "--all")
    memory = peak_megabytes(snapshot)  # this run also fills the scanner's cache of compiled rules
    empty(target)
    taken = seconds(snapshot)
    empty(target)
    row(
        "`snapshot --all`", duration(taken), f"cold build {duration(cold)}", f"{taken / cold:.1f} cold builds"
    )
    row("Peak memory", f"{memory:.0f} MB")
