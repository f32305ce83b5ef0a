"""Running a build's tasks: in worker processes when there is enough to share, with one writer behind them."""

import shutil
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from .archive import Archive
from .database import connect
from .ingest import Ingest, Reading, Settings, Task
from .locations import beside
from .pool import processors, worker_pool
from .pricing import PriceList
from .spool import Spool
from .store import Store

if TYPE_CHECKING:
    from concurrent.futures import Executor

_JOB_BYTES = 2 << 20
# Opening and matching a file costs about as much as reading this many bytes.
_FILE_COST = 32 << 10
_MIN_PARALLEL_BYTES = 8 << 20
# One writer keeps up with about this many workers.
_MAX_WORKERS = 4
_JOBS_AHEAD = 32
_COMMIT_BYTES = 12 << 20, 48 << 20


def spool_folder(index: Path) -> Path:
    return beside(index.resolve(), ".spool")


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
    jobs = list(_jobs(tasks))
    total = sum(task.size + _FILE_COST for task in tasks)
    if workers is None:
        workers = min(processors(), _MAX_WORKERS, len(jobs)) if total >= _MIN_PARALLEL_BYTES else 1
    with ExitStack() as stack:
        folder = stack.enter_context(_private_folder(spool_folder(index)))
        pool = stack.enter_context(worker_pool(workers)) if workers > 1 else None
        results = _results(pool, jobs, index, settings, folder)
        next(results)
        writer = _Writer(stack.enter_context(Store(index, settings, prices)), folder, total, on_reading)
        for job, readings, spool_path in filter(None, results):
            writer.write_job(job, readings, spool_path)
        writer.store.commit()


def _jobs(tasks: Sequence[Task]) -> Iterator[list[Task]]:
    """The largest first: the last jobs are then short, and a copy that was cut finds its whole Source there."""
    job: list[Task] = []
    size = 0
    for task in sorted(tasks, key=lambda task: -task.size):
        job.append(task)
        size += task.size + _FILE_COST
        if size >= _JOB_BYTES:
            yield job
            job, size = [], 0
    if job:
        yield job


def _results(
    pool: "Executor | None", jobs: list[list[Task]], index: Path, settings: Settings, folder: Path
) -> Iterator[tuple[list[Task], list[Reading] | None, Path] | None]:
    """None once the workers have started; then each job in order, with no readings if no worker did it."""
    waiting = ((job, folder / str(number)) for number, job in enumerate(jobs))
    if pool is None:
        yield None
        yield from ((job, None, path) for job, path in waiting)
        return
    from concurrent.futures import BrokenExecutor, Future

    def submit(job: list[Task], path: Path) -> tuple[list[Task], Future[list[Reading]] | None, Path]:
        try:
            return job, pool.submit(_do_job, index, settings, job, path), path
        except BrokenExecutor:
            return job, None, path

    running = deque(submit(*job) for job in islice(waiting, _JOBS_AHEAD))
    yield None
    while running:
        job, future, path = running.popleft()
        running.extend(submit(*job) for job in islice(waiting, 1))
        # A worker that dies takes the pool with it. The writer then does the rest itself.
        is_lost = future is None or isinstance(future.exception(), BrokenExecutor)
        yield job, None if is_lost or future is None else future.result(), path


def _do_job(index: Path, settings: Settings, job: list[Task], spool_path: Path) -> list[Reading]:
    with closing(connect(index, write=False)) as db, open(spool_path, "wb") as file, ExitStack() as stack:
        archive = Archive.open(index)
        if archive:
            stack.callback(archive.close)
        ingest = Ingest(db, archive, settings, Spool(file))
        return [ingest.run(task) for task in job]


class _Writer:
    def __init__(self, store: Store, folder: Path, total: int, on_reading: Callable[[Reading], None]) -> None:
        self.store, self._own_spool, self._on_reading = store, folder / "own", on_reading
        self._commit_bytes = min(max(_COMMIT_BYTES[0], total // 32), _COMMIT_BYTES[1])
        self._uncommitted = 0
        self._not_before = 0.0

    def write_job(self, job: list[Task], readings: list[Reading] | None, spool_path: Path) -> None:
        if readings is None:
            for task in job:
                self._do_itself(task)
        else:
            with open(spool_path, "rb") as file:
                for reading in readings:
                    if self.store.is_outdated(reading):
                        self._do_itself(reading.task)
                    else:
                        self._apply(reading, Spool(file))
            spool_path.unlink()
        if self._uncommitted >= self._commit_bytes and (started := time.monotonic()) >= self._not_before:
            settling = self.store.commit()
            self._uncommitted = 0
            # Settling a large family of forks again at every commit would take quadratic time.
            self._not_before = started + 8 * settling

    def _do_itself(self, task: Task) -> None:
        """On the writer's own connections, which see what is not yet committed."""
        store = self.store
        with open(self._own_spool, "w+b") as file:
            spool = Spool(file)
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
