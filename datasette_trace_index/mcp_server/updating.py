"""Bringing the index up to date when an agent asks, and doing nothing while none does.

Every open agent has a server of its own, so none of them watches the traces.
"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Lock

from ..api import TraceIndex
from ..errors import NotFound
from ..index.storage.database import is_being_written
from ..index.storage.trust import is_own_index

# How long a build's result counts as current, and how long an answer waits for one.
_FRESH_SECONDS, _WAIT_SECONDS = 5, 1


class Updater:
    def __init__(self, index: Path) -> None:
        self._index = index
        self._build: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self._lock = Lock()  # an agent can ask several questions at once

    def start(self) -> None:
        """Unless a build is running or has just run."""
        is_recent = self._build and (
            self._build.poll() is None or time.monotonic() < self._started + _FRESH_SECONDS
        )
        if is_recent or not self._is_ours():
            return
        # -P keeps the working folder, which is anybody's repository, off the import path.
        program = sys.executable, "-P", "-m", "datasette_trace_index"
        command = [*program, "build", "--scheduled", "--db", str(self._index)]
        self._build = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        self._started = time.monotonic()

    def catch_up(self) -> str | None:
        """Returns why the index may be behind, if it may."""
        with self._lock:
            self.start()
        if self._build is None:
            return None
        with suppress(subprocess.TimeoutExpired):
            self._build.wait(max(self._started + _WAIT_SECONDS - time.monotonic(), 0))
        # Ours leaves at once if another is running.
        if self._build.poll() is None or is_being_written(self._index):
            return "A build is running, so Sessions that are new since the last one may be missing for now."
        if self._build.returncode:
            return "The last build could not read every trace. `trace-index status` says why."
        return None

    def stop(self) -> None:
        """A build that is cut short keeps what it has committed."""
        if self._build:
            self._build.terminate()
            self._build.wait()

    def _is_ours(self) -> bool:
        """A snapshot, or an index from elsewhere, is read as it is."""
        try:
            with TraceIndex(self._index) as traces, traces.reading() as db:
                return is_own_index(db, self._index)
        except NotFound:
            return True
