"""Sharing out the reading: workers take most jobs, and the writer takes one whenever it would wait."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from .instalments import Instalments
from .tasks import Task, TaskResult

JOB_BYTES = 2 << 20
# Opening and matching a file costs about as much as reading this many bytes.
_FILE_COST = 32 << 10
_LOOK_AGAIN_SECONDS = 0.01  # for an instalment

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


class _Started(NamedTuple):
    job: Job
    spool_path: Path
    cost: int
    instalments: Instalments


class Queue:
    """Jobs that wait, and those that are started but not yet written."""

    def __init__(self, jobs: list[Job], folder: Path) -> None:
        self._waiting, self._folder = deque(jobs), folder
        self._waiting_bytes = sum(map(cost, jobs))
        self._started: dict[Future[list[TaskResult]], _Started] = {}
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

    def results(
        self, own_work: Work, when_idle: Callable[[], bool] = lambda: False
    ) -> Iterator[tuple[list[TaskResult], Path]]:
        """Each instalment and each job once it is read, with the spool that holds its rows until the next is
        asked for. `when_idle` says whether it found something to do."""
        while self._started or self._waiting:
            # Asked first, so that no instalment of a finished job is left behind.
            future = next(filter(Future.done, self._started), None)
            if instalment := self._next_instalment():
                yield instalment
            elif future:
                job, spool_path, *_ = self._started[future]
                is_lost = isinstance(future.exception(), BrokenExecutor)  # a dead worker breaks the pool
                yield own_work(job, spool_path) if is_lost else future.result(), spool_path
                del self._started[future]
                self._spare_spools.append(spool_path)
                self._keep_workers_busy()
            elif not (self.help_out(own_work) or when_idle()):
                wait(self._started, _LOOK_AGAIN_SECONDS, FIRST_COMPLETED)

    def help_out(self, own_work: Work) -> bool:
        """Read the next job here, unless the workers would run out of work meanwhile, or are so near the
        end that the writer could not catch up."""
        if not self._waiting:
            return False
        if self._started:
            to_do = sum(each.cost for future, each in self._started.items() if not future.done())
            if cost(self._waiting[0]) * self._workers >= to_do or self._waiting_bytes < self._ahead:
                return False
        self._start_next(partial(_at_once, own_work))
        return True

    def _next_instalment(self) -> tuple[list[TaskResult], Path] | None:
        for started in self._started.values():
            if result := started.instalments.take():
                return [result], started.spool_path
        return None

    def _keep_workers_busy(self) -> None:
        started = self._started
        with suppress(BrokenExecutor):
            while self._submit and self._waiting:
                if (
                    len(started) > self._workers
                    and sum(each.cost for each in started.values()) >= self._ahead
                ):
                    break
                self._start_next(self._submit)

    def _start_next(self, start: Callable[[Job, Path], Future[list[TaskResult]]]) -> None:
        job = self._waiting[0]
        spool_path = self._spare_spools.pop() if self._spare_spools else self._folder / str(next(self._names))
        future = start(job, spool_path)
        self._started[future] = _Started(
            self._waiting.popleft(), spool_path, cost(job), Instalments(spool_path)
        )
        self._waiting_bytes -= cost(job)


def _at_once(work: Work, job: Job, spool_path: Path) -> Future[list[TaskResult]]:
    future: Future[list[TaskResult]] = Future()
    future.set_result(work(job, spool_path))
    return future
