"""Sharing out the reading: workers take most jobs, and the writer takes one whenever it would wait."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from .tasks import Task, TaskResult

JOB_BYTES = 2 << 20
# Opening and matching a file costs about as much as reading this many bytes.
_FILE_COST = 32 << 10

Job = list[Task]
# Reads a job's tasks into a spool file.
Work = Callable[[Job, Path], list[TaskResult]]


def cost(tasks: Sequence[Task]) -> int:
    return sum(task.size + _FILE_COST for task in tasks)


def as_jobs(tasks: Sequence[Task]) -> Iterator[Job]:
    """In the order given, but for a task so large that all would wait for it at the end.

    The first and the last jobs are small, so that the writer starts early and ends soon after the workers.
    """
    job: Job = []
    total, size, done = cost(tasks), 0, 0
    for task in sorted(tasks, key=lambda task: task.size < max(total // 16, 8 * JOB_BYTES)):
        job.append(task)
        size += task.size + _FILE_COST
        if size >= min(JOB_BYTES, JOB_BYTES // 8 + min(done, total - done) // 4):
            yield job
            job, size, done = [], 0, done + size
    if job:
        yield job


class Queue:
    """Jobs that wait, and those that are started but not yet written."""

    def __init__(self, jobs: list[Job], folder: Path) -> None:
        self._waiting, self._folder = deque(jobs), folder
        self._waiting_bytes = sum(map(cost, jobs))
        self._started: dict[Future[list[TaskResult]], tuple[Job, Path, int]] = {}
        # Spool files are written over: new pages cost the system far more than old ones.
        self._spare_spools: list[Path] = []
        self._names = count()
        self._submit: Callable[[Job, Path], Future[list[TaskResult]]] | None = None
        self._workers = self._ahead = 0

    def start(self, pool: Executor, work: Work, workers: int, ahead: int) -> None:
        """The workers may get `ahead` of the writer by so many bytes."""
        self._submit = lambda job, spool_path: pool.submit(work, job, spool_path)
        self._workers, self._ahead = workers, ahead
        self._keep_workers_busy()

    def results(self, own_work: Work) -> Iterator[tuple[list[TaskResult], Path]]:
        """Each job once it is read, with the spool that holds its rows until the next is asked for."""
        while self._started or self._waiting:
            if future := next(filter(Future.done, self._started), None):
                job, spool_path, _ = self._started[future]
                is_lost = isinstance(future.exception(), BrokenExecutor)  # a dead worker breaks the pool
                yield own_work(job, spool_path) if is_lost else future.result(), spool_path
                del self._started[future]
                self._spare_spools.append(spool_path)
                self._keep_workers_busy()
            elif not self.help_out(own_work):
                wait(self._started, return_when=FIRST_COMPLETED)

    def help_out(self, own_work: Work) -> bool:
        """Read the next job here, unless the workers would run out of work meanwhile, or are so near the
        end that the writer could not catch up."""
        if not self._waiting:
            return False
        if self._started:
            to_do = sum(size for future, (_, _, size) in self._started.items() if not future.done())
            if cost(self._waiting[0]) * self._workers >= to_do or self._waiting_bytes < self._ahead:
                return False
        self._start_next(partial(_at_once, own_work))
        return True

    def _keep_workers_busy(self) -> None:
        started = self._started
        with suppress(BrokenExecutor):
            while self._submit and self._waiting:
                if (
                    len(started) > self._workers
                    and sum(size for _, _, size in started.values()) >= self._ahead
                ):
                    break
                self._start_next(self._submit)

    def _start_next(self, start: Callable[[Job, Path], Future[list[TaskResult]]]) -> None:
        job = self._waiting[0]
        spool_path = self._spare_spools.pop() if self._spare_spools else self._folder / str(next(self._names))
        future = start(job, spool_path)
        self._started[future] = self._waiting.popleft(), spool_path, cost(job)
        self._waiting_bytes -= cost(job)


def _at_once(work: Work, job: Job, spool_path: Path) -> Future[list[TaskResult]]:
    future: Future[list[TaskResult]] = Future()
    future.set_result(work(job, spool_path))
    return future
