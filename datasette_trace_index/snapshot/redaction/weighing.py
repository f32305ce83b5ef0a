"""Adding up the evidence about a value. What each piece counts for depends on the value's shape."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from .reader import Candidate, candidates_in
from .rules import Span
from .setting import Setting
from .shapes import Shape

# A sum is in tenths of the log-odds that a value is a secret. A leak is worse than a needless replacement.
THRESHOLD, DOUBTFUL = -2, -10
# Where the setting says that a value is a secret, doubt means removal.
LOW_THRESHOLD, _SAID_TO_BE_SECRET = -20, {"a password's setting", "tied: column, password"}
_SPEAKS_OF_SECRETS = re.compile(
    r"cue |(?:login|encryption) word (?!after)|asked for|in a file of secrets|after -"
)


def weighed(text: bytes, setting: Setting) -> Iterator[Span]:
    """The secrets of a text and its doubtful values. The two may overlap."""
    for candidate in candidates_in(text, setting):
        if _is_a_plain_hash(candidate):
            continue
        weight = weight_of(candidate)
        is_secret = weight >= (LOW_THRESHOLD if _is_said_to_be_secret(candidate) else THRESHOLD)
        # An owner reads each doubtful value, so only those that look the part are shown.
        if is_secret or (weight >= DOUBTFUL and candidate.shape >= Shape.HASH):
            yield Span(candidate.start, candidate.end, "secret", candidate.reason, not is_secret)


def _is_a_plain_hash(candidate: Candidate) -> bool:
    """Commits and checksums are everywhere in an agent's work, so their shape alone never removes one."""
    if candidate.is_tied or "is as long as a hash" not in candidate.evidence:
        return False
    return not any(map(_SPEAKS_OF_SECRETS.match, candidate.evidence))


def _is_said_to_be_secret(candidate: Candidate) -> bool:
    if candidate.shape is Shape.GENERATED and {"after a constant's name", "length 20+"} <= candidate.evidence:
        return not {"public word as its name", "public word just before"} & candidate.evidence
    if candidate.shape >= Shape.HOMEMADE:
        is_named = not candidate.evidence.isdisjoint(("named outright", "tied: said, password"))
        return is_named and "tied: cue 4+" in candidate.evidence
    has_other_words = "other words 1+" in candidate.evidence or candidate.shape >= Shape.NUMBERED
    return has_other_words and not _SAID_TO_BE_SECRET.isdisjoint(candidate.evidence)


def weight_of(candidate: Candidate) -> int:
    column = weights()[candidate.shape, candidate.is_tied]
    return sum(column.get(each, 0) for each in candidate.evidence)


@cache
def weights() -> dict[tuple[Shape, bool], dict[str, int]]:
    table = files(__package__).joinpath("weights.tsv").read_text(encoding="utf-8")
    header, *rows = (line.split("\t") for line in table.splitlines())
    return {
        (Shape[name.split()[-1].upper()], name.startswith("tied ")): {row[0]: int(row[at]) for row in rows}
        for at, name in enumerate(header)
        if at
    }
