"""A chart for a result whose first column is a date or a label and whose second is a number.

It reads the cells as Datasette shows them, which is all that a 1.0 template is given.
"""

import math
import re
from collections.abc import Callable, Sequence
from datetime import date

from markupsafe import Markup

from ..render import formats
from ..render.charts import Bar, bars_over_time, ranked_bars
from ..render.html import NOTHING

_NO_QUANTITY = re.compile(r"(?:^|_)(?:id|at|position|code)$|^rowid$")
_PERIOD = re.compile(r"(\d{4})-(\d\d)(?:-(\d\d))?", re.ASCII)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d.*|\d{1,9}", re.ASCII)
_MOST_RANKED, _MOST_PERIODS, _LABEL_LENGTH = 10, 1500, 90


def result_chart(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> Markup:
    if len(columns) < 2 or len(rows) < 2 or _NO_QUANTITY.search(columns[1].lower()):
        return NOTHING
    try:
        points = [(_words(row[0]), float(number)) for row in rows if (number := _words(row[1]))]
    except ValueError:
        return NOTHING
    if not any(value for _, value in points) or not all(0 <= value < math.inf for _, value in points):
        return NOTHING
    title = f"{columns[1]} by {columns[0]}"
    show: Callable[[float], str] = formats.cost if columns[1].endswith("_usd") else _number
    if bars := _in_time_order([point for point in points if point[0]]):
        return bars_over_time(title, bars, show)
    if len(points) > _MOST_RANKED:
        title += f", the first {_MOST_RANKED} rows"
    bars = [Bar(formats.one_line(label, _LABEL_LENGTH) or "(none)", value) for label, value in points]
    return ranked_bars(title, bars[:_MOST_RANKED], show)


def _words(cell: object) -> str:
    return (cell.striptags() if isinstance(cell, Markup) else str(cell)).strip()


def _number(value: float) -> str:
    return f"{value:,.0f}" if value.is_integer() or value >= 1000 else f"{value:.4g}"


def _in_time_order(points: list[tuple[str, float]]) -> list[Bar]:
    """Nothing unless the labels are distinct periods, or many times or numbers in order."""
    values = dict(points)
    if len(values) != len(points) or not points:
        return []
    if periods := _every_period(sorted(values)):
        return [Bar(label, values.get(label, 0)) for label in periods]
    ordered = sorted(values, key=lambda label: (len(label), label))
    is_series = len(values) > _MOST_RANKED and all(map(_MOMENT.fullmatch, values))
    if is_series and list(values) in (ordered, ordered[::-1]):
        return [Bar(label, values[label]) for label in ordered]
    return []


def _every_period(labels: list[str]) -> list[str]:
    """With the days, weeks or months between them, so that time runs evenly."""
    parts = [
        found for label in labels if (found := _PERIOD.fullmatch(label)) and len(label) == len(labels[0])
    ]
    if len(parts) < len(labels):
        return []
    try:
        days = [date(int(part[1]), int(part[2]), int(part[3] or 1)) for part in parts]
    except ValueError:
        return []
    if parts[0][3] is None:
        months = range(days[0].year * 12 + days[0].month - 1, days[-1].year * 12 + days[-1].month)
        return labels if len(months) > _MOST_PERIODS else [f"{n // 12:04}-{n % 12 + 1:02}" for n in months]
    step = 7 if len({day.weekday() for day in days}) == 1 else 1
    ordinals = range(days[0].toordinal(), days[-1].toordinal() + 1, step)
    return labels if len(ordinals) > _MOST_PERIODS else [date.fromordinal(n).isoformat() for n in ordinals]
