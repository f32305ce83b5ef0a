"""Where one agent's program, traces and logs are kept."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .agents.agent import Agent


@dataclass(frozen=True)
class Workspace:
    folder: Path
    agent: Agent

    @property
    def modules(self) -> Path:
        return self.folder / "programs" / self.agent.name / "node_modules"

    @property
    def home(self) -> Path:
        return self.folder / "homes" / self.agent.name

    @property
    def logs(self) -> Path:
        return self.folder / "logs" / self.agent.name

    @property
    def recording(self) -> Path:
        return self.logs / "served.json"

    def install(self) -> None:
        """The newest release. Its install scripts are not run, as they would run outside the sandbox."""
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        command = [
            "npm",
            "install",
            "--prefix",
            str(self.modules.parent),
            *options,
            f"{self.agent.package}@latest",
        ]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def version(self) -> str:
        return str(json.loads((self.modules / self.agent.package / "package.json").read_bytes())["version"])
