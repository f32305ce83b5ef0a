"""Comparing what is on disk with what the index noted: which files, and which Sessions of stores, are to be read."""

import os
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ...adapters.registry import adapters
from ...sources.discovery import Found, is_beneath, sides_stamp, store_stamp
from ...sources.places import SEPARATOR, is_gone, is_in_store, locator, sessions_in
from ...sources.streams import file_stamp, reason, stamp_if_any
from ..storage.catalog import UNCONFIRMED
from ..storage.sql import column
from .holders import LISTED
from .report import BuildReport, Note
from .tasks import FileTask
from .writer import Writer

_BETWEEN = "path >= ? AND path < ?"
# 0 unless the row is that of a store's Session.
_STORE_END = f"instr(path, x'{SEPARATOR.encode().hex()}')"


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
        self.stores: dict[str, str] = {}  # the stamp of each that changed
        noted, stores = self._noted_beneath(found.searched)
        # The oldest first, so that a fork finds the history that it copied already there.
        on_disk = found.files | found.stores
        for path in sorted(on_disk, key=lambda path: (on_disk[path].st_mtime, path)):
            # A link can lead out of what was searched.
            row = noted.get(path) or self._noted("path = ?", os.fsencode(path)).get(path)
            check = self._check_store if path in found.stores else self._check_file
            check(path, on_disk[path], row)
        for path in sorted((noted.keys() | stores) - on_disk.keys()):
            if is_beneath(path, found.searched) and is_gone(path):
                self._remove([path, *self._stamps_in(path)])
        writer.commit()

    def note_stores(self, writer: Writer) -> None:
        """Only once their Sessions are read, as a store's stamp stands for them all."""
        writer.begin()
        for path, stamp in self.stores.items():
            writer.holders.note_unread(path, LISTED, None, stamp)

    def _noted(self, where: str, *parameters: bytes) -> dict[str, _Noted]:
        sql = f"SELECT path, stamp, status, message, runtime FROM _files WHERE {where}"
        return {os.fsdecode(path): _Noted(*row) for path, *row in self._writer.db.execute(sql, parameters)}

    def _noted_beneath(self, roots: list[str]) -> tuple[dict[str, _Noted], set[str]]:
        """The rows of files and stores, and the stores whose Sessions have rows."""
        noted, stores = dict[str, _Noted](), set[str]()
        sql = (
            f"SELECT DISTINCT substr(path, 1, {_STORE_END} - 1) FROM _files WHERE {_BETWEEN} AND {_STORE_END}"
        )
        for root in roots:
            start = os.fsencode(root.rstrip(os.sep))
            bounds = start, start + bytes([ord(os.sep) + 1])
            noted |= self._noted(f"{_BETWEEN} AND NOT {_STORE_END}", *bounds)
            stores.update(map(os.fsdecode, column(self._writer.db, sql, *bounds)))
        return noted, stores

    def _stamps_in(self, store: str) -> dict[str, str]:
        rows = self._writer.db.execute(f"SELECT path, stamp FROM _files WHERE {_BETWEEN}", _bounds(store))
        return {os.fsdecode(place): stamp for place, stamp in rows}

    def _check_file(self, path: str, status: os.stat_result, row: _Noted | None) -> None:
        stamp = file_stamp(status)
        try:
            is_same = row is not None and row.stamp == stamp + sides_stamp(adapters().get(row.runtime), path)
        except OSError:
            is_same = False
        if row and is_same:
            self._report_unchanged(path, row)
        else:
            self.tasks.append(FileTask(path, stamp, status.st_size))

    def _check_store(self, path: str, status: os.stat_result, own: _Noted | None) -> None:
        stamp, noted = store_stamp(path), self._stamps_in(path)
        if stamp and own and own.stamp == stamp and {"", UNCONFIRMED}.isdisjoint(noted.values()):
            self._report_unchanged(path, own)
            self._report_sessions(path, noted)
            return
        try:
            sessions = sessions_in(path, adapters())
        except OSError as error:
            self._note_unread(path, _Noted("", "failed", reason(error), ""))
            return
        if sessions is None:
            self._note_unread(path, _Noted(stamp, "skipped", "not a store that any adapter knows", ""))
            return
        if own is None or (own.stamp, own.state) != (stamp, LISTED):
            self.stores[path] = stamp
        changed = [place for place, now in sessions.items() if noted.pop(place, None) != now]
        self.tasks += [FileTask(place, sessions[place], status.st_size // len(sessions)) for place in changed]
        self._report_sessions(path, sessions.keys() - changed)
        self._remove(noted)

    def _report_sessions(self, store: str, unchanged: Collection[str]) -> None:
        rows = self._noted(f"{_BETWEEN} AND status != 'indexed'", *_bounds(store))
        unread = [place for place in rows if place in unchanged]
        self._report.files += Counter(unchanged=len(unchanged) - len(unread))
        for place in unread:
            self._report_unchanged(place, rows[place])

    def _note_unread(self, path: str, row: _Noted) -> None:
        self._writer.begin()
        self._writer.holders.note_unread(path, row.state, row.message, row.stamp)
        self._report_unchanged(path, row)

    def _remove(self, places: Iterable[str]) -> None:
        for place in places:
            self._writer.begin()
            self._writer.holders.remove(place)

    def _report_unchanged(self, place: str, row: _Noted) -> None:
        if row.state == "indexed":
            self._report.files["unchanged"] += 1
        elif row.state != LISTED:
            notes = self._report.failed if row.state == "failed" else self._report.skipped
            notes.append(Note(locator(place), row.message))


def _bounds(store: str) -> tuple[bytes, bytes]:
    """Of the places of its Sessions."""
    start = os.fsencode(store + SEPARATOR)
    return start, start + b"\xff"


def displaced_copies(db: sqlite3.Connection) -> list[FileTask]:
    """Those that held the start of a Source until it was rewritten. What they hold may now be nowhere else."""
    sql = "SELECT path FROM _files WHERE status = 'indexed' AND stamp = '' AND length = 0"
    places = [os.fsdecode(path) for path in column(db, sql)]
    return [
        FileTask(place, "" if is_in_store(place) else stamp_if_any(place), 0)
        for place in places
        if not is_gone(place)
    ]
