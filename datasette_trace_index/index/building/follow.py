"""Keeping an index level with traces that are being written."""

import os
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from threading import Event

from watchfiles import Change, watch

from ...adapters.registry import adapters
from ...processes import collector_paused
from ...sources.discovery import UNFINISHED_PREFIX, Finder
from ..build_log import changing_log, read_log
from ..storage.locations import file_identity, own_files_pattern
from .build import BuildOptions, build

_TICK_MS = 500
# A burst of writes is one build: it ends after the quiet time, or at the latest after the longest.
_QUIET_MS, _LONGEST_MS = 100, 400
# Some writes raise no event: behind a link to a file, on a network drive, or when the queue overflows.
# A sweep finds those, and rests this many times as long as it took.
_SWEEP_REST, _MIN_SWEEP_SECONDS = 500, 5
_RETRY_SECONDS = 60
# Past this many, a build is quicker at looking through the roots.
_MOST_PATHS = 100


class _Stopped(Exception):
    pass


class Follower:
    """`tell` is given the name of a method of `background.Following`, and its argument."""

    def __init__(self, index: Path, paths: Sequence[Path], tell: Callable[[str, object], None]) -> None:
        self.stop = Event()
        self._index, self._tell = index, tell
        self._named, self._roots = paths, paths or read_log(index).roots()
        self._own_files = own_files_pattern(index)
        self._finder = Finder(adapters(), ignore=self._own_files)
        self._said: set[str] = set()
        self._swept: dict[str, object] | None = None
        self._next_sweep = 0.0
        self._is_first_build = True
        self._built: int | None = None  # the identity of the file that was last written

    def run(self) -> None:
        """Until `stop` is set."""
        with suppress(_Stopped):
            self._sweep()
            while not self.stop.is_set():
                self._follow(self._present())

    def _follow(self, present: dict[str, int]) -> None:
        """Until a root appears, goes or is replaced."""
        # The first sweep comes once the watch is set, so that no change falls between the two.
        self._next_sweep = self._next_sweep if self._swept is None else 0
        with closing(self._changes(present)) as changes:
            for paths in changes:
                if file_identity(self._index) != self._built:
                    # It was deleted, or made again by a build that knew other paths.
                    self._is_first_build = True
                    self._build(self._roots)
                elif paths:
                    self._build(sorted(map(Path, paths)) if len(paths) <= _MOST_PATHS else self._roots)
                if time.monotonic() >= self._next_sweep:
                    self._sweep()
                if self._present() != present:
                    return

    def _changes(self, present: dict[str, int]) -> Generator[set[str], None, None]:
        """The paths that changed, or none at each tick."""
        try:
            for changes in watch(
                *present,
                watch_filter=None,
                debounce=_LONGEST_MS,
                step=_QUIET_MS,
                rust_timeout=_TICK_MS,
                yield_on_timeout=True,
                stop_event=self.stop,
                ignore_permission_denied=True,
            ):
                yield {path for change, path in changes if path in present or self._matters(change, path)}
        except (OSError, RuntimeError) as error:
            self._say_once(
                f"Cannot watch the traces ({error}), so new lines will take some seconds to appear."
            )
            retry_at = time.monotonic() + _RETRY_SECONDS
            while not self.stop.wait(_TICK_MS / 1000) and time.monotonic() < retry_at:
                yield set()

    def _present(self) -> dict[str, int]:
        present = {}
        for root in self._roots:
            with suppress(OSError):
                inode = os.stat(root).st_ino
                present[os.path.realpath(root)] = inode
        return present

    def _matters(self, change: Change, path: str) -> bool:
        if self._own_files.fullmatch(path) or UNFINISHED_PREFIX in path:
            return False
        # A folder that is moved in or out is one event, whatever it holds.
        return (
            self._finder.may_hold_traces(path)
            or change == Change.deleted
            or (change == Change.added and os.path.isdir(path))
        )

    def _sweep(self) -> None:
        started = time.thread_time()
        stamps = self._finder.stamps(self._roots)
        rest = max(_MIN_SWEEP_SECONDS, _SWEEP_REST * (time.thread_time() - started))
        self._next_sweep = time.monotonic() + rest
        if stamps != self._swept:
            self._swept = stamps
            self._build(self._roots)

    def _build(self, paths: Sequence[Path]) -> None:
        is_first = self._is_first_build
        options = BuildOptions(
            missing_ok=not (is_first and self._named),
            newest_first=is_first,
            on_wait=lambda why: self._tell("waiting", why),
            on_progress=self._note_progress,
        )
        try:
            with collector_paused(for_good=False):
                report = build(self._index, self._roots if is_first else paths, options)
            if is_first or paths is self._roots:
                with changing_log(self._index) as log:
                    log.remember(self._named if is_first else ())
                    log.note_build(self._roots, len(report.failed))
        except _Stopped:
            raise
        except Exception as error:  # whatever it was, the next build may succeed
            self._tell("failed", str(error))
            self._swept, self._next_sweep = None, time.monotonic() + _RETRY_SECONDS
        else:
            self._is_first_build = False
            self._tell("built", report if is_first else None)
            unreadable = [f"Could not read {note.path}: {note.message}" for note in report.failed]
            self._said.update(unreadable if is_first else ())  # the report names them
            for message in unreadable:
                self._say_once(message)
        finally:
            self._built = file_identity(self._index)

    def _note_progress(self, done: int, total: int) -> None:
        if self.stop.is_set():
            raise _Stopped
        if self._is_first_build:
            self._tell("progressed", min(100 * done // max(total, 1), 99))

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._tell("say", message)
