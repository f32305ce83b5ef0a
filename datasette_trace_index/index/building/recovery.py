"""Before a build writes: refusing a file that is not ours to write, and setting a damaged one aside."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ...errors import DamagedIndex, TraceIndexError
from ..archive.opening import DamagedArchive
from ..archive.salvage import salvage
from ..storage.database import connect, format_of, is_damage, is_snapshot, is_sound
from ..storage.locations import archive_path, beside


def refuse_foreign(index: Path) -> None:
    """Before anything is created beside it."""
    if index.is_dir():
        raise TraceIndexError(
            f"{index} is a folder. Give --db the name of a file, such as {index / 'traces.db'}."
        )
    try:
        if index.exists() and format_of(index):
            with closing(connect(index, write=False)) as db:
                if is_snapshot(db):
                    raise TraceIndexError(
                        f"{index} is a snapshot, which is read-only. Name another index with --db."
                    )
    except (DamagedIndex, sqlite3.DatabaseError) as error:
        if not (means_damage(error) and archive_path(index).exists()):
            raise


def means_damage(error: Exception) -> bool:
    return isinstance(error, DamagedIndex | DamagedArchive) or (
        isinstance(error, sqlite3.Error) and is_damage(error)
    )


def recover(index: Path) -> list[str]:
    """Set aside whichever of the two files is damaged, and say so. An index without an archive is all there is."""
    index, archive, notices = index.resolve(), archive_path(index), []
    if not archive.exists():
        return []
    aside = beside(index, f".damaged-{os.urandom(3).hex()}")
    if not is_sound(archive):
        salvaged = beside(index, ".salvaged")
        _move(salvaged, None)
        salvage(archive, salvaged)
        _move(archive, archive_path(aside))
        _move(salvaged, archive)
        notices.append(
            "The archive was damaged, and has been made again from all of it that could be read."
            f" The old file is {archive_path(aside)}."
        )
    if index.exists() and not is_sound(index):
        _move(index, aside)
        notices.append(
            f"The index was damaged, and has been made again from its archive. The old file is {aside}."
        )
    return notices


def _move(database: Path, target: Path | None) -> None:
    """With its log; or else delete it."""
    for ending in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            if target:
                beside(database, ending).rename(beside(target, ending))
            else:
                beside(database, ending).unlink()
