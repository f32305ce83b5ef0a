"""How the writer gets the start of a large Source while a worker still reads the rest.

Each instalment is the result that a build would have had if the file had ended there. So it is written as any
growth is, and what is committed is right whatever becomes of the rest.
"""

import pickle
from pathlib import Path

from .spool import blaming_the_disk
from .tasks import TaskResult

INSTALMENTS_FROM_BYTES = 8 << 20


class Instalments:
    """Those of one job, as files beside its spool. The worker puts them, and the writer takes them in that order."""

    def __init__(self, spool_path: Path) -> None:
        self._spool_path, self._count = spool_path, 0

    def put(self, result: TaskResult) -> None:
        unfinished = self._spool_path.with_suffix(".part")
        with blaming_the_disk():
            unfinished.write_bytes(pickle.dumps(result))
            unfinished.replace(self._next)
        self._count += 1

    def take(self) -> TaskResult | None:
        if not self._next.exists():
            return None
        result: TaskResult = pickle.loads(self._next.read_bytes())
        self._next.unlink()
        self._count += 1
        return result

    @property
    def _next(self) -> Path:
        return self._spool_path.with_suffix(f".{self._count}")
