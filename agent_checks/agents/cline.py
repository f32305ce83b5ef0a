"""Cline's command-line program, which resumes only in a terminal, and cannot fork."""

from ..server import URL
from ..tools import Tools, call
from .agent import KEY, Agent

AGENT = Agent(
    name="cline",
    package="cline",
    program="@cline/cli-linux-x64/bin/cline",
    arguments={"new": "--act --json"},
    tools=Tools(
        shell=lambda command: call("run_commands", commands=[command]),
        write=lambda path, content: call("editor", path=path, new_text=content),
        edit=lambda path, old, new: call("editor", path=path, old_text=old, new_text=new),
        can_overwrite=False,
        delegate=lambda task: call("spawn_agent", systemPrompt="You read git histories.", task=task),
    ),
    environment={"CLINE_NO_AUTO_UPDATE": "1"},
    files={
        ".cline/data/settings/global-settings.json": {"telemetryOptOut": True, "autoUpdateEnabled": False}
    },
    setup=f"auth -p openai-compatible -b {URL}/v1 -k {KEY} -m loopback-model",
    unwritten=("reasoning", "reasoning in output", "exit code 0"),
)
