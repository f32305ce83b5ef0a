"""Setting and removing marks, without waiting for a build to end.

A mark goes to the archive between two of a build's transactions. If the index is then busy too, the
build brings the mark over with its next commit.
"""

import sqlite3
import time
import unicodedata
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from ...errors import NotFound, TraceIndexError
from ...model.objects import MarkKind
from ...sources.decoding import without_surrogates
from ..archive.archive import Archive
from ..settle.marks import place_marks
from ..storage.database import connect, is_snapshot
from ..storage.marks import KeptMark, item_address, keep_marks, kept_marks
from ..storage.passages import derive_passages
from ..storage.sql import get_meta, scalar, set_meta
from ..storage.trust import is_own_index

MOST_CHARACTERS = {"tag": 60, "name": 200, "note": 10_000}
_ARCHIVE_SECONDS, _INDEX_SECONDS = 5, 2


def write_marks(
    db: sqlite3.Connection,
    index: Path,
    session_id: int,
    item_id: int | None,
    given: Iterable[tuple[MarkKind, str]],
    remove: bool,
) -> bool:
    """`db` reads the index. False if the marks are safe, but a running build has yet to show them."""
    if is_snapshot(db):
        raise TraceIndexError(f"{index} is a snapshot, which takes no marks.")
    if not is_own_index(db, index):
        raise TraceIndexError(
            f"{index} was not built here, so it takes no marks. `trace-index build` on it makes it yours."
        )
    name = db.execute(
        "SELECT runtime, native_id FROM _sessions WHERE session_id = ?", (session_id,)
    ).fetchone()
    if name is None:
        raise NotFound(f"There is no Session {session_id}.")
    runtime, native_id = name
    address = "" if item_id is None else item_address(db, session_id, item_id)
    if address is None:
        raise NotFound(f"This Session has no Item {item_id}.")
    cleaned = [(kind, _cleaned(kind, value, remove)) for kind, value in given]
    try:
        with closing(_archive(index)) as archive:
            if not _begin(archive.db, _ARCHIVE_SECONDS):
                raise TraceIndexError("A build is writing to the archive. Nothing was marked: try again.")
            if get_meta(archive.db, "archive") is None:
                set_meta(archive.db, "archive", get_meta(db, "archive"))
            keep_marks(archive.db, kept_marks(db))  # the archive may be new
            # Later than all that they replace, whatever the clocks of the machines that made those.
            latest = scalar(
                archive.db,
                "SELECT max(marked_at) FROM _kept_marks WHERE runtime = ? AND native_id = ?",
                runtime,
                native_id,
            )
            now = max(time.time_ns() // 10**6, (latest or 0) + 1)
            marks = [
                KeptMark(
                    runtime, native_id, address, kind, _slot(kind, value), None if remove else value, now
                )
                for kind, value in cleaned
            ]
            keep_marks(archive.db, marks)
            archive.db.execute("COMMIT")
        return _show(index, marks)
    except (sqlite3.OperationalError, OSError) as error:
        raise TraceIndexError(
            f"Cannot write to {index}: {error}. Check its folder's space and permissions."
        ) from error


def _cleaned(kind: MarkKind, value: str, is_removed: bool) -> str:
    if kind == "star":
        return ""
    value = unicodedata.normalize("NFC", without_surrogates(value)).replace("\0", " ").replace("\r\n", "\n")
    value = value.strip() if kind == "note" else " ".join(value.split())
    if is_removed:
        return value
    if not 0 < len(value) <= MOST_CHARACTERS[kind]:
        raise TraceIndexError(
            f"A {kind} has from 1 to {MOST_CHARACTERS[kind]:,} characters. Nothing was marked."
        )
    if kind == "tag" and "," in value:
        raise TraceIndexError("A tag cannot hold a comma: give each tag by itself. Nothing was marked.")
    return value


def _slot(kind: MarkKind, value: str) -> str:
    return value.lower() if kind == "tag" else ""


def _archive(index: Path) -> Archive:
    """Under --no-archive it is made for the marks alone."""
    Archive.prepare(index, create=True)
    archive = Archive.open(index, write=True)
    assert archive is not None
    return archive


def _show(index: Path, marks: list[KeptMark]) -> bool:
    with closing(connect(index, write=True)) as db:
        if not _begin(db, _INDEX_SECONDS):
            return kept_marks(db).issuperset(marks)
        keep_marks(db, marks)
        derive_passages(db, place_marks(db, set()))
        db.execute("COMMIT")
    return True


def _begin(db: sqlite3.Connection, seconds: float) -> bool:
    """SQLite's own waiting looks ever less often, and so misses the short gaps that a build leaves."""
    db.execute("PRAGMA busy_timeout = 2")
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            db.execute("BEGIN IMMEDIATE")
            return True
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
    return False
