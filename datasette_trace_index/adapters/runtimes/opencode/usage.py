"""OpenCode's token counts."""

from datasette_trace_index.adapters import Json, Projection, count, mapping


def count_call(
    response: str, counted: Json, model: str | None, provider: str | None, is_early: bool, out: Projection
) -> None:
    """From a message or a `step-finish` part. A message repeats the figures of its last step, and early versions
    put several steps in one, so the figures are part of the key."""
    tokens = mapping(counted.get("tokens"))
    cache = mapping(tokens.get("cache"))
    cached, written = count(cache.get("read")) or 0, count(cache.get("write")) or 0
    prompt = (count(tokens.get("input")) or 0) + cached + written
    output, reasoning = count(tokens.get("output")) or 0, count(tokens.get("reasoning")) or 0
    if not (prompt or output):
        return  # not answered, or not yet
    # Before 1.4, `output` was the provider's own figure, and only Gemini's leaves the reasoning out.
    if (total := count(tokens.get("total"))) is not None:
        is_apart = total >= prompt + output + reasoning
    else:
        is_apart = "gemini" in (model or "") or "reasoning_is_apart" in counted
    out.usage(
        f"{response}/{prompt}/{output}",
        model,
        is_early=is_early,
        provider=provider,
        cost_usd=counted.get("cost") or None,  # 0 stands for a price that it does not know
        input=prompt,
        cached=cached,
        cache_write=written,
        output=output + reasoning if is_apart or reasoning > output else output,
        reasoning=reasoning,
    )
