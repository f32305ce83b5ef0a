"""A build as a user asks for one: of the paths that are named or remembered, and noted in the build log."""

from pathlib import Path

from msgspec.structs import replace

from ..build_log import changing_log, noting_failure, read_log
from ..storage.origins import origin_name
from .build import BuildOptions, build
from .report import BuildReport


def build_and_remember(
    index: Path, named: list[Path], origin: str | None, options: BuildOptions
) -> BuildReport:
    log = read_log(index)
    if origin is not None:
        origin = origin_name(origin)
        log.remember(named, origin)
    roots = named or log.roots()
    with noting_failure(index):
        report = build(index, roots, replace(options, renamed=log if origin else None, missing_ok=not named))
    # Read again, as another build may have changed it meanwhile.
    with changing_log(index) as log:
        log.remember(named, origin)
        log.note_build(roots, len(report.failed))
    return report
