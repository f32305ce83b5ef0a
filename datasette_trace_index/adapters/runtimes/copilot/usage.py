"""A response records only its output. The rest comes per model, in a shutdown, if there is one."""

from datasette_trace_index.adapters import Json, Projection, count, mapping, string

from .state import Agent, Log, Spending, unique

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


def response(spending: Spending, agent: Agent, output: int | None, out: Projection) -> None:
    """The chunks of one response each repeat its count, or give it so far."""
    if output is None or (agent.output_tokens is not None and output <= agent.output_tokens):
        return
    key = unique(agent.response, out) if agent.response else out.key or out.fingerprint.hex()
    out.usage(key, agent.model, output=output)
    added, agent.output_tokens = output - (agent.output_tokens or 0), output
    spending.in_run += added
    spending.since_shutdown[agent.model or ""] = spending.since_shutdown.get(agent.model or "", 0) + added


def compaction(agent: Agent, used: Json, out: Projection) -> None:
    """It is kept out of the Loop, whose input would otherwise seem to be known."""
    figures = _figures(used)
    if "output" in figures:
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
    log.spending = Spending(last_shutdown=totals, last_requests=requests)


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


def _roll_up(name: str, model: str | None, figures: Figures, out: Projection) -> None:
    key = f"{out.key or out.fingerprint.hex()}/{name}"
    out.usage(key, model, is_lower_bound=False, is_rollup=True, **figures)


def _figures(usage: Json) -> Figures:
    counts = {member: count(usage[name]) for name, member in _MEMBERS.items() if name in usage}
    return {member: tokens for member, tokens in counts.items() if tokens is not None}


def _output(by_model: dict[str, Figures]) -> int:
    return sum(figures.get("output", 0) for figures in by_model.values())
