"""Building an index from some of many received files, so that several machines can share the work."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from ...errors import TraceIndexError
from ..receiving.files import kind_of
from ..settle.projects import Workplace, assign_projects
from ..settle.ties import ties_of
from ..storage.database import connect
from ..storage.origins import LOCAL, origin_name
from .arrivals import origin_by_place
from .build import BuildOptions, build
from .tasks import ReceivedTask


class Received(NamedTuple):
    """An archive, an index or a snapshot."""

    file: Path
    place: str  # its path beneath the folder that they are all in
    wanted: Collection[str] | None = None  # the names of the Sources to read; None is all


def build_apart(index: Path, received: Sequence[Received], places: Sequence[Workplace] = ()) -> None:
    """All that is wanted must be read. `places` are those of every Session, in the other indexes too."""
    # An index brings the archive beside it.
    by_path = {f"{each.file.resolve()}{ending}": each for each in received for ending in ("", ".archive")}

    def choose(tasks: list[ReceivedTask]) -> list[ReceivedTask]:
        chosen = [(task, by_path[task.path]) for task in tasks]
        chosen = [(task, each) for task, each in chosen if each.wanted is None or task.name in each.wanted]
        found = {(each.place, task.name) for task, each in chosen}
        for each in received:
            if any((each.place, name) not in found for name in each.wanted or ()):
                raise TraceIndexError(f"{each.place} changed while it was being read. Try again.")
        return [_with_its_origin(task, each.place) for task, each in chosen]

    for each in received:
        if not kind_of(str(each.file)):
            raise TraceIndexError(f"{each.place} is not an archive, an index or a snapshot.")
    report = build(index, [each.file for each in received], BuildOptions(workers=0, choose_received=choose))
    for note in report.failed:
        raise TraceIndexError(
            f"Cannot read {by_path[note.path].place if note.path in by_path else note.path}: {note.message}."
        )
    with closing(connect(index, write=True)) as db:
        db.execute("BEGIN")
        assign_projects(db, places)
        db.execute("COMMIT")


def ties_by_name(db: sqlite3.Connection) -> Mapping[str, set[int]]:
    """For each Source of the one file that the index was built from."""
    rows = db.execute("SELECT name, source_id FROM _arrivals WHERE source_id NOTNULL").fetchall()
    return {name: ties_of(db, source_id) for name, source_id in rows}


def _with_its_origin(task: ReceivedTask, place: str) -> ReceivedTask:
    """As if the whole folder had been named."""
    if task.origin != LOCAL:
        return task
    folder = Path("all").resolve()
    return structs.replace(task, origin=origin_name(origin_by_place(str(folder / place), [str(folder)])))
