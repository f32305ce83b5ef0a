"""A run of a Session's entries, bounded by their number and their bytes, set out by Loop."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from ..index.reading.marks import Marks, marks_of
from ..index.reading.outline import LoopLine, loops_by_id
from ..index.reading.transcript import Entry, entries
from ..model.semantic import MAX_INTEGER
from .entries import Focus, render_entry
from .formats import counted, moment
from .html import NOTHING, join, tag
from .marks import render_marks
from .view import View

PAGE_ENTRIES = 120
PAGE_BYTES = 250_000
# The share of a page that may go to what comes before the Item that was asked for.
_LEAD_IN = 1 / 3
_PAGES_IN_A_SPAN = 10
_FOLDED_TOGETHER = 3
_GROUPS = {
    "abandoned": "undone by a rewind",
    "inherited": "inherited from an earlier Session",
    "injected": "of instructions and context",
}
_ENDINGS = {"interrupted": "Interrupted", "failed": "Stopped by an error"}


class Shown(NamedTuple):
    entry: Entry
    html: Markup


@dataclass
class Window:
    shown: list[Shown]
    earlier: Entry | None = None  # the nearest on each side that is not shown
    later: Entry | None = None


@dataclass
class Transcript:
    db: sqlite3.Connection
    session_id: int
    view: View
    focus: Focus
    show: str | None = None

    @cached_property
    def marks(self) -> dict[int | None, Marks]:
        """By Item; the Session's own under None."""
        return {each.item_id: each for each in marks_of(self.db, self.session_id)}

    def whole(self, start: int, stop: int) -> Window:
        shown = [self._shown(entry) for entry in self._entries(start, stop)]
        return Window(shown, self._last_before(start), next(self._entries(stop, MAX_INTEGER), None))

    def starting_at(self, position: int) -> Window:
        shown, later = self._fill(self._entries(position, MAX_INTEGER), 1)
        return Window(shown, self._last_before(position), later)

    def spanning(self, first: int, last: int) -> Window:
        """What a reader has scrolled through, which can be several pages."""
        shown, later = self._fill(self._entries(first, last + 1), _PAGES_IN_A_SPAN)
        return Window(
            shown, self._last_before(first), later or next(self._entries(last + 1, MAX_INTEGER), None)
        )

    def ending_before(self, position: int) -> Window:
        shown, earlier = self._fill(self._entries(0, position, backwards=True), 1)
        return Window(shown[::-1], earlier, next(self._entries(position, MAX_INTEGER), None))

    def around(self, position: int) -> Window:
        before, earlier = self._fill(self._entries(0, position, backwards=True), _LEAD_IN)
        after, later = self._fill(self._entries(position, MAX_INTEGER), 1 - _LEAD_IN)
        return Window(before[::-1] + after, earlier, later)

    def render(self, window: Window, unfold_history: bool) -> Markup:
        """Loops' headings and endings are siblings of the entries, so that one page can follow on another."""
        loops = loops_by_id(self.db, {shown.entry.item.loop_id or 0 for shown in window.shown})
        by_loop = [(shown.entry.item.loop_id, shown) for shown in window.shown]
        firsts, lasts = dict(by_loop[::-1]), dict(by_loop)
        if window.later:
            lasts.pop(window.later.item.loop_id, None)
        parts = []
        for history, group in groupby(window.shown, key=_history):
            run, html = list(group), []
            for (loop_id, is_injected), members in groupby(run, key=_loop_and_injection):
                some, loop = list(members), loops.get(loop_id or 0)
                if loop and firsts[loop_id] is some[0]:
                    html.append(self._heading(loop))
                body = join(shown.html for shown in some)
                is_noise = is_injected and len(some) >= _FOLDED_TOGETHER and not self.show
                html.append(self._folded("injected", some, body, False) if is_noise else body)
                if loop and lasts.get(loop_id) is some[-1]:
                    html.append(_ending(loop))
            is_open = unfold_history or len(run) == len(window.shown)
            parts.append(self._folded(history, run, join(html), is_open) if history else join(html))
        return join(parts)

    def _entries(self, start: int, stop: int, backwards: bool = False) -> Iterator[Entry]:
        return entries(self.db, self.session_id, start, stop, self.show, backwards)

    def _last_before(self, position: int) -> Entry | None:
        return next(self._entries(0, position, backwards=True), None) if position else None

    def _shown(self, entry: Entry) -> Shown:
        marks = join(render_marks(self.marks.get(item.item_id)) for item in entry.items)
        return Shown(entry, render_entry(entry, self.view, self.focus, marks))

    def _fill(self, candidates: Iterable[Entry], share: float) -> tuple[list[Shown], Entry | None]:
        """As many as fit in a share of the page, and the first that does not."""
        taken: list[Shown] = []
        room = PAGE_BYTES * share
        for entry in candidates:
            if len(taken) >= PAGE_ENTRIES * share:
                return taken, entry
            shown = self._shown(entry)
            room -= len(shown.html.encode())
            if room < 0 and taken:
                return taken, entry
            taken.append(shown)
        return taken, None

    def _folded(self, kind: str, run: list[Shown], html: Markup, is_open: bool) -> Markup:
        ids = [item.item_id for shown in run for item in shown.entry.items]
        return tag(
            "details",
            f"group {kind}",
            tag("summary", "line", f"{counted(len(ids), 'Item')} {_GROUPS[kind]}"),
            tag("div", "entries", html),
            id=f"{kind}-{ids[0]}",
            open=is_open or self.focus.item_id in ids,
        )

    def _heading(self, loop: LoopLine) -> Markup:
        facts = filter(None, (moment(loop.started_at, self.view.zone), loop.model))
        return tag(
            "h2",
            "loop",
            tag("span", None, f"Loop {loop.session_position + 1}"),
            " ",
            tag("small", None, Markup(" · ").join(facts)),
            id=f"loop-{loop.loop_id}",
            data_loop=loop.session_position,
        )


def _history(shown: Shown) -> str | None:
    item = shown.entry.item
    return "abandoned" if item.abandoned else "inherited" if item.inherited else None


def _loop_and_injection(shown: Shown) -> tuple[int | None, bool]:
    item = shown.entry.item
    return item.loop_id, item.semantic.role in ("runtime.instructions", "runtime.context")


def _ending(loop: LoopLine) -> Markup:
    words = _ENDINGS.get(loop.outcome or "")
    return tag("p", f"ending {loop.outcome}", words, id=f"end-{loop.loop_id}") if words else NOTHING
