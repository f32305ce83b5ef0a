"""Keeping an index level with traces that are being written."""

import os
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from watchfiles import Change, watch

from ...adapters.registry import adapters
from ...sources.discovery import discover, file_stamp, suffixes
from ..storage.locations import own_files_pattern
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


@contextmanager
def following(
    index: Path, roots: Sequence[Path], say: Callable[[str], None], said: Sequence[str] = ()
) -> Iterator[None]:
    """Follow in a thread. Each message is given to `say` once, unless it is among those already `said`."""
    follower = _Follower(index, roots, say, set(said))
    # A daemon, as it may be waiting for another writer's lock. A build that is cut short loses nothing.
    thread = Thread(target=follower.run, name="trace-index-follow", daemon=True)
    thread.start()
    try:
        yield
    finally:
        follower.stop.set()
        thread.join(timeout=3)


def unreadable(path: str, why: str) -> str:
    return f"Could not read {path}: {why}"


class _Follower:
    def __init__(
        self, index: Path, roots: Sequence[Path], say: Callable[[str], None], said: set[str]
    ) -> None:
        self.stop = Event()
        self._index, self._roots, self._say, self._said = index, roots, say, said
        self._own_files = own_files_pattern(index)
        self._suffixes = suffixes(adapters())
        self._swept: dict[str, str] | None = None
        self._next_sweep = 0.0

    def run(self) -> None:
        with suppress(_Stopped):
            while not self.stop.is_set():
                self._follow(self._present())

    def _follow(self, present: dict[str, int]) -> None:
        """Until a root appears, goes or is replaced."""
        # The first sweep comes once the watch is set, so that no change falls between the two.
        self._next_sweep = 0
        with closing(self._changes(present)) as changes:
            for paths in changes:
                if paths:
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
        if self._own_files.fullmatch(path):
            return False
        # A folder that is moved in or out is one event, whatever it holds.
        return (
            path.endswith(self._suffixes)
            or change == Change.deleted
            or (change == Change.added and os.path.isdir(path))
        )

    def _sweep(self) -> None:
        started = time.thread_time()
        stamps = {
            path: file_stamp(status) for path, status in discover(self._roots, adapters()).files.items()
        }
        rest = max(_MIN_SWEEP_SECONDS, _SWEEP_REST * (time.thread_time() - started))
        self._next_sweep = time.monotonic() + rest
        stamps = {path: stamp for path, stamp in stamps.items() if not self._own_files.fullmatch(path)}
        if stamps != self._swept:
            self._swept = stamps
            self._build(self._roots)

    def _build(self, paths: Sequence[Path]) -> None:
        options = BuildOptions(missing_ok=True, on_wait=self._say, on_progress=self._leave_if_stopped)
        try:
            report = build(self._index, paths, options)
        except _Stopped:
            raise
        except Exception as error:  # whatever it was, the next build may succeed
            self._say_once(f"Could not update the index, and will try again: {error}")
            self._swept, self._next_sweep = None, time.monotonic() + _RETRY_SECONDS
        else:
            for note in report.failed:
                self._say_once(unreadable(note.path, note.message))

    def _leave_if_stopped(self, done: int, total: int) -> None:
        if self.stop.is_set():
            raise _Stopped

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._say(message)
