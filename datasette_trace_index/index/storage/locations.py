"""Where the index, its companions and the user's own files are."""

from pathlib import Path

from platformdirs import PlatformDirs

USER = PlatformDirs("trace-index", appauthor=False)


def default_index() -> Path:
    return USER.user_data_path / "traces.db"


def beside(index: Path, ending: str) -> Path:
    return index.with_name(index.name + ending)


def archive_path(index: Path) -> Path:
    return beside(index.resolve(), ".archive")


def own_files(index: Path) -> list[Path]:
    databases = index.resolve(), archive_path(index), lock_path(index)
    return [beside(database, ending) for database in databases for ending in ("", "-wal", "-shm")]


def lock_path(index: Path) -> Path:
    return beside(index.resolve(), ".lock")


def spool_folder(index: Path) -> Path:
    return beside(index.resolve(), ".spool")
