"""Marking what a search found."""

import re
from collections.abc import Iterable
from html import unescape

from markupsafe import Markup, escape

from ..index.reading.terms import Range, match_ranges
from .terminal import visible

# Our own HTML, in which every other < and > is escaped.
_TAG = re.compile(r"(<[^>]*>)")
_MOST_MARKS = 300


def mark_ranges(text: str, ranges: Iterable[Range]) -> Markup:
    parts, at = [], 0
    for start, end in ranges:
        parts.append(f"{escape(visible(text[at:start]))}<mark>{escape(visible(text[start:end]))}</mark>")
        at = end
    return Markup("".join(parts)) + visible(text[at:])


def mark_words(html: Markup, typed: str) -> Markup:
    """A match can run through several elements, as a path does in highlighted code."""
    parts = _TAG.split(str(html))
    texts = [unescape(part) for part in parts[::2]]
    ranges = match_ranges("".join(texts), typed)[:_MOST_MARKS][::-1]
    end = 0
    for number, text in enumerate(texts):
        start, end, within = end, end + len(text), []
        while text and ranges and ranges[-1][0] < end:
            first, last = ranges.pop()
            within.append((first - start, min(last, end) - start))
            if last > end:
                ranges.append((end, last))
        if within:
            parts[number * 2] = mark_ranges(text, within)
    return Markup("".join(parts))
