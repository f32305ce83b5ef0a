"""Putting a snapshot in its folder: it is written beside, and moved in only once it is finished."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import TraceIndexError
from ..sources.discovery import UNFINISHED_PREFIX
from . import manifest


def is_new(folder: Path) -> bool:
    return not folder.is_symlink() and not (
        folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    )


def refuse_to_overwrite(folder: Path) -> None:
    if not is_new(folder):
        raise TraceIndexError(
            f"{folder} exists, and is not overwritten. Name a new folder; --update refreshes a snapshot."
        )
    # An empty folder is replaced by the finished one, which a shell or a mount would not follow.
    if folder.exists() and (folder.samefile(".") or os.path.ismount(folder)):
        raise TraceIndexError(f"{folder.resolve()} is in use as it is. Name a new folder inside it.")


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A folder to write in. `folder` is new, or a snapshot that is being updated."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    is_update = not is_new(folder)
    with TemporaryDirectory(prefix=UNFINISHED_PREFIX, dir=folder.parent) as private:
        staged = Path(private, "snapshot")
        staged.mkdir()
        yield staged
        if is_update:
            _replace_files(staged, folder)
        else:
            if folder.exists():
                folder.rmdir()  # fails unless it is still empty
            staged.rename(folder)


@contextmanager
def explaining_a_full_disk() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE):
            raise
        raise TraceIndexError(
            f"Cannot write the snapshot: {error}. It needs room in its own folder and in the temporary one (TMPDIR)."
        ) from error


def _replace_files(staged: Path, folder: Path) -> None:
    """Each file changes in one step and is never absent, which swapping the folders could not promise.

    Files that the owner added, such as .git, stay. The manifest comes last, to say that all are there.
    """
    fresh = manifest.files_in(staged)
    outdated = manifest.read_manifest(folder).files.keys() & set(manifest.files_in(folder)) - set(fresh)
    # The database first: Windows refuses while it is open, and then nothing has changed.
    for name in sorted(fresh, key=lambda name: name != "traces.db"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staged / name).replace(folder / name)
    for name in outdated:
        (folder / name).unlink()
    (staged / manifest.NAME).replace(folder / manifest.NAME)
