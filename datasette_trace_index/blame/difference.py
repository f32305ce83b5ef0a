"""The edits behind the difference between two committed versions of one file."""

from collections import Counter
from functools import cached_property

from ..index.reading.edits import MadeEdit
from ..model.edits import common_lines
from .lines import MAX_FILE_BYTES, Change, is_binary, keys_of, lines_of
from .makers import identifiers_in
from .matching import LEAST_RUN, Candidate, Matcher
from .places import Nearness

_FEW_LINES = 3
_LEAST_OLD_SHARE = 0.2  # of the lines that no recent edit explains


class Difference:
    def __init__(self, old_content: bytes, new_content: bytes) -> None:
        old, new = lines_of(old_content), lines_of(new_content)
        if is_binary(old) or is_binary(new) or max(len(old_content), len(new_content)) > MAX_FILE_BYTES:
            old = new = []
        common = common_lines(old, new)
        self._old, self._new = _Side(old, {at for at, _ in common}), _Side(new, {at for _, at in common})
        self.new_lines, self.added = new, self._new.changed

    def attribute(
        self, edits: list[tuple[MadeEdit, Nearness]], since: int
    ) -> tuple[list[MadeEdit], list[MadeEdit]]:
        """The edit behind each added line that has one; and if there is none, of each removed line.

        `since` is when the old version's commit was authored.
        """
        changes = [(made, nearness, Change(made.edit)) for made, nearness in edits]
        authors = _authors(self._old, self._new, changes, since)
        if authors or not self._old.changed:
            return authors, []
        undone = [(made, nearness, change.undone()) for made, nearness, change in changes]
        removers = _authors(self._new, self._old, undone, since)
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
    old: _Side, new: _Side, changes: list[tuple[MadeEdit, Nearness, Change]], since: int
) -> list[MadeEdit]:
    """The whole file is matched, so that an edit finds its own lines, and not new ones that are like them."""
    if not (changes and new.changed):
        return []
    had, gone = frozenset(old.keys), {old.keys[at] for at in old.changed}
    gained = {new.keys[at] for at in new.changed} - gone
    matcher = Matcher(
        new.keys, moved={at for at in new.changed if len(new.keys[at]) >= LEAST_RUN and new.keys[at] in gone}
    )
    for made, nearness, change in changes:
        # An edit from before the last commit is likely to be in it, unless the work was rebased or split.
        if (made.occurred_at or since) < since:
            telling = {key for key in change.marked("+") if len(key) >= LEAST_RUN}
            if nearness is Nearness.OTHER_FILE or len(telling & gained) <= len(telling & had - gained):
                continue
        matcher.add(Candidate(made.item_id, change, nearness, lambda: had))
    by_item = {made.item_id: made for made, _, _ in changes}
    authors = [by_item[item_id] for item_id in matcher.authors(new.changed).values()]
    return _without_chance_matches(authors, len(new.changed), since)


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
