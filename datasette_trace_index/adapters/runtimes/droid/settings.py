"""The settings file beside a Droid trace, which alone has the Session's tokens."""

import os
import re

from msgspec import Struct

from datasette_trace_index.adapters import (
    UUID,
    Json,
    Projection,
    count,
    json_object,
    mapping,
    open_source,
    string,
)

_ENDING = ".settings.json"
_UUID = re.compile(UUID)
_HEAD_BYTES = 16 * 1024
_FIGURES = ("inputTokens", "cacheReadTokens", "cacheCreationTokens", "outputTokens", "thinkingTokens")


class Totals(Struct):
    model: str | None = None  # the one last chosen
    tokens: Json = {}  # as `Projection.usage` takes them
    models_used: set[str | None] = set()

    def count(self, model: str | None, out: Projection) -> None:
        """Cite this response for the totals. Those of several models have no one model, and so no price."""
        self.models_used.add(model)
        if self.tokens:
            only_model = model if len(self.models_used) == 1 else None
            out.usage(f"{out.identity}/totals", only_model, is_rollup=True, **self.tokens)


def is_settings(path: str) -> bool:
    return (
        path.endswith(_ENDING) and _UUID.fullmatch(os.path.basename(path).removesuffix(_ENDING)) is not None
    )


def session_named_by(path: str) -> str | None:
    own = _own_file(path)
    return os.path.basename(own).removesuffix(_ENDING) if is_settings(own) and os.path.exists(own) else None


def files_for(path: str) -> list[str]:
    parent = _compacted_parent(path)
    return [_own_file(path), *([os.path.join(os.path.dirname(path), parent + _ENDING)] if parent else [])]


def read_totals(out: Projection) -> Totals:
    files = {os.path.basename(name): json_object(content) for name, content in out.metadata.items()}
    own = files.pop(os.path.basename(_own_file(out.path)), {})
    totals = Totals(string(own.get("model")))
    stated = mapping(own.get("tokenUsage"))
    if count(stated.get("outputTokens")) is None:
        return totals
    # A Session that `/compact` made starts with its parent's totals.
    inherited = mapping(next(iter(files.values()), {}).get("tokenUsage"))
    fresh, cached, written, output, thinking = (
        max(0, (count(stated.get(name)) or 0) - (count(inherited.get(name)) or 0)) for name in _FIGURES
    )
    totals.tokens = {
        # The parent may have gone on since, and then too much is taken off.
        "is_lower_bound": bool(inherited),
        "input": count(fresh + cached + written),
        "cached": cached,
        "cache_write": written,
        "output": output,
        # For other providers, Droid estimates it from the length of the text.
        "reasoning": thinking if own.get("providerLock") == "openai" else None,
    }
    return totals


def _own_file(path: str) -> str:
    return path.removesuffix(".zst").removesuffix(".jsonl") + _ENDING


def _compacted_parent(path: str) -> str | None:
    """`/compact` starts a Session that opens with a summary. A fork of that Session says that it is a fork."""
    try:
        with open_source(path) as stream:
            first, _, second = stream.read(_HEAD_BYTES).partition(b"\n")
    except OSError:
        return None
    header = json_object(first)
    parent = string(header.get("parent")) or ""
    is_compacted = b'"compaction_state"' in second[:64] and "forkedAtMessageId" not in header
    return parent if is_compacted and _UUID.fullmatch(parent) else None
