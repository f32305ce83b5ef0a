"""Copilot CLI, with a provider of the user's own."""

from ..server import URL
from ..tools import Tools, call
from .agent import KEY, Agent

_RUN = "--allow-all --no-auto-update --output-format json --prompt"

AGENT = Agent(
    name="copilot",
    package="@github/copilot",
    program="@github/copilot-linux-x64/copilot",
    arguments={"new": _RUN, "resume": f"--resume={{id}} {_RUN}"},
    session_id=r'"sessionId":"(.+?)"',
    tools=Tools(
        shell=lambda command: call("bash", command=command, description="Run a command"),
        write=lambda path, content: call("create", path=path, file_text=content),
        edit=lambda path, old, new: call("edit", path=path, old_str=old, new_str=new),
        can_overwrite=False,
        delegate=lambda task: call(
            "task", name="counter", description="Count commits", prompt=task, agent_type="general-purpose"
        ),
    ),
    environment={
        "COPILOT_OFFLINE": "true",
        "COPILOT_MODEL": "claude-sonnet-4.5",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": URL,
        "COPILOT_PROVIDER_API_KEY": KEY,
    },
)
