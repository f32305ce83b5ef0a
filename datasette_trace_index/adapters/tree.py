"""Rewinds in a trace whose Records name their parents."""

from bisect import bisect_right

from msgspec import Struct, field
from xxhash import xxh3_64_intdigest

from .projection import Projection

ROOT = 0
# Two processes that write to one file swap branches at every turn, and neither undoes the other.
# Past this many swapped runs per step the tree is taken for that, which also keeps the work linear.
_RUNS_PER_STEP = 16


class Tree(Struct):
    """The conversation as steps, each the least that a rewind can undo.

    Steps are numbered in file order and only ever follow an earlier one, so no cycle can form. A
    Record whose parent has not been seen counts as following the latest step.
    """

    steps: dict[int, int] = {}  # by node: a hash of the Record's id
    marks: list[int] = field(default_factory=lambda: [0])  # where each step's Items start
    # A run is a stretch of steps with no rewind inside: its first step, and the step that it follows.
    run_starts: list[int] = field(default_factory=lambda: [ROOT])
    run_parents: list[int] = field(default_factory=lambda: [ROOT])
    runs_swapped: int = 0
    tangled: bool = False

    @property
    def latest(self) -> int:
        return len(self.marks) - 1

    def step_of(self, node: int | None) -> int:
        return self.steps.get(node or 0, len(self.marks) - 1)

    def join(self, node: int, parent: int | None = None) -> None:
        """Put a Record in its parent's step, or in the latest."""
        self.steps[node] = self.step_of(parent)

    def begin_step(self, out: Projection) -> None:
        self.marks.append(out.mark)

    def go_to(self, step: int, out: Projection) -> bool:
        """Go on from the end of `step`. True if that is a rewind, which begins a new step."""
        here = self.latest
        if step == here or self.tangled:
            return False
        self.begin_step(out)
        self._swap(here, step, out)
        self.run_starts.append(self.latest)
        self.run_parents.append(step)
        if self.runs_swapped > _RUNS_PER_STEP * len(self.marks):
            self.tangled = True
            out.abandon(0, abandoned=False)
        return True

    def _swap(self, here: int, there: int, out: Projection) -> None:
        """Climb from both steps to the one that they share, undoing one side and giving back the other."""
        while here != there:
            last, other = max(here, there), min(here, there)
            run = bisect_right(self.run_starts, last) - 1
            first = max(self.run_starts[run], other + 1)
            above = self.run_parents[run] if first == self.run_starts[run] else other
            out.abandon(self.marks[first], self.marks[last + 1], abandoned=last == here)
            here, there = (above, there) if last == here else (here, above)
            self.runs_swapped += 1


def node_of(native_id: object) -> int | None:
    """A short stand-in for a Record's id, since every one is remembered."""
    return xxh3_64_intdigest(native_id.encode()) if native_id and type(native_id) is str else None
