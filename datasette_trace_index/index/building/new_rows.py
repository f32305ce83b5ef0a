"""New rows wait here, so that many small Sources share each statement."""

import sqlite3

from ..storage.blobs import Blob, store_blobs
from ..storage.sql import Rows, Table
from .rows import ITEMS

_MAX_VALUES = 32_000
_MAX_BYTES = 1 << 20


class NewRows:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._rows: dict[Table, Rows] = {}
        self._blobs: dict[bytes, Blob] = {}
        self._bytes = 0

    def add(self, table: Table, rows: Rows) -> None:
        """With all their ids, but for those of Blobs."""
        self._rows.setdefault(table, []).extend(rows)

    def add_blobs(self, blobs: dict[bytes, Blob], size: int) -> None:
        self._blobs |= blobs
        self._bytes += size

    @property
    def is_full(self) -> bool:
        return self._bytes >= _MAX_BYTES or sum(map(len, self._rows.values())) >= _MAX_VALUES

    def insert(self) -> None:
        waiting, blobs = self._rows, self._blobs
        self._rows, self._blobs, self._bytes = {}, {}, 0
        if items := waiting.get(ITEMS):
            digests = ITEMS.at["blob_id"]
            items[digests] = map(store_blobs(self._db, blobs).__getitem__, items[digests])
        for table, rows in waiting.items():
            table.insert(self._db, rows)
