"""Running a build's tasks: workers read, and the one writer reads too whenever it has nothing to write."""

import shutil
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from ..prices.price_list import PriceList
from ..storage.archive import Archive
from ..storage.database import connect
from ..storage.locations import spool_folder
from .ingest import Ingest, Reading, Settings, Task
from .pool import processors, worker_pool
from .spool import open_spool
from .store import Store

_JOB_BYTES = 2 << 20
# Opening and matching a file costs about as much as reading this many bytes.
_FILE_COST = 32 << 10
_MIN_PARALLEL_BYTES = 8 << 20
# One writer keeps up with about this many workers.
_MAX_WORKERS = 4
_COMMIT_BYTES = 12 << 20, 48 << 20
_QUICK_SETTLING_SECONDS = 0.05

# What came of a job's tasks, and the spool that holds their rows.
_Done = tuple[list[Reading], Path]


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
    total = _cost(tasks)
    jobs = list(_jobs(tasks, total))
    if workers is None:
        workers = min(processors() - 1, _MAX_WORKERS, len(jobs) - 1) if total >= _MIN_PARALLEL_BYTES else 0
    with ExitStack() as stack:
        folder = stack.enter_context(_private_folder(spool_folder(index)))
        pool = stack.enter_context(worker_pool(workers)) if workers else None
        # Enough jobs ahead to keep the workers busy through a commit.
        ahead = workers + 1, _commit_bytes(total) + 2 * workers * _JOB_BYTES
        queue = _Queue(pool, partial(_do_job, index, settings), jobs, folder, ahead)
        writer = _Writer(stack.enter_context(Store(index, settings, prices)), folder, total, on_reading)
        for job, done in queue:
            writer.write_job(*(done or writer.read(job)))
        # The writer's connections must be the last, so that they remove the logs.
        with ThreadPoolExecutor() as thread:
            thread.submit(_dismiss, pool, folder)
            writer.store.commit()


def _dismiss(pool: Executor | None, folder: Path) -> None:
    if pool:
        pool.shutdown()
    shutil.rmtree(folder, ignore_errors=True)


def _cost(tasks: Sequence[Task]) -> int:
    return sum(task.size + _FILE_COST for task in tasks)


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
        folder: Path,
        ahead: tuple[int, int],
    ) -> None:
        """Workers are given `ahead` of the writer so many jobs or so many bytes, whichever is more."""
        self._pool, self._work, self._waiting = pool, work, deque(jobs)
        self._folder, self._ahead = folder, ahead
        self._running: dict[Future[list[Reading]], tuple[list[Task], Path]] = {}
        self._bytes = 0
        # Spool files are written over: new pages cost the system far more than old ones.
        self._spare_spools: list[Path] = []
        self._submit()

    def __iter__(self) -> Iterator[tuple[list[Task], _Done | None]]:
        """Each job that a worker has done, and while there is none, one that no worker has been given."""
        while self._running or self._waiting:
            if future := next(filter(Future.done, self._running), None):
                job, spool_path = self._running.pop(future)
                is_lost = isinstance(future.exception(), BrokenExecutor)  # a dead worker breaks the pool
                yield job, None if is_lost else (future.result(), spool_path)
                self._bytes -= _cost(job)
                self._spare_spools.append(spool_path)
                self._submit()
            elif self._waiting:
                yield self._waiting.popleft(), None
            else:
                wait(self._running, return_when=FIRST_COMPLETED)

    def _submit(self) -> None:
        jobs, size = self._ahead
        with suppress(BrokenExecutor):
            while self._pool and self._waiting and (len(self._running) < jobs or self._bytes < size):
                spare = self._spare_spools
                spool_path = spare.pop() if spare else self._folder / str(len(self._running))
                future = self._pool.submit(self._work, self._waiting[0], spool_path)
                self._bytes += _cost(self._waiting[0])
                self._running[future] = self._waiting.popleft(), spool_path


def _do_job(index: Path, settings: Settings, job: list[Task], spool_path: Path) -> list[Reading]:
    return _read(*_worker_connections(index), settings, job, spool_path)


def _read(
    db: sqlite3.Connection, archive: Archive | None, settings: Settings, job: list[Task], spool_path: Path
) -> list[Reading]:
    with open_spool(spool_path) as spool:
        ingest = Ingest(db, archive, settings, spool)
        return [ingest.run(task) for task in job]


@cache
def _worker_connections(index: Path) -> tuple[sqlite3.Connection, Archive | None]:
    """They last as long as the worker does."""
    return connect(index, write=False), Archive.open(index)


class _Writer:
    def __init__(self, store: Store, folder: Path, total: int, on_reading: Callable[[Reading], None]) -> None:
        self.store, self._folder, self._on_reading = store, folder, on_reading
        self._commit_bytes, self._remaining = _commit_bytes(total), total
        self._uncommitted = 0
        self._not_before = 0.0

    def read(self, job: list[Task], spool_name: str = "own") -> _Done:
        """On the writer's own connections, which see what is not yet committed."""
        store, spool_path = self.store, self._folder / spool_name
        return _read(store.transaction.db, store.archive, store.settings, job, spool_path), spool_path

    def write_job(self, readings: list[Reading], spool_path: Path) -> None:
        self._write(readings, spool_path)
        size = _cost([reading.task for reading in readings])
        self._uncommitted += size
        self._remaining -= size
        # Smaller commits towards the end, as the last is made with the workers idle.
        is_due = self._uncommitted >= min(self._commit_bytes, max(self._remaining, _JOB_BYTES))
        if is_due and (started := time.monotonic()) >= self._not_before:
            settling = self.store.commit()
            self._uncommitted = 0
            # Settling a large family of forks again at every commit would take quadratic time.
            self._not_before = started + 8 * (settling - _QUICK_SETTLING_SECONDS)

    def _write(self, readings: list[Reading], spool_path: Path) -> None:
        with open_spool(spool_path) as spool:
            for reading in readings:
                if self.store.is_outdated(reading):
                    (reading,), own_path = self.read([reading.task], "again")
                    with open_spool(own_path) as own_spool:
                        self.store.apply(reading, own_spool)
                else:
                    self.store.apply(reading, spool)
                self._on_reading(reading)


@contextmanager
def _private_folder(folder: Path) -> Iterator[Path]:
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
