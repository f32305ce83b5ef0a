"""A run of a Session's entries, bounded by their number and their bytes, set out by Loop."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

from markupsafe import Markup

from ..model.semantic import MAX_INTEGER
from ..reading.outline import LoopLine, loops_by_id
from ..reading.transcript import Entry, entries
from .entries import Focus, render_entry
from .formats import moment, plural
from .html import NOTHING, join, tag
from .view import View

PAGE_ENTRIES = 120
PAGE_BYTES = 250_000
# The share of a page that may go to what comes before the Item that was asked for.
_LEAD_IN = 1 / 3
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

    def whole(self, start: int, stop: int) -> Window:
        shown = [self._shown(entry) for entry in self._entries(start, stop)]
        return Window(shown, self._last_before(start), next(self._entries(stop, MAX_INTEGER), None))

    def starting_at(self, position: int) -> Window:
        shown, later = self._fill(self._entries(position, MAX_INTEGER), 1)
        return Window(shown, self._last_before(position), later)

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
        last_of_loop = {shown.entry.item.loop_id: shown for shown in window.shown}
        if window.later:
            last_of_loop.pop(window.later.item.loop_id, None)
        headed: set[int] = set()
        parts = []
        for history, group in groupby(window.shown, key=lambda shown: _history(shown.entry)):
            run, html = list(group), []
            for shown in run:
                loop = loops.get(shown.entry.item.loop_id or 0)
                if loop and loop.loop_id not in headed:
                    headed.add(loop.loop_id)
                    html.append(self._heading(loop))
                html.append(shown.html)
                if loop and last_of_loop.get(loop.loop_id) is shown:
                    html.append(_ending(loop))
            is_open = unfold_history or len(run) == len(window.shown) or self._holds_focus(run)
            parts.append(_folded(history, run, join(html), is_open) if history else join(html))
        return join(parts)

    def _entries(self, start: int, stop: int, backwards: bool = False) -> Iterator[Entry]:
        return entries(self.db, self.session_id, start, stop, self.show, backwards)

    def _last_before(self, position: int) -> Entry | None:
        return next(self._entries(0, position, backwards=True), None) if position else None

    def _shown(self, entry: Entry) -> Shown:
        return Shown(entry, render_entry(entry, self.view, self.focus))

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

    def _holds_focus(self, run: list[Shown]) -> bool:
        return any(
            item.item_id == self.focus.item_id for item in chain.from_iterable(s.entry.items for s in run)
        )

    def _heading(self, loop: LoopLine) -> Markup:
        return tag(
            "h2",
            "loop",
            tag("span", None, f"Loop {loop.session_position + 1}"),
            " ",
            tag(
                "small",
                None,
                moment(loop.started_at, self.view.zone),
                f" · {loop.model}" if loop.model else None,
            ),
            id=f"loop-{loop.loop_id}",
            data_loop=loop.session_position,
        )


def _history(entry: Entry) -> str | None:
    return "abandoned" if entry.item.abandoned else "inherited" if entry.item.inherited else None


def _ending(loop: LoopLine) -> Markup:
    words = _ENDINGS.get(loop.outcome or "")
    return tag("p", f"ending {loop.outcome}", words, id=f"end-{loop.loop_id}") if words else NOTHING


def _folded(history: str, run: list[Shown], html: Markup, is_open: bool) -> Markup:
    items = plural(sum(len(shown.entry.items) for shown in run), "Item")
    words = (
        f"{items} undone by a rewind"
        if history == "abandoned"
        else f"{items} inherited from an earlier Session"
    )
    return tag(
        "details",
        f"history {history}",
        tag("summary", None, words),
        tag("div", "entries", html),
        id=f"history-{run[0].entry.item.item_id}",
        open=is_open,
    )
