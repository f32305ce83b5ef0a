"""From an owner's options to an export, or to the review of one."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, cast

from msgspec import Struct
from msgspec.structs import replace

from ..index.proof.evidence import Evidence
from ..index.publishing.selection import Selection
from ..index.reading.filters import Filters
from ..index.reading.published import name_local_origin
from ..index.storage.own_exports import note_own_export
from ..snapshot.first_pass import Search
from ..snapshot.folder import explaining_a_full_disk
from ..snapshot.last_check import check_database
from ..snapshot.options import BadOptions, ExportOptions, SnapshotOptions
from ..snapshot.parallel import Runner, runner_for
from ..snapshot.plan import Plan, refuse_a_snapshot
from ..snapshot.redacting import redacted_copy, unredacted_copy
from ..snapshot.redaction.redactor import Redactor
from ..snapshot.report import Report
from ..snapshot.review import Reviewed, review_of
from .atif import atif_files
from .destination import Destination, Format
from .extras import require

_OF_REDACTION = ("redact", "keep", "keep_paths", "numbers_only")


class Exported(Struct):
    address: str
    format: Format
    sessions: int
    items: int
    # Files, by what this run did with them.
    written: int = 0
    unchanged: int = 0
    removed: int = 0
    notes: list[str] = []
    report: Report | None = None  # what was replaced; an export by Spark has none


class Copy(NamedTuple):
    db: sqlite3.Connection
    report: Report
    redactor: Redactor | None


class Export:
    """One that is to be written, or brought up to date. `source` says where its Sessions are."""

    def __init__(
        self,
        source: str | Path,
        address: str | os.PathLike[str],
        format: Format | None,
        options: ExportOptions,
        *,
        unredacted: bool,
    ) -> None:
        if unknown := options.keys() - ExportOptions.__optional_keys__:
            raise TypeError(f"An export has no option {min(unknown)!r}")
        if unredacted and any(map(options.get, _OF_REDACTION)):
            raise BadOptions(
                "--unredacted does not go with --redact, --keep, --keep-paths or --numbers-only."
            )
        self.destination = destination = Destination(os.fspath(address), format, is_redacted=not unredacted)
        if destination.manifest.format == "parquet":
            require("pyarrow", "parquet", "Parquet")
        self.plan = Plan(str(source), destination.manifest.id, cast(SnapshotOptions, options))
        if not destination.is_new:
            self.plan.recall(destination.address)

    def review(self, db: sqlite3.Connection, index: Path, filters: Callable[..., Filters]) -> list[Reviewed]:
        if not self.destination.manifest.is_redacted:
            raise BadOptions("--unredacted leaves nothing to review.")
        selection = self._selection(db, index, filters)
        with (
            runner_for(selection.source_bytes(db)) as runner,
            Evidence(db, index) as evidence,
            redacted_copy(db, evidence, selection, self.plan.search(for_review=True), runner) as copy,
        ):
            return review_of(copy.entries)

    def write(
        self, db: sqlite3.Connection, index: Path, filters: Callable[..., Filters], *, dry_run: bool
    ) -> Exported:
        """The caller holds a transaction on `db`."""
        selection = self._selection(db, index, filters)
        with (
            runner_for(selection.source_bytes(db)) as runner,
            self.copy(db, index, selection, self.search(), runner) as copy,
        ):
            done = self.described(len(copy.report.sessions), copy.report.items, copy.report)
            if dry_run:
                return done
            note_own_export(index, self.plan.id)
            self.destination.begin()
            return self.commit(self.offer(db, copy.db), done, copy.redactor)

    def search(self) -> Search | None:
        return self.plan.search() if self.destination.manifest.is_redacted else None

    @contextmanager
    def copy(
        self, db: sqlite3.Connection, index: Path, selection: Selection, search: Search | None, runner: Runner
    ) -> Iterator[Copy]:
        selection = replace(selection, is_searched=False)
        with explaining_a_full_disk():
            if search is None:
                with unredacted_copy(db, selection) as (draft, report):
                    yield Copy(draft, report, None)
                return
            with (
                Evidence(db, index) as evidence,
                redacted_copy(db, evidence, selection, search, runner) as copy,
            ):
                check_database(copy.db, copy.redactor, runner)
                runner.close()  # the workers' memory is then free for writing
                yield Copy(copy.db, copy.report, copy.redactor)

    def offer(self, db: sqlite3.Connection, draft: sqlite3.Connection) -> dict[str, str]:
        """Returns each file's digest, by its path."""
        name_local_origin(draft, self.plan.options.get("origin"))
        if self.destination.manifest.format == "atif":
            return self._offer(partial(atif_files, draft))
        from .parquet import parquet_files

        return self._offer(partial(parquet_files, db, draft))

    def described(self, sessions: int, items: int, report: Report | None = None) -> Exported:
        address, format = self.destination.address, self.destination.manifest.format
        return Exported(address, format, sessions, items, notes=list(self.plan.notes), report=report)

    def commit(self, files: dict[str, str], done: Exported, redactor: Redactor | None = None) -> Exported:
        if self.destination.manifest.format == "parquet":
            from .parquet import empty_files

            files = files | self._offer(partial(empty_files, list(files)))
        # First, so that a run that is stopped halfway can be finished with the same options and placeholders.
        done.notes += self.plan.remember(redactor)
        done.written, done.unchanged, done.removed = self.destination.commit(files)
        return done

    def _offer(self, write_each: Callable[[Path], Iterator[str]]) -> dict[str, str]:
        with TemporaryDirectory() as scratch:
            file = Path(scratch, "file")
            return {name: self.destination.offer(name, file) for name in write_each(file)}

    def _selection(self, db: sqlite3.Connection, index: Path, filters: Callable[..., Filters]) -> Selection:
        refuse_a_snapshot(db, index)
        # What was selected last time may since have been forgotten, and must then go from here too.
        return self.plan.selection(db, filters, missing_ok=self.plan.selects_as_before)
