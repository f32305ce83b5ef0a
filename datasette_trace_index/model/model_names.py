"""One name for one model, however a Runtime, a cloud or a gateway spells it."""

import re
from functools import lru_cache

# A gateway's `maker/` or a cloud's resource path, then Bedrock's `region.maker.`
_PREFIX = re.compile(r"^(?:.*/)?(?:(?:[a-z-]+\.)?(?:anthropic|openai)\.)?", re.DOTALL)
# A release date, Bedrock's revision, Vertex's `@version`, or the `[1m]` that asks for a longer context.
_SUFFIX = re.compile(r"(?:-20\d\d-?\d\d-?\d\d|-v\d+:\d+|(?<=\d)-v1|-latest|@\w+|\[\w+\]){1,4}$")
_VERSION_FIRST = re.compile(r"^claude-([4-9](?:-\d)?)-([a-z]+)")
# OpenRouter's choice of price or of host. Any other tag, such as a local model's size, names another model.
_ROUTING = re.compile(r":(?:free|beta|nitro|floor|exacto|online|thinking|batch)$")


@lru_cache(maxsize=256)
def model_key(model: str) -> str:
    """`us.anthropic.claude-opus-4-8-v1:0` and `anthropic/claude-opus-4.8` are both `claude-opus-4-8`."""
    name = _SUFFIX.sub("", _ROUTING.sub("", _PREFIX.sub("", model.strip().lower())))
    if name.startswith("claude-"):
        name = _VERSION_FIRST.sub(r"claude-\2-\1", name.replace(".", "-")).removesuffix("-0")
    return name or model
