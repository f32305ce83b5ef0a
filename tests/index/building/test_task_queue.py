"""How the reading is shared between the workers and the writer."""

from concurrent.futures import BrokenExecutor, Future

from datasette_trace_index.index.building.task_queue import Queue
from datasette_trace_index.index.building.tasks import FileTask

MB = 1 << 20


class Pool:
    """Its jobs end when the test says so."""

    def __init__(self):
        self.given = []

    def submit(self, work, job, spool_path):
        self.given.append((job[0].path, spool_path, Future()))
        return self.given[-1][2]


def started(tmp_path, sizes, ahead):
    pool = Pool()
    queue = Queue([[FileTask(str(n), "", size * MB)] for n, size in enumerate(sizes)], tmp_path)
    queue.start(pool, None, 1, ahead * MB)
    return pool, queue


def read_here(job, spool_path):
    return [f"{job[0].path} here"]


def test_workers_get_only_so_far_ahead_of_the_writer(tmp_path):
    pool, queue = started(tmp_path, [1] * 8, ahead=3)
    assert [name for name, _, _ in pool.given] == ["0", "1", "2"]
    for name, _, future in pool.given:
        future.set_result([f"{name} there"])
    results = queue.results(read_here)
    assert [next(results)[0], len(pool.given)] == [["0 there"], 3]
    assert [next(results)[0], len(pool.given)] == [["1 there"], 4]


def test_every_job_comes_once_with_a_spool_that_no_other_holds_though_the_pool_breaks(tmp_path):
    pool, queue = started(tmp_path, [1] * 6, ahead=2)
    (_, first_spool, first), (_, second_spool, second) = pool.given
    first.set_result(["0 there"])
    second.set_exception(BrokenExecutor())

    def broken(*arguments):
        raise BrokenExecutor

    pool.submit = broken
    results = list(queue.results(read_here))
    assert [readings for readings, _ in results] == [["0 there"], *([f"{n} here"] for n in range(1, 6))]
    assert [spool for _, spool in results[:2]] == [first_spool, second_spool]
    assert first_spool != second_spool
