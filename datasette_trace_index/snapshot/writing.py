"""Writing a snapshot: its folder appears whole, once the last check has passed, or not at all."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import TraceIndexError
from ..index.proof.evidence import Evidence
from ..index.publishing.selection import Selection
from .bundle import About, versions, write_bundle
from .last_check import check_database, check_folder
from .manifest import write_manifest
from .parallel import runner_for
from .redacting import redacted_copy
from .redaction.findings import Policy
from .report import Report
from .site import require_pagefind, write_site


def write_snapshot(
    db: sqlite3.Connection,
    index: Path,
    folder: Path | None,
    selection: Selection,
    policy: Policy,
    about: About,
    *,
    static: bool = False,
) -> Report:
    """With no folder, a dry run. The caller holds a transaction on `db`."""
    if static:
        require_pagefind()
    with (
        _explaining_a_full_disk(),
        runner_for(selection.source_bytes(db)) as runner,
        Evidence(db, index) as evidence,
        redacted_copy(db, evidence, selection, policy, runner, about.texts()) as draft,
    ):
        if folder is None:
            check_database(draft.db, draft.redactor, runner)
            return draft.report
        with _appearing_whole(folder) as staged:
            about = about.redacted(draft.redactor.label)
            write_bundle(staged, draft.db, about)
            if static:
                write_site(staged / "site", draft.db, about)
            check_folder(staged, draft.redactor, runner)
            write_manifest(staged, versions())
        return draft.report


def refuse_to_overwrite(folder: Path) -> None:
    if folder.is_symlink() or (folder.exists() and (not folder.is_dir() or any(folder.iterdir()))):
        raise TraceIndexError(f"{folder} exists, and is not overwritten. Name a new folder.")
    # An empty folder is replaced by the finished one, which a shell or a mount would not follow.
    if folder.exists() and (folder.samefile(".") or os.path.ismount(folder)):
        raise TraceIndexError(f"{folder.resolve()} is in use as it is. Name a new folder inside it.")


@contextmanager
def _explaining_a_full_disk() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE):
            raise
        raise TraceIndexError(
            f"Cannot write the snapshot: {error}. It needs room in its own folder and in the temporary one (TMPDIR)."
        ) from error


@contextmanager
def _appearing_whole(folder: Path) -> Iterator[Path]:
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".unfinished-snapshot-", dir=folder.parent) as private:
        staged = Path(private, "snapshot")
        staged.mkdir()
        yield staged
        if folder.exists():
            folder.rmdir()  # fails unless it is still empty
        staged.rename(folder)
