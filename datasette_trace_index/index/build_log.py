"""What is remembered from one build to the next: the paths that were named, the schedule, and how the last one went.

It is a small file beside the index, so that it outlives a lost index and can say that the index could not be written.
"""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from ..adapters.registry import adapter_for, adapters, runtime_title
from ..errors import NotFound, TraceIndexError
from ..files import replace_file
from ..sources.discovery import is_beneath, usual_roots
from .storage.database import write_lock
from .storage.locations import beside
from .storage.origins import LOCAL
from .storage.sql import column

_DAY_MS = 86_400_000
# Of a Runtime's retention: a week's notice of a clean-up after 30 days.
_NEAR_CLEAN_UP = 0.75


class NamedPath(Struct):
    path: str
    origin: str | None = None


class Schedule(Struct):
    minutes: int
    environment: dict[str, str]  # what `setup` saw, and a scheduler does not pass on


class Share(Struct):
    """A snapshot of one origin's numbers, which each scheduled build brings up to date."""

    folder: str
    origin: str
    stamp: str = ""  # of what it holds


class BuildLog(Struct):
    paths: list[NamedPath] = []
    origin: str = LOCAL  # of the traces that are not beneath a path with its own
    schedule: Schedule | None = None
    share: Share | None = None
    built_at: int | None = None  # when a build last ran to its end, in epoch milliseconds
    built_all_at: int | None = None  # the same, of one that took in every Runtime's usual folders
    unreadable: int = 0  # traces, in that build
    error: str | None = None  # what has stopped a build since

    def roots(self) -> list[Path]:
        """What a build with no paths looks at."""
        return list(dict.fromkeys([*usual_roots(adapters()), *(Path(each.path) for each in self.paths)]))

    def remember(self, paths: Sequence[Path], origin: str | None = None) -> None:
        """Not a file in a folder that is looked at anyway, or a hook that names each trace would fill the list."""
        named = list(dict.fromkeys(filter(os.path.exists, map(os.path.realpath, paths))))
        if origin and not paths:
            self.origin = origin
        elif origin:
            self.paths = [each for each in self.paths if each.path not in named]
            self.paths += [
                NamedPath(path, origin)
                for path in named
                if self.named_origin(path) != origin or os.path.isdir(path)
            ]
        known = [os.path.realpath(root) for root in self.roots()]
        for path in named:
            is_new_folder = os.path.isdir(path) and path not in known
            if is_new_folder or (os.path.isfile(path) and not is_beneath(path, known)):
                self.paths.append(NamedPath(path))
                known.append(path)

    def named_origin(self, path: str) -> str | None:
        """That of the nearest path, at or above this one, that was given any."""
        above = [each for each in self.paths if each.origin and is_beneath(path, [each.path])]
        return max(above, key=lambda each: len(each.path)).origin if above else None

    def origin_at(self, path: str) -> str:
        """Of a trace."""
        return self.named_origin(path) or self.origin

    def drop(self, paths: Iterable[Path]) -> None:
        for path in map(os.path.realpath, paths):
            if path not in (each.path for each in self.paths):
                raise NotFound(f"{path} is not remembered. `trace-index status` lists the paths that are.")
            self.paths = [each for each in self.paths if each.path != path]

    def note_build(self, paths: Iterable[Path], unreadable: int) -> None:
        searched = [os.path.realpath(path) for path in paths]
        self.built_at, self.unreadable, self.error = _now(), unreadable, None
        if all(
            is_beneath(os.path.realpath(root), searched) for root in usual_roots(adapters()) if root.exists()
        ):
            self.built_all_at = self.built_at

    def warnings(self, db: sqlite3.Connection) -> list[str]:
        """What an owner who is not watching the builds needs to know."""
        said = [f"The last build failed: {self.error}"] if self.error else []
        if self.schedule and self.unreadable:
            said.append(
                f"The last build could not read {self.unreadable:,} of its paths. `trace-index build` names them."
            )
        days = (_now() - (self.built_all_at or self.built_at or _now())) // _DAY_MS
        for runtime in column(db, "SELECT DISTINCT runtime FROM _sources") if days else ():
            if (kept := adapter_for(runtime).retention) and days >= kept.days * _NEAR_CLEAN_UP:
                way_out = "`trace-index build`, and `trace-index setup` to have that done for you"
                said.append(
                    f"{runtime_title(runtime)} deletes a trace after {kept.days} days, and its folders were last"
                    f" read {days} days ago. Run {way_out}."
                )
        return said


def build_log_path(index: Path) -> Path:
    return beside(index.resolve(), ".builds")


def read_log(index: Path) -> BuildLog:
    path = build_log_path(index)
    try:
        # The standard library's JSON, which can hold a path that is not UTF-8.
        return msgspec.convert(json.loads(path.read_bytes()), BuildLog)
    except FileNotFoundError:
        return BuildLog()
    except ValueError as error:
        raise TraceIndexError(
            f"{path} is damaged ({error}). Delete it, and then name your paths to `trace-index build` again."
        ) from error


@contextmanager
def changing_log(index: Path) -> Iterator[BuildLog]:
    """It has a lock of its own, as a long build holds the index's."""
    path = build_log_path(index)
    with write_lock(path):
        log = read_log(index)
        yield log
        replace_file(path, json.dumps(msgspec.to_builtins(log), indent=2).encode() + b"\n")


@contextmanager
def noting_failure(index: Path) -> Iterator[None]:
    """Nobody sees a scheduled build's message. Nothing is put beside a file that was never built, though."""
    try:
        yield
    except Exception as error:
        if build_log_path(index).exists():
            with suppress(OSError, sqlite3.Error), changing_log(index) as log:
                log.error = str(error) or type(error).__name__
        raise


def _now() -> int:
    return time.time_ns() // 1_000_000
