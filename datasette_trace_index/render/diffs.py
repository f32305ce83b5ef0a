"""Changes to files, in red and green."""

import re
from itertools import groupby
from operator import itemgetter

from markupsafe import Markup, escape

from ..model.edits import Edit, shared_ends
from ..model.text import CONTROLS
from .formats import counted, relative_path
from .html import join, link, tag
from .view import View

_ELEMENTS = {"+": "ins", "-": "del", " ": "span"}
# What a line's own markup counts against a view's limit.
_LINE_OVERHEAD = 10
# Also the characters that have no width, since one may be all that an edit changed.
_UNSEEN = re.compile(f"[{CONTROLS}\u200b\u2028\u2029\u2060\ufeff]")


def counts(edits: list[Edit]) -> Markup:
    """A line that was written blind may have been there before, so it is not shown as added."""
    written = sum(edit.added for edit in edits if edit.is_blind)
    added, removed = sum(edit.added for edit in edits) - written, sum(edit.removed for edit in edits)
    figures = [
        tag("span", "added", f"+{added}") if added else None,
        tag("span", "removed", f"−{removed}") if removed else None,
        tag("span", None, f"{written} written") if written else None,
    ]
    return Markup(" ").join(filter(None, figures))


def diffs(edits: list[Edit], view: View) -> tuple[Markup, bool]:
    """A panel for each file, and whether the view's limit left anything out."""
    room, is_clipped = view.limit or float("inf"), False
    panels: list[Markup] = []
    for edit in edits:
        if room <= 0:
            return join(panels), True
        lines = _lines_to_show(edit)
        shown: list[str] = []
        is_crlf = _is_crlf(lines)
        room -= len(edit.path) + 10 * _LINE_OVERHEAD
        for line in lines:
            if room <= 0:
                shown.append("@@" + counted(len(lines) - len(shown), "more line"))
                is_clipped = True
                break
            clipped = view.clip(line)
            shown.append(clipped.removesuffix("\r") if is_crlf else clipped)
            is_clipped |= clipped != line
            room -= len(line) + _LINE_OVERHEAD
        name = link(view.links.files(edit.path), relative_path(edit.path, view.root))
        notes = ", ".join(filter(None, [_note(edit, view), "CRLF" if is_crlf else ""]))
        caption = tag("div", "caption", name, tag("span", None, notes), tag("span", None, counts([edit])))
        panels.append(tag("div", "panel", caption, tag("pre", "diff", _lines(shown)) if shown else None))
    return join(panels), is_clipped


def spelled_out(text: str) -> Markup:
    """With each character that cannot be seen as a symbol or a number, marked so that it is not taken for text."""
    return Markup(
        _UNSEEN.sub(lambda found: tag("span", "control", _symbol(ord(found[0]))), str(escape(text)))
    )


def _lines_to_show(edit: Edit) -> list[str]:
    if edit.is_blind:
        return [" " + line[1:] if line[0] == "+" else line for line in edit.lines()]
    return edit.lines()[1:] if edit.is_new_file else edit.lines()


def _symbol(code: int) -> str:
    return chr(0x2400 + code) if code < 0x20 else f"U+{code:04X}"


def _is_crlf(lines: list[str]) -> bool:
    """Where every line ends so, the caption says it once."""
    ends = {line[-1] for line in lines if line[0] in _ELEMENTS}
    return ends == {"\r"}


def _note(edit: Edit, view: View) -> str:
    if edit.moved_from:
        return f"moved from {relative_path(edit.moved_from, view.root)}"
    if edit.hunks is None:
        return "too long to keep"
    if edit.action == "delete":
        return "deleted"
    if edit.is_new_file:
        return "new file"
    if edit.is_blind:
        return "whole file, which may have replaced another"
    if not (edit.added or edit.removed):
        return "no line changed"
    return "written whole" if edit.action == "write" else ""


def _lines(lines: list[str]) -> Markup:
    if lines[0] == "@@":
        lines = lines[1:]
    runs = [(mark, [line[1:] for line in run]) for mark, run in groupby(lines, key=itemgetter(0))]
    html = []
    for number, (mark, texts) in enumerate(runs):
        if mark not in _ELEMENTS:
            html += [
                f'<span class="hunk">{spelled_out(text.strip("@ ").replace(" @@", "", 1)) or "⋯"}\n</span>'
                for text in texts
            ]
            continue
        other = number + 1 if mark == "-" else number - 1
        is_paired = (
            0 <= other < len(runs)
            and mark + runs[other][0] in ("-+", "+-")
            and len(runs[other][1]) == len(texts)
        )
        for at, text in enumerate(texts):
            content = _stressed(text, runs[other][1][at]) if is_paired else spelled_out(text)
            html.append(f"<{_ELEMENTS[mark]}>{content}\n</{_ELEMENTS[mark]}>")
    return Markup("".join(html))


def _stressed(line: str, other: str) -> Markup:
    """Marks the part that differs, if the lines are much alike."""
    head, tail = shared_ends(line, other)
    end = len(line) - tail
    shared, longest = len((line[:head] + line[end:]).strip()), max(len(line.strip()), len(other.strip()))
    if head == end or shared * 3 < longest:
        return spelled_out(line)
    return spelled_out(line[:head]) + tag("b", None, spelled_out(line[head:end])) + spelled_out(line[end:])
