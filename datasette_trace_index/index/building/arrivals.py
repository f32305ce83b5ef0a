"""Received archives, indexes and snapshots: what is new in them, and noting what came from where."""

import os
import sqlite3
from collections.abc import Iterable

from ...errors import TraceIndexError
from ...sources.discovery import Found, is_beneath
from ...sources.places import locator
from ...sources.stores import database_stamp
from ...sources.streams import reason
from ..archive.archive import Archive
from ..build_log import BuildLog
from ..receiving.files import Kind, kind_of
from ..receiving.offers import Listed
from ..storage.catalog import tombstone
from ..storage.origins import IS_OURS, Standing, origin_name
from ..storage.sql import column, scalar
from .naming import set_origin
from .report import BuildReport, Note
from .tasks import ReceivedTask, TaskResult
from .transaction import Transaction

_NOTE = "INSERT OR REPLACE INTO _arrivals VALUES (?, ?, ?, ?, ?)"
_ARCHIVE_ENDING = ".archive"


def take_received(found: Found) -> dict[str, Kind]:
    """Takes them out of what is to be read as traces, with the other files of a snapshot's folder."""
    kinds = {path: kind for path in (*found.stores, *found.databases) if (kind := kind_of(path))}
    found.other_files -= len(kinds.keys() & found.databases)
    for path in list(kinds):
        found.stores.pop(path, None)
        if kind_of(path + _ARCHIVE_ENDING) == "archive":
            kinds[path + _ARCHIVE_ENDING] = "archive"
    folders = [os.path.dirname(path) for path in kinds]
    for folder in folders:
        if os.path.isfile(os.path.join(folder, "manifest.json")):
            for path in [
                path for path in found.files if is_beneath(path, [folder]) and path.endswith(".json")
            ]:
                if os.path.dirname(path) == folder or is_beneath(path, [os.path.join(folder, "site")]):
                    del found.files[path]
    return kinds


class Arrivals:
    def __init__(
        self, db: sqlite3.Connection, files: dict[str, Kind], log: BuildLog, report: BuildReport
    ) -> None:
        self._db, self._report = db, report
        self.tasks: list[ReceivedTask] = []
        self._stamps: dict[str, str] = {}  # of each file that changed
        # Archives first: what they hold, an index need not tell.
        for path in sorted(files, key=lambda path: (files[path], path)):
            try:
                self._check(
                    path,
                    files[path],
                    log.named_origin(path) or log.named_origin(path.removesuffix(_ARCHIVE_ENDING)),
                )
            except (OSError, TraceIndexError) as error:
                why = reason(error) if isinstance(error, OSError) else str(error)
                report.failed.append(Note(locator(path), why))

    def _check(self, path: str, kind: Kind, origin: str | None) -> None:
        stamp = f"{database_stamp(path)} {database_stamp(path + _ARCHIVE_ENDING)} {origin}"
        sql = "SELECT stamp FROM _arrivals WHERE path = ? AND name = ''"
        if scalar(self._db, sql, os.fsencode(path)) == stamp:
            self._report.received["unchanged"] += 1
            return
        sql = "SELECT name, stamp, origin FROM _arrivals WHERE path = ?"
        noted = set(self._db.execute(sql, (os.fsencode(path),)))
        self.tasks += [
            ReceivedTask(path, kind, each.name, each.stamp, each.size, name)
            for each in _listing(path, kind)
            if (each.name, each.stamp, name := origin or origin_name(each.origin)) not in noted
        ]
        self._report.received["read"] += 1
        self._stamps[path] = stamp

    @property
    def has_news(self) -> bool:
        return bool(self._stamps)

    def finish(self, db: sqlite3.Connection, failed: Iterable[str]) -> None:
        """A file's stamp stands for all that it holds, so it is noted only once all is read."""
        for path in self._stamps.keys() - failed:
            db.execute(_NOTE, (os.fsencode(path), "", self._stamps[path], None, None))


def _listing(path: str, kind: Kind) -> list[Listed]:
    from ..receiving.archives import list_sources
    from ..receiving.indexes import list_sessions

    if kind == "archive":
        return list_sources(path)
    try:
        archived = {each.name for each in list_sources(path + _ARCHIVE_ENDING)}
    except OSError:
        archived = set()
    return list_sessions(path, archived)


def note_arrival(
    transaction: Transaction, archive: Archive | None, task: ReceivedTask, source_id: int, result: TaskResult
) -> None:
    db = transaction.flushed()
    db.execute(_NOTE, (os.fsencode(task.path), task.name, task.stamp, source_id, task.origin))
    if result.source and result.source.content.standing != Standing.OWN:
        origins = column(db, "SELECT origin FROM _arrivals WHERE source_id = ?", source_id)
        set_origin(transaction, archive, source_id, origins)
    if archive and result.checkout and result.found:
        name = result.found.runtime, result.found.identity
        # It is taken up with those of the other Sessions, unless this Session is one of ours.
        reopened = db.execute(
            f"UPDATE _sessions AS s SET checkout_remote = NULL WHERE runtime = ? AND native_id = ? AND NOT {IS_OURS}",
            name,
        )
        if reopened.rowcount:
            archive.db.execute(
                "INSERT OR IGNORE INTO checkouts VALUES (?, ?, ?)", (tombstone(*name), *result.checkout)
            )


def received_copies(db: sqlite3.Connection) -> list[tuple[int, int, int]]:
    """Each received Source whose very bytes have since been read here: its id, its key and the id of ours."""
    return db.execute(
        """SELECT theirs.source_id, theirs.archive_key, min(ours.source_id)
           FROM _sources theirs CROSS JOIN _sources ours USING (head, identity, runtime, digest)
           WHERE theirs.standing > 0 AND ours.standing = 0 AND ours.archived >= theirs.archived GROUP BY 1"""
    ).fetchall()


def drop_copies(transaction: Transaction, archive: Archive | None) -> None:
    for theirs, key, ours in received_copies(transaction.flushed()):
        transaction.flushed().execute(
            "UPDATE _arrivals SET source_id = ? WHERE source_id = ?", (ours, theirs)
        )
        transaction.remove_source(theirs)
        if archive:
            archive.drop_source(key)
