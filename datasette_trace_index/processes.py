"""Worker processes that never outlive their parent, and sparing any process the garbage collector."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from concurrent.futures import Executor


@contextmanager
def worker_pool(workers: int, *, yielding: bool = False) -> Iterator["Executor"]:
    """Workers that are `yielding` take only the processor time that their parent leaves."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    context = get_context("fork" if _can_fork() else "spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (yielding,))
    try:
        if _can_fork():
            _fork_workers(pool)
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _can_fork() -> bool:
    """A fork starts at once, but is only safe on Linux and with no other thread."""
    return sys.platform == "linux" and threading.active_count() == 1


def _fork_workers(pool: "Executor") -> None:
    """With Ctrl-C held back until each is ready for it, or it would print a traceback."""
    if sys.platform != "win32":
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            pool.submit(int)  # the first job forks them all
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(yielding: bool) -> None:
    from multiprocessing import parent_process

    def leave_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    # Facts hold no cycles, and the collector would walk them again and again.
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        if yielding:
            # Enough to keep the parent running. Any lower, and a busy machine would starve the workers.
            os.nice(10)
    threading.Thread(target=leave_with_parent, daemon=True).start()


@contextmanager
def collector_paused(*, for_good: bool) -> Iterator[None]:
    """For imports and builds, whose objects it would walk again and again, and find nothing to free.

    With `for_good` it never walks what is there at the end, not even at exit.
    """
    gc.disable()
    try:
        yield
    finally:
        if for_good:
            gc.freeze()
        gc.enable()


def processors() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
