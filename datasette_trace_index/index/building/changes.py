"""Comparing what is on disk with what the index noted: which files, and which Sessions of stores, are to be read."""

import os
import sqlite3
from typing import NamedTuple

from ...adapters.registry import adapters
from ...sources.discovery import Found, is_beneath, sides_stamp, store_stamp
from ...sources.places import Place, is_gone, is_in_store, locator, sessions_in
from ...sources.streams import file_stamp, reason, stamp_if_any
from ..storage.catalog import UNCONFIRMED
from ..storage.sql import column
from .holders import LISTED
from .report import BuildReport, Note
from .tasks import FileTask
from .writer import Writer


class _Noted(NamedTuple):
    stamp: str
    state: str
    message: str
    runtime: str


class Changes:
    def __init__(self, writer: Writer, found: Found, report: BuildReport) -> None:
        """It commits what needs no reading: the places that are gone, and the stores that cannot be read."""
        self._writer, self._report = writer, report
        self.tasks: list[FileTask] = []
        # The stamp of each store that changed. Noted only once its Sessions are read, as it stands for them all.
        self.stores: dict[str, str] = {}
        noted: dict[str, dict[str, _Noted]] = {}  # by file, and then by place
        for encoded, *row in writer.db.execute("SELECT path, stamp, status, message, runtime FROM _files"):
            place = os.fsdecode(encoded)
            noted.setdefault(Place.parse(place).path, {})[place] = _Noted(*row)
        # The oldest first, so that a fork finds the history that it copied already there.
        on_disk = found.files | found.stores
        for path in sorted(on_disk, key=lambda path: (on_disk[path].st_mtime, path)):
            check = self._check_store if path in found.stores else self._check_file
            check(path, on_disk[path], noted.pop(path, {}))
        for path, places in noted.items():
            if is_beneath(path, found.searched) and is_gone(path):
                self._remove(places)
        writer.commit()

    def _check_file(self, path: str, status: os.stat_result, noted: dict[str, _Noted]) -> None:
        stamp, row = file_stamp(status), noted.get(path)
        try:
            is_same = row is not None and row.stamp == stamp + sides_stamp(adapters().get(row.runtime), path)
        except OSError:
            is_same = False
        if row and is_same:
            self._report_unchanged(path, row)
        else:
            self.tasks.append(FileTask(path, stamp, status.st_size))

    def _check_store(self, path: str, status: os.stat_result, noted: dict[str, _Noted]) -> None:
        stamp, own = store_stamp(path), noted.get(path)
        if (
            stamp
            and own
            and own.stamp == stamp
            and all(row.stamp not in ("", UNCONFIRMED) for row in noted.values())
        ):
            for place, row in noted.items():
                self._report_unchanged(place, row)
            return
        try:
            sessions = sessions_in(path, adapters())
        except OSError as error:
            self._note_unread(path, _Noted("", "failed", reason(error), ""))
            return
        if sessions is None:
            self._note_unread(path, _Noted(stamp, "skipped", "not a store that any adapter knows", ""))
            return
        noted.pop(path, None)
        if own is None or (own.stamp, own.state) != (stamp, LISTED):
            self.stores[path] = stamp
        for place, session_stamp in sessions.items():
            if (known := noted.pop(place, None)) and known.stamp == session_stamp:
                self._report_unchanged(place, known)
            else:
                self.tasks.append(FileTask(place, session_stamp, status.st_size // len(sessions)))
        self._remove(noted)

    def _note_unread(self, path: str, row: _Noted) -> None:
        self._writer.begin()
        self._writer.holders.note_unread(path, row.state, row.message, row.stamp)
        self._report_unchanged(path, row)

    def _remove(self, places: dict[str, _Noted]) -> None:
        for place in places:
            self._writer.begin()
            self._writer.holders.remove(place)

    def _report_unchanged(self, place: str, row: _Noted) -> None:
        if row.state == "indexed":
            self._report.files["unchanged"] += 1
        elif row.state != LISTED:
            notes = self._report.failed if row.state == "failed" else self._report.skipped
            notes.append(Note(locator(place), row.message))


def displaced_copies(db: sqlite3.Connection) -> list[FileTask]:
    """Those that held the start of a Source until it was rewritten. What they hold may now be nowhere else."""
    sql = "SELECT path FROM _files WHERE status = 'indexed' AND stamp = '' AND length = 0"
    places = [os.fsdecode(path) for path in column(db, sql)]
    return [
        FileTask(place, "" if is_in_store(place) else stamp_if_any(place), 0)
        for place in places
        if not is_gone(place)
    ]
