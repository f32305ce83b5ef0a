"""Tokens and cost by day, model, project and origin."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from .filters import Condition, Filters, all_of, storable
from .periods import Period, periods
from .times import format_time

NOT_STATED = "(not stated)"


class Figures(Struct, gc=False):
    """A sum of which no part was stated is None."""

    name: str
    calls: int
    input: int | None
    cached: int | None
    output: int
    cost_usd: float | None
    unpriced_calls: int
    lower_bound_calls: int

    @property
    def tokens(self) -> int:
        return (self.input or 0) + self.output


# Each is also a column of `_usage`.
FIGURES = Figures.__struct_fields__[1:]


class Usage(Struct):
    total: Figures
    days: list[Figures]  # oldest first, then those with no time
    models: list[Figures]  # dearest first
    projects: list[Figures]
    origins: list[Figures]
    cost_by_day_and_model: dict[str, dict[str, float]]


class Selection(Struct, frozen=True):
    """`model` and `exact_project` are a `model_key` and a `project_key`."""

    filters: Filters
    model: str | None = None
    exact_project: str | None = None

    def where(self, db: sqlite3.Connection) -> Condition:
        """On `_usage s`."""
        conditions = [self.filters.where(db, "occurred_at")]
        for column, name in ("model_key", self.model), ("project_key", self.exact_project):
            if name:
                conditions.append((f"{column} = ?", ["" if name == NOT_STATED else storable(name)]))
        return all_of(conditions)


# As FIGURES.
_Sums = Sequence[int | float | None]
_COST = FIGURES.index("cost_usd")


def read_usage(db: sqlite3.Connection, selection: Selection) -> Usage:
    zone = selection.filters.zone
    where, parameters = selection.where(db)
    # SQL adds up within each quarter of an hour, and Python, which knows the zone, within each day.
    rows = db.execute(
        f"""SELECT nullif(occurred_at, ''), model_key, project_key, origin, {", ".join(map("sum({})".format, FIGURES))}
            FROM _usage s WHERE {where} GROUP BY occurred_at, 2, 3, 4""",
        parameters,
    )

    @cache
    def day_of(quarter: int | None) -> str:
        return format_time(quarter, zone, "%Y-%m-%d") or NOT_STATED

    days, models, projects, origins = (defaultdict[str, list[_Sums]](list) for _ in range(4))
    costs: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for quarter, model, project, origin, *sums in rows:
        day, model = day_of(quarter), model or NOT_STATED
        days[day].append(sums)
        models[model].append(sums)
        projects[project or NOT_STATED].append(sums)
        origins[origin].append(sums)
        costs[day][model] += sums[_COST] or 0
    return Usage(
        _added("total", [sums for parts in models.values() for sums in parts]),
        [_added(day, days[day]) for day in sorted(days, key=lambda day: (day == NOT_STATED, day))],
        _dearest_first(models),
        _dearest_first(projects),
        _dearest_first(origins),
        costs,
    )


def by_period(usage: Usage) -> Iterator[tuple[Period, Figures, dict[str, float]]]:
    """Each period from the first day to the last, with its sums and each model's cost."""
    # Some systems write a year before 1000 with fewer digits.
    days = {date.fromisoformat(day.name.zfill(10)): day for day in usage.days if day.name != NOT_STATED}
    for period in periods(min(days), max(days)) if days else ():
        within = [figures for day, figures in days.items() if period.since <= day <= period.until]
        costs: dict[str, float] = defaultdict(float)
        for figures in within:
            for model, cost in usage.cost_by_day_and_model[figures.name].items():
                costs[model] += cost
        yield period, _added(period.label, [astuple(figures)[1:] for figures in within]), costs


def _added(name: str, parts: list[_Sums]) -> Figures:
    if not parts:
        return Figures(name, 0, None, None, 0, None, 0, 0)
    columns = ([value for value in column if value is not None] for column in zip(*parts, strict=True))
    sums: list[Any] = [sum(column) if column else None for column in columns]
    return Figures(name, *sums)


def _dearest_first(groups: dict[str, list[_Sums]]) -> list[Figures]:
    figures = [_added(name, parts) for name, parts in groups.items()]
    return sorted(figures, key=lambda each: (-(each.cost_usd or 0), -each.tokens, each.name))
