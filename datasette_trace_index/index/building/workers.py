"""Running a build's tasks: in worker processes when there is enough to share, with one writer behind them."""

import shutil
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from itertools import zip_longest
from pathlib import Path

from ..prices.price_list import PriceList
from ..storage.archive import Archive
from ..storage.database import connect
from ..storage.locations import spool_folder
from .ingest import Ingest, Reading, Settings, Task
from .pool import processors, worker_pool
from .spool import Spool, open_spool
from .store import Store

_JOB_BYTES = 2 << 20
# Opening and matching a file costs about as much as reading this many bytes.
_FILE_COST = 32 << 10
_MIN_PARALLEL_BYTES = 8 << 20
# One writer keeps up with about this many workers.
_MAX_WORKERS = 4
_COMMIT_BYTES = 12 << 20, 48 << 20


def run_tasks(
    index: Path,
    tasks: Sequence[Task],
    settings: Settings,
    prices: PriceList,
    workers: int | None,
    on_reading: Callable[[Reading], None],
) -> None:
    """The caller holds the write lock, and no connection: one must not be carried across a fork."""
    if not tasks:
        return
    # Once it has freed a block this large, glibc reuses smaller ones instead of mapping each afresh.
    bytes(8 << 20)
    total = sum(task.size + _FILE_COST for task in tasks)
    jobs = list(_jobs(tasks, total))
    if workers is None:
        workers = min(processors(), _MAX_WORKERS, len(jobs)) if total >= _MIN_PARALLEL_BYTES else 1
    with ExitStack() as stack:
        folder = stack.enter_context(_private_folder(spool_folder(index)))
        pool = stack.enter_context(worker_pool(workers)) if workers > 1 else None
        # Enough jobs ahead to keep the workers busy through a commit.
        ahead = min(2 * workers + _commit_bytes(total) // _JOB_BYTES, len(jobs))
        spools = [folder / str(number) for number in range(ahead)]
        queue = _Queue(pool, partial(_do_job, index, settings), jobs, spools)
        writer = _Writer(stack.enter_context(Store(index, settings, prices)), folder, total, on_reading)
        for job, readings, spool_path in queue:
            writer.write_job(job, readings, spool_path)
        # The writer's connections must be the last, so that they remove the logs.
        with ThreadPoolExecutor() as thread:
            thread.submit(_dismiss, pool, folder)
            writer.store.commit()


def _dismiss(pool: Executor | None, folder: Path) -> None:
    if pool:
        pool.shutdown()
    shutil.rmtree(folder, ignore_errors=True)


def _commit_bytes(total: int) -> int:
    return min(max(_COMMIT_BYTES[0], total // 32), _COMMIT_BYTES[1])


def _jobs(tasks: Sequence[Task], total: int) -> Iterator[list[Task]]:
    """In the order given, but for a task so large that all would wait for it at the end.

    The first and the last jobs are small, so that the writer starts early and ends soon after the workers.
    """
    job: list[Task] = []
    size = done = 0
    for task in sorted(tasks, key=lambda task: task.size < max(total // 16, 8 * _JOB_BYTES)):
        job.append(task)
        size += task.size + _FILE_COST
        if size >= min(_JOB_BYTES, _JOB_BYTES // 8 + min(done, total - done) // 4):
            yield job
            job, size, done = [], 0, done + size
    if job:
        yield job


class _Queue:
    """Jobs under way. The workers start when it is made."""

    def __init__(
        self,
        pool: Executor | None,
        work: Callable[[list[Task], Path], list[Reading]],
        jobs: list[list[Task]],
        spools: list[Path],
    ) -> None:
        self._pool, self._work, self._waiting = pool, work, deque(jobs)
        self._running: dict[Future[list[Reading]], tuple[list[Task], Path]] = {}
        for spool_path in spools:
            self._submit(spool_path)

    def __iter__(self) -> Iterator[tuple[list[Task], list[Reading], Path | None]]:
        """Each job once it is done. One that no worker did has no readings: a dead worker breaks the pool."""
        while self._running:
            done = wait(self._running, return_when=FIRST_COMPLETED).done
            future = next(future for future in self._running if future in done)
            job, spool_path = self._running.pop(future)
            if isinstance(future.exception(), BrokenExecutor):
                self._waiting.append(job)
            else:
                yield job, future.result(), spool_path
                # Spool files are written over: new pages cost the system far more than old ones.
                self._submit(spool_path)
        for job in self._waiting:
            yield job, [], None

    def _submit(self, spool_path: Path) -> None:
        with suppress(BrokenExecutor):
            if self._pool and self._waiting:
                future = self._pool.submit(self._work, self._waiting[0], spool_path)
                self._running[future] = self._waiting.popleft(), spool_path


def _do_job(index: Path, settings: Settings, job: list[Task], spool_path: Path) -> list[Reading]:
    with open_spool(spool_path) as spool:
        ingest = Ingest(*_worker_connections(index), settings, spool)
        return [ingest.run(task) for task in job]


@cache
def _worker_connections(index: Path) -> tuple[sqlite3.Connection, Archive | None]:
    """They last as long as the worker does."""
    return connect(index, write=False), Archive.open(index)


class _Writer:
    def __init__(self, store: Store, folder: Path, total: int, on_reading: Callable[[Reading], None]) -> None:
        self.store, self._own_spool, self._on_reading = store, folder / "own", on_reading
        self._commit_bytes, self._remaining = _commit_bytes(total), total
        self._uncommitted = 0
        self._not_before = 0.0

    def write_job(self, job: list[Task], readings: list[Reading], spool_path: Path | None) -> None:
        with open_spool(spool_path or self._own_spool) as spool, open_spool(self._own_spool) as own_spool:
            # On the writer's own connections, which see what is not yet committed.
            own = Ingest(self.store.db, self.store.archive, self.store.settings, own_spool)
            for task, reading in zip_longest(job, readings):
                if reading is None or self.store.is_outdated(reading):
                    own_spool.rewind()
                    self._apply(own.run(task), own_spool)
                else:
                    self._apply(reading, spool)
        # Smaller commits towards the end, as the last is made with the workers idle.
        is_due = self._uncommitted >= min(self._commit_bytes, max(self._remaining, _JOB_BYTES))
        if is_due and (started := time.monotonic()) >= self._not_before:
            settling = self.store.commit()
            self._uncommitted = 0
            # Settling a large family of forks again at every commit would take quadratic time.
            self._not_before = started + 8 * settling

    def _apply(self, reading: Reading, spool: Spool) -> None:
        self.store.apply(reading, spool)
        self._uncommitted += reading.task.size + _FILE_COST
        self._remaining -= reading.task.size + _FILE_COST
        self._on_reading(reading)


@contextmanager
def _private_folder(folder: Path) -> Iterator[Path]:
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
