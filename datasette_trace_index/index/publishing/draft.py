"""The database of a snapshot while it is written.

It is a temporary database that SQLite deletes, whatever ends the process. Only its live rows are copied
to the file that is published.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager

from msgspec import Struct

from ...model.text import DEFAULT_MAX_TEXT_BYTES
from ..proof.evidence import Evidence
from ..proof.quotation import misquoted
from ..settle.marks import name_by_marks
from ..settle.projects import assign_projects
from ..settle.sessions import summarise
from ..storage.blobs import Blob
from ..storage.database import create_schema
from ..storage.derived import derive_all, derive_calls
from ..storage.relations import RECORD_IDS
from ..storage.sql import IDS, chunked, column, get_meta, id_list, scalar, set_meta
from .labels import redact_labels
from .numbers import finish_numbers, remove_words, words_in
from .originals import Originals
from .rows import copy_rows
from .selection import Selection

# Datasette's descriptions of what only a snapshot has.
SNAPSHOT_TABLES = {
    "_redacted": {"hidden": True},
    "_evidence": {"hidden": True},
    "redacted_items": {"description": "The Items in which something was replaced or left out."},
}
_TABLES = """
    PRAGMA cache_size = -32768;
    PRAGMA secure_delete = OFF;
    CREATE TABLE _redacted (item_id INTEGER PRIMARY KEY);
    CREATE VIEW redacted_items AS SELECT item_id FROM _redacted;
    CREATE TABLE _evidence (record_id INTEGER PRIMARY KEY, bytes BLOB);
    -- Records whose fingerprint goes out if they prove to hold no secret.
    CREATE TEMP TABLE candidates (record_id INTEGER PRIMARY KEY, may_ship INTEGER, has_item INTEGER);
    -- Texts that differed only in a secret become one Blob. No digest is published.
    CREATE TEMP TABLE digests (digest BLOB PRIMARY KEY, blob_id INTEGER) WITHOUT ROWID;
    BEGIN;
"""
_READ_TEXT_BYTES = 256 << 10
_WITNESSES = f"json_each({RECORD_IDS})"


class ListedSession(Struct):
    runtime: str
    native_id: str
    name: str | None
    items: int


class Contents(Struct):
    sessions: list[ListedSession]
    items: int
    redacted_items: int
    inherited_left_out: int
    texts_left_out: int  # cut, and their whole is no longer to be had
    records: int
    withheld: int  # Records without a fingerprint
    with_evidence: bool
    evidence: int  # Records whose bytes go out
    items_with_evidence: int  # all their Records do
    words: dict[str, list[str]]  # all that a snapshot of numbers only holds, by kind


@contextmanager
def open_draft(
    index: sqlite3.Connection, evidence: Evidence | None, selection: Selection
) -> Iterator["Draft"]:
    """The caller holds a transaction on `index`."""
    with closing(sqlite3.connect("", isolation_level=None)) as db:
        create_schema(db, journal_mode="OFF")
        db.executescript(_TABLES)
        yield Draft(index, db, evidence, selection)


class Draft:
    """It starts with the selection's rows and no texts. Put in what `originals` gives, redacted; then `finish`."""

    def __init__(
        self,
        index: sqlite3.Connection,
        db: sqlite3.Connection,
        evidence: Evidence | None,
        selection: Selection,
    ) -> None:
        self.db, self.selection = db, selection
        self.max_text_bytes: int = get_meta(index, "max_text_bytes") or DEFAULT_MAX_TEXT_BYTES
        self._last_blob_id: int = scalar(index, "SELECT coalesce(max(blob_id), 0) FROM _blobs")
        self._inherited_left_out = copy_rows(index, db, selection)
        if selection.numbers_only:
            remove_words(index, db)
            set_meta(db, "numbers_only", True)
        if selection.is_for_reading:
            self.max_text_bytes = max(self.max_text_bytes, _READ_TEXT_BYTES)
        if selection.numbers_only or selection.is_for_reading:
            db.execute("DELETE FROM candidates")
        self.originals = Originals(index, db, evidence, selection)
        self._lost = self.originals.gather()
        self.mark_redacted(self._lost)
        db.execute(
            "INSERT OR IGNORE INTO _redacted"
            " SELECT item_id FROM original_texts JOIN _items USING (item_id) WHERE NOT goes_out"
        )
        set_meta(db, "snapshot", True)
        set_meta(db, "prices", get_meta(index, "prices"))

    def put_text(self, item_ids: list[int], blob_id: int, blob: Blob) -> None:
        """The Blob keeps its id, unless the same text was redacted otherwise in another setting."""
        db, (digest, *members) = self.db, blob
        if same := scalar(db, "SELECT blob_id FROM digests WHERE digest = ?", digest):
            blob_id = same
        else:
            if scalar(db, "SELECT 1 FROM _blobs WHERE blob_id = ?", blob_id):
                blob_id = self._last_blob_id = self._last_blob_id + 1
            db.execute("INSERT INTO digests VALUES (?, ?)", (digest, blob_id))
            db.execute(
                "INSERT INTO _blobs (blob_id, is_cut, full_bytes, estimated_tokens, text)"
                " VALUES (?, ?, ?, ?, CAST(? AS TEXT))",
                (blob_id, *members),
            )
        db.executemany(
            "UPDATE _items SET blob_id = ? WHERE item_id = ?", [(blob_id, each) for each in item_ids]
        )

    def put_call(self, item_id: int, value: bytes, edits: str | None) -> None:
        sql = "UPDATE _items SET value = CAST(? AS TEXT), edits = ? WHERE item_id = ?"
        self.db.execute(sql, (value, edits, item_id))

    def put_records(self, records: list[tuple[int, bytes, bytes | None]]) -> None:
        """Each is an id, its fingerprint, and its bytes if they go out too."""
        self.db.executemany(
            "UPDATE _records SET fingerprint = ?2 WHERE record_id = ?1", [each[:2] for each in records]
        )
        self.db.executemany(
            "INSERT INTO _evidence VALUES (?, ?)", [(record_id, raw) for record_id, _, raw in records if raw]
        )

    def put_unredacted(self, index: sqlite3.Connection) -> None:
        """In place of the three above: texts, calls and fingerprints just as the index has them."""
        db, omitted = self.db, self.selection.omitted_roles
        db.execute("DELETE FROM _redacted")
        going = [
            item_id for item_id, role in db.execute("SELECT item_id, role FROM _items") if role not in omitted
        ]
        for ids in map(id_list, chunked(going)):
            db.executemany(
                "UPDATE _items SET (blob_id, value, edits) = (?, ?, ?) WHERE item_id = ?",
                index.execute(
                    f"SELECT blob_id, value, edits, item_id FROM _items WHERE item_id IN {IDS}", (ids,)
                ),
            )
            db.executemany(
                "INSERT OR IGNORE INTO _blobs (blob_id, is_cut, full_bytes, estimated_tokens, text) VALUES (?, ?, ?, ?, ?)",
                index.execute(
                    "SELECT blob_id, is_cut, full_bytes, estimated_tokens, text FROM _items JOIN _blobs USING (blob_id)"
                    f" WHERE item_id IN {IDS}",
                    (ids,),
                ),
            )
        for ids in map(id_list, chunked(column(db, "SELECT record_id FROM candidates"))):
            db.executemany(
                "UPDATE _records SET (fingerprint, native_locator) = (?, ?) WHERE record_id = ?",
                index.execute(
                    f"SELECT fingerprint, native_locator, record_id FROM _records WHERE record_id IN {IDS}",
                    (ids,),
                ),
            )

    def mark_redacted(self, item_ids: list[int]) -> None:
        self.db.executemany("INSERT OR IGNORE INTO _redacted VALUES (?)", [(each,) for each in item_ids])

    def withhold(self, record_ids: Iterable[int]) -> None:
        self.db.execute(f"DELETE FROM candidates WHERE record_id IN {IDS}", (id_list(record_ids),))

    def withhold_witnesses(self, item_ids: list[int]) -> None:
        sql = f"SELECT j.value FROM _items i, {_WITNESSES} j WHERE item_id IN {IDS}"
        self.withhold(column(self.db, sql, id_list(item_ids)))

    def withhold_sources(self, is_redacted: Callable[[str], bool]) -> None:
        """`verify --source` finds a trace by its identity, and cannot once that is redacted."""
        for source_id, identity in self.db.execute("SELECT source_id, identity FROM _sources").fetchall():
            if is_redacted(identity):
                self.withhold(
                    column(self.db, "SELECT record_id FROM _records WHERE source_id = ?", source_id)
                )

    def finish(self, redact: Callable[[str], str]) -> Contents:
        """Redact the labels, and work out again from redacted rows all that follows from others."""
        db = self.db
        redact_labels(db, redact)
        session_ids = set(column(db, "SELECT session_id FROM _sessions"))
        summarise(db, session_ids, keep_benign=True)
        name_by_marks(db, session_ids)
        # Putting a request on one line can join a name to its value.
        db.execute("UPDATE _sessions SET name = redacted(name) WHERE name IS NOT NULL")
        # A Session keeps its repository even if the one that named it does not go out.
        db.execute("UPDATE _sessions SET checkout_remote = repository_key")
        if self.selection.numbers_only:
            finish_numbers(db)
        elif self.selection.is_searched:
            derive_all(db)
        else:
            derive_calls(db)
        assign_projects(db)
        self._drop_unquoted_evidence()
        set_meta(db, "max_text_bytes", self.max_text_bytes)
        db.execute("COMMIT")
        return self._contents()

    def _drop_unquoted_evidence(self) -> None:
        """Ship a Record only if a visitor's check of it will pass. One that goes may be another Item's witness."""
        while failed := misquoted(self.db, column(self.db, "SELECT record_id FROM _evidence")):
            self.db.execute(f"DELETE FROM _evidence WHERE record_id IN {IDS}", (id_list(failed),))
        set_meta(self.db, "quotations_checked", True)

    def _contents(self) -> Contents:
        db = self.db
        rows = db.execute(
            "SELECT runtime, native_id, name, items FROM _sessions ORDER BY created_at, session_id"
        )
        sessions = [ListedSession(*row) for row in rows]
        shipped = "IN (SELECT record_id FROM _evidence)"
        return Contents(
            sessions,
            items=sum(session.items for session in sessions),
            redacted_items=scalar(db, "SELECT count(*) FROM _redacted"),
            inherited_left_out=self._inherited_left_out,
            texts_left_out=len(self._lost),
            records=scalar(db, "SELECT count(*) FROM _records"),
            withheld=scalar(db, "SELECT count(*) FROM _records WHERE fingerprint IS NULL"),
            with_evidence=self.selection.with_evidence,
            evidence=scalar(db, "SELECT count(*) FROM _evidence"),
            words=words_in(db) if self.selection.numbers_only else {},
            items_with_evidence=scalar(
                db,
                f"SELECT count(*) FROM _items i WHERE record_id {shipped}"
                f" AND NOT EXISTS (SELECT 1 FROM {_WITNESSES} j WHERE j.value NOT {shipped})",
            ),
        )
