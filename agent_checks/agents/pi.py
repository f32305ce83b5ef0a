"""Pi, which has no subagents of its own."""

from ..server import URL
from ..tools import Tools, call
from .agent import KEY, Agent

_RUN = "--provider anthropic --model claude-sonnet-4-5 --mode json --print"

AGENT = Agent(
    name="pi",
    package="@earendil-works/pi-coding-agent",
    program=".bin/pi",
    arguments={"new": _RUN, "resume": f"--session {{id}} {_RUN}", "fork": f"--fork {{id}} {_RUN}"},
    session_id=r'"id":"(.+?)"',
    tools=Tools(
        shell=lambda command: call("bash", command=command),
        write=lambda path, content: call("write", path=path, content=content),
        edit=lambda path, old, new: call("edit", path=path, edits=[{"oldText": old, "newText": new}]),
    ),
    environment={"ANTHROPIC_API_KEY": KEY, "PI_OFFLINE": "1", "PI_TELEMETRY": "0"},
    files={".pi/agent/models.json": {"providers": {"anthropic": {"baseUrl": URL}}}},
    unwritten=("exit code 0", "overwritten lines"),
)
