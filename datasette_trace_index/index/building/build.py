"""A build: bring the index level with its archive, then with the files, then with today's rules."""

import os
import shutil
import sqlite3
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import accumulate
from pathlib import Path

from msgspec import Struct

from ...adapters.registry import adapters
from ...errors import DamagedIndex, TraceIndexError
from ...model.text import DEFAULT_MAX_TEXT_BYTES
from ...sources.discovery import Found, discover, file_stamp, is_beneath, metadata_stamp
from ..opening import prepare_index
from ..prices.price_list import PriceList
from ..storage.archive import Archive
from ..storage.catalog import UNCONFIRMED, locator, paths_of
from ..storage.database import connect, format_of, is_damage, is_snapshot, write_lock
from ..storage.derived import derive_all
from ..storage.locations import archive_path, beside, own_files_pattern, spool_folder
from ..storage.sql import column, get_meta, has_table, scalar, set_meta
from ..storage.trust import is_own_index, note_own_index
from .forget import finish_scrubbing, share_tombstones
from .ingest import FileTask, RetainedTask, Settings, Task, TaskResult
from .report import BuildReport, Note, problems
from .run_tasks import run_tasks
from .task_queue import cost
from .writer import Writer, explain_write_failure

_SAME_CONTENT = "SELECT lineage FROM _sources WHERE head = ? AND identity = ? AND digest = ? LIMIT 1"
_RENAME = "UPDATE _sources SET lineage = ?, revision = ? WHERE lineage = ?"
_FIRST_SHOWN_BYTES = 6 << 20


class BuildOptions(Struct, kw_only=True):
    rebuild: bool = False
    # None keeps what the index remembers.
    max_text_bytes: int | None = None
    archive: bool | None = None
    workers: int | None = None  # processes beside the writer
    # Paths that are gone are news of a deletion, not a mistake.
    missing_ok: bool = False
    # For a reader who is waiting. Progress then begins once the newest few traces can be read.
    newest_first: bool = False
    on_wait: Callable[[str], None] | None = None
    # Bytes done and bytes in all. It may raise, to stop the build; what was committed stays.
    on_progress: Callable[[int, int], None] | None = None


def build(index: Path, paths: Sequence[Path], options: BuildOptions | None = None) -> BuildReport:
    """Index files and folders. One bad file never stops the rest: the report lists it."""
    options, report = options or BuildOptions(), BuildReport()
    try:
        _refuse_foreign(index)
        with write_lock(index, options.on_wait):
            try:
                _Build(index, options, report).run(paths)
            except (DamagedIndex, sqlite3.DatabaseError) as error:
                if not _is_recoverable(index, error):
                    raise
                report = BuildReport(notices=[_set_aside(index)])
                _Build(index, options, report).run(paths)
    except (sqlite3.DatabaseError, OSError) as error:
        raise TraceIndexError(explain_write_failure(index, error)) from error
    return report


def _refuse_foreign(index: Path) -> None:
    """Before anything is created beside it."""
    if index.is_dir():
        raise TraceIndexError(
            f"{index} is a folder. Give --db the name of a file, such as {index / 'traces.db'}."
        )
    try:
        if index.exists() and format_of(index):
            with closing(connect(index, write=False)) as db:
                if is_snapshot(db):
                    raise TraceIndexError(
                        f"{index} is a snapshot, which is read-only. Name another index with --db."
                    )
    except (DamagedIndex, sqlite3.DatabaseError) as error:
        if not _is_recoverable(index, error):
            raise


def _is_recoverable(index: Path, error: Exception) -> bool:
    """Whether the index is what is damaged, and has an archive to be made again from."""
    if not archive_path(index).exists():
        return False
    if isinstance(error, DamagedIndex):
        return True
    return isinstance(error, sqlite3.Error) and is_damage(error) and not _is_sound(index)


def _is_sound(index: Path) -> bool:
    try:
        with closing(connect(index, write=False)) as db:
            return bool(scalar(db, "PRAGMA quick_check(1)") == "ok")
    except sqlite3.DatabaseError as error:
        return not is_damage(error)


def _set_aside(index: Path) -> str:
    index = index.resolve()
    aside = beside(index, f".damaged-{os.urandom(3).hex()}")
    for ending in ("-wal", "-shm", ""):
        if beside(index, ending).exists():
            beside(index, ending).rename(beside(aside, ending))
    return f"The index was damaged, and has been made again from its archive. The old file is {aside}."


class _Build:
    def __init__(self, index: Path, options: BuildOptions, report: BuildReport) -> None:
        self.index, self.options, self.report = index, options, report
        self.prices = PriceList()
        if options.rebuild and index.exists() and archive_path(index).exists() and not _is_sound(index):
            raise DamagedIndex(f"{index} is damaged.")
        shutil.rmtree(spool_folder(index), ignore_errors=True)
        prepare_index(index)
        self.settings = self._settings()
        if self.settings.archive:
            Archive.prepare(index)

    def run(self, paths: Sequence[Path]) -> None:
        found = discover(paths, adapters())
        # Closing one of its own files after a look inside would drop SQLite's locks on it.
        for path in list(filter(own_files_pattern(self.index).fullmatch, found.files)):
            del found.files[path]
        with self._writer() as writer:
            behind = self._reconcile(writer)
            finish_scrubbing(writer)
            changed = [] if behind else self._changed_files(writer, found)
        if behind:
            self._run(behind)
            with self._writer() as writer:
                changed = self._changed_files(writer, found)
        if self.options.newest_first:
            first, changed = _first_shown(changed[::-1])
            self._run(first, tells_progress=False)
        self._run(changed)
        with closing(connect(self.index, write=False)) as db:
            stale = self._stale_sources(db)
        self._run(list(stale), stale_names=stale)
        with closing(connect(self.index, write=False)) as db:
            self.report.sources = scalar(db, "SELECT count(*) FROM _sources")
            self.report.sessions = scalar(db, "SELECT count(*) FROM _sessions")
            self.report.not_understood = problems(db, "unknown")

    def _writer(self) -> Writer:
        return Writer(self.index, self.settings, self.prices)

    def _settings(self) -> Settings:
        """Those given now, else those that the index remembers, else its archive."""
        remembered: dict[str, int] = {}
        if archive := Archive.open(self.index):
            with closing(archive):
                remembered.update(archive.db.execute("SELECT key, value FROM _meta"))
        with closing(connect(self.index, write=False)) as db:
            remembered.update(db.execute("SELECT key, value FROM _meta"))
        bound, archive_on = self.options.max_text_bytes, self.options.archive
        return Settings(
            remembered.get("max_text_bytes", DEFAULT_MAX_TEXT_BYTES) if bound is None else bound,
            bool(remembered.get("archive", True) if archive_on is None else archive_on),
        )

    def _reconcile(self, writer: Writer) -> list[Task]:
        """Settle what is not about files. Returns the Sources for which the archive is ahead."""
        db, transaction = writer.db, writer.transaction
        for each in writer.connections:
            set_meta(each, "max_text_bytes", self.settings.max_text_bytes)
            set_meta(each, "archive", self.settings.archive)
        if not is_own_index(db, self.index):
            _doubt_files(db)
        if not has_table(db, "item_search"):
            derive_all(db)
        transaction.reprice()
        rules = ", ".join(f"{runtime} {adapter.rules}" for runtime, adapter in adapters().items())
        if self.options.rebuild or get_meta(db, "adapters") != rules:
            db.execute("UPDATE _files SET stamp = '' WHERE status != 'indexed'")
            set_meta(db, "adapters", rules)
        if self.options.rebuild:
            db.execute("UPDATE _sources SET rules = ''")
        share_tombstones(writer)
        behind = _compare_with_archive(db, writer.archive)
        writer.commit()
        note_own_index(db, self.index)
        return behind

    def _changed_files(self, writer: Writer, found: Found) -> list[FileTask]:
        report = self.report
        report.searched, report.other_files = list(map(locator, found.searched)), found.other_files
        report.failed += [
            Note(locator(path), why)
            for path, why in found.errors
            if not self.options.missing_ok or os.path.lexists(path)
        ]
        rows = writer.db.execute("SELECT path, stamp, status, message, runtime, source_id FROM _files")
        known = {os.fsdecode(row[0]): row[1:] for row in rows}
        tasks: list[FileTask] = []
        for path, status in found.files.items():
            stamp, row = file_stamp(status), known.pop(path, None)
            if row is None or row[0] != stamp + metadata_stamp(adapters().get(row[3]), path):
                tasks.append(FileTask(path, stamp, status.st_size))
            elif row[1] == "indexed":
                report.files["unchanged"] += 1
            else:
                (report.failed if row[1] == "failed" else report.skipped).append(Note(locator(path), row[2]))
        for path, row in known.items():
            if is_beneath(path, found.searched) and not os.path.lexists(path):
                writer.transaction.db.execute("DELETE FROM _files WHERE path = ?", (os.fsencode(path),))
                writer.relocate(row[4])
        writer.commit()
        # The oldest first, so that a fork finds the history that it copied already there.
        return sorted(tasks, key=lambda task: (found.files[task.path].st_mtime, task.path))

    def _stale_sources(self, db: sqlite3.Connection) -> dict[RetainedTask, str]:
        """Those made under other rules or missing from the archive, if their bytes may still be had."""
        rows = db.execute(
            "SELECT source_id, lineage, length, locator, runtime, rules, archived FROM _sources"
        )
        rules = {runtime: self.settings.rules(runtime) for runtime in adapters()}
        return {
            RetainedTask(lineage, length): path
            for source_id, lineage, length, path, runtime, made_under, archived in rows
            if runtime in rules
            and (made_under != rules[runtime] or (self.settings.archive and not archived))
            and (archived or any(map(os.path.exists, paths_of(db, source_id, holding=length))))
        }

    def _run(
        self,
        tasks: Sequence[Task],
        stale_names: dict[RetainedTask, str] | None = None,
        tells_progress: bool = True,
    ) -> None:
        total, done = sum(task.size for task in tasks), 0

        def on_result(result: TaskResult) -> None:
            nonlocal done
            task = result.task
            name = (
                task.path
                if isinstance(task, FileTask)
                else (stale_names or {}).get(task, str(archive_path(self.index)))
            )
            self.report.add(result, name)
            done += task.size
            if self.options.on_progress and tells_progress:
                self.options.on_progress(done, total)

        if self.options.newest_first and self.options.on_progress and tasks and tells_progress:
            self.options.on_progress(0, total)
        run_tasks(self.index, tasks, self.settings, self.prices, self.options.workers, on_result)


def _first_shown(tasks: list[FileTask]) -> tuple[list[FileTask], list[FileTask]]:
    """As many of the first as take only a moment to read, and the rest."""
    count = bisect_right(list(accumulate(cost([task]) for task in tasks)), _FIRST_SHOWN_BYTES)
    return tasks[:count], tasks[count:]


def _doubt_files(db: sqlite3.Connection) -> None:
    """An index from elsewhere can name any path. A stamp that still fits was taken on this machine."""
    for path, stamp in db.execute("SELECT path, stamp FROM _files").fetchall():
        if not (os.path.exists(path) and str(stamp).startswith(file_stamp(os.stat(path)))):
            db.execute("UPDATE _files SET stamp = ? WHERE path = ?", (UNCONFIRMED, path))


def _compare_with_archive(db: sqlite3.Connection, archive: Archive | None) -> list[Task]:
    held = archive.revisions() if archive else {}
    sources = {row[0]: row[1:] for row in db.execute("SELECT lineage, revision, archived FROM _sources")}
    for version in filter(None, map(archive.current, held.keys() - sources.keys())) if archive else ():
        # An archive from another build has other names for the same Sources.
        content = version.content
        for lineage in column(db, _SAME_CONTENT, content.head, content.identity, content.digest):
            if lineage not in held:
                db.execute(_RENAME, (content.lineage, content.revision, lineage))
                sources[content.lineage] = content.revision, sources.pop(lineage)[1]
    for lineage, (revision, archived) in sources.items():
        in_archive = held.get(lineage, 0)
        if (in_archive >= revision) != archived:
            db.execute("UPDATE _sources SET archived = NOT archived WHERE lineage = ?", (lineage,))
        if in_archive <= revision:
            held.pop(lineage, None)
    if archive is None:
        return []
    versions = (archive.current(lineage) for lineage in held)
    return [RetainedTask(version.content.lineage, version.content.length) for version in versions if version]
