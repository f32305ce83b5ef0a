"""An MCP client, as small as a clock needs."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from subprocess import Popen
from typing import Any

from .measure import Corpus, running

_INTRODUCTION = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


class Agent:
    def __init__(self, server: Popen[str]) -> None:
        self._server, self._ids = server, count()
        self._ask("initialize", _INTRODUCTION)
        self._send(method="notifications/initialized")

    def seconds(self, tool: str, arguments: dict[str, Any]) -> float:
        started = time.perf_counter()
        result = self._ask("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise RuntimeError(f"{tool} gave {result}")
        return time.perf_counter() - started

    def _ask(self, method: str, params: dict[str, Any]) -> Any:
        self._send(id=next(self._ids), method=method, params=params)
        return json.loads(self._server.stdout.readline())["result"]

    def _send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._server.stdin, flush=True)


@contextmanager
def connected_agent(corpus: Corpus) -> Iterator[Agent]:
    with running(corpus.ours("mcp")) as server:
        yield Agent(server)
