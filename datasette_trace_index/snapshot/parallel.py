"""Running a job over a stream of pieces, in workers where there is enough to share, in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from typing import Protocol, TypeVar

from ..errors import TraceIndexError
from ..processes import processors, worker_pool


class _Piece(Protocol):
    content: bytes


P = TypeVar("P", bound=_Piece)
R = TypeVar("R")

_BATCH_BYTES = 1 << 20
_PIECE_COST = 256
_MIN_PARALLEL_BYTES = 4 << 20
_MAX_WORKERS = 6


class Runner:
    def __init__(self, pool: Executor | None = None, workers: int = 1) -> None:
        self._pool, self._ahead = pool, 3 * workers

    def map(self, job: Callable[[list[P]], R], pieces: Iterable[P]) -> Iterator[R]:
        """Each batch's result, in order."""
        if self._pool is None:
            yield from map(job, _batches(pieces))
            return
        running: deque[Future[R]] = deque()
        for batch in _batches(pieces):
            running.append(self._pool.submit(job, batch))
            if len(running) > self._ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def runner_for(total_bytes: int) -> Iterator[Runner]:
    """Workers are given bytes, and never use a connection that they inherit."""
    workers = min(processors(), _MAX_WORKERS)
    if workers < 2 or total_bytes < _MIN_PARALLEL_BYTES:
        yield Runner()
        return
    try:
        with worker_pool(workers) as pool:
            yield Runner(pool, workers)
    except BrokenExecutor as error:
        raise TraceIndexError(
            "A worker was killed, perhaps for want of memory. Nothing was written."
        ) from error


def _batches(pieces: Iterable[P]) -> Iterator[list[P]]:
    batch: list[P] = []
    size = 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece.content) + _PIECE_COST
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
