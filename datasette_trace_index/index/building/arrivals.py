"""Received archives, indexes and snapshots: what is new in them, and noting what came from where."""

import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path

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
from ..storage.marks import KeptMark, keep_marks, kept_marks
from ..storage.origins import IS_OURS, LOCAL, Standing, origin_name
from ..storage.own_exports import EXPORT_MANIFEST, is_own_export
from ..storage.sql import column, scalar
from .naming import set_origin
from .report import BuildReport, Note
from .tasks import ReceivedTask, TaskResult
from .transaction import Transaction

_NOTE = "INSERT OR REPLACE INTO _arrivals VALUES (?, ?, ?, ?, ?)"
_ARCHIVE_ENDING = ".archive"
_OWN_EXPORT = "an export of this index; another --db can read it"
_BESIDE_A_SNAPSHOT = ("manifest.json", "datasette.json", "inspect-data.json")


def take_received(found: Found) -> dict[str, Kind]:
    """Takes them out of what is to be read as traces, with the other files of a snapshot's folder."""
    kinds = {path: kind for path in (*found.stores, *found.databases) if (kind := kind_of(path))}
    found.other_files -= len(kinds.keys() & found.databases)
    for path in list(kinds):
        found.stores.pop(path, None)
        if kind_of(path + _ARCHIVE_ENDING) == "archive":
            kinds[path + _ARCHIVE_ENDING] = "archive"
    for path in [path for path in found.files if path.endswith(_BESIDE_A_SNAPSHOT)]:
        if kind_of(os.path.join(os.path.dirname(path), "traces.db")):
            del found.files[path]
    return kinds


def pass_by_own_exports(found: Found, index: Path) -> list[Note]:
    manifests = (Path(path) for path in found.files if path.endswith(EXPORT_MANIFEST))
    folders = [str(each.parent) for each in manifests if is_own_export(index, each.parent)]
    if folders:
        found.files = {path: status for path, status in found.files.items() if not is_beneath(path, folders)}
    return [Note(locator(folder), _OWN_EXPORT) for folder in folders]


class Arrivals:
    """The tasks for what received files hold that no build has read from them."""

    def __init__(
        self, db: sqlite3.Connection, files: dict[str, Kind], log: BuildLog, report: BuildReport
    ) -> None:
        self._db, self._report = db, report
        self.tasks: list[ReceivedTask] = []
        self._changed: dict[str, tuple[str, list[KeptMark]]] = {}  # each file's stamp and marks
        roots = [*report.searched, *(each.path for each in log.paths)]
        # Archives first: what they hold, an index need not tell.
        for path in sorted(files, key=lambda path: (files[path], path)):
            named = log.named_origin(path) or log.named_origin(path.removesuffix(_ARCHIVE_ENDING))
            try:
                self._check(path, files[path], named, origin_by_place(path, roots))
            except (OSError, TraceIndexError) as error:
                why = reason(error) if isinstance(error, OSError) else str(error)
                report.failed.append(Note(locator(path), why))

    def _check(self, path: str, kind: Kind, named: str | None, by_place: str) -> None:
        stamp = f"{database_stamp(path)} {database_stamp(path + _ARCHIVE_ENDING)} {named} {by_place}"
        sql = "SELECT stamp FROM _arrivals WHERE path = ? AND name = ''"
        if scalar(self._db, sql, os.fsencode(path)) == stamp:
            self._report.received["unchanged"] += 1
            return
        from ..receiving.marks import offer_marks

        sql = "SELECT name, stamp, origin FROM _arrivals WHERE path = ?"
        noted = set(self._db.execute(sql, (os.fsencode(path),)))
        tasks = []
        for each in _listing(path, kind):
            origin = named or origin_name(by_place if each.origin == LOCAL else each.origin)
            if (each.name, each.stamp, origin) not in noted:
                tasks.append(ReceivedTask(path, kind, each.name, each.stamp, each.size, origin))
        self._changed[path] = stamp, offer_marks(path, kind)
        self.tasks += tasks
        self._report.received["read"] += 1

    @property
    def has_news(self) -> bool:
        return bool(self._changed)

    def finish(self, db: sqlite3.Connection) -> None:
        """A file's stamp stands for all that it holds, so it is noted only once all is read."""
        failed = {note.path for note in self._report.failed}
        for path, (stamp, marks) in self._changed.items():
            _take_marks(db, marks)
            if locator(path) not in failed:
                db.execute(_NOTE, (os.fsencode(path), "", stamp, None, None))


def origin_by_place(path: str, roots: Iterable[str]) -> str:
    """For what its sender left `local`. In the folder `team`, team/ana.db and all beneath team/ana are Ana's."""
    above = [root for root in roots if is_beneath(os.path.dirname(path), [root])]
    first, *rest = Path(path).relative_to(min(above, key=len)).parts if above else ("traces",)
    name = first if rest else Path(first.removesuffix(_ARCHIVE_ENDING)).stem
    return LOCAL if name == "traces" else locator(name)


def _take_marks(db: sqlite3.Connection, marks: list[KeptMark]) -> None:
    """None replaces a mark that is here, or goes on a Session of ours, where a tag could select it for publishing."""
    taken = {mark.subject for mark in kept_marks(db)} if marks else set()
    is_theirs = f"SELECT NOT {IS_OURS} FROM _sessions s WHERE runtime = ? AND native_id = ?"
    new = [mark for mark in marks if mark.subject not in taken]
    keep_marks(db, [mark for mark in new if scalar(db, is_theirs, mark.runtime, mark.native_id)])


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
    db: sqlite3.Connection,
    transaction: Transaction,
    archive: Archive | None,
    task: ReceivedTask,
    source_id: int,
    result: TaskResult,
) -> None:
    """`db` is the transaction's own connection, on which rows go on waiting to be inserted many at a time."""
    db.execute(_NOTE, (os.fsencode(task.path), task.name, task.stamp, source_id, task.origin))
    if result.source and result.source.content.standing != Standing.OWN:
        origins = column(db, "SELECT origin FROM _arrivals WHERE source_id = ?", source_id)
        set_origin(transaction, archive, source_id, origins)
    if archive and result.checkout and result.found:
        name = result.found.runtime, result.found.identity
        # It is taken up with those of the other Sessions, unless this Session is one of ours.
        reopened = transaction.flushed().execute(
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
