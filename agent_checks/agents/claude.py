"""Claude Code."""

from ..server import URL
from ..tools import Tools, call
from .agent import KEY, MCP_SERVER, Agent

_RUN = "--dangerously-skip-permissions --output-format json --print"

AGENT = Agent(
    name="claude",
    package="@anthropic-ai/claude-code",
    program="@anthropic-ai/claude-code-linux-x64/claude",
    arguments={
        "new": _RUN,
        "resume": f"--resume {{id}} {_RUN}",
        "fork": f"--resume {{id}} --fork-session {_RUN}",
    },
    session_id=r'"session_id":"(.+?)"',
    tools=Tools(
        shell=lambda command: call("Bash", command=command),
        write=lambda path, content: call("Write", file_path=path, content=content),
        edit=lambda path, old, new: call("Edit", file_path=path, old_string=old, new_string=new),
        delegate=lambda task: call(
            "Agent",
            description="Count commits",
            prompt=task,
            subagent_type="general-purpose",
            run_in_background=False,
        ),
        recall=lambda query: call("mcp__trace-index__search", query=query),
    ),
    environment={
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    },
    files={".claude.json": {"mcpServers": {"trace-index": MCP_SERVER}}},
    unwritten=("exit code 0", "exit code 1"),
)
