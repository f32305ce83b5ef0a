"""From a folder of traces that the caller names to a Corpus."""

import shutil
from pathlib import Path
from zlib import crc32

import click

from datasette_trace_index.adapters.registry import adapters
from datasette_trace_index.sources.recognition import recognise

from .measure import Corpus

# Where agentsview looks for each, from a home folder. Codex's own file names begin with a time.
_PLACES = {
    "claude": ".claude/projects/{folder}/{name}",
    "codex": ".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{name}",
}


def in_place(folder: Path, scratch: Path) -> Corpus:
    """For trace-index alone."""
    return Corpus(folder.name, folder, _own_folder(folder, scratch) / "in-place")


def as_home(folder: Path, scratch: Path) -> Corpus:
    """A copy, as agentsview may write into the home folder that it reads, and finds traces nowhere else."""
    own = _own_folder(folder, scratch)
    home = own / "home"
    shutil.rmtree(home, ignore_errors=True)
    if any(path.is_dir() for path in folder.glob(".*")):
        shutil.copytree(folder, home)
    else:
        for path in folder.rglob("*.jsonl"):
            copy = home / _place_of(path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy)
    return Corpus(folder.name, home, own)


def _own_folder(folder: Path, scratch: Path) -> Path:
    return scratch / f"{folder.name}-{crc32(bytes(folder)):08x}"


def _place_of(path: Path) -> str:
    runtime = recognise(str(path), adapters()).runtime
    if runtime not in _PLACES:
        raise click.UsageError(f"{path} is a trace of {runtime}. Lay the folder out as a home folder is.")
    return _PLACES[runtime].format(folder=path.parent.name, name=path.name)
