"""Factory Droid. Without a login it can neither resume a Session nor start a subagent."""

from ..server import URL
from ..tools import Tools, call
from .agent import KEY, Agent

_RUN = "exec --skip-permissions-unsafe --output-format json --model custom:Loopback-0"
_MODEL = {
    "displayName": "Loopback",
    "model": "claude-sonnet-4-5",
    "provider": "anthropic",
    "baseUrl": URL,
    "apiKey": KEY,
}

AGENT = Agent(
    name="droid",
    package="droid",
    program="@factory/cli-linux-x64/bin/droid",
    arguments={"new": _RUN, "fork": f"{_RUN} --fork {{id}}"},
    session_id=r'"session_id":"(.+?)"',
    tools=Tools(
        shell=lambda command: call("Execute", command=command, summary="Run a command"),
        write=lambda path, content: call("Create", file_path=path, content=content),
        edit=lambda path, old, new: call("Edit", file_path=path, old_str=old, new_str=new),
    ),
    environment={"FACTORY_DROID_AUTO_UPDATE_ENABLED": "false", "FACTORY_OTEL_ENABLED": "false"},
    files={".factory/settings.json": {"customModels": [_MODEL], "cloudSessionSync": False}},
    unwritten=("reasoning", "overwritten lines"),
    counts_each_response=False,
)
