"""Charts as SVG. Widths are percentages, so that they fit any screen and their words keep their size."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from . import formats
from .html import NOTHING, join, link, tag

SERIES_COLOURS = 6
_EACH_LABELLED = 7
_WIDEST_BAR = 8  # percent


class Bar(NamedTuple):
    label: str
    value: float
    href: str | None = None
    note: str = ""  # said after the value
    parts: Sequence[float] = ()  # the value by series, for a stacked bar


def bars_over_time(
    title: str,
    bars: Sequence[Bar],
    show: Callable[[float], str] = formats.count,
    series: Sequence[str] = (),
) -> Markup:
    """A column for each period, oldest first. Give empty periods too, so that time runs evenly."""
    if not bars:
        return NOTHING
    top = max(bar.value for bar in bars)
    slot = 100 / len(bars)
    columns = (
        _column(bar, slot * number, slot, top, show) for number, bar in enumerate(bars) if bar.value > 0
    )
    is_few = len(bars) <= _EACH_LABELLED
    labels = [bar.label for bar in (bars if is_few else (bars[0], bars[len(bars) // 2], bars[-1]))]
    legend = (tag("span", f"key series-{n % SERIES_COLOURS}", name) for n, name in enumerate(series))
    peak = tag("span", "peak", f"peak {show(top)}")
    caption = tag("figcaption", None, tag("strong", None, title), *legend, peak)
    ticks = (tag("span", None, label) for label in labels)
    axis = tag("div", "axis each" if is_few else "axis", *ticks, aria_hidden="true")
    return tag("figure", "chart", caption, tag("svg", None, *columns, role="group", aria_label=title), axis)


def _column(bar: Bar, left: float, slot: float, top: float, show: Callable[[float], str]) -> Markup:
    words = f"{bar.label}: {show(bar.value)} {bar.note}".strip()
    shapes = [tag("title", None, words), _rect("slot", left, slot, 0, 100)]
    # The smallest value still shows.
    scale, floor = max(bar.value / top * 100, 2) / bar.value, 100.0
    width = min(slot * 0.8, _WIDEST_BAR)
    x = left + (slot - width) / 2
    for number, part in enumerate(bar.parts or (bar.value,)):
        if part > 0:
            floor -= part * scale
            shapes.append(_rect(f"series-{number % SERIES_COLOURS}", x, width, floor, part * scale))
    if bar.href is None:
        return tag("g", None, *shapes, role="img", aria_label=words)
    # Hundreds of stops would trap a keyboard; each page has a form or table that leads to the same places.
    return tag("a", None, *shapes, href=bar.href, aria_label=words, tabindex="-1")


def _rect(classes: str, x: float, width: float, y: float, height: float) -> Markup:
    return tag("rect", classes, x=f"{x:.2f}%", width=f"{width:.2f}%", y=f"{y:.1f}%", height=f"{height:.1f}%")


def ranked_bars(title: str, bars: Sequence[Bar], show: Callable[[float], str] = formats.count) -> Markup:
    """A row for each bar, in the order given."""
    if not bars:
        return NOTHING
    top = max(bar.value for bar in bars) or 1
    rows = (
        tag(
            "li",
            None,
            link(bar.href, bar.label, classes="name"),
            tag("span", "muted", bar.note),
            tag("span", "number", show(bar.value)),
            tag("svg", None, _rect("series-0", 0, max(bar.value, 0) / top * 100, 0, 100), aria_hidden="true"),
        )
        for bar in bars
    )
    caption = tag("figcaption", None, tag("strong", None, title))
    return tag("figure", "chart ranked", caption, tag("ol", None, join(rows)))
