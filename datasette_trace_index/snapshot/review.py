"""The review: each replacement and each doubtful value in its context, for the owner to decide."""

from typing import Literal

from msgspec import Struct

from .ledger import Entry, Place
from .memory import Decision, Verdict, decisions
from .report import hint_at
from .sealed import digest_of

State = Literal["doubtful", "replaced", "removed", "kept"]

_STATES: list[State] = ["doubtful", "replaced", "removed", "kept"]
_KINDS = ["secret", "email", "user", "literal", "binary"]
_ID_LENGTH = 8


class Reviewed(Struct):
    id: str  # the same in every review
    state: State  # the last two are the owner's decisions
    kind: str
    rule: str
    value: str
    hint: str  # stands for the value where that must not be shown
    placeholder: str | None  # None if it goes out
    count: int
    places: list[Place]
    verdicts: list[Verdict]  # those that would change something


def review_of(entries: list[Entry]) -> list[Reviewed]:
    """`entries` were made as if nothing had been kept. What most needs a look comes first."""
    decided = decisions()
    reviewed = [_reviewed(entry, decided.get(digest_of(entry.finding.value))) for entry in entries]
    return sorted(reviewed, key=lambda each: (_STATES.index(each.state), _KINDS.index(each.kind)))


def _reviewed(entry: Entry, decision: Decision | None) -> Reviewed:
    finding, value = entry.finding, entry.finding.value.decode(errors="replace")
    state: State
    verdicts: list[Verdict]
    if finding.kind in ("literal", "binary"):
        state, verdicts = "replaced", []
    elif decision and decision.kept in (None, value):
        state, verdicts = ("removed", ["keep", "undo"]) if decision.removed else ("kept", ["remove", "undo"])
    elif entry.placeholder:
        state, verdicts = "replaced", ["keep"]
    else:
        state, verdicts = "doubtful", ["remove", "keep"]
    return Reviewed(
        digest_of(finding.value)[:_ID_LENGTH],
        state,
        finding.kind,
        finding.rule,
        value,
        hint_at(finding),
        entry.placeholder.decode() if entry.placeholder and state != "kept" else None,
        entry.count,
        entry.places,
        verdicts,
    )
