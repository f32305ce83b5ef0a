"""Where the index, its companions and the user's own files are."""

import re
from pathlib import Path

from platformdirs import PlatformDirs

USER = PlatformDirs("trace-index", appauthor=False)


def default_index() -> Path:
    return USER.user_data_path / "traces.db"


def migrated_copies() -> Path:
    """The folder for copies, in today's format, of older indexes that cannot be changed."""
    return USER.user_cache_path / "migrated"


def beside(index: Path, ending: str) -> Path:
    return index.with_name(index.name + ending)


def archive_path(index: Path) -> Path:
    return beside(index.resolve(), ".archive")


def own_files_pattern(index: Path) -> re.Pattern[str]:
    """Matches the whole path of the index and of all that is kept beside it."""
    companions = (
        r"(\.damaged-\w+)?(\.archive|\.salvaged|\.builds|\.spool)?(\.lock|-wal|-shm|-journal)?([/\\].*)?"
    )
    return re.compile(re.escape(str(index.resolve())) + companions)


def lock_path(index: Path) -> Path:
    return beside(index.resolve(), ".lock")


def spool_folder(index: Path) -> Path:
    return beside(index.resolve(), ".spool")


def file_identity(path: Path) -> int | None:
    """It changes when another file takes the path, provided that the old one is still open somewhere."""
    try:
        return path.stat().st_ino
    except OSError:
        return None
