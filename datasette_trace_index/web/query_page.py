"""What Datasette's own query pages gain on a trace index: a chart, help, and the query as a pack entry."""

from collections.abc import Mapping
from typing import Any

from datasette.utils import to_css_class
from jinja2 import ChoiceLoader, DictLoader, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from ..index.reading.filters import filter_problem
from ..queries import Query
from ..queries.macros import DEFAULT_LIMIT, RAISED
from ..queries.running import typed_filters
from ..render.page import Frame, render_page
from .datasette_lines import jinja_environment
from .result_chart import result_chart
from .urls import Urls

# Datasette looks for query-DATABASE.html before query.html, so other databases never meet this.
_TEMPLATE = """{% extends "query.html" %}
{% block title %}{{ (canned_query or stored_query) and metadata.title or super() }}{% endblock %}
{% block content %}{{ trace_index_query_page(super()) }}{% endblock %}"""
_FORM_END = "</form>"


def extend_query_pages(datasette: Any, queries: Mapping[str, Mapping[str, Query]]) -> None:
    @pass_context
    def extended(context: Context, content: Markup) -> Markup:
        database = context["database"]
        if database not in queries:
            return content
        query = queries[database].get(context.get("canned_query") or context.get("stored_query"))
        given = context.get("named_parameter_values", {})
        problem = filter_problem(typed_filters(query.sql, given)) if query else None
        if raised := RAISED.search(error := str(context.get("error") or "")):
            content = content.replace(escape(error), escape(problem or f"{raised[0]}."))
        added = _additions(context, Urls(datasette, database), query, None if raised else problem)
        form, end, results = str(content).rpartition(_FORM_END)
        return Markup(form + end + added + results)

    environment = jinja_environment(datasette)
    ours = DictLoader({f"query-{to_css_class(database)}.html": _TEMPLATE for database in queries})
    environment.loader = ChoiceLoader([environment.loader, ours])
    environment.globals["trace_index_query_page"] = extended


def _additions(context: Context, urls: Urls, query: Query | None, problem: str | None) -> str:
    from ..queries.yaml_files import pack_entry

    sql = (context.get("query") or {}).get("sql", "")
    is_offered = context.get("editable") and sql and not context.get("error")
    rows = context.get("display_rows") or []
    limit = context.get("named_parameter_values", {}).get("limit")
    return render_page(
        "query_additions.html",
        Frame(urls),
        query=query,
        problem=problem,
        entry=pack_entry("my_query", sql) if is_offered else None,
        chart=result_chart(context.get("columns") or [], rows),
        is_at_limit=limit is not None and str(len(rows)) == (limit or str(DEFAULT_LIMIT)),
    )
