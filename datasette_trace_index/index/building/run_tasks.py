"""Running a build's tasks: in worker processes when there is enough to share, with one writer behind them."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from pathlib import Path

from ...processes import processors, worker_pool
from ...sources.streams import BLOCK_BYTES
from ..archive.archive import Archive
from ..prices.price_list import PriceList
from ..storage.database import connect
from ..storage.locations import spool_folder
from .ingest import Ingest
from .instalments import Instalments
from .spool import open_spool
from .task_queue import JOB_BYTES, Job, Queue, as_jobs, cost
from .tasks import Settings, Task, TaskResult
from .writer import Writer

_MIN_PARALLEL_BYTES = 8 << 20
# One writer keeps up with about this many workers.
_MAX_WORKERS = 4
# Each commit writes most pages of the indexes on hashes again, so a larger build makes larger ones.
_COMMIT_BYTES, _COMMITS = (24 << 20, 192 << 20), 24
_QUICK_SETTLING_SECONDS = 0.05
# However slow settling is. A larger commit settles longer, and would put the next off further still.
_MOST_COMMITS_PUT_OFF = 8

_Connections = tuple[sqlite3.Connection, Archive | None]


def run_tasks(
    index: Path,
    tasks: Sequence[Task],
    settings: Settings,
    prices: PriceList,
    workers: int | None,
    on_result: Callable[[TaskResult], None],
    on_done: Callable[[Writer], None] | None = None,
) -> None:
    """The caller holds the write lock, and no connection: one must not be carried across a fork.
    What `on_done` writes goes into the last commit."""
    if not (tasks or on_done):
        return
    total, jobs = cost(tasks), list(as_jobs(tasks))
    if workers is None:
        is_shared = processors() > 1 and total >= _MIN_PARALLEL_BYTES
        workers = min(processors(), _MAX_WORKERS, len(jobs)) if is_shared else 0
    with ExitStack() as stack:
        folder = stack.enter_context(_private_folder(spool_folder(index)))
        queue = Queue(jobs, folder)
        pool = stack.enter_context(worker_pool(workers, yielding=True)) if workers else None
        if pool:
            # Far enough ahead to stay busy through a commit.
            ahead = _commit_bytes(total) + 2 * workers * JOB_BYTES
            queue.start(pool, partial(_read_in_worker, index, settings), workers, ahead)
        writer = stack.enter_context(Writer(index, settings, prices))
        committer = _Committer(writer, folder, total, on_result)
        with _connected(index) as connections:
            read_here = partial(_read, connections, settings)
            for results, spool_path in queue.results(read_here, committer.commit_when_idle):
                committer.write(results, spool_path)
                committer.commit_if_due()
        if on_done:
            on_done(writer)
        # The writer's connections must be the last, so that they remove the logs.
        with ThreadPoolExecutor() as thread:
            thread.submit(_dismiss, pool, folder)
            writer.commit()


def _dismiss(pool: Executor | None, folder: Path) -> None:
    if pool:
        pool.shutdown()
    shutil.rmtree(folder, ignore_errors=True)


def _commit_bytes(total: int) -> int:
    return min(max(_COMMIT_BYTES[0], total // _COMMITS), _COMMIT_BYTES[1])


def _read(
    connections: _Connections,
    settings: Settings,
    job: Job,
    spool_path: Path,
    instalments: Instalments | None = None,
) -> list[TaskResult]:
    with open_spool(spool_path) as spool:
        ingest = Ingest(*connections, settings, spool, instalments)
        with closing(ingest.received):
            return [ingest.run(task) for task in job]


def _read_in_worker(index: Path, settings: Settings, job: Job, spool_path: Path) -> list[TaskResult]:
    return _read(_worker_connections(index), settings, job, spool_path, Instalments(spool_path))


def _connect(index: Path) -> _Connections:
    return connect(index, write=False), Archive.open(index)


# They last as long as the worker does.
_worker_connections = cache(_connect)


@contextmanager
def _connected(index: Path) -> Iterator[_Connections]:
    db, archive = _connect(index)
    with closing(db), closing(archive or db):
        yield db, archive


class _Committer:
    def __init__(
        self, writer: Writer, folder: Path, total: int, on_result: Callable[[TaskResult], None]
    ) -> None:
        self._writer, self._own_spool, self._on_result = writer, folder / "own", on_result
        self._commit_bytes, self._remaining = _commit_bytes(total), total
        self._uncommitted = 0
        self._not_before = 0.0
        # Room for all that one commit changes, or new pages push out those of the indexes, again and again.
        writer.db.execute(f"PRAGMA cache_size = -{self._commit_bytes >> 10}")

    def write(self, results: list[TaskResult], spool_path: Path) -> None:
        with open_spool(spool_path) as spool:
            for result in results:
                if not self._writer.is_outdated(result):
                    self._writer.apply(result, spool)
                elif not result.is_instalment:
                    result = self._read_again(result.task)
                written = BLOCK_BYTES
                if not result.is_instalment:
                    self._on_result(result)
                    written = max(cost([result.task]) - (result.earlier.length if result.earlier else 0), 0)
                self._uncommitted += written
                self._remaining -= written

    def commit_if_due(self) -> None:
        self._commit_from(self._commit_bytes)

    def commit_when_idle(self) -> bool:
        """Ever sooner, so that little is left for the last commit, which is made with the workers idle."""
        return self._commit_from(max(self._remaining // 4, 2 * JOB_BYTES))

    def _commit_from(self, least_bytes: int) -> bool:
        started = time.monotonic()
        if started < self._not_before:
            least_bytes = _MOST_COMMITS_PUT_OFF * self._commit_bytes
        if self._uncommitted < least_bytes:
            return False
        settling = self._writer.commit()
        self._uncommitted = 0
        # Settling a huge Session, or a large family of forks, again at every commit would take quadratic time.
        self._not_before = started + 8 * (settling - _QUICK_SETTLING_SECONDS)
        return True

    def _read_again(self, task: Task) -> TaskResult:
        """On the writer's own connections, which see what is not yet committed."""
        writer = self._writer
        (result,) = _read(
            (writer.begin().flushed(), writer.archive), writer.settings, [task], self._own_spool
        )
        with open_spool(self._own_spool) as spool:
            writer.apply(result, spool)
        return result


@contextmanager
def _private_folder(folder: Path) -> Iterator[Path]:
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
