"""Following the traces in a process of its own, where a large build cannot hold up a server's pages."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Any

from ...errors import TraceIndexError

if TYPE_CHECKING:
    from .report import BuildReport

_SECONDS_TO_STOP = 3


@dataclass
class Following:
    """How far the index is behind the traces. The follower tells it through these methods."""

    say: Callable[[str], None]
    on_first_build: Callable[["BuildReport"], None]
    percent: int | None = 0  # of the first build; None once that is done
    problem: str | None = None  # why the index is not being updated
    # Set once there is something to show: the newest Sessions, or a reason why not.
    _can_show: Event = field(default_factory=Event)
    _has_failed: bool = False

    def wait_until_shown(self) -> None:
        """Raises the error of a first build that could not begin."""
        while not self._can_show.wait(0.2):  # in steps, or Windows would not hear Ctrl-C
            pass
        if self._has_failed:
            raise TraceIndexError(self.problem)

    def progressed(self, percent: int) -> None:
        self.percent, self.problem = percent, None
        self._can_show.set()

    def waiting(self, why: str) -> None:
        self.say(why)
        self.problem = why
        self._can_show.set()

    def built(self, first: "BuildReport | None") -> None:
        if first:
            self.on_first_build(first)
        self.percent = self.problem = None
        self._can_show.set()

    def failed(self, why: str) -> None:
        if not self._can_show.is_set():
            self.problem, self._has_failed = why, True
            self._can_show.set()
        elif (problem := f"Could not update the index, and will try again: {why}") != self.problem:
            self.say(problem)
            self.problem = problem


@contextmanager
def in_background(index: Path, paths: Sequence[Path], state: Following) -> Iterator[None]:
    """Build the index and keep it level with `paths` or, with none, all that a bare build looks at."""
    context = get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_follow, args=(index, paths, theirs), name="trace-index-follow")
    process.start()
    theirs.close()
    leaving = Event()
    Thread(target=_listen, args=(ours, state, leaving), daemon=True).start()
    try:
        yield
    finally:
        leaving.set()
        with suppress(OSError):
            ours.send("stop")
        process.join(_SECONDS_TO_STOP)
        # It may be waiting for another writer's lock. A build that is cut short loses nothing.
        process.kill()
        process.join()


def _listen(pipe: Any, state: Following, leaving: Event) -> None:
    with suppress(EOFError, OSError):
        while True:
            method, argument = pipe.recv()
            getattr(state, method)(argument)
    if not leaving.is_set():
        state.failed("the process that follows the traces has ended")
        state.problem = "The traces are no longer being followed. Start `trace-index serve` again."


def _follow(index: Path, paths: Sequence[Path], pipe: Any) -> None:
    # Ctrl-C reaches the server too, which then stops this.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from .follow import Follower

    def tell(method: str, argument: object) -> None:
        with suppress(OSError):
            pipe.send((method, argument))

    def stop_with_server() -> None:
        with suppress(EOFError, OSError):
            pipe.recv()
        follower.stop.set()

    try:
        follower = Follower(index, paths, tell)
    except TraceIndexError as error:
        return tell("failed", str(error))
    Thread(target=stop_with_server, daemon=True).start()
    return follower.run()
