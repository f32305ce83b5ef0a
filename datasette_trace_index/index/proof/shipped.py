"""What can be known of Records without opening a file: those that a snapshot ships can be checked."""

import sqlite3
from collections.abc import Iterator

from blake3 import blake3

from ..storage.database import is_snapshot
from ..storage.sql import get_meta, has_table
from .evidence import Verification
from .quotation import misquoted
from .records import load_record
from .rereading import RecordStatus


class ShippedEvidence:
    """Stands in for `Evidence` in a snapshot, and in an index that this user did not build."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def verify(self, record_id: int) -> Verification:
        return self._check_one(record_id)[0]

    def verify_source(self, source_id: int) -> list[Verification]:
        return [verification for verification, _ in self._check("source_id", source_id)]

    def read(self, record_id: int) -> bytes | None:
        return self._check_one(record_id)[1]

    def _check_one(self, record_id: int) -> tuple[Verification, bytes | None]:
        load_record(self.db, record_id)  # raises NotFound
        superseded = Verification(record_id, "not_checked"), None
        return next(self._check("record_id", record_id), superseded)

    def _check(self, key: str, value: int) -> Iterator[tuple[Verification, bytes | None]]:
        shipped = "NULL"
        if is_snapshot(self.db) and has_table(self.db, "_evidence"):
            shipped = "(SELECT CAST(bytes AS BLOB) FROM _evidence WHERE record_id = r.record_id)"
        sql = f"SELECT record_id, fingerprint, {shipped} FROM _records r WHERE {key} = ? ORDER BY position"
        rows = self.db.execute(sql, (value,)).fetchall()
        doubted = misquoted(self.db, [record_id for record_id, _, raw in rows if raw])
        # An early snapshot also shipped Records whose Items cannot be shown to follow from them.
        doubt: RecordStatus = "misquoted" if get_meta(self.db, "quotations_checked") else "not_checked"
        for record_id, fingerprint, raw in rows:
            if fingerprint is None or raw is None:
                yield Verification(record_id, "withheld" if fingerprint is None else "not_checked"), None
            elif (actual := blake3(raw).digest()) == fingerprint:
                status = doubt if record_id in doubted else "verified"
                yield Verification(record_id, status, "snapshot", actual), raw
            else:
                yield Verification(record_id, "hash_mismatch", "snapshot", actual), None
