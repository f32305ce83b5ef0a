"""Finding a statement again after a formatter has split it over more lines, or joined them."""

from collections import defaultdict

from .lines import GAP

_OPENING = 16  # characters by which a statement is looked up, and the least that it must have
_MOST_ALIKE = 50  # statements with one opening
_MOST_LINES = 60
_ADDED_BY_WRAPPING = b",()\\"


class Statements:
    """Those of a file, given as keys with a GAP for each line that is not looked for."""

    def __init__(self, keys: list[str]) -> None:
        self._lines = _unwrapped(keys)
        starts = defaultdict(list)
        for at, line in enumerate(self._lines):
            if line and (opening := _opening(self._lines, at)):
                starts[opening].append(at)
        self._starts = {opening: places for opening, places in starts.items() if len(places) <= _MOST_ALIKE}
        self._prefixes = {opening[: end + 1] for opening in self._starts for end in range(_OPENING)}

    def lines_like(self, keys: list[str]) -> set[int]:
        """The file's lines that say what some of these do, with the breaks in other places."""
        theirs, found = _unwrapped(keys), set[int]()
        for source in [at for at, line in enumerate(theirs) if line[:_OPENING] in self._prefixes]:
            line = theirs[source]
            for start in self._starts.get(_opening(theirs, source), ()):
                own = self._lines[start]
                is_same_break = own == line and len(own) >= _OPENING
                if not is_same_break and (line.startswith(own) or own.startswith(line)):
                    found.update(range(start, self._end(theirs, source, start)))
        return found

    def _end(self, theirs: list[str], source: int, start: int) -> int:
        """Where, from these two lines on, the same text first ends a line in both; `start` if it does not."""
        own, their_text, own_text, their_end, end = self._lines, "", "", source, start
        while their_text != own_text or len(own_text) < _OPENING:
            if len(their_text) <= len(own_text) and their_end < len(theirs):
                their_text, their_end = their_text + theirs[their_end], their_end + 1
            elif end < min(len(own), start + _MOST_LINES):
                own_text, end = own_text + own[end], end + 1
            else:
                return start
            if GAP in own_text or not (their_text.startswith(own_text) or own_text.startswith(their_text)):
                return start
        # With the same breaks nothing was wrapped, and other brackets or commas are a change of meaning.
        if theirs[source:their_end] == own[start:end]:
            return start
        was_split = end - start > their_end - source
        return end + (was_split and own[end : end + 1] == [""])  # a closing bracket on a line of its own


def _unwrapped(keys: list[str]) -> list[str]:
    return "\n".join(keys).encode().translate(None, _ADDED_BY_WRAPPING).decode().split("\n")


def _opening(lines: list[str], start: int) -> str:
    """The first characters from a line on, or "" if a gap comes sooner."""
    text = "".join(lines[start : start + _OPENING])[:_OPENING]
    return text if len(text) == _OPENING and GAP not in text else ""
