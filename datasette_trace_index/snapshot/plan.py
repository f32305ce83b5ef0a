"""What goes out and how it is redacted: an owner's options, with all that is remembered of earlier runs."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec import structs

from ..errors import NotFound, TraceIndexError
from ..index.publishing.selection import Omission, Selection
from ..index.reading.activity import origins_in
from ..index.reading.filters import Filters
from ..index.reading.sessions import find_session
from ..index.storage.database import is_snapshot
from ..index.storage.relatives import with_subagents
from .first_pass import Search
from .memory import Recipe, recipe_of, remember_recipe
from .options import FILTERS, BadOptions, SnapshotOptions, given, selecting, selects, updated
from .redaction.findings import REMOVED_IN_REVIEW, Finding, Policy
from .redaction.literals import read_literals
from .redaction.redactor import Redactor
from .sealed import Sealed, digest_of

_OMISSIONS: dict[str, Omission] = {
    "no_tool_output": "tool-output",
    "no_reasoning": "reasoning",
    "no_context": "context",
}
_SAY_WHAT = (
    "Say what goes out: either --all, or any of --session, --project, --runtime, --tag, --starred,"
    " --since and --until."
)


class Plan:
    """`index` says where the Sessions are. `id` is that of the snapshot or export."""

    def __init__(self, index: str, id: str, options: SnapshotOptions) -> None:
        self.id, self.options = id, given(options)
        self.notes: list[str] = []
        self.selects_as_before = False
        self._recipe = Recipe(index, self.options)

    def recall(self, place: object) -> None:
        """For an update of what is in that place."""
        if not (earlier := recipe_of(self.id)):
            self.notes.append(
                f"How {place} was made is not remembered here, so only the options given now hold,"
                " and its placeholders are numbered afresh."
            )
            return
        is_same_index = earlier.index == self._recipe.index
        if not (is_same_index or selects(self.options)):
            raise TraceIndexError(
                f"{place} was made from {earlier.index}. Name that with --db, or say again what goes out."
            )
        self.options = updated(earlier.options, self.options)
        self.selects_as_before = is_same_index and selecting(self.options) == selecting(earlier.options)
        earlier.selects_origin &= self.options.get("origin") == earlier.options.get("origin")
        earlier.index, earlier.options, self._recipe = self._recipe.index, self.options, earlier

    def check(self, *, selects_an_origin: bool = False) -> None:
        options = self.options
        if bool(options.get("all")) == (selects_an_origin or selects(options | {"all": False})):
            raise BadOptions(" ".join([*self.notes, _SAY_WHAT]))
        if options.get("numbers_only") and any(map(options.get, ("with_evidence", "with_marks", "static"))):
            raise BadOptions("--numbers-only leaves no text for --with-evidence, --with-marks or --static.")

    def selection(
        self, db: sqlite3.Connection, filters: Callable[..., Filters], *, missing_ok: bool = False
    ) -> Selection:
        """With `missing_ok`, a Session that is named may be gone, and the selection may be empty."""
        options, origin = self.options, self.options.get("origin")
        # An update must not turn to other people's Sessions because an origin has come or gone.
        if not self.selects_as_before:
            is_known = self._recipe.selects_origin or origin in origins_in(db)
            self._recipe.selects_origin = is_known and not options.get("all")
        only_origin = origin if self._recipe.selects_origin else None
        self.check(selects_an_origin=bool(only_origin))
        typed = {name: options.get(name) for name in (*FILTERS, "tz")}
        selected = set(filters(origin=only_origin, **typed).session_ids(db))
        if names := options.get("sessions"):
            selected.intersection_update(_named(db, names, missing_ok))
        if not (selected or missing_ok):
            raise NotFound("No Session matches, so nothing was written. `trace-index sessions` lists them.")
        return Selection(
            with_subagents(db, selected),
            frozenset(omission for name, omission in _OMISSIONS.items() if options.get(name)),
            with_evidence=options.get("with_evidence", False),
            with_marks=options.get("with_marks", False),
            numbers_only=options.get("numbers_only", False),
            stated_origin=origin,
        )

    def search(self, *, for_review: bool = False) -> Search:
        return Search(_policy(self.options), self._recipe, for_review=for_review)

    def search_knowing(self, found: Sequence[Finding]) -> Search:
        """A remembered secret that is among these need not be looked for by its seal, which is slow."""
        digests = {digest_of(each.value) for each in found if each.kind == "secret"}
        sealed = [each for each in self._recipe.secrets if each.digest not in digests]
        search = Search(_policy(self.options), structs.replace(self._recipe, secrets=sealed))
        search.add(found)
        return search

    def remember(self, redactor: Redactor | None) -> list[str]:
        """Returns a note if that fails."""
        try:
            remember_recipe(self.id, _with_placeholders(self._recipe, redactor) if redactor else self._recipe)
        except (OSError, sqlite3.Error) as error:
            return [f"Its options could not be remembered for an update: {error}."]
        return []


def refuse_a_snapshot(db: sqlite3.Connection, index: Path) -> None:
    if is_snapshot(db):
        raise TraceIndexError(f"{index} is a snapshot. Name the index that it was made from with --db.")


def _named(db: sqlite3.Connection, names: list[str], missing_ok: bool) -> Iterator[int]:
    for name in names:
        try:
            yield find_session(db, name).session_id
        except NotFound:
            if not missing_ok:
                raise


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
