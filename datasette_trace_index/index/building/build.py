"""A build: bring the index level with its archive, then with the files, then with today's rules."""

import shutil
import sqlite3
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import accumulate
from pathlib import Path

from msgspec import Struct

from ...adapters.registry import adapters
from ...errors import TraceIndexError
from ...sources.discovery import discover
from ...sources.places import Place, is_gone, locator
from ..archive.archive import Archive
from ..build_log import BuildLog, read_log
from ..opening import prepare_index
from ..prices.price_list import PriceList
from ..receiving.files import Kind
from ..storage.database import connect, write_lock
from ..storage.locations import own_files_pattern, spool_folder
from ..storage.sql import scalar
from .arrivals import Arrivals, drop_copies, pass_by_own_exports, received_copies, take_received
from .changes import Changes, displaced_copies
from .checkouts import has_checkouts_to_note, note_checkouts
from .forget import finish_scrubbing, forget_subagents
from .naming import name_again
from .reconcile import reconcile, settings_of, stale_sources
from .recovery import means_damage, recover, refuse_foreign
from .report import BuildReport, Note, problems
from .run_tasks import run_tasks
from .task_queue import cost
from .tasks import FileTask, ReceivedTask, Task, TaskResult
from .writer import Writer, explain_write_failure

_FIRST_SHOWN_BYTES = 6 << 20


class BuildOptions(Struct, kw_only=True):
    rebuild: bool = False
    # None keeps what the index remembers.
    max_text_bytes: int | None = None
    archive: bool | None = None
    # What will be remembered, where this build gives its paths an origin.
    renamed: BuildLog | None = None
    workers: int | None = None  # processes beside the writer
    # Paths that are gone are news of a deletion, not a mistake.
    missing_ok: bool = False
    # For a reader who is waiting. Progress then begins once the newest few traces can be read.
    newest_first: bool = False
    # For an index that is built once, from a part of what other archives hold.
    choose_received: Callable[[list[ReceivedTask]], list[ReceivedTask]] = list
    on_wait: Callable[[str], None] | None = None
    # Bytes done and bytes in all. It may raise, to stop the build; what was committed stays.
    on_progress: Callable[[int, int], None] | None = None


def build(index: Path, paths: Sequence[Path], options: BuildOptions | None = None) -> BuildReport:
    """Index files and folders. One bad file never stops the rest: the report lists it."""
    options = options or BuildOptions()
    try:
        refuse_foreign(index)
        with write_lock(index, options.on_wait):
            try:
                return _Build(index, options, recover(index) if options.rebuild else []).run(paths)
            except (TraceIndexError, sqlite3.DatabaseError) as error:
                if not (means_damage(error) and (notices := recover(index))):
                    raise
            return _Build(index, options, notices).run(paths)
    except (sqlite3.DatabaseError, OSError) as error:
        raise TraceIndexError(explain_write_failure(index, error)) from error


class _Build:
    def __init__(self, index: Path, options: BuildOptions, recoveries: list[str]) -> None:
        self.index, self.options, self.report = index, options, BuildReport(notices=recoveries)
        self.prices, self.log = PriceList(), options.renamed or read_log(index)
        self.forgotten_children: set[tuple[str, str]] = set()
        shutil.rmtree(spool_folder(index), ignore_errors=True)
        prepare_index(index)
        mend = options.rebuild or bool(recoveries)
        self.settings = settings_of(index, options.max_text_bytes, options.archive, mend=mend)
        Archive.prepare(index, create=self.settings.archive)

    def run(self, paths: Sequence[Path]) -> BuildReport:
        report = self.report
        # Closing one of its own files after a look inside would drop SQLite's locks on it.
        found = discover(paths, adapters(), ignore=own_files_pattern(self.index))
        received = take_received(found)
        report.skipped += pass_by_own_exports(found, self.index)
        report.searched, report.other_files = list(map(locator, found.searched)), found.other_files
        report.failed += [
            Note(locator(path), why)
            for path, why in found.errors
            if not (self.options.missing_ok and is_gone(path))
        ]
        with self._writer() as writer:
            behind = reconcile(writer, self.index)
            finish_scrubbing(writer)
            changes = None if behind else Changes(writer, found, report)
        if changes is None:
            self._run(behind)
            with self._writer() as writer:
                changes = Changes(writer, found, report)
        tasks = changes.tasks
        if self.options.newest_first:
            first, tasks = _first_shown(tasks[::-1])
            self._run(first, tells_progress=False)
        self._run(tasks, on_done=changes.note_stores if changes.stores else None)
        if report.files["rewritten"]:
            with closing(connect(self.index, write=False)) as db:
                tasks = displaced_copies(db)
            self._run(tasks, tells_progress=False)
        self._receive(received)
        with closing(connect(self.index, write=False)) as db:
            stale = stale_sources(db, self.settings)
        self._run(stale)
        if self.options.renamed:
            with self._writer() as writer:
                name_again(writer.begin(), writer.archive, self.log, found.searched)
                writer.commit()
        if self.forgotten_children:
            with self._writer() as writer:
                forget_subagents(writer, self.forgotten_children)
        with closing(connect(self.index, write=False)) as db:
            if has_checkouts_to_note(db):
                with self._writer() as writer:
                    note_checkouts(writer)
            report.sources = scalar(db, "SELECT count(*) FROM _sources")
            report.sessions = scalar(db, "SELECT count(*) FROM _sessions")
            report.not_understood = problems(db, "unknown")
        return report

    def _receive(self, files: dict[str, Kind]) -> None:
        """After our own traces, so that a copy of one is known for that and not read."""
        with closing(connect(self.index, write=False)) as db:
            arrivals, has_copies = Arrivals(db, files, self.log, self.report), bool(received_copies(db))
        self._run(self.options.choose_received(arrivals.tasks))
        if arrivals.has_news or has_copies:
            with self._writer() as writer:
                arrivals.finish(writer.begin().flushed())
                drop_copies(writer.begin(), writer.archive)
                writer.commit()

    def _writer(self) -> Writer:
        return Writer(self.index, self.settings, self.prices)

    def _run(
        self,
        tasks: Sequence[Task],
        tells_progress: bool = True,
        on_done: Callable[[Writer], None] | None = None,
    ) -> None:
        total, done = sum(task.size for task in tasks), 0
        for task in tasks:
            if isinstance(task, FileTask):
                task.origin = self.log.origin_at(Place.parse(task.path).path)
        on_progress = self.options.on_progress if tells_progress else None

        def on_result(result: TaskResult) -> None:
            nonlocal done
            self.report.add(result)
            if result.forgotten_child:
                self.forgotten_children.add(result.forgotten_child)
            done += result.task.size
            if on_progress:
                on_progress(done, total)

        if on_progress and tasks and self.options.newest_first:
            on_progress(0, total)
        run_tasks(self.index, tasks, self.settings, self.prices, self.options.workers, on_result, on_done)


def _first_shown(tasks: list[FileTask]) -> tuple[list[FileTask], list[FileTask]]:
    """As many of the first as take only a moment to read, and the rest."""
    count = bisect_right(list(accumulate(cost([task]) for task in tasks)), _FIRST_SHOWN_BYTES)
    return tasks[:count], tasks[count:]
