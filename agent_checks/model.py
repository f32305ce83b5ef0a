"""A model that plays the scenario, and notes what it served."""

import json
import threading
import uuid
from collections import Counter
from dataclasses import dataclass
from typing import Any

from .protocols.wire import Json, Reply, Request, Tokens
from .scenario import TURNS, Turn
from .tools import Tools


@dataclass(frozen=True)
class Served:
    # The prompt of its Turn. None for a call that the agent makes for itself, as for a title.
    prompt: str | None
    tokens: Tokens


class ScriptedModel:
    def __init__(self, tools: Tools) -> None:
        self.served: list[Served] = []
        self._tools = tools
        self._responses: Counter[Turn] = Counter()
        self._lock = threading.Lock()

    def reply(self, request: Request) -> Reply:
        with self._lock:
            reply_id, tokens = uuid.uuid4().hex, _tokens(len(self.served))
            turn = self._turn_of(request)
            self.served.append(Served(turn.prompt if turn else None, tokens))
            if turn is None:
                text = json.dumps(_example(request.schema)) if request.schema else "A list of fruit"
                return Reply(reply_id, tokens, text=text)
            step = self._responses[turn]
            self._responses[turn] += 1
        calls = list(self._tools.calls(turn).values())
        if step == 0:
            return Reply(reply_id, tokens, "It is best to look first.", "Let me look.", calls[0])
        if step < len(calls):
            return Reply(reply_id, tokens, call=calls[step])
        if turn.start is None and self._tools.report:
            return Reply(reply_id, tokens, call=self._tools.report(turn.answer))
        return Reply(reply_id, tokens, text=turn.answer)

    def _turn_of(self, request: Request) -> Turn | None:
        """The unfinished Turn that was prompted last. A call with no tools is not part of one."""
        if request.tools:
            prompts = json.dumps(request.prompts)
            waiting = [
                turn
                for turn in TURNS
                if turn.prompt in prompts and self._responses[turn] <= len(self._tools.calls(turn))
            ]
            return max(waiting, key=lambda turn: prompts.rfind(turn.prompt), default=None)
        return None


def _tokens(number: int) -> Tokens:
    """Each figure differs from one response to the next, and by unequal steps, so that no mix-up adds up."""
    step = number * number
    return Tokens(
        input=6000 + 41 * step,
        cached=2500 + 17 * step,
        cache_write=400 + 11 * step,
        output=150 + 5 * step,
        reasoning=30 + 2 * step,
    )


def _example(schema: Json) -> Any:
    """A value that fits a JSON Schema."""
    if "enum" in schema:
        return schema["enum"][0]
    if "properties" in schema:
        return {name: _example(member) for name, member in schema["properties"].items()}
    examples = {"array": [], "boolean": False, "integer": 1, "number": 1}
    return examples.get(str(schema.get("type")).lower(), "A list of fruit")
