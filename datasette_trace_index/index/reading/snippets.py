"""The part of a text that shows why it matched: one plain line, and where its matches are."""

import re
from bisect import bisect_left

from ...model.text import CONTROLS
from .terms import Range, Terms

WIDTH = 200
_LEAD = 60
_MATCHES_WEIGHED = 20
_BLANK = re.compile(rf"[\s{CONTROLS}]+")


def snippet(text: str, terms: Terms) -> tuple[str, list[Range]]:
    first, last = _richest(text, terms.ranges(text, _MATCHES_WEIGHED))
    start = max(0, min(first - _LEAD, len(text) - WIDTH))
    end = max(start + WIDTH, min(last, first + WIDTH))
    if start and (blank := _BLANK.search(text, start, min(first, start + _LEAD // 2))):
        start = blank.end()
    if end < len(text) and (space := text.rfind(" ", max(last, end - _LEAD // 2), end)) > 0:
        end = space
    opening, closing = "…" if start else "", "…" if end < len(text) else ""
    line = opening + _BLANK.sub(" ", text[start:end]).strip() + closing
    return line, terms.ranges(line)


def are_together(text: str, terms: Terms) -> bool:
    """Whether one snippet can show them all."""
    return terms.match(snippet(text, terms)[0])


def _richest(text: str, ranges: list[Range]) -> Range:
    """The first match with the most different ones close behind it; of equals, one that the next adjoins."""

    def variety(at: int) -> tuple[int, bool]:
        near = ranges[at : bisect_left(ranges, (ranges[at][0] + WIDTH - _LEAD, 0))]
        is_adjoined = len(near) > 1 and text[near[0][1] : near[1][0]].isspace()
        return len({text[start:end].lower() for start, end in near}), is_adjoined

    return ranges[max(range(len(ranges)), key=variety)] if ranges else (0, 0)
