"""From an owner's options to a snapshot, or to the review of one."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from ..index.proof.evidence import Evidence
from ..index.reading.filters import Filters
from ..index.reading.published import About, describe_snapshot
from ..queries import Query, load_queries
from .bundle import pack_texts, redacted_packs, versions, write_bundle
from .folder import explaining_a_full_disk, is_new, refuse_to_overwrite, staging
from .last_check import check_database, check_folder
from .manifest import read_manifest, write_manifest
from .options import SnapshotOptions
from .parallel import Runner, runner_for
from .plan import Plan, refuse_a_snapshot
from .redacting import Redacted, redacted_copy
from .report import Report
from .review import Reviewed, review_of
from .site import write_site

DEFAULT_TITLE = "Agent traces"


class _Drafted(NamedTuple):
    copy: Redacted
    runner: Runner
    about: About
    queries: list[Query]


class Snapshot:
    """One that is to be written. The caller holds a transaction on `db`."""

    def __init__(
        self,
        db: sqlite3.Connection,
        index: Path,
        folder: Path,
        options: SnapshotOptions,
        filters: Callable[..., Filters],
        *,
        update: bool,
    ) -> None:
        refuse_a_snapshot(db, index)
        folder = folder.expanduser()
        self._db, self._index, self._folder = db, index, folder
        self._plan = plan = Plan(str(index.resolve()), uuid4().hex, options)
        if update and not is_new(folder):
            plan.id = read_manifest(folder).id or plan.id
            plan.recall(folder)
        else:
            refuse_to_overwrite(folder)
        self._selection = plan.selection(db, filters, missing_ok=plan.selects_as_before)

    def review(self) -> list[Reviewed]:
        with self._drafted(for_review=True) as drafted:
            return review_of(drafted.copy.entries)

    def dry_run(self) -> Report:
        with self._drafted() as (copy, runner, _, _):
            check_database(copy.db, copy.redactor, runner)
            return copy.report

    def write(self) -> Report:
        with self._drafted() as (copy, runner, about, queries), staging(self._folder) as staged:
            write_bundle(staged, copy.db, about, queries)
            if self._plan.options.get("static"):
                write_site(staged / "site", copy.db, about)
            check_folder(staged, copy.redactor, runner)
            write_manifest(staged, self._plan.id, versions())
            copy.report.notes += self._plan.remember(copy.redactor)
            return copy.report

    @contextmanager
    def _drafted(self, *, for_review: bool = False) -> Iterator[_Drafted]:
        options = self._plan.options
        queries, problems = load_queries(map(Path, options.get("queries", ())), personal=False)
        about = About(
            options.get("title", DEFAULT_TITLE),
            options.get("description", ""),
            options.get("licence", ""),
            options.get("origin", ""),
        )
        search = self._plan.search(for_review=for_review)
        with (
            explaining_a_full_disk(),
            runner_for(self._selection.source_bytes(self._db)) as runner,
            Evidence(self._db, self._index) as evidence,
            redacted_copy(
                self._db, evidence, self._selection, search, runner, [*about[:3], *pack_texts(queries)]
            ) as copy,
        ):
            copy.report.notes += self._plan.notes + problems
            # The origin is there to name the owner, so it stays as it was given.
            about = About._make([*map(copy.redactor.label, about[:3]), about.origin])
            describe_snapshot(copy.db, about)
            yield _Drafted(copy, runner, about, redacted_packs(queries, copy.redactor.label))
