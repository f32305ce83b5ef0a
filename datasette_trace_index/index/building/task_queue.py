"""Sharing out the reading among the workers, and handing the writer what they have read."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import suppress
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
        while self._started:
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
            elif not when_idle():
                wait(self._started, _LOOK_AGAIN_SECONDS, FIRST_COMPLETED)
        spool_path = self._free_spool()
        for job in self._waiting:  # with no workers, or none left
            yield own_work(job, spool_path), spool_path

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
                job, spool_path = self._waiting[0], self._free_spool()
                future = self._submit(job, spool_path)
                started[future] = _Started(
                    self._waiting.popleft(), spool_path, cost(job), Instalments(spool_path)
                )

    def _free_spool(self) -> Path:
        return self._spare_spools.pop() if self._spare_spools else self._folder / str(next(self._names))
