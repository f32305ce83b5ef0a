"""Changes to files, in red and green."""

from itertools import groupby

from markupsafe import Markup, escape

from .edits import Change, Line, shared_ends
from .formats import plural, relative_path
from .html import join, link, tag
from .terminal import visible
from .view import View

_ELEMENTS = {"+": "ins", "-": "del", " ": "span"}
# What a line's own markup counts against a view's limit.
_LINE_OVERHEAD = 10


def counts(changes: list[Change]) -> Markup:
    marks = [mark for change in changes for mark, _ in change.lines]
    added, removed = marks.count("+"), marks.count("-")
    return join(
        [
            tag("span", "added", f"+{added}") if added else None,
            " ",
            tag("span", "removed", f"−{removed}") if removed else None,
        ]
    )


def diffs(changes: list[Change], view: View) -> tuple[Markup, bool]:
    """A panel for each file, and whether the view's limit left anything out."""
    room, panels = view.limit or float("inf"), []
    for change in changes:
        shown = []
        room -= len(change.path) + 10 * _LINE_OVERHEAD
        for mark, text in change.lines:
            if room > 0:
                shown.append((mark, visible(view.clip(text))))
            room -= len(text) + _LINE_OVERHEAD
        if (left_out := len(change.lines) - len(shown)) > 0:
            shown.append(("@", plural(left_out, "more line")))
        name = link(
            view.links.files(change.path) if change.path else None, relative_path(change.path, view.root)
        )
        caption = tag(
            "div", "caption", name, tag("span", None, change.note), tag("span", None, counts([change]))
        )
        panels.append(tag("div", "panel", caption, tag("pre", "diff", _lines(shown)) if shown else None))
        if room <= 0:
            break
    return join(panels), room <= 0


def _lines(lines: list[Line]) -> Markup:
    runs = [(mark, [text for _, text in run]) for mark, run in groupby(lines, key=lambda line: line[0])]
    html = []
    for number, (mark, texts) in enumerate(runs):
        if mark == "@":
            html.append(f'<span class="hunk">{escape(texts[-1] or "⋯")}\n</span>')
            continue
        other = number + 1 if mark == "-" else number - 1
        is_paired = (
            0 <= other < len(runs)
            and mark + runs[other][0] in ("-+", "+-")
            and len(runs[other][1]) == len(texts)
        )
        for at, text in enumerate(texts):
            content = _stressed(text, runs[other][1][at]) if is_paired else escape(text)
            html.append(f"<{_ELEMENTS[mark]}>{content}\n</{_ELEMENTS[mark]}>")
    return Markup("".join(html))


def _stressed(line: str, other: str) -> Markup:
    """Marks the part that differs, if the lines are much alike."""
    head, tail = shared_ends(line, other)
    end = len(line) - tail
    if head == end or len((line[:head] + line[end:]).strip()) * 3 < max(
        len(line.strip()), len(other.strip())
    ):
        return escape(line)
    return join([line[:head], tag("b", None, line[head:end]), line[end:]])
