-- From the index's format 1 to format 2. storage/schema.sql says what each column holds.

-- Made again, as SQLite cannot change a column's type. It keeps the count of the ids that were given out.
ALTER TABLE _sources RENAME TO old_sources;
CREATE TABLE _sources (
    source_id INTEGER PRIMARY KEY AUTOINCREMENT, locator TEXT NOT NULL, runtime TEXT NOT NULL, identity TEXT NOT NULL,
    first_path TEXT, layout TEXT, head BLOB, length INTEGER, digest BLOB, consumed INTEGER, metadata BLOB,
    archive_key INTEGER, revision INTEGER, archived INTEGER, rules TEXT,
    origin TEXT NOT NULL DEFAULT 'local', standing INTEGER NOT NULL DEFAULT 0
);
UPDATE sqlite_sequence SET name = '_sources' WHERE name = 'old_sources';
INSERT INTO _sources SELECT source_id, locator, runtime, identity, origin, iif(is_document, 'document', 'lines'), head,
    length, digest, consumed, metadata, lineage, revision, archived, rules, 'local', 0 FROM old_sources;
DROP TABLE old_sources;
CREATE INDEX _sources_by_head ON _sources (head, identity);
CREATE INDEX _sources_by_key ON _sources (archive_key);
CREATE INDEX _sources_received ON _sources (standing) WHERE standing > 0;

CREATE TABLE _arrivals (
    path BLOB, name TEXT, stamp TEXT NOT NULL, source_id INTEGER, origin TEXT, PRIMARY KEY (path, name)
) WITHOUT ROWID;
CREATE INDEX _arrivals_by_source ON _arrivals (source_id);

ALTER TABLE _records ADD native_locator TEXT;
CREATE TABLE _superseded (
    record_id INTEGER PRIMARY KEY, source_id INTEGER NOT NULL, revision INTEGER NOT NULL, position INTEGER NOT NULL,
    start INTEGER NOT NULL, stop INTEGER NOT NULL, fingerprint BLOB, occurred_at INTEGER, native_locator TEXT,
    seen_at INTEGER NOT NULL
);
CREATE INDEX _superseded_by_source ON _superseded (source_id);
CREATE TABLE _former_items (
    item_id INTEGER PRIMARY KEY, source_id INTEGER NOT NULL, record_id INTEGER NOT NULL, place INTEGER NOT NULL
);
CREATE INDEX _former_items_by_source ON _former_items (source_id);

ALTER TABLE _sessions ADD project_key TEXT;
ALTER TABLE _sessions ADD repository_key TEXT;
ALTER TABLE _sessions ADD checkout_root TEXT;
ALTER TABLE _sessions ADD checkout_remote TEXT;
ALTER TABLE _sessions ADD origin TEXT NOT NULL DEFAULT 'local';
CREATE INDEX _sessions_by_project ON _sessions (project_key, working_directory);
CREATE TABLE _project_names (working_directory TEXT, project_key TEXT NOT NULL, names TEXT NOT NULL);

ALTER TABLE _loops RENAME origin TO claim;
ALTER TABLE _loops ADD git_branch TEXT;
CREATE INDEX _loops_by_time ON _loops (claim, started_at);

ALTER TABLE _calls RENAME origin TO claim;
ALTER TABLE _calls ADD model_key TEXT;
ALTER TABLE _calls ADD git_branch TEXT;
ALTER TABLE _calls ADD item_ref INTEGER;
ALTER TABLE _calls ADD provider TEXT;
ALTER TABLE _calls ADD tier TEXT;
ALTER TABLE _calls ADD recorded_cost_usd REAL;
-- So that the next build works every cost out again.
UPDATE _meta SET value = value || ', as 0.1.0 read it' WHERE key = 'prices';

ALTER TABLE _items RENAME origin TO claim;
ALTER TABLE _items ADD benign INTEGER NOT NULL DEFAULT 0;
ALTER TABLE _items ADD edits TEXT;
CREATE INDEX _items_said ON _items (loop_id, position)
    WHERE role = 'human.request' OR role = 'human.steering' OR role = 'agent.delegation'
        OR role = 'agent.final_answer' OR role = 'runtime.compaction_summary';
CREATE INDEX _items_that_call ON _items (occurred_at) WHERE role GLOB 'agent.tool_call*';
CREATE INDEX _items_with_exit_1 ON _items (session_id) WHERE exit_code = 1 OR benign;

ALTER TABLE _touches ADD resolved_path TEXT;
ALTER TABLE _touches ADD name TEXT;
CREATE INDEX _touches_by_name ON _touches (name);
CREATE TABLE _edits (
    item_id INTEGER NOT NULL, resolved_path TEXT NOT NULL, name TEXT NOT NULL, added INTEGER NOT NULL,
    removed INTEGER NOT NULL, PRIMARY KEY (item_id, resolved_path)
) WITHOUT ROWID;
CREATE INDEX _edits_by_name ON _edits (name);
CREATE TABLE _commits (
    item_id INTEGER NOT NULL, number INTEGER NOT NULL, hash TEXT, subject TEXT, pull_request TEXT,
    PRIMARY KEY (item_id, number)
) WITHOUT ROWID;
CREATE INDEX _commits_by_pull_request ON _commits (pull_request) WHERE pull_request IS NOT NULL;

CREATE TABLE _kept_marks (
    runtime TEXT, native_id TEXT, item TEXT, kind TEXT, slot TEXT, value TEXT, marked_at INTEGER,
    PRIMARY KEY (runtime, native_id, item, kind, slot)
) WITHOUT ROWID;
CREATE TABLE _marks (
    session_id INTEGER NOT NULL, item_id INTEGER, kind TEXT NOT NULL, value TEXT NOT NULL, marked_at INTEGER NOT NULL
);
CREATE INDEX _marks_by_session ON _marks (session_id);

DROP INDEX _calls_by_time;
CREATE TABLE _usage (
    occurred_at INTEGER, model_key TEXT, project_key TEXT, origin TEXT, session_id INTEGER,
    calls INTEGER, input INTEGER, cached INTEGER, output INTEGER, cost_usd REAL,
    unpriced_calls INTEGER, lower_bound_calls INTEGER,
    PRIMARY KEY (occurred_at, model_key, project_key, origin, session_id)
) WITHOUT ROWID;
CREATE INDEX _usage_by_session ON _usage (session_id);
CREATE TRIGGER _usage_follows_session AFTER UPDATE OF project_key, origin ON _sessions BEGIN
    UPDATE _usage SET project_key = ifnull(new.project_key, ''), origin = new.origin WHERE session_id = new.session_id;
END;
