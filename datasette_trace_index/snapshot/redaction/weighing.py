"""Adding up the evidence about a value. What each piece counts for depends on the value's shape."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from .reader import Candidate, candidates_in
from .rules import Span
from .setting import Setting
from .shapes import Shape

# A sum is in tenths of the log-odds that a value is a secret. A leak is worse than a needless replacement.
THRESHOLD, DOUBTFUL = -2, -10


def weighed(text: bytes, setting: Setting) -> Iterator[Span]:
    """The secrets of a text and its doubtful values. The two may overlap."""
    for candidate in candidates_in(text, setting):
        weight = weight_of(candidate)
        is_secret = weight >= THRESHOLD
        # An owner reads each doubtful value, so only those that look the part are shown.
        if is_secret or (weight >= DOUBTFUL and candidate.shape >= Shape.HASH):
            yield Span(candidate.start, candidate.end, "secret", candidate.reason, not is_secret)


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
