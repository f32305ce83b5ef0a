"""What a tool call changed in a file, in one shape for every Runtime."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import takewhile
from operator import eq
from typing import Literal

from msgspec import Struct

EditAction = Literal["write", "edit", "delete"]

NO_LAST_NEWLINE = "\\ No newline at end of file\n"
_UNMARKED_LINE = re.compile(r"\n(?![-+ ]|@@|\\ No newline|\Z)")
_FROM_NOTHING = "@@ -0,0 "
_CONTEXT_LINES = 3
# Comparing keeps a bit for each pair of lines. Past this many, the texts are cut in two and compared by halves.
_MOST_PAIRS = 100_000_000


class Edit(Struct, frozen=True, gc=False):
    """`hunks` is the body of a unified diff: each line ends in LF, and opens with `+`, `-`, a space, `@@`
    (a new hunk) or a backslash (the line above has no newline). It is None where it was too long to keep."""

    path: str
    action: EditAction
    hunks: str | None
    added: int
    removed: int
    moved_from: str | None = None

    @property
    def is_numbered(self) -> bool:
        """Only a Runtime that has seen the file gives line numbers."""
        return (self.hunks or "").startswith("@@ -")

    @property
    def is_blind(self) -> bool:
        """Whether it wrote a whole file and the trace does not say what, if anything, was there before."""
        return self.action == "write" and not (self.is_numbered or self.removed)

    @property
    def is_new_file(self) -> bool:
        return self.action == "write" and (self.hunks or "").startswith(_FROM_NOTHING)

    def lines(self) -> list[str]:
        """Each with its mark. Only LF ends a line, so a CR is part of the text."""
        return (self.hunks or "").split("\n")[:-1]


def edit_of(path: str, action: EditAction, hunks: str, moved_from: str | None = None) -> Edit:
    lines = "\n" + hunks
    return Edit(path, action, hunks, lines.count("\n+"), lines.count("\n-"), moved_from)


def as_new_file(written: Edit) -> Edit:
    """For a whole file that is known to have had no lines before."""
    return edit_of(
        written.path, "write", f"{_FROM_NOTHING}+1,{written.added} @@\n{written.hunks}", written.moved_from
    )


def well_formed(lines: str) -> str:
    """Lines of a diff as hunks. One with no mark is context that has lost its space, as patch tools take it."""
    lines = lines.rstrip("\n")
    return _UNMARKED_LINE.sub("\n ", f"\n{lines}\n")[1:] if lines else ""


def marked(mark: str, text: str) -> str:
    """The hunk that adds or removes all of a text."""
    if not text:
        return ""
    lines = mark + text.removesuffix("\n").replace("\n", "\n" + mark) + "\n"
    return lines if text.endswith("\n") else lines + NO_LAST_NEWLINE


def compared(old_text: str, new_text: str) -> str:
    """The hunks that lead from one text to another, with as few changed lines as can be."""
    old, new = _lines_with_ends(old_text), _lines_with_ends(new_text)
    head, tail = shared_ends(old, new)
    middle = _longest_common(old[head : len(old) - tail], new[head : len(new) - tail])
    ends = [
        (len(old) - tail, len(new) - tail),
        *((head + old_at, head + new_at) for old_at, new_at in middle),
    ]
    hunks: list[str] = []
    unchanged, old_at, new_at = 0, head, head
    for old_end, new_end in reversed(ends):
        if old_end > old_at or new_end > new_at:
            hunks.append(_context(old[unchanged:old_at], bool(hunks), True))
            hunks += marked("-", "".join(old[old_at:old_end])), marked("+", "".join(new[new_at:new_end]))
            unchanged = old_end
        old_at, new_at = old_end + 1, new_end + 1
    return "".join([*hunks, _context(old[unchanged:], bool(hunks), False)])


def common_lines(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The places, in both, of a longest common subsequence."""
    head, tail = shared_ends(old, new)
    middle = _longest_common(old[head : len(old) - tail], new[head : len(new) - tail])
    return [
        *((at, at) for at in range(head)),
        *reversed([(head + old_at, head + new_at) for old_at, new_at in middle]),
        *((len(old) - back, len(new) - back) for back in range(tail, 0, -1)),
    ]


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many lines or characters are the same at the start, and how many of the rest at the end."""
    head = sum(takewhile(bool, map(eq, old, new)))
    return head, sum(takewhile(bool, map(eq, old[head:][::-1], new[head:][::-1])))


def _longest_common(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Last first, by Hyyrö's bit-parallel method. `difflib` can report more changed lines than git
    does, and takes cubic time on lines that repeat."""
    if set(old).isdisjoint(new):
        return
    if len(old) * len(new) > _MOST_PAIRS:
        old_cut, new_cut = _cut(old, new)
        later = _longest_common(old[old_cut:], new[new_cut:])
        yield from ((old_cut + old_at, new_cut + new_at) for old_at, new_at in later)
        yield from _longest_common(old[:old_cut], new[:new_cut])
        return
    places = dict.fromkeys(new, 0)
    for at, line in enumerate(old):
        if line in places:
            places[line] |= 1 << at
    # Bit i of a row is clear where old[i] lengthens the subsequence shared with the new lines so far.
    rows = [every := (1 << len(old)) - 1]
    for line in new:
        matches = rows[-1] & places[line]
        rows.append((rows[-1] + matches | rows[-1] - matches) & every)
    old_at, new_at = len(old) - 1, len(new) - 1
    while old_at >= 0 and new_at >= 0:
        if old[old_at] == new[new_at]:
            yield old_at, new_at
            old_at, new_at = old_at - 1, new_at - 1
        elif rows[new_at + 1] >> old_at & 1:
            old_at -= 1
        else:
            new_at -= 1


def _cut(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Near the middle, and if possible at a line that each has once."""
    in_old, in_new, middle = Counter(old), Counter(new), len(old) // 2
    for at in range(middle, middle + middle // 2):
        if in_old[old[at]] == in_new[old[at]] == 1:
            return at, new.index(old[at])
    return middle, len(new) // 2


def _lines_with_ends(text: str) -> list[str]:
    return StringIO(text, newline="\n").readlines()


def _context(lines: list[str], follows_change: bool, precedes_change: bool) -> str:
    """Of a run of unchanged lines, those near a change."""
    first = _CONTEXT_LINES if follows_change else 0
    last = _CONTEXT_LINES if precedes_change else 0
    if len(lines) <= first + last:
        return marked(" ", "".join(lines))
    gap = "@@\n" if first and last else ""
    return marked(" ", "".join(lines[:first])) + gap + marked(" ", "".join(lines[len(lines) - last :]))
