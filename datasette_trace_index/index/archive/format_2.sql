-- From the archive's format 1 to format 2. schema.sql says what each column holds.

-- These two are made again, as SQLite cannot change a column's type or drop a constraint.
-- Each keeps the count of the ids that were given out.
ALTER TABLE versions RENAME TO old_versions;
CREATE TABLE versions (
    version_id INTEGER PRIMARY KEY AUTOINCREMENT, superseded INTEGER NOT NULL DEFAULT 0, runtime TEXT, identity TEXT,
    first_path TEXT, layout TEXT, head BLOB, metadata BLOB, archive_key INTEGER, revision INTEGER, length INTEGER,
    digest BLOB, is_routine INTEGER NOT NULL DEFAULT 0, base_id INTEGER, base_length INTEGER,
    origin TEXT NOT NULL DEFAULT 'local', standing INTEGER NOT NULL DEFAULT 0
);
UPDATE sqlite_sequence SET name = 'versions' WHERE name = 'old_versions';
INSERT INTO versions SELECT version_id, superseded, runtime, identity, origin, iif(is_document, 'document', 'lines'),
    head, metadata, lineage, revision, length, digest, 0, NULL, NULL, 'local', 0 FROM old_versions;
DROP TABLE old_versions;
CREATE INDEX versions_by_key ON versions (archive_key, superseded, revision);

ALTER TABLE sides RENAME TO old_sides;
CREATE TABLE sides (side_id INTEGER PRIMARY KEY AUTOINCREMENT, archive_key INTEGER, name BLOB, stamp TEXT, length INTEGER);
UPDATE sqlite_sequence SET name = 'sides' WHERE name = 'old_sides';
-- A stamp starts with the file's size.
INSERT INTO sides SELECT side_id, lineage, name, stamp, CAST(stamp AS INTEGER) FROM old_sides;
DROP TABLE old_sides;
CREATE INDEX sides_by_key ON sides (archive_key, name);

CREATE TABLE superseded_records (
    archive_key INTEGER, revision INTEGER, position INTEGER, start INTEGER, stop INTEGER, fingerprint BLOB,
    occurred_at INTEGER, native_locator TEXT, seen_at INTEGER
);
CREATE INDEX superseded_records_by_key ON superseded_records (archive_key);
CREATE TABLE checkouts (session BLOB PRIMARY KEY, root TEXT, remote TEXT) WITHOUT ROWID;
CREATE TABLE _kept_marks (
    runtime TEXT, native_id TEXT, item TEXT, kind TEXT, slot TEXT, value TEXT, marked_at INTEGER,
    PRIMARY KEY (runtime, native_id, item, kind, slot)
) WITHOUT ROWID;
