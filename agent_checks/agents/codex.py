"""Codex, whose default model calls tools from JavaScript (Code Mode)."""

import json

from ..protocols.wire import Call
from ..server import URL
from ..tools import Tools, call
from .agent import KEY, MCP_SERVER, Agent

_OPTIONS = "--dangerously-bypass-approvals-and-sandbox --json"
_CONFIG = f"""
model_provider = "loopback"
model_providers.loopback = {{ name = "Loopback", base_url = "{URL}/v1", env_key = "LOOPBACK_KEY" }}
analytics.enabled = false
check_for_update_on_startup = false
mcp_servers.trace-index = {{ command = {json.dumps(MCP_SERVER["command"])}, args = {json.dumps(MCP_SERVER["args"])} }}
"""


def _script(tool: str, argument: object) -> Call:
    return Call("exec", f"const result = await tools.{tool}({json.dumps(argument)});\ntext(result);")


def _patch(*lines: str) -> Call:
    return _script("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


AGENT = Agent(
    name="codex",
    package="@openai/codex",
    program=".bin/codex",
    arguments={
        "new": f"exec {_OPTIONS}",
        "resume": f"exec resume {_OPTIONS} {{id}}",
        "fork": f"exec fork {_OPTIONS} {{id}}",
    },
    session_id=r'"thread_id":"(.+?)"',
    tools=Tools(
        shell=lambda command: _script("exec_command", {"cmd": command}),
        write=lambda path, content: _patch(
            f"*** Add File: {path}", *(f"+{line}" for line in content.splitlines())
        ),
        edit=lambda path, old, new: _patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}"),
        delegate=lambda task: call("spawn_agent", task_name="count_commits", message=task),
        wait=call("wait_agent", timeout_ms=100_000),
        recall=lambda query: _script("mcp__trace_index__search", {"query": query}),
    ),
    environment={"LOOPBACK_KEY": KEY},
    files={".codex/config.toml": _CONFIG},
    unwritten=("overwritten lines",),
)
