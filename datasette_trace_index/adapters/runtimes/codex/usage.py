"""Model calls, from running totals or from the per-response records that later joined them."""

from datasette_trace_index.adapters import Json, Projection, count, mapping, string

from .state import Rollout


def token_count(rollout: Rollout, event: Json, out: Projection) -> None:
    info = event.get("info")
    if type(info) is not dict:
        return
    loop = out.loop
    if loop and loop.model.context_window is None:
        out.model(None, None, count(info.get("model_context_window")))
    last, totals = mapping(info.get("last_token_usage")), mapping(info.get("total_token_usage"))
    total = _figures(totals) if totals else None
    if total is not None and total == rollout.total:
        return
    is_first, rollout.total = rollout.total is None, total
    if rollout.turn.responses or (is_first and rollout.inherits_total):
        return  # an echo: of a `token_usage_record`, or of the last call in the file that this one continues
    _count(rollout, last or (totals if is_first else {}), "total", total or f"at {out.position}", out)


def usage_record(rollout: Rollout, record: Json, out: Projection) -> None:
    if not out.replayed and record.get("thread_id") not in (None, rollout.thread.id):
        return
    response, seen = string(record.get("response_id")) or f"at {out.position}", rollout.turn.responses
    totals = mapping(record.get("thread_token_usage"))
    # A gateway may give every response one id.
    if (told := f"{response}/{_figures(totals or mapping(record.get('usage')))}") not in seen:
        seen.add(told)
        place = _figures(totals) if totals else response
        _count(rollout, mapping(record.get("usage")), "record", place, out, string(record.get("model")))


def _figures(usage: Json) -> str:
    return f"{usage.get('input_tokens')}/{usage.get('cached_input_tokens')}/{usage.get('output_tokens')}"


def _count(
    rollout: Rollout, usage: Json, kind: str, place: str, out: Projection, model: str | None = None
) -> None:
    """`place` tells the call from the others of its family, for a turn with no id of its own."""
    input, output = count(usage.get("input_tokens")), count(usage.get("output_tokens"))
    if not (input or output):
        return  # a compaction's estimate of the new context
    turn = rollout.turn
    if turn.key:
        # Both kinds of Record give one call the same key, whichever of them a fork has copied.
        figures = f"{input}/{output}"
        turn.usage_seen[kind + figures] = nth = turn.usage_seen.get(kind + figures, 0) + 1
        key = f"{turn.key}/{figures}/{nth}"
    else:
        key = f"{rollout.thread.root}/{place}"
    out.usage(
        key,
        model or rollout.model,
        provider=rollout.provider,
        tier=rollout.tier,
        input=input,
        output=output or 0,
        cached=count(usage.get("cached_input_tokens")),
        cache_write=count(usage.get("cache_write_input_tokens")),
        reasoning=count(usage.get("reasoning_output_tokens")),
        is_lower_bound=output is None,
    )
