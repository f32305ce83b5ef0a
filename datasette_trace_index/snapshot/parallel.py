"""Running a job over a stream of pieces, in workers where there is enough to share, in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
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
    """With no `workers`, all is done in this process."""

    def __init__(self, workers: int = 0) -> None:
        self._workers, self._resources = workers, ExitStack()

    def map(self, job: Callable[[list[P]], R], pieces: Iterable[P]) -> Iterator[R]:
        """Each batch's result, in order."""
        if not self._workers:
            yield from map(job, _batches(pieces))
            return
        running: deque[Future[R]] = deque()
        for batch in _batches(pieces):
            running.append(self._pool.submit(job, batch))
            if len(running) > 3 * self._workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    def close(self) -> None:
        self._resources.close()

    @cached_property
    def _pool(self) -> Executor:
        """Started late, so that forked workers inherit the compiled rules. They use no connection."""
        return self._resources.enter_context(worker_pool(self._workers))


@contextmanager
def runner_for(total_bytes: int) -> Iterator[Runner]:
    workers = min(processors(), _MAX_WORKERS)
    try:
        with closing(Runner(workers if workers > 1 and total_bytes >= _MIN_PARALLEL_BYTES else 0)) as runner:
            yield runner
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
