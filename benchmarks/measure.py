"""Timing commands and printing figures."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from subprocess import PIPE

import psutil

Command = Sequence[str | Path]
TRACE_INDEX = Path(sys.executable).with_name("trace-index")


@dataclass
class Corpus:
    """A folder of traces, and the scratch folder where both tools keep what they make of it."""

    name: str
    home: Path
    scratch: Path

    def __post_init__(self) -> None:
        sizes = [path.stat().st_size for path in self.home.rglob("*") if path.is_file()]
        self.files, self.bytes = len(sizes), sum(sizes)
        self.index = self.scratch / "ours" / "traces.db"
        self.archive = self.index.with_name("traces.db.archive")
        self.peer_data = self.scratch / "peer"

    def __str__(self) -> str:
        return f"{self.name} ({self.bytes / 1e6:,.0f} MB in {self.files:,} files)"

    def ours(self, *arguments: str | Path) -> Command:
        return [TRACE_INDEX, *arguments, "--db", self.index]

    def peer(self, *arguments: str) -> Command:
        """agentsview's own binary, so that the Python script that launches it is not counted."""
        settings = {"HOME": self.home, "AGENTSVIEW_DATA_DIR": self.peer_data, "AGENTSVIEW_NO_DAEMON": 1}
        settings |= {
            "AGENTSVIEW_TELEMETRY_ENABLED": 0,
            "AGENTSVIEW_DISABLE_UPDATE_CHECK": 1,
            "PATH": os.defpath,
        }
        binary = str(files("agentsview") / "bin" / "agentsview")
        return ["env", "-i", *(f"{name}={value}" for name, value in settings.items()), binary, *arguments]


@contextmanager
def isolated_scratch(module: str, kept: Path | None = None) -> Iterator[Path]:
    """Runs the module again where the network is only loopback, and gives it a folder that is also its home."""
    if not os.environ.get("BENCHMARK_IS_ISOLATED"):
        isolated = ["unshare", "--map-root-user", "--net", sys.executable, "-m", module, *sys.argv[1:]]
        sys.exit(subprocess.run(isolated, env=os.environ | {"BENCHMARK_IS_ISOLATED": "1"}).returncode)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with nullcontext(os.path.abspath(kept)) if kept else tempfile.TemporaryDirectory() as name:
        os.makedirs(name, exist_ok=True)
        # As after an ordinary install, which compiles the package once.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for variable in [
            variable for variable in os.environ if variable.startswith(("XDG_", "TRACE_INDEX_"))
        ]:
            del os.environ[variable]
        os.environ["HOME"] = name
        yield Path(name)


def seconds(command: Command, timeout: float | None = None) -> float:
    started = time.perf_counter()
    # With a timeout Python polls, up to 50 ms late, so only long runs are given one.
    subprocess.run(command, check=True, timeout=timeout, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - started


@contextmanager
def running(command: Command) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def empty(folder: Path) -> None:
    """Remove a tool's output, and let the disk catch up so that the next run does not pay for the last."""
    shutil.rmtree(folder, ignore_errors=True)
    os.sync()


def medians(runs: int, *measures: Callable[[], float]) -> list[float]:
    """The measures take turns, so that a slow spell of the machine falls on all of them."""
    results = [[measure() for measure in measures] for _ in range(runs)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def peak_megabytes(command: Command) -> float:
    """The summed PSS of a command's processes, sampled every 50 ms."""
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak,
                sum(each.memory_full_info().pss for each in (process, *process.children(recursive=True))),
            )
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1e6


def duration(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.{0 if value >= 0.01 else 1}f} ms"


def heading(title: str) -> None:
    print(f"\n### {title}\n\n| Figure | Ours | Beside | Ratio |\n|---|---:|---:|---|", flush=True)


def row(figure: str, ours: str, beside: str = "", ratio: str = "") -> None:
    print(f"| {figure} | {ours} | {beside} | {ratio} |", flush=True)


def race(figure: str, ours: float, other: float, name: str = "agentsview") -> None:
    row(figure, duration(ours), f"{name} {duration(other)}", f"{other / ours:.2f}× as fast")


def share(figure: str, ours: float, other: float, name: str) -> None:
    row(figure, duration(ours), f"{name} {duration(other)}", f"{ours / other:.2f} of the time")
