"""Spooling the side files of a Source that the archive has not seen."""

import os
from collections.abc import Iterable
from functools import partial

from ...adapters.reader import side_name, unlinked
from ...adapters.registry import adapters
from ...sources.places import locator
from ...sources.streams import Opener, blocks, file_stamp, means_gone, open_source, reason
from ..archive.sides import SideVersion
from .spool import Side, Spool


def side_files_of(runtime: str, path: str) -> list[str]:
    adapter = adapters()[runtime]
    # A metadata file that could be read is part of the content already.
    unread = [side for side in adapter.metadata_files(path) if not os.access(side, os.R_OK)]
    return list(filter(os.path.isfile, unlinked(path, [*adapter.attached_files(path), *unread])))


def spool_side_files(spool: Spool, path: str, sides: list[str], archived: list[SideVersion]) -> str | None:
    """Returns why one of them could not be read, if so."""
    seen, problem = _names_and_stamps(archived), None
    for side in sides:
        start, name = spool.end, side_name(path, side)
        try:
            status = os.stat(side)
            if (name, file_stamp(status)) not in seen:
                opened = partial(open_source, side, decompress=False)
                _spool(spool, opened, Side(os.fsencode(name), file_stamp(status), status.st_size))
        except OSError as error:
            spool.rewind(start)
            if not means_gone(error):
                problem = f"its side file {locator(side)}: {reason(error)}"
    return problem


def spool_received_sides(
    spool: Spool, sides: Iterable[tuple[SideVersion, Opener]], archived: list[SideVersion]
) -> None:
    seen = _names_and_stamps(archived)
    for side, opened in sides:
        if (side.name, side.stamp) not in seen:
            _spool(spool, opened, Side(os.fsencode(side.name), side.stamp, side.length))


def _names_and_stamps(sides: list[SideVersion]) -> set[tuple[str, str]]:
    return {(side.name, side.stamp) for side in sides}


def _spool(spool: Spool, opened: Opener, side: Side) -> None:
    spool.put(side)
    offset = 0
    with opened() as stream:
        for block in blocks(stream, side.length):
            spool.put_bytes(offset, block)
            offset += len(block)
    if offset < side.length:
        raise OSError("it was cut while it was read")
