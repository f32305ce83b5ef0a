"""Qwen Code."""

from ..server import URL
from ..tools import Tools, call
from .agent import KEY, Agent

_RUN = "--yolo --output-format json --prompt"

AGENT = Agent(
    name="qwen",
    package="@qwen-code/qwen-code",
    program=".bin/qwen",
    arguments={
        "new": _RUN,
        "resume": f"--resume {{id}} {_RUN}",
        "fork": f"--resume {{id}} --fork-session {_RUN}",
    },
    session_id=r'"session_id":"(.+?)"',
    tools=Tools(
        shell=lambda command: call("run_shell_command", command=command, is_background=False),
        write=lambda path, content: call("write_file", file_path=path, content=content),
        edit=lambda path, old, new: call("edit", file_path=path, old_string=old, new_string=new),
        delegate=lambda task: call(
            "agent",
            description="Count commits",
            prompt=task,
            subagent_type="general-purpose",
            run_in_background=False,
        ),
    ),
    environment={"OPENAI_BASE_URL": f"{URL}/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "qwen3-coder-plus"},
    files={
        ".qwen/settings.json": {
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
    },
    unwritten=("cache_write",),
)
