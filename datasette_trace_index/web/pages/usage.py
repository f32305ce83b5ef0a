"""Tokens and cost by day, model, project and origin, and the SQL behind each figure."""

from collections.abc import Callable
from typing import Any

from markupsafe import Markup
from msgspec.structs import astuple

from ...index.reading.filters import Filters
from ...index.reading.usage import FIGURES, NOT_STATED, Figures, Selection, Usage, by_period, read_usage
from ...queries.macros import expand
from ...render import formats
from ...render.charts import SERIES_COLOURS, Bar, bars_over_time, ranked_bars
from ..csv_export import as_csv
from ..page import BadRequest, Context, Download, Redirect, Result, page
from ..permissions import may_run_sql
from .browsing import as_typed, filter_form, filters_of, remembered

_SHOWS = ("model_calls", "sessions")
_RANKED = 8
_SQL = f"""SELECT s.session_id, s.name, s.project_key, c.model_key AS model,
    {{{{spend(c)}}}}
FROM model_calls c JOIN sessions s USING (session_id)
WHERE {{{{filters(c)}}}}
    AND :model IN ('', ifnull(c.model_key, '{NOT_STATED}')) AND :folder IN ('', ifnull(s.project_key, '{NOT_STATED}'))
GROUP BY s.session_id, c.model_key ORDER BY cost_usd DESC, output DESC"""


async def _may_run_sql(datasette: Any, request: Any, database: str) -> bool:
    return await may_run_sql(datasette, request.actor, database)


@page("/usage", template="usage.html", shows=_SHOWS, prepare=_may_run_sql)
def usage(context: Context) -> Result:
    found = remembered(context.db, read_usage, _selection(context, filters_of(context)))
    report = {
        "zone": str(context.zone),
        "total": found.total,
        "days": found.days,
        "models": found.models,
        "projects": found.projects,
        "origins": found.origins,
    }
    if context.wants_json:
        return report

    def sql(**narrower: object) -> str | None:
        return context.urls.page("/usage/sql", **{**context.args, **narrower}) if context.prepared else None

    form = filter_form(context)

    def project_name(key: str) -> str:
        return str(form["_projects"].get(key) or formats.folder_name(key))

    return {
        **report,
        **form,
        "_project_name": project_name,
        "_sql": sql,
        "_not_stated": NOT_STATED,
        "_time_charts": _time_charts(found, sql),
        "_model_chart": _ranked("model", found.models, str, lambda name: sql(model=name)),
        "_origin_chart": _ranked("origin", found.origins, str, lambda name: sql(origin=name)),
        "_project_chart": _ranked("project", found.projects, project_name, lambda name: sql(folder=name)),
    }


@page("/usage/sql", shows=_SHOWS)
def usage_sql(context: Context) -> Result:
    """A step between keeps the page small: it has a link for every day, model and project."""
    selection = _selection(context, Filters(**as_typed(context)))
    parameters = selection.filters.parameters(context.db)
    return Redirect(
        context.urls.sql(expand(_SQL), **parameters, model=selection.model, folder=selection.exact_project)
    )


@page("/usage.csv", shows=_SHOWS)
def usage_csv(context: Context) -> Result:
    found = remembered(context.db, read_usage, _selection(context, Filters(**as_typed(context))))
    by = context.args.get("by", "day")
    groups = {"day": found.days, "model": found.models, "project": found.projects, "origin": found.origins}
    if by not in groups:
        raise BadRequest(f"`by` must be one of {', '.join(groups)}.")
    rows = (
        [round(cell, 6) if type(cell) is float else cell for cell in astuple(each)] for each in groups[by]
    )
    return Download(as_csv([(by, *FIGURES), *rows]), "text/csv; charset=utf-8", f"usage-by-{by}.csv")


def _selection(context: Context, filters: Filters) -> Selection:
    return Selection(filters, context.args.get("model"), context.args.get("folder"))


def _time_charts(found: Usage, sql: Callable[..., str | None]) -> list[Markup]:
    priced = [model.name for model in found.models if model.cost_usd]
    named = priced if len(priced) <= SERIES_COLOURS else priced[: SERIES_COLOURS - 1]
    costs, tokens, unit = [], [], "day"
    for period, sums, by_model in by_period(found):
        href = sql(since=period.since, until=period.until) if sums.calls else None
        unit, cost, cached = period.unit, sums.cost_usd or 0, sums.cached or 0
        parts = [by_model[model] for model in named]
        others = [cost - sum(parts)] if named != priced else []
        costs.append(Bar(period.label, cost, href, _unpriced(sums), parts + others))
        kinds = [cached, (sums.input or 0) - cached, sums.output]
        tokens.append(Bar(period.label, sums.tokens, href, "tokens", kinds))
    models = named + (["others"] if named != priced else [])
    return [
        bars_over_time(f"Cost by {unit}", costs if priced else [], formats.cost, models),
        bars_over_time(f"Tokens by {unit}", tokens, formats.count, ("cached input", "other input", "output")),
    ]


def _ranked(
    noun: str, groups: list[Figures], label: Callable[[str], str], href: Callable[[str], str | None]
) -> Markup:
    """By cost, or by tokens where nothing has a price."""
    priced = [group for group in groups if group.cost_usd is not None][:_RANKED]
    if priced:
        bars = [
            Bar(label(each.name), each.cost_usd or 0, href(each.name), _unpriced(each)) for each in priced
        ]
        return ranked_bars(f"Cost by {noun}", bars, formats.cost)
    bars = [Bar(label(each.name), each.tokens, href(each.name)) for each in groups[:_RANKED]]
    return ranked_bars(f"Tokens by {noun}", bars)


def _unpriced(figures: Figures) -> str:
    return f"{formats.counted(figures.unpriced_calls, 'call')} unpriced" if figures.unpriced_calls else ""
