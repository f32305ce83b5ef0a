"""Plays the scenario with one agent, in a network namespace that has nothing but loopback."""

import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import msgspec

import datasette_trace_index

from .agents import AGENTS
from .model import ScriptedModel
from .scenario import HOME, PROJECT
from .server import ModelServer
from .workspace import Workspace

_SECONDS_FOR_A_RUN = 300
_MODULES = "/home/node_modules"
_ENVIRONMENT = {
    "HOME": HOME,
    "USER": "dev",
    "PWD": PROJECT,
    "PATH": f"{_MODULES}/.bin:/home/node/bin:/usr/bin:/bin",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "DO_NOT_TRACK": "1",
}
_FILES = {".gitconfig": "[user]\nname = Dev\nemail = dev@example.com\n", "shop/README.md": "# Shop\n"}


def record(workspace: Workspace) -> None:
    """Replaces the workspace's home and logs."""
    isolated = ["unshare", "--map-root-user", "--net", sys.executable, "-m", __name__]
    subprocess.run([*isolated, str(workspace.folder), workspace.agent.name], check=True)


def _record_here(workspace: Workspace) -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Agents are run only where loopback is the one network interface.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    _make_home(workspace)
    model = ScriptedModel(workspace.agent.tools)
    with (workspace.logs / "requests.jsonl").open("wb") as log, ModelServer(model, log) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        _play(workspace)
    workspace.recording.write_bytes(msgspec.json.encode(model.served))


def _make_home(workspace: Workspace) -> None:
    for folder in (workspace.home, workspace.logs):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    for name, content in {**_FILES, **workspace.agent.files}.items():
        path = workspace.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    _run(workspace, "git", ["sh", "-c", "git init -b main && git add . && git commit -m 'Open the shop'"])


def _play(workspace: Workspace) -> None:
    agent = workspace.agent
    program = f"{_MODULES}/{agent.program}"
    if agent.setup:
        _run(workspace, "setup", [program, *shlex.split(agent.setup)])
    first_id = None
    for turn in agent.turns:
        if turn.start:
            arguments = shlex.split(agent.arguments[turn.start].format(id=first_id))
            output = _run(workspace, f"{turn.session}-{turn.start}", [program, *arguments, turn.prompt])
            if first_id is None and agent.session_id:
                first_id = next(iter(re.findall(agent.session_id, output)), None)


def _run(workspace: Workspace, name: str, command: list[str]) -> str:
    """Runs a command in the sandbox, and gives what it printed. No process of it outlives the run."""
    node = Path(shutil.which("node") or sys.exit("Node.js is not on the PATH.")).resolve().parents[1]
    namespaces = ["unshare", "--mount", "--pid", "--mount-proc", "--kill-child"]
    sandbox = ["sh", Path(__file__).with_name("sandbox.sh"), workspace.home, workspace.modules, node]
    sandbox += sys.prefix, sys.base_prefix, *datasette_trace_index.__path__
    variables = [f"{key}={value}" for key, value in {**_ENVIRONMENT, **workspace.agent.environment}.items()]
    clean = ["env", "--ignore-environment", f"--chdir={PROJECT}", *variables]
    # `timeout` is also the namespace's first process, which an agent is not written to be.
    limited = ["timeout", "--kill-after=5", str(_SECONDS_FOR_A_RUN)]
    log = workspace.logs / f"{name}.log"
    with log.open("wb") as output:
        arguments = map(str, [*namespaces, *sandbox, *clean, *limited, *command])
        exit_code = subprocess.call(list(arguments), stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    if exit_code:
        sys.exit(f"{workspace.agent.name} exited with {exit_code}: see {log}")
    return log.read_text(errors="replace")


if __name__ == "__main__":
    _record_here(Workspace(Path(sys.argv[1]), AGENTS[sys.argv[2]]))
