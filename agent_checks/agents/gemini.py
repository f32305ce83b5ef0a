"""Gemini CLI."""

from ..server import URL
from ..tools import Tools, call
from .agent import KEY, Agent

_RUN = "--yolo --output-format json --prompt"

AGENT = Agent(
    name="gemini",
    package="@google/gemini-cli",
    program=".bin/gemini",
    arguments={"new": _RUN, "resume": f"--resume {{id}} {_RUN}"},
    session_id=r'"session_id": "(.+?)"',
    tools=Tools(
        shell=lambda command: call("run_shell_command", command=command),
        write=lambda path, content: call("write_file", file_path=path, content=content),
        edit=lambda path, old, new: call(
            "replace", file_path=path, instruction="Mend the spelling", old_string=old, new_string=new
        ),
        delegate=lambda task: call("invoke_agent", agent_name="generalist", prompt=task),
        report=lambda answer: call("complete_task", result={"response": answer}),
    ),
    environment={"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": KEY, "GEMINI_CLI_TRUST_WORKSPACE": "true"},
    files={
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
    },
    unwritten=("cache_write",),
)
