"""A request and a reply, whichever protocol carries them."""

import typing
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
# Stands for the signature or the encrypted form of reasoning, which an agent only hands back.
OPAQUE = "b3BhcXVl"


@dataclass(frozen=True)
class Request:
    model: str
    is_streamed: bool
    # The messages that are addressed to the model, oldest first.
    prompts: list[Any]
    # The name of each tool on offer, and its namespace if it has one.
    tools: dict[str, str | None]
    # The JSON Schema that the answer must fit.
    schema: Json | None = None


@dataclass(frozen=True)
class Call:
    name: str
    # Text, for a tool that does not take JSON.
    arguments: Json | str


@dataclass(frozen=True)
class Tokens:
    """As in `model_calls`: `input` includes both cache counts, and `output` includes `reasoning`."""

    input: int
    cached: int
    cache_write: int
    output: int
    reasoning: int


@dataclass(frozen=True)
class Reply:
    id: str
    tokens: Tokens
    reasoning: str = ""
    text: str = ""
    call: Call | None = None


@dataclass(frozen=True)
class Encoded:
    """A reply in both its forms."""

    events: list[Json]
    whole: Json


class Protocol(typing.Protocol):
    def read(self, path: str, body: Json) -> Request: ...

    def write(self, request: Request, reply: Reply) -> Encoded: ...
