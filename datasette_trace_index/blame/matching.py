"""Which change wrote each line of one file.

A change claims lines in runs: lines that follow one another both in what it left and in the file. So a common
line counts beside a telling one, and never alone.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Set
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from ..index.reading.edits import MadeEdit
from .lines import GAP, Change
from .wrapping import Statements

# Weights count characters other than white space. A line that the file has several times shares its weight.
LEAST_RUN = 12
_MOST_PLACES = 8  # a line that stands in more starts no run


class Candidate(NamedTuple):
    """A change that may have been made to this file."""

    made: MadeEdit
    change: Change
    least_weight: int  # of all its runs together; more is asked of one that may be another file's
    # The keys of the lines that the file is known to have had already. It is asked sparingly.
    lines_before: Callable[[], Set[str]]


class _Run(NamedTuple):
    weight: float
    source: int  # where it starts in the change
    length: int
    target: int  # and in the file


class _Claim(NamedTuple):
    made: MadeEdit
    weight: float
    turn: int


def authors_of(
    keys: list[str], candidates: list[Candidate], wanted: Set[int], moved: Set[int] = frozenset()
) -> dict[int, MadeEdit]:
    """The edit that wrote each wanted line, where that can be told. `candidates` are the latest first.

    One that only moved or reformatted a line did not write it, unless the line is one of `moved`. Those go to no other.
    """
    if not candidates:
        return {}
    matcher = _Matcher(keys, moved)
    for candidate in reversed(candidates):
        matcher.add(candidate)
    return matcher.authors(wanted)


class _Matcher:
    def __init__(self, keys: list[str], moved: Set[int]) -> None:
        self._keys, self._moved = keys, moved
        self._places: dict[str, list[int]] = defaultdict(list)
        for at, key in enumerate(keys):
            self._places[key].append(at)
        self._weights = [len(key) / len(self._places[key]) for key in keys]
        self._seeds = {key for key, places in self._places.items() if key and len(places) <= _MOST_PLACES}
        self._least_run = min(LEAST_RUN, sum(self._weights))
        self._claims: dict[int, _Claim] = {}
        self._removed_at: dict[str, int] = {}
        # Each change, with the lines that it added and that no run accounts for.
        self._unplaced: list[tuple[Candidate, list[str]]] = []

    def add(self, candidate: Candidate) -> None:
        change, turn = candidate.change, len(self._unplaced)
        keys, is_added = change.result()
        runs = list(self._best_runs(keys))
        if sum(run.weight for run in runs) >= candidate.least_weight:
            removed = Counter(change.marked("-"))
            for run in runs:
                for offset in range(run.length):
                    source, target = run.source + offset, run.target + offset
                    if is_added[source]:
                        is_added[source] = False
                        removed[keys[source]] -= 1
                        if self._is_entitled(candidate, run, target, removed[keys[source]] >= 0):
                            self._claims[target] = _Claim(candidate.made, run.weight, turn)
            self._removed_at.update(dict.fromkeys(+removed, turn))
        self._unplaced.append(
            (candidate, [key if left else GAP for key, left in zip(keys, is_added, strict=True)])
        )

    def authors(self, wanted: Set[int]) -> dict[int, MadeEdit]:
        authors = {at: claim.made for at, claim in self._claims.items() if at in wanted}
        for finder in (self._wrapped_again, self._changed_in_part):
            if open_lines := {at for at in wanted - authors.keys() - self._moved if self._keys[at]}:
                authors.update(finder(open_lines))
        return authors

    def _is_entitled(self, candidate: Candidate, run: _Run, target: int, only_moves: bool) -> bool:
        key, earlier = self._keys[target], self._claims.get(target)
        if target in self._moved:
            return only_moves
        if only_moves and any(map(str.isalnum, key)):
            return False
        if earlier and self._removed_at.get(key, -1) <= earlier.turn:
            return run.weight >= earlier.weight and not candidate.change.may_repeat
        return not (candidate.change.may_repeat and key in candidate.lines_before())

    def _best_runs(self, keys: list[str]) -> Iterator[_Run]:
        """Heaviest first, with each line of the change and of the file in one at most."""
        sources: set[int] = set()
        targets: set[int] = set()
        runs = sorted(self._runs(keys), reverse=True)
        for _, alike in groupby(runs, attrgetter("weight", "source", "length")):
            free = [part for run in alike for part in self._free_parts(run, sources, targets)]
            # Lines that fit two places equally well were written at one of them, but there is no telling which.
            starts = Counter(run.source for run in free)
            for run in free:
                sources.update(range(run.source, run.source + run.length))
                if starts[run.source] == 1:
                    targets.update(range(run.target, run.target + run.length))
                    yield run

    def _runs(self, keys: list[str]) -> Iterator[_Run]:
        own, reached = self._keys, dict[int, int]()
        for at, key in enumerate(keys):
            for place in self._places[key] if key in self._seeds else ():
                shift = place - at
                if reached.get(shift, 0) <= at:
                    start = end = at
                    while min(start, start + shift) > 0 and keys[start - 1] == own[start - 1 + shift]:
                        start -= 1
                    while end < len(keys) and end + shift < len(own) and keys[end] == own[end + shift]:
                        end += 1
                    reached[shift] = end
                    if (run := self._run(start, end - start, start + shift)).weight >= self._least_run:
                        yield run

    def _free_parts(self, run: _Run, sources: set[int], targets: set[int]) -> Iterator[_Run]:
        def is_free(offset: int) -> bool:
            return run.source + offset not in sources and run.target + offset not in targets

        for free, offsets in groupby(range(run.length), is_free):
            first, *rest = offsets
            part = self._run(run.source + first, 1 + len(rest), run.target + first)
            if free and part.weight >= self._least_run:
                yield part

    def _run(self, source: int, length: int, target: int) -> _Run:
        return _Run(sum(self._weights[target : target + length]), source, length, target)

    def _wrapped_again(self, open_lines: set[int]) -> Iterator[tuple[int, MadeEdit]]:
        """Statements that a formatter split over more lines, or joined."""
        statements = Statements(
            [key if at in open_lines or not key else GAP for at, key in enumerate(self._keys)]
        )
        for candidate, unplaced in self._unplaced:
            found = statements.lines_like(unplaced) & open_lines
            if found and sum(len(self._keys[at]) for at in found) >= candidate.least_weight:
                before = candidate.lines_before() if candidate.change.may_repeat else ()
                yield from ((at, candidate.made) for at in found if self._keys[at] not in before)

    def _changed_in_part(self, open_lines: set[int]) -> Iterator[tuple[int, MadeEdit]]:
        """Lines in which a change replaced a few words. It counts only if undoing it gives a line that was there."""
        keys = {self._keys[at]: at for at in open_lines if len(self._places[self._keys[at]]) == 1}
        every, earlier = "\n".join(keys), set[str]()
        for candidate, unplaced in self._unplaced:
            for old, new in candidate.change.fragments():
                for key, at in keys.items() if new in every and new not in self._places else ():
                    if new in key and len(key) >= max(LEAST_RUN, candidate.least_weight):
                        undone = key.replace(new, old, 1)
                        if undone in earlier or undone in candidate.lines_before():
                            yield at, candidate.made
            earlier.update(unplaced)
