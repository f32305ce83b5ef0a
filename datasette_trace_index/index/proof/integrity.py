"""The index's own invariants."""

import sqlite3
from contextlib import closing
from pathlib import Path

from ..archive.archive import Archive
from ..archive.opening import DamagedArchive
from ..opening import open_index
from ..storage.database import is_snapshot, is_sound
from ..storage.locations import archive_path
from ..storage.sql import scalar


def _dangling(table: str, reference: str, target: str, key: str) -> str:
    return (
        f"SELECT count(*) FROM {table} t WHERE {reference} IS NOT NULL"
        f" AND NOT EXISTS (SELECT 1 FROM {target} WHERE {key} = t.{reference})"
    )


# What is wrong, and the SQL that counts it.
_FAULTS = {
    "Items whose Blob is missing": _dangling("_items", "blob_id", "_blobs", "blob_id"),
    "Blobs that no Item references": _dangling("_blobs", "blob_id", "_items", "blob_id"),
    "Items whose Session is missing": _dangling("_items", "session_id", "_sessions", "session_id"),
    "Items whose Loop is missing": _dangling("_items", "loop_id", "_loops", "loop_id"),
    "outputs whose call is missing": _dangling("_items", "call_item_id", "_items", "item_id"),
    "Records whose Source is missing": _dangling("_records", "source_id", "_sources", "source_id"),
    "superseded Records whose Source is missing": _dangling(
        "_superseded", "source_id", "_sources", "source_id"
    ),
    "Sessions whose Record is missing": _dangling("_sessions", "identity_record_id", "_records", "record_id"),
    "Loops whose first Record is missing": _dangling("_loops", "start_record_id", "_records", "record_id"),
    "Loops whose last Record is missing": _dangling("_loops", "end_record_id", "_records", "record_id"),
    "model calls whose Record is missing": _dangling("_calls", "record_id", "_records", "record_id"),
    "Items with a witness that is missing": """
        SELECT count(*) FROM _items i WHERE NOT EXISTS (SELECT 1 FROM _records WHERE record_id = i.record_id)
        OR (record_ids IS NOT NULL AND EXISTS (
            SELECT 1 FROM json_each(record_ids) j WHERE NOT EXISTS (SELECT 1 FROM _records WHERE record_id = j.value)))""",
    "final answers outside an ended Loop": """
        SELECT count(*) FROM _items i WHERE role = 'agent.final_answer' AND twin_of IS NULL
        AND NOT EXISTS (SELECT 1 FROM _loops WHERE loop_id = i.loop_id AND end_record_id IS NOT NULL)""",
    "Blobs whose size is not as stated": """
        SELECT count(*) FROM _blobs WHERE min(full_bytes - length(CAST(text AS BLOB)), 1) != is_cut""",
}


def broken_invariants(index: Path) -> list[str]:
    with closing(open_index(index)) as db:
        db.execute("BEGIN")
        found = [f"{count:,} {fault}" for fault, sql in _FAULTS.items() if (count := scalar(db, sql))]
        return found if is_snapshot(db) else found + _archive_faults(db, index)


def _archive_faults(db: sqlite3.Connection, index: Path) -> list[str]:
    path, held, damaged = archive_path(index), dict[int, int](), 0
    if path.exists() and not is_sound(path):
        return [str(DamagedArchive(path, "some of its pages cannot be read"))]
    archived = db.execute("SELECT archive_key, revision FROM _sources WHERE archived").fetchall()
    if archive := Archive.open(index):
        with closing(archive):
            archive.db.execute("BEGIN")
            held = archive.revisions()
            damaged = sum(not archive.is_whole(version) for version in archive.newest_first())
            damaged += sum(
                archive.sides.digest(side) is None for key in held for side in archive.sides.of(key)
            )
    faults = {
        "Sources that the archive has lost; `trace-index build` archives those still on disk": sum(
            held.get(key, 0) < revision for key, revision in archived
        ),
        "damaged files in the archive; `trace-index build --rebuild` mends those still on disk": damaged,
    }
    return [f"{count:,} {fault}" for fault, count in faults.items() if count]
