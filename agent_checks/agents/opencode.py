"""OpenCode, and Kilo, which is built on it."""

from dataclasses import replace

from ..server import URL
from ..tools import Tools, call
from .agent import KEY, Agent, Unwritten

_RUN = "run --format json"
_CONFIG = {
    "provider": {"anthropic": {"options": {"baseURL": f"{URL}/v1", "apiKey": KEY}}},
    "enabled_providers": ["anthropic"],
    "model": "anthropic/claude-sonnet-4-5",
    "permission": "allow",
    "share": "disabled",
}
_DOWNLOADS = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")


def _agent(name: str, package: str, program: str, unwritten: tuple[Unwritten, ...]) -> Agent:
    offline = {f"{name.upper()}_DISABLE_{download}": "1" for download in _DOWNLOADS}
    return Agent(
        name=name,
        package=package,
        program=program,
        arguments={
            "new": _RUN,
            "resume": f"{_RUN} --session {{id}}",
            "fork": f"{_RUN} --session {{id}} --fork",
        },
        session_id=r'"sessionID":"(.+?)"',
        tools=Tools(
            shell=lambda command: call("bash", command=command, description="Run a command"),
            write=lambda path, content: call("write", filePath=path, content=content),
            edit=lambda path, old, new: call("edit", filePath=path, oldString=old, newString=new),
            delegate=lambda task: call(
                "task", description="Count commits", prompt=task, subagent_type="general"
            ),
        ),
        environment=offline | {"npm_config_offline": "true", "KILO_TELEMETRY_LEVEL": "off"},
        files={f".config/{name}/{name}.json": _CONFIG},
        unwritten=unwritten,
    )


OPENCODE = _agent(
    "opencode", "opencode-ai", "opencode-linux-x64/bin/opencode", unwritten=("overwritten lines",)
)
OPENCODE_2 = replace(
    OPENCODE,
    name="opencode2",
    runtime="opencode",
    package="@opencode/cli-linux-x64",
    program="@opencode/cli-linux-x64/bin/opencode",
    arguments={start: f"{arguments} --standalone" for start, arguments in OPENCODE.arguments.items()},
    tools=Tools(
        shell=lambda command: call("shell", command=command),
        write=lambda path, content: call("write", path=path, content=content),
        edit=lambda path, old, new: call("edit", path=path, oldString=old, newString=new),
        delegate=lambda task: call("subagent", description="Count commits", prompt=task, agent="general"),
    ),
)
KILO = _agent("kilo", "@kilocode/cli-linux-x64", "@kilocode/cli-linux-x64/bin/kilo", unwritten=("reasoning",))
