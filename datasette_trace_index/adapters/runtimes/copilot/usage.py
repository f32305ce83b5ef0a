"""Late versions record each call. In earlier ones a response has only its output, and a shutdown the rest."""

from datasette_trace_index.adapters import Json, Projection, count, mapping, string

from .state import Agent, Log, Spending

Figures = dict[str, int]

_MEMBERS = {
    "inputTokens": "input",
    "outputTokens": "output",
    "cacheReadTokens": "cached",
    "cacheWriteTokens": "cache_write",
    "reasoningTokens": "reasoning",
    # A compaction's, in early versions.
    "input": "input",
    "output": "output",
    "cachedInput": "cached",
}


def receipt(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    """`session.usage_record`, which comes ahead of its message."""
    used = mapping(data.get("usage"))
    figures: Json = _figures(used)
    if not figures:
        return
    log.spending.is_itemised = True
    lacks_output = "output" not in figures
    figures.setdefault("output", 0)
    out.usage(
        out.key or out.fingerprint.hex(),
        string(used.get("model")) or agent.model,
        is_lower_bound=lacks_output,
        is_early=True,
        provider=string(used.get("modelProvider")),
        **figures,
    )


def journal_link(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    """The log goes on from an earlier file, whose calls the next shutdown's totals include."""
    log.spending.is_itemised = True


def response(spending: Spending, agent: Agent, output: int | None, out: Projection) -> None:
    """The chunks of one response each repeat its count, or give it so far."""
    if (
        spending.is_itemised
        or output is None
        or (agent.output_tokens is not None and output <= agent.output_tokens)
    ):
        return
    if agent.first_item is None:
        agent.first_item = out.session.response
    spending.calls_in_run[agent.call_key] = out.usage(
        agent.call_key, agent.model, is_lower_bound=True, item=agent.first_item, output=output
    )
    added, agent.output_tokens = output - (agent.output_tokens or 0), output
    spending.in_run += added
    spending.since_shutdown[agent.model or ""] = spending.since_shutdown.get(agent.model or "", 0) + added


def compaction(spending: Spending, agent: Agent, used: Json, out: Projection) -> None:
    """It is kept out of the Loop, whose input would otherwise seem to be known."""
    figures = _figures(used)
    if "output" in figures and not spending.is_itemised:
        _roll_up("compaction", string(used.get("model")) or agent.model, figures, out)


def shutdown(log: Log, agent: Agent, data: Json, out: Projection) -> None:
    spending = log.spending
    metrics = mapping(data.get("modelMetrics"))
    totals = {model: _figures(mapping(mapping(each).get("usage"))) for model, each in metrics.items()}
    if not totals:
        return
    requests = sum(
        count(mapping(mapping(each).get("requests")).get("count")) or 0 for each in metrics.values()
    )
    if not spending.is_itemised:
        _add_what_responses_lack(spending, totals, requests, out)
    log.spending = Spending(last_shutdown=totals, last_requests=requests)


def _add_what_responses_lack(
    spending: Spending, totals: dict[str, Figures], requests: int, out: Projection
) -> None:
    before = spending.last_shutdown if _is_cumulative(spending, totals, requests) else {}
    added = {
        model: {name: tokens - before.get(model, {}).get(name, 0) for name, tokens in figures.items()}
        for model, figures in totals.items()
    }
    # Summed over models too, since early versions do not name a message's model.
    lacking = max(0, _output(added) - sum(spending.since_shutdown.values()))
    for model, figures in added.items():
        output = min(lacking, max(0, figures.get("output", 0) - spending.since_shutdown.get(model, 0)))
        lacking -= output
        figures["output"] = output
        if any(figures.values()):
            _roll_up(model, model, figures, out)
    for call in spending.calls_in_run.values():
        out.complete(call)


def _is_cumulative(spending: Spending, totals: dict[str, Figures], requests: int) -> bool:
    """Some versions count from the Session's start and others from the resume; the messages tell which."""
    before = spending.last_shutdown
    for model, figures in before.items():
        if any(totals.get(model, {}).get(name, 0) < tokens for name, tokens in figures.items()):
            return False
    if spending.in_run:
        beyond_run, earlier = _output(totals) - spending.in_run, _output(before)
    elif spending.responses_in_run and requests:  # the messages give no tokens, but can be counted
        beyond_run, earlier = requests - spending.responses_in_run, spending.last_requests
    else:
        return totals == before
    return abs(beyond_run - earlier) <= abs(beyond_run)


def _roll_up(name: str, model: str | None, figures: Json, out: Projection) -> None:
    key = f"{out.key or out.fingerprint.hex()}/{name}"
    out.usage(key, model, is_rollup=True, **figures)


def _figures(usage: Json) -> Figures:
    counts = {member: count(usage[name]) for name, member in _MEMBERS.items() if name in usage}
    return {member: tokens for member, tokens in counts.items() if tokens is not None}


def _output(by_model: dict[str, Figures]) -> int:
    return sum(figures.get("output", 0) for figures in by_model.values())
