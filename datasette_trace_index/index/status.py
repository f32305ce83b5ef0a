"""What an index holds, what has gone missing from disk, and what it could not read."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from ..sources.places import locator, presence
from .archive.archive import Archive
from .build_log import NamedPath, read_log
from .building.report import Note, problems
from .storage.catalog import SESSION_TOMBSTONE_BYTES, paths_of
from .storage.database import is_snapshot
from .storage.locations import archive_path, beside
from .storage.sql import dicts, get_meta, scalar


class IndexStatus(Struct):
    index: str
    format: int
    is_snapshot: bool
    index_bytes: int
    archive_bytes: int
    archive: bool
    max_text_bytes: int | None
    prices: str | None
    counts: dict[str, int]
    runtimes: list[dict[str, Any]]
    # Sources that no file holds in full any more.
    missing: list[dict[str, Any]]
    # Earlier versions of rewritten Sources, which `restore --superseded` gives back.
    superseded: list[dict[str, Any]]
    skipped: list[Note]
    failed: list[Note]
    not_understood: list[dict[str, Any]]
    damaged: list[dict[str, Any]]
    forgotten_sessions: int
    paths: list[NamedPath]  # that a bare build looks at, beside the usual folders
    last_build_at: int | None
    scheduled_minutes: int | None
    shared_in: str | None  # the snapshot that scheduled builds refresh
    warnings: list[str]


def read_status(db: sqlite3.Connection, index: Path) -> IndexStatus:
    tables = {"sources": "_sources", "records": "_records", "sessions": "_sessions", "loops": "loops"}
    counts = {name: scalar(db, f"SELECT count(*) FROM {table}") for name, table in tables.items()}
    log = read_log(index)
    return IndexStatus(
        index=locator(str(index)),
        format=scalar(db, "PRAGMA user_version"),
        is_snapshot=is_snapshot(db),
        index_bytes=_size(index),
        archive_bytes=_size(archive_path(index)),
        archive=bool(get_meta(db, "archive")),
        max_text_bytes=get_meta(db, "max_text_bytes"),
        prices=get_meta(db, "prices"),
        counts=counts | {"items": scalar(db, "SELECT coalesce(sum(items), 0) FROM _sessions")},
        runtimes=dicts(
            db,
            """SELECT runtime, count(*) AS sources, coalesce(sum(length), 0) AS bytes,
                      (SELECT count(*) FROM _sessions WHERE runtime = s.runtime) AS sessions
               FROM _sources s GROUP BY runtime""",
        ),
        missing=[] if is_snapshot(db) else _missing(db),
        superseded=[] if is_snapshot(db) else _superseded(index),
        skipped=_files(db, "status IN ('skipped', 'empty')"),
        failed=_files(db, "status IN ('failed', 'indexed') AND message IS NOT NULL"),
        not_understood=problems(db, "unknown"),
        damaged=problems(db, "damaged"),
        forgotten_sessions=scalar(
            db, "SELECT count(*) FROM _tombstones WHERE length(digest) = ?", SESSION_TOMBSTONE_BYTES
        ),
        paths=[structs.replace(each, path=locator(each.path)) for each in log.paths],
        last_build_at=log.built_at,
        scheduled_minutes=log.schedule.minutes if log.schedule else None,
        shared_in=log.share.folder if log.share else None,
        warnings=log.warnings(db),
    )


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, beside(path, "-wal")) if file.exists())


def _files(db: sqlite3.Connection, where: str) -> list[Note]:
    rows = db.execute(f"SELECT path, message FROM _files WHERE {where}")
    return [Note(locator(os.fsdecode(path)), message) for path, message in rows]


def _missing(db: sqlite3.Connection) -> list[dict[str, Any]]:
    sources = dicts(
        db,
        """SELECT source_id, locator, archived,
                  EXISTS (SELECT 1 FROM _files WHERE source_id = s.source_id AND length = s.length) AS was_whole
           FROM _sources s WHERE standing = 0""",
    )
    missing = []
    for source in sources:
        states = set(map(presence, paths_of(db, source["source_id"], unconfirmed=True)))
        if source.pop("was_whole") and "there" in states:
            continue
        state = "unreadable" if "unreadable" in states else "deleted"
        if "there" in states:
            state = "cut"
        missing.append(source | {"archived": bool(source["archived"]), "state": state})
    return missing


def _superseded(index: Path) -> list[dict[str, Any]]:
    archive = Archive.open(index)
    if archive is None:
        return []
    with closing(archive):
        return [
            {
                "runtime": content.runtime,
                "native_id": content.identity,
                "path": content.first_path,
                "bytes": content.length,
            }
            for _, _, content in archive.versions("superseded AND NOT is_routine")
        ]
