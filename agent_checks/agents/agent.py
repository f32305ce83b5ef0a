"""What has to be known of an agent program, to run it and to judge its index."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ..scenario import TURNS, Start, Turn
from ..tools import Tools

KEY = "not-a-real-key"
MCP_SERVER = {"command": sys.executable, "args": ["-P", "-m", "datasette_trace_index", "mcp"]}
# What a Runtime's traces may never hold.
Unwritten = Literal[
    "cache_write",
    "reasoning",
    "reasoning in output",  # it subtracts those tokens
    "exit code 0",
    "exit code 1",  # grep's "no match", where it takes that for success
    "overwritten lines",
]


@dataclass(frozen=True, kw_only=True)
class Agent:
    name: str
    # The Runtime's name in the index, where that is not `name`.
    runtime: str | None = None
    # Its npm package, and the program under `node_modules`.
    package: str
    program: str
    # The arguments before the prompt, for each way in which it can start. `{id}` is the first Session's.
    arguments: Mapping[Start, str]
    # Its group finds that id in what the first run printed.
    session_id: str = ""
    tools: Tools
    environment: Mapping[str, str] = field(default_factory=dict)
    # Files in its home folder: text, or a value to write as JSON.
    files: Mapping[str, object] = field(default_factory=dict)
    # The arguments of a run that saves settings.
    setup: str | None = None
    unwritten: tuple[Unwritten, ...] = ()
    # Whether tokens are written for each response, or only for a whole Session.
    counts_each_response: bool = True

    @property
    def turns(self) -> list[Turn]:
        """The Turns that it can play."""
        return [
            turn
            for turn in TURNS
            if (turn.start in self.arguments or turn.start is None)
            and (self.tools.delegate or turn.session not in ("parent", "subagent"))
            and (self.tools.recall or turn.session != "recall")
        ]
