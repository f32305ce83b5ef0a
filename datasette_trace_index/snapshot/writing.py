"""From an owner's options to a snapshot, or to the review of one."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from ..errors import NotFound, TraceIndexError
from ..index.proof.evidence import Evidence
from ..index.publishing.selection import Omission, Selection
from ..index.reading.activity import origins_in
from ..index.reading.filters import Filters
from ..index.reading.published import About, describe_snapshot
from ..index.reading.sessions import find_session
from ..index.storage.database import is_snapshot
from ..index.storage.relatives import with_subagents
from ..queries import Query, load_queries
from .bundle import pack_texts, redacted_packs, versions, write_bundle
from .first_pass import Search
from .folder import explaining_a_full_disk, is_new, refuse_to_overwrite, staging
from .last_check import check_database, check_folder
from .manifest import read_manifest, write_manifest
from .memory import REMOVED_IN_REVIEW, Recipe, recipe_of, remember_recipe
from .options import FILTERS, BadOptions, SnapshotOptions, given, selects, updated
from .parallel import Runner, runner_for
from .redacting import Redacted, redacted_copy
from .redaction.findings import Policy
from .redaction.literals import read_literals
from .redaction.redactor import Redactor
from .report import Report
from .review import Reviewed, review_of
from .sealed import Sealed, digest_of
from .site import write_site

DEFAULT_TITLE = "Agent traces"
_OMISSIONS: dict[str, Omission] = {
    "no_tool_output": "tool-output",
    "no_reasoning": "reasoning",
    "no_context": "context",
}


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
        if is_snapshot(db):
            raise TraceIndexError(f"{index} is a snapshot. Name the index that it was made from with --db.")
        self._db, self._index, self._folder = db, index, folder
        self._id, self._options = uuid4().hex, given(options)
        self._recipe = Recipe(str(index.resolve()), self._options)
        self._notes: list[str] = []
        if update and not is_new(folder):
            self._recall()
        else:
            refuse_to_overwrite(folder)
        self._selection = _selection(db, self._options, filters)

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
            if self._options.get("static"):
                write_site(staged / "site", copy.db, about)
            check_folder(staged, copy.redactor, runner)
            write_manifest(staged, self._id, versions())
            try:
                remember_recipe(self._id, _with_placeholders(self._recipe, copy.redactor))
            except (OSError, sqlite3.Error) as error:
                copy.report.notes.append(f"Its options could not be remembered for --update: {error}.")
            return copy.report

    def _recall(self) -> None:
        self._id = read_manifest(self._folder).id or self._id
        if not (earlier := recipe_of(self._id)):
            self._notes.append(
                f"How {self._folder} was made is not remembered here, so only the options given now hold,"
                " and its placeholders are numbered afresh."
            )
            return
        if earlier.index != self._recipe.index and not selects(self._options):
            raise TraceIndexError(
                f"{self._folder} was made from {earlier.index}. Name that with --db, or say again what goes out."
            )
        self._options = earlier.options = updated(earlier.options, self._options)
        earlier.index, self._recipe = self._recipe.index, earlier

    @contextmanager
    def _drafted(self, *, for_review: bool = False) -> Iterator[_Drafted]:
        options = self._options
        queries, problems = load_queries(map(Path, options.get("queries", ())), personal=False)
        about = About(
            options.get("title", DEFAULT_TITLE),
            options.get("description", ""),
            options.get("licence", ""),
            options.get("origin", ""),
        )
        search = Search(_policy(options), self._recipe, for_review=for_review)
        with (
            explaining_a_full_disk(),
            runner_for(self._selection.source_bytes(self._db)) as runner,
            Evidence(self._db, self._index) as evidence,
            redacted_copy(
                self._db, evidence, self._selection, search, runner, [*about[:3], *pack_texts(queries)]
            ) as copy,
        ):
            copy.report.notes += self._notes + problems
            # The origin is there to name the owner, so it stays as it was given.
            about = About._make([*map(copy.redactor.label, about[:3]), about.origin])
            describe_snapshot(copy.db, about)
            yield _Drafted(copy, runner, about, redacted_packs(queries, copy.redactor.label))


def _selection(
    db: sqlite3.Connection, options: SnapshotOptions, filters: Callable[..., Filters]
) -> Selection:
    origin = options.get("origin")
    only_origin = origin if origin in origins_in(db) and not options.get("all") else None
    if bool(options.get("all")) == bool(only_origin or selects(options | {"all": False})):
        raise BadOptions(
            "Say what goes out: either --all, or any of --session, --project, --tag, --starred, --since and --until."
        )
    if options.get("numbers_only") and any(map(options.get, ("with_evidence", "with_marks", "static"))):
        raise BadOptions("--numbers-only leaves no text for --with-evidence, --with-marks or --static.")
    selected = set(
        filters(origin=only_origin, **{name: options.get(name) for name in (*FILTERS, "tz")}).session_ids(db)
    )
    if names := options.get("sessions"):
        selected &= {find_session(db, name).session_id for name in names}
    if not selected:
        raise NotFound("No Session matches, so nothing was written. `trace-index sessions` lists them.")
    return Selection(
        with_subagents(db, selected),
        frozenset(omission for name, omission in _OMISSIONS.items() if options.get(name)),
        with_evidence=options.get("with_evidence", False),
        with_marks=options.get("with_marks", False),
        numbers_only=options.get("numbers_only", False),
    )


def _policy(options: SnapshotOptions) -> Policy:
    files = options.get("redact", ())
    return Policy(
        literals=tuple(line for file in files for line in read_literals(Path(file).read_bytes(), file)),
        allowed=frozenset(options.get("keep", ())),
        # Numbers have no paths, and a repository must keep its name for a team to add it up.
        keep_paths=options.get("keep_paths", False) or options.get("numbers_only", False),
    )


def _with_placeholders(recipe: Recipe, redactor: Redactor) -> Recipe:
    """Numbers are only added, so none comes to stand for another value."""
    secrets = {each.digest: each for each in recipe.secrets}
    for finding, placeholder in redactor.numbered:
        number = int(placeholder.rpartition(b"_")[2])
        recipe.numbers[digest_of(finding.value)] = number
        recipe.highest[finding.kind] = max(number, recipe.highest.get(finding.kind, 0))
        if finding.kind == "secret" and finding.rule != REMOVED_IN_REVIEW:
            secrets[digest_of(finding.value)] = Sealed.of(finding.value, finding.rule)
    recipe.secrets = list(secrets.values())
    return recipe
