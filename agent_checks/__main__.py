import subprocess
import sys
import tempfile
from pathlib import Path

import click
import msgspec
from platformdirs import user_cache_path

from datasette_trace_index import TraceIndex

from .agents import AGENTS
from .comparing import Comparison
from .model import Served
from .recording import record
from .workspace import Workspace


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(AGENTS)))
@click.option(
    "--folder",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    envvar="AGENT_CHECKS_FOLDER",
    default=user_cache_path("trace-index-agent-checks"),
    show_default=True,
    help="Where the programs, their home folders and the logs are kept.",
)
@click.option(
    "--recorded", is_flag=True, help="Check the last recording, and neither install nor run anything."
)
def main(names: tuple[str, ...], folder: Path, recorded: bool) -> None:
    """Run the newest release of each agent against a scripted model, and check the index of its traces.

    Needs x86-64 Linux and Node.js 22 or later. Agents run in a network namespace that has nothing but loopback.
    """
    passed = [_check(Workspace(folder, AGENTS[name]), recorded) for name in names or AGENTS]
    sys.exit(not all(passed))


def _check(workspace: Workspace, recorded: bool) -> bool:
    name = workspace.agent.name
    try:
        if not recorded:
            workspace.install()
            record(workspace)
        served = msgspec.json.decode(workspace.recording.read_bytes(), type=list[Served])
    except (subprocess.CalledProcessError, FileNotFoundError) as error:
        click.echo(f"{name}: not recorded. {error}")
        return False
    differences = _differences(workspace, served)
    verdict = "differs" if differences else "exact"
    click.echo(f"{name} {workspace.version()}: {verdict}, in {len(served)} responses")
    for difference in differences:
        click.echo(f"  {difference}")
    return not differences


def _differences(workspace: Workspace, served: list[Served]) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch, TraceIndex(Path(scratch, "traces.db")) as index:
        # With no path, so that the Runtime's usual folders are checked too.
        build = [sys.executable, "-m", "datasette_trace_index", "build"]
        environment = {
            "HOME": str(workspace.home),
            "TRACE_INDEX_DB": str(index.path),
            "XDG_CACHE_HOME": scratch,
            "XDG_STATE_HOME": scratch,
        }
        built = subprocess.run(
            build,
            env=environment,
            capture_output=True,
            text=True,
        )
        if built.returncode:
            return [f"The build failed: {built.stderr.strip()}"]
        return Comparison(workspace.agent, served, index).differences()


if __name__ == "__main__":
    main()
