"""Running a build's tasks: in worker processes when there is enough to share, with one writer behind them."""

import shutil
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import cycle, islice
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
    total = sum(task.size + _FILE_COST for task in tasks)
    jobs = list(_jobs(tasks, total))
    if workers is None:
        workers = min(processors(), _MAX_WORKERS, len(jobs)) if total >= _MIN_PARALLEL_BYTES else 1
    commit_bytes = min(max(_COMMIT_BYTES[0], total // 32), _COMMIT_BYTES[1])
    with ExitStack() as stack:
        folder = stack.enter_context(_private_folder(spool_folder(index)))
        pool = stack.enter_context(worker_pool(workers)) if workers > 1 else None
        # Enough jobs ahead to keep the workers busy through a commit.
        ahead = min(2 * workers + commit_bytes // _JOB_BYTES, len(jobs))
        queue = _Queue(pool, partial(_do_job, index, settings), jobs, folder, ahead)
        writer = _Writer(
            stack.enter_context(Store(index, settings, prices)), folder, commit_bytes, on_reading
        )
        for job, readings, spool_path in queue:
            writer.write_job(job, readings, spool_path)
        writer.store.commit()


def _jobs(tasks: Sequence[Task], total: int) -> Iterator[list[Task]]:
    """In the order given, but for a task so large that all would wait for it at the end."""
    job: list[Task] = []
    size = 0
    for task in sorted(tasks, key=lambda task: task.size < total // 50):
        job.append(task)
        size += task.size + _FILE_COST
        if size >= _JOB_BYTES:
            yield job
            job, size = [], 0
    if job:
        yield job


class _Queue:
    """Jobs under way, in order. The workers start when it is made."""

    def __init__(
        self,
        pool: Executor | None,
        work: Callable[[list[Task], Path], list[Reading]],
        jobs: list[list[Task]],
        folder: Path,
        ahead: int,
    ) -> None:
        self._pool, self._work = pool, work
        # Spool files are written over in turn: new pages cost the system far more than old ones.
        self._waiting = zip(jobs, cycle(folder / str(slot) for slot in range(ahead + 1)))
        self._running: deque[tuple[list[Task], Future[list[Reading]] | None, Path]] = deque()
        self._submit(ahead)

    def __iter__(self) -> Iterator[tuple[list[Task], list[Reading] | None, Path]]:
        """A job that no worker did has no readings. One that dies takes the whole pool with it."""
        while self._running:
            job, future, path = self._running.popleft()
            self._submit(1)
            readings = None
            with suppress(BrokenExecutor):
                readings = future.result() if future else None
            yield job, readings, path

    def _submit(self, jobs: int) -> None:
        for job, path in islice(self._waiting, jobs):
            future = None
            with suppress(BrokenExecutor):
                future = self._pool.submit(self._work, job, path) if self._pool else None
            self._running.append((job, future, path))


def _do_job(index: Path, settings: Settings, job: list[Task], spool_path: Path) -> list[Reading]:
    with closing(connect(index, write=False)) as db, open_spool(spool_path) as spool, ExitStack() as stack:
        archive = Archive.open(index)
        if archive:
            stack.callback(archive.close)
        ingest = Ingest(db, archive, settings, spool)
        return [ingest.run(task) for task in job]


class _Writer:
    def __init__(
        self, store: Store, folder: Path, commit_bytes: int, on_reading: Callable[[Reading], None]
    ) -> None:
        self.store, self._own_spool, self._on_reading = store, folder / "own", on_reading
        self._commit_bytes = commit_bytes
        self._uncommitted = 0
        self._not_before = 0.0

    def write_job(self, job: list[Task], readings: list[Reading] | None, spool_path: Path) -> None:
        if readings is None:
            for task in job:
                self._do_itself(task)
        else:
            with open_spool(spool_path) as spool:
                for reading in readings:
                    if self.store.is_outdated(reading):
                        self._do_itself(reading.task)
                    else:
                        self._apply(reading, spool)
        if self._uncommitted >= self._commit_bytes and (started := time.monotonic()) >= self._not_before:
            settling = self.store.commit()
            self._uncommitted = 0
            # Settling a large family of forks again at every commit would take quadratic time.
            self._not_before = started + 8 * settling

    def _do_itself(self, task: Task) -> None:
        """On the writer's own connections, which see what is not yet committed."""
        store = self.store
        with open_spool(self._own_spool) as spool:
            self._apply(Ingest(store.db, store.archive, store.settings, spool).run(task), spool)

    def _apply(self, reading: Reading, spool: Spool) -> None:
        self.store.apply(reading, spool)
        self._uncommitted += reading.task.size + _FILE_COST
        self._on_reading(reading)


@contextmanager
def _private_folder(folder: Path) -> Iterator[Path]:
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
