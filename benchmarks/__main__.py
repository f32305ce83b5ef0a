from pathlib import Path

import click

from .asking import measure_asking, measure_long_session
from .building import measure_building
from .folders import as_home, in_place
from .measure import isolated_scratch
from .passing_on import measure_passing_on
from .serving import measure_json
from .shapes import SHAPES, measure_append, measure_shapes

_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
_folders = click.argument("folders", nargs=-1, required=True, type=_FOLDER)


@click.group()
@click.option(
    "--keep", type=click.Path(path_type=Path), help="Work here, and use the indexes of an earlier run."
)
@click.pass_context
def main(ctx: click.Context, keep: Path | None) -> None:
    """Time trace-index on folders of real traces: see docs/performance.md.

    Linux only. It runs in a network namespace that has nothing but loopback.
    """
    ctx.obj = ctx.with_resource(isolated_scratch("benchmarks", keep))


@main.command()
@_folders
@click.option(
    "--runs", type=click.IntRange(1), help="Cold builds of each tool. Default: 11, or 3 above 200 MB."
)
@click.pass_obj
def build(scratch: Path, folders: list[Path], runs: int | None) -> None:
    """Cold and idle builds, memory and size beside agentsview, and the writer's share."""
    for folder in folders:
        corpus = as_home(folder, scratch)
        measure_building(corpus, runs or (11 if corpus.bytes < 200e6 else 3))


@main.command()
@click.argument("names", nargs=-1, type=click.Choice(list(SHAPES)))
@click.option("--runs", type=click.IntRange(1), default=1, help="Cold builds of each tool.")
@click.pass_obj
def shapes(scratch: Path, names: list[str], runs: int) -> None:
    """Cold builds of made-up traces in awkward shapes, beside agentsview."""
    measure_shapes(scratch / "made", names or list(SHAPES), runs)


@main.command()
@click.pass_obj
def long(scratch: Path) -> None:
    """Appending to a large Source, and opening a long Session."""
    measure_append(scratch / "made")
    measure_long_session(scratch / "made")


@main.command()
@_folders
@click.pass_obj
def json(scratch: Path, folders: list[Path]) -> None:
    """The pages' JSON beside agentsview's."""
    for folder in folders:
        measure_json(as_home(folder, scratch))


@main.command()
@click.argument("small", type=_FOLDER)
@click.argument("large", type=_FOLDER)
@click.pass_obj
def scale(scratch: Path, small: Path, large: Path) -> None:
    """The build, and each page, command, MCP tool and canned query, on LARGE against SMALL."""
    measure_asking(in_place(small, scratch), in_place(large, scratch))


@main.command("pass-on")
@_folders
@click.option("--runs", type=click.IntRange(1), default=3, help="Runs of each command.")
@click.pass_obj
def pass_on(scratch: Path, folders: list[Path], runs: int) -> None:
    """`verify`, `snapshot` and merging beside a cold build, and `export` beside a snapshot."""
    for folder in folders:
        measure_passing_on(in_place(folder, scratch), runs)


main()
