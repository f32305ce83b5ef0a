"""Keeping a snapshot of the user's numbers fresh in a folder that a team shares."""

import platform
import re
from pathlib import Path
from typing import TYPE_CHECKING

from blake3 import blake3

from .. import __version__
from ..api import TraceIndex
from ..errors import TraceIndexError
from ..index.build_log import Share, changing_log, noting_failure, read_log
from ..index.storage.origins import LOCAL, origin_name

if TYPE_CHECKING:
    from ..snapshot.report import Report

_ACTIVITY = "SELECT count(*) AS sessions, total(last_active_at) AS times FROM sessions WHERE origin = :origin"


def plan_share(index: Path, shared: Path, origin: str | None) -> Share:
    name = origin_name(read_log(index).origin if origin is None else origin)
    if name == LOCAL:
        raise TraceIndexError("Say whose numbers these are, with --origin NAME.")
    # One person's machines have one origin, and must not overwrite each other's snapshots.
    machine = blake3(ascii((platform.node(), index)).encode()).hexdigest(3)
    folder = re.sub(r"\W+", "-", f"{name[:40]}-{machine}").lstrip("-")
    return Share(str(shared.resolve() / folder), name)


def share_numbers(index: Path) -> "Report | None":
    """None if nothing is shared, or nothing has changed: a folder that is synced would carry it all again."""
    if not (share := read_log(index).share):
        return None
    folder = Path(share.folder)
    with noting_failure(index), TraceIndex(index) as traces:
        (activity,) = traces.query(_ACTIVITY, origin=share.origin)
        stamp = f"{__version__} {activity['sessions']} {activity['times']}"
        is_current = stamp == share.stamp if folder.is_dir() else not activity["sessions"]
        if is_current:
            return None
        if not folder.parent.is_dir():
            # To make it would put a folder where a drive is to be mounted.
            raise TraceIndexError(f"{folder.parent} is not there, so your numbers were not shared.")
        report = traces.snapshot(folder, update=True, numbers_only=True, origin=share.origin)
    with changing_log(index) as log:
        if log.share == share:
            log.share.stamp = stamp
    return report
