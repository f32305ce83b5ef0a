import shutil
from pathlib import Path

import click

from .blaming import measure_blame
from .building import measure_building, measure_snapshot
from .measure import Corpus, isolated_scratch
from .reading import measure_json, measure_long_session, measure_pages
from .shapes import measure_append, measure_shapes

PARTS = ("json", "pages", "blame", "snapshot", "growth", "shapes")
_HOME = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("traces", type=_HOME)
@click.argument("large", type=_HOME, required=False)
@click.option("--skip", multiple=True, type=click.Choice(PARTS), help="Leave a part out. Can be repeated.")
def main(traces: Path, large: Path | None, skip: tuple[str, ...]) -> None:
    """Time trace-index beside agentsview on TRACES, and on LARGE: folders laid out as a home folder is.

    Linux only. It runs on copies, in a network namespace that has nothing but loopback.
    """
    with isolated_scratch("benchmarks") as scratch:
        corpora = [_copy("the traces", traces, scratch / "small", runs=21)]
        corpora += [_copy("the large set", large, scratch / "large", runs=3)] if large else []
        for corpus in corpora:
            cold = measure_building(corpus)
            if "json" not in skip:
                measure_json(corpus)
            if "blame" not in skip:
                measure_blame(corpus)
            if "snapshot" not in skip:
                measure_snapshot(corpus, cold)
        if "pages" not in skip:
            measure_pages(corpora[0], corpora[-1])
            measure_long_session(scratch / "made")
        if "growth" not in skip:
            measure_append(scratch / "made")
        if "shapes" not in skip:
            measure_shapes(scratch / "made")


def _copy(name: str, home: Path, scratch: Path, runs: int) -> Corpus:
    """agentsview may write into the home folder that it reads."""
    return Corpus(name, shutil.copytree(home, scratch / "home"), scratch, runs)


main()
