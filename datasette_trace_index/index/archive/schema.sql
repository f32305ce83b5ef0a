CREATE TABLE _meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE _tombstones (digest BLOB PRIMARY KEY) WITHOUT ROWID;

-- A Source's versions share an archive_key. The current one grows, until a rewrite supersedes it.
CREATE TABLE versions (
    version_id INTEGER PRIMARY KEY AUTOINCREMENT,
    superseded INTEGER NOT NULL DEFAULT 0,
    runtime TEXT,
    identity TEXT,
    first_path TEXT,
    layout TEXT,
    head BLOB,
    metadata BLOB,
    archive_key INTEGER,
    revision INTEGER,
    length INTEGER,
    digest BLOB,
    is_routine INTEGER NOT NULL DEFAULT 0,  -- its Runtime wrote it again, and took no fact back
    -- If set, its one chunk is a patch against so many bytes of that later version.
    base_id INTEGER,
    base_length INTEGER,
    origin TEXT NOT NULL DEFAULT 'local',
    standing INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX versions_by_key ON versions (archive_key, superseded, revision);

-- The places that held a version, and how much of it.
CREATE TABLE paths (
    version_id INTEGER, path BLOB, length INTEGER, noted_at INTEGER, PRIMARY KEY (version_id, path)
) WITHOUT ROWID;

-- Versions of side files. The last of a name is the current one.
CREATE TABLE sides (
    side_id INTEGER PRIMARY KEY AUTOINCREMENT, archive_key INTEGER, name BLOB, stamp TEXT, length INTEGER
);
CREATE INDEX sides_by_key ON sides (archive_key, name);

-- Each is one zstd frame. `owner` is a version_id, or a side_id negated.
CREATE TABLE chunks (owner INTEGER, start INTEGER, data BLOB, UNIQUE (owner, start));

-- As `_superseded` in the index, which can so be made again.
CREATE TABLE superseded_records (
    archive_key INTEGER, revision INTEGER, position INTEGER, start INTEGER, stop INTEGER, fingerprint BLOB,
    occurred_at INTEGER, native_locator TEXT, seen_at INTEGER
);
CREATE INDEX superseded_records_by_key ON superseded_records (archive_key);

-- The Git checkout that a Session ran in. `session` is the digest that its tombstone would have.
CREATE TABLE checkouts (session BLOB PRIMARY KEY, root TEXT, remote TEXT) WITHOUT ROWID;

-- The user's marks, as in the index: see storage/marks.py.
CREATE TABLE _kept_marks (
    runtime TEXT, native_id TEXT, item TEXT, kind TEXT, slot TEXT, value TEXT, marked_at INTEGER,
    PRIMARY KEY (runtime, native_id, item, kind, slot)
) WITHOUT ROWID;
