"""The edits behind the difference between two committed versions of one file."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial

from ..index.reading.edits import MadeEdit
from ..model.edits import common_lines
from .lines import MAX_FILE_BYTES, Change, is_binary, keys_of, lines_of
from .makers import identifiers_in
from .matching import LEAST_RUN, Candidate, authors_of
from .places import OWN, NearEdit, Nearness

_FEW_LINES = 3
_LEAST_OLD_EDITS = 100  # that are read, as the latest to add a line may only have repeated it
_LEAST_OLD_SHARE = 0.2  # of the lines that no recent edit explains

_Finder = Callable[..., Iterator[NearEdit]]  # `Places.edits`, for one file


class Difference:
    def __init__(self, old_content: bytes, new_content: bytes) -> None:
        old, new = lines_of(old_content), lines_of(new_content)
        if is_binary(old) or is_binary(new) or max(len(old_content), len(new_content)) > MAX_FILE_BYTES:
            old = new = []
        common = common_lines(old, new)
        self._old, self._new = _Side(old, {at for at, _ in common}), _Side(new, {at for _, at in common})
        self.new_lines, self.added, self.is_new = new, self._new.changed, bool(new) and not old

    def attribute(self, find: _Finder, since: int, until: int) -> tuple[list[MadeEdit], list[MadeEdit]]:
        """The edit behind each added line that has one; and if there is none, of each removed line.

        `since` is when the old version's commit was authored.
        """
        recent = list(find(Nearness, start=since, end=until))
        older = partial(find, OWN, end=min(since, until))
        authors = _authors(self._old, self._new, recent, older, since, is_undone=False)
        if authors:
            return authors, []
        removers = _authors(self._new, self._old, recent, older, since, is_undone=True)
        # Many an older edit has removed a line like one of these.
        return [], removers if 2 * len(removers) >= len(self._old.changed) else []

    def new_words(self) -> set[str]:
        added = identifiers_in("\n".join(self._new.lines[at] for at in self.added))
        return added and added - identifiers_in("\n".join(self._old.lines))


class _Side:
    def __init__(self, lines: list[str], common: set[int]) -> None:
        self.lines = lines
        self.changed = set(range(len(lines))) - common

    @cached_property
    def keys(self) -> list[str]:
        return keys_of(self.lines)


def _authors(
    old: _Side, new: _Side, recent: list[NearEdit], older: _Finder, since: int, *, is_undone: bool
) -> list[MadeEdit]:
    """An edit from before the last commit is likely to be in it, unless the work was rebased or split. So older
    ones are read only for lines that no recent one explains, and only until each of those has turned up."""
    if not new.changed:
        return []
    had, gone = frozenset(old.keys), {old.keys[at] for at in old.changed}
    telling = {at for at in new.changed if len(new.keys[at]) >= LEAST_RUN}
    moved = {at for at in telling if new.keys[at] in gone}
    gained = {new.keys[at] for at in telling - moved}
    kept = {key for key in had - gained if len(key) >= LEAST_RUN}

    # The whole file is matched, so that an edit finds its own lines, and not new ones that are like them.
    candidates = [Candidate(made, Change(made.edit, is_undone), near, lambda: had) for made, near in recent]
    authors = authors_of(new.keys, candidates, new.changed, moved)
    missing = {new.keys[at] for at in telling - moved - authors.keys()}
    for count, (made, near) in enumerate(older() if missing else (), 1):
        change = Change(made.edit, is_undone)
        added = set(change.marked("+"))
        # One with no time is among the recent ones already.
        if made.occurred_at is not None and len(added & gained) > len(added & kept):
            candidates.append(Candidate(made, change, near, lambda: had))
        missing -= added
        if not missing and count >= _LEAST_OLD_EDITS:
            break
    if len(candidates) > len(recent):
        authors = authors_of(new.keys, candidates, new.changed, moved)
    return _without_chance_matches(list(authors.values()), len(new.changed), since)


def _without_chance_matches(authors: list[MadeEdit], changed: int, since: int) -> list[MadeEdit]:
    """Old Sessions that explain next to nothing of the change once wrote lines that have now come back."""
    recent = [made for made in authors if (made.occurred_at or since) >= since]
    if len(authors) - len(recent) < _LEAST_OLD_SHARE * (changed - len(recent)):
        return recent
    lines = Counter(made.session_id for made in authors)
    return [
        made
        for made in authors
        if (made.occurred_at or since) >= since or lines[made.session_id] >= min(_FEW_LINES, changed / 10)
    ]
