"""Qwen Code's token counts."""

from datasette_trace_index.adapters import Json, Projection, count, string

# Only telemetry tells of these calls. It also repeats the others, which are counted from their own lines.
_COMPACTION_PROMPT, _HOUSEKEEPING_AGENT = "compress-", "managed-"
_EVENT_NAMES = {
    "promptTokenCount": "input_token_count",
    "cachedContentTokenCount": "cached_content_token_count",
    "candidatesTokenCount": "output_token_count",
    "thoughtsTokenCount": "thoughts_token_count",
    "totalTokenCount": "total_token_count",
}


def count_response(tokens: Json, model: str | None, out: Projection, *, is_early: bool = False) -> None:
    prompt, output = count(tokens.get("promptTokenCount")), count(tokens.get("candidatesTokenCount"))
    if output is None:
        return
    thoughts = count(tokens.get("thoughtsTokenCount"))
    # Gemini's models count thoughts beside the output, and other providers' within it. The total tells which.
    if thoughts and (count(tokens.get("totalTokenCount")) or 0) >= (prompt or 0) + output + thoughts:
        output += thoughts
    out.usage(
        out.key or out.fingerprint.hex(),
        model,
        is_early=is_early,
        input=prompt,
        cached=count(tokens.get("cachedContentTokenCount")),
        output=output,
        reasoning=thoughts,
    )


def count_housekeeping(event: Json, out: Projection) -> None:
    prompt, agent = str(event.get("prompt_id")), str(event.get("subagent_name"))
    if prompt.startswith(_COMPACTION_PROMPT) or agent.startswith(_HOUSEKEEPING_AGENT):
        tokens = {name: event.get(event_name) for name, event_name in _EVENT_NAMES.items()}
        count_response(tokens, string(event.get("model")), out)


def is_of_main_agent(event: Json) -> bool:
    """Its prompts are `SESSION########N`, and a subagent's `SESSION#AGENT#N`."""
    return "########" in str(event.get("prompt_id")) and not event.get("subagent_name")
