-- Private tables. Each row of a fact table comes from one Source alone; the columns marked
-- "settled" depend on other Sources too, and are worked out again before each commit.

CREATE TABLE _meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- Every file, store and Session of a store that a build has looked at. Paths are in the file system's encoding.
CREATE TABLE _files (
    path BLOB PRIMARY KEY,
    stamp TEXT NOT NULL,
    status TEXT NOT NULL,
    message TEXT,
    runtime TEXT,
    source_id INTEGER,
    length INTEGER NOT NULL  -- how much of that Source the file holds
) WITHOUT ROWID;
CREATE INDEX _files_by_source ON _files (source_id);

CREATE TABLE _sources (
    source_id INTEGER PRIMARY KEY AUTOINCREMENT,
    locator TEXT NOT NULL,
    runtime TEXT NOT NULL,
    identity TEXT NOT NULL,  -- the main Session's native id, or ''
    first_path TEXT,         -- the path that the adapter is told, which can carry identity
    layout TEXT,             -- 'lines', 'document' or 'rows'
    head BLOB,               -- digest of the first Record, to find files that may be this Source
    length INTEGER,
    digest BLOB,
    consumed INTEGER,        -- where the next Record starts
    metadata BLOB,           -- small side files
    archive_key INTEGER,     -- the Source's name in the archive
    revision INTEGER,
    archived INTEGER,
    rules TEXT,              -- the adapter's rules and text bound that made its facts
    origin TEXT NOT NULL DEFAULT 'local',
    standing INTEGER NOT NULL DEFAULT 0  -- see origins.py
);
CREATE INDEX _sources_received ON _sources (standing) WHERE standing > 0;
CREATE INDEX _sources_by_head ON _sources (head, identity);
CREATE INDEX _sources_by_key ON _sources (archive_key);

-- Each Source or Session that was read from another archive, index or snapshot; with no `name`, that file itself.
-- Apart from `_files`, so that nothing opens these places to look for a trace.
CREATE TABLE _arrivals (
    path BLOB, name TEXT, stamp TEXT NOT NULL, source_id INTEGER, origin TEXT, PRIMARY KEY (path, name)
) WITHOUT ROWID;
CREATE INDEX _arrivals_by_source ON _arrivals (source_id);

CREATE TABLE _resume (source_id INTEGER PRIMARY KEY, state BLOB NOT NULL);

CREATE TABLE _records (
    record_id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    fingerprint BLOB,  -- NULL only where a snapshot withholds it
    occurred_at INTEGER,
    native_locator TEXT
);
CREATE INDEX _records_by_source ON _records (source_id, position);

-- Records that a rewrite took out of their Source, as they lay in that revision of it.
CREATE TABLE _superseded (
    record_id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    position INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    fingerprint BLOB,
    occurred_at INTEGER,
    native_locator TEXT,
    seen_at INTEGER NOT NULL
);
CREATE INDEX _superseded_by_source ON _superseded (source_id);

-- Items that a rewrite took away, each with its first witness and its place there.
CREATE TABLE _former_items (
    item_id INTEGER PRIMARY KEY, source_id INTEGER NOT NULL, record_id INTEGER NOT NULL, place INTEGER NOT NULL
);
CREATE INDEX _former_items_by_source ON _former_items (source_id);

CREATE TABLE _problems (
    source_id INTEGER NOT NULL,
    kind TEXT NOT NULL,  -- 'unknown' or 'damaged'
    what TEXT NOT NULL,
    records INTEGER NOT NULL,
    record_id INTEGER NOT NULL,
    PRIMARY KEY (source_id, kind, what)
) WITHOUT ROWID;

-- What one Source says of one Session.
CREATE TABLE _parts (
    source_id INTEGER NOT NULL,
    number INTEGER NOT NULL,
    session_id INTEGER NOT NULL,
    identity_record_id INTEGER NOT NULL,
    forked_record_id INTEGER,
    parent_record_id INTEGER,
    forked_native_id TEXT,
    parent_native_id TEXT,
    created_at INTEGER,
    last_active_at INTEGER,
    items INTEGER NOT NULL,
    reordered INTEGER NOT NULL,
    name TEXT,
    working_directory TEXT,
    project_root TEXT,
    git_branch TEXT,
    repository TEXT,
    housekeeping INTEGER,
    second_hand INTEGER,
    continues_at INTEGER,
    PRIMARY KEY (source_id, number)
) WITHOUT ROWID;
CREATE INDEX _parts_by_session ON _parts (session_id);

CREATE TABLE _spawns (
    source_id INTEGER NOT NULL,
    session_id INTEGER NOT NULL,
    child_native_id TEXT NOT NULL,
    record_id INTEGER NOT NULL
);
CREATE INDEX _spawns_by_source ON _spawns (source_id);
CREATE INDEX _spawns_by_child ON _spawns (child_native_id);

-- All settled, but for the first three.
CREATE TABLE _sessions (
    session_id INTEGER PRIMARY KEY AUTOINCREMENT,
    runtime TEXT NOT NULL,
    native_id TEXT NOT NULL,
    identity_record_id INTEGER,
    created_at INTEGER,
    last_active_at INTEGER,
    name TEXT,
    working_directory TEXT,
    project_root TEXT,
    project TEXT,
    project_key TEXT,
    repository_key TEXT,   -- the project's key, if that is a repository's
    checkout_root TEXT,    -- these two are not settled, but read from the folder's .git by a build
    checkout_remote TEXT,  -- '' once that was looked for in vain
    git_branch TEXT,
    repository TEXT,
    housekeeping INTEGER NOT NULL DEFAULT 0,
    forked_id INTEGER,
    forked_native_id TEXT,
    forked_record_id INTEGER,
    parent_id INTEGER,
    parent_native_id TEXT,
    parent_record_id INTEGER,
    adopted INTEGER NOT NULL DEFAULT 0,  -- only its parent says that it is a subagent
    merged INTEGER NOT NULL DEFAULT 0,   -- several Sources support it
    family INTEGER,                      -- shared by Sessions that hold copies of one history
    -- Its own figures: no inherited history and no subagents, but `items` and `loops` count all that it shows.
    items INTEGER,
    loops INTEGER,
    requests INTEGER,
    failures INTEGER,
    outcome TEXT,  -- of the last Loop
    model TEXT,    -- of the last Loop that names one
    input INTEGER,
    cached INTEGER,
    output INTEGER,
    cost_usd REAL,
    unpriced_calls INTEGER,
    origin TEXT NOT NULL DEFAULT 'local',
    UNIQUE (native_id, runtime)
);
CREATE INDEX _sessions_by_project ON _sessions (project_key, working_directory);
CREATE INDEX _sessions_by_activity ON _sessions (last_active_at);
CREATE INDEX _sessions_by_parent ON _sessions (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX _sessions_by_fork ON _sessions (forked_id) WHERE forked_id IS NOT NULL;
CREATE INDEX _sessions_by_parent_name ON _sessions (parent_native_id) WHERE parent_native_id IS NOT NULL;
CREATE INDEX _sessions_by_fork_name ON _sessions (forked_native_id) WHERE forked_native_id IS NOT NULL;
CREATE INDEX _sessions_by_family ON _sessions (family) WHERE family IS NOT NULL;

-- Settled: a JSON array of all that selects the Sessions of one folder and project.
CREATE TABLE _project_names (working_directory TEXT, project_key TEXT NOT NULL, names TEXT NOT NULL);

-- In the next three, `key` is a hash of the fact's native id, and `twin_of` (settled) hides a row
-- in favour of the one that another Source of the same Session gave for the same key.
-- These two have no NOT NULL, which would make INSERT OR REPLACE copy each page that it touches.
CREATE TABLE _loops (
    loop_id INTEGER PRIMARY KEY,
    source_id INTEGER,
    session_id INTEGER,
    start_record_id INTEGER,
    end_record_id INTEGER,
    number INTEGER,
    position INTEGER,  -- settled
    native_id TEXT,
    started_at INTEGER,
    outcome TEXT,
    model TEXT,
    effort TEXT,
    context_window INTEGER,
    key INTEGER,
    claim INTEGER,
    inherited INTEGER DEFAULT 0,  -- settled
    twin_of INTEGER,
    git_branch TEXT
);
CREATE INDEX _loops_by_time ON _loops (claim, started_at);  -- to find what an imported Loop is a copy of
CREATE UNIQUE INDEX _loops_by_source ON _loops (source_id, number);
CREATE INDEX _loops_by_session ON _loops (session_id, position);
CREATE INDEX _loops_by_key ON _loops (key, session_id);

CREATE TABLE _calls (
    call_id INTEGER PRIMARY KEY,
    source_id INTEGER,
    session_id INTEGER,
    loop_id INTEGER,  -- settled
    record_id INTEGER,
    cost_usd REAL,
    loop_number INTEGER,
    key INTEGER,
    claim INTEGER,
    is_lower_bound INTEGER,
    reasoning INTEGER,
    model TEXT,
    model_key TEXT,  -- settled
    occurred_at INTEGER,
    input INTEGER,
    cached INTEGER,
    cache_write INTEGER,
    cache_write_1h INTEGER,
    output INTEGER,
    is_rollup INTEGER,
    inherited INTEGER DEFAULT 0,  -- settled
    twin_of INTEGER,
    git_branch TEXT,
    item_ref INTEGER,  -- of the response's first Item
    provider TEXT,
    tier TEXT,  -- a speed or service tier; NULL for the standard one
    recorded_cost_usd REAL  -- as the Runtime wrote it
);
CREATE UNIQUE INDEX _calls_by_key ON _calls (key, source_id);
CREATE INDEX _calls_by_session ON _calls (session_id);
CREATE INDEX _calls_by_loop ON _calls (loop_id);
CREATE INDEX _calls_by_record ON _calls (record_id);

-- Settled: the sums of `model_calls` for each Session and quarter of an hour, in the order in which Usage adds
-- them up. A key cannot hold NULL, so '' stands for what is not stated.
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

CREATE TABLE _blobs (
    blob_id INTEGER PRIMARY KEY,
    digest BLOB,  -- of the whole text, then the published length
    is_cut INTEGER NOT NULL,
    full_bytes INTEGER NOT NULL,
    estimated_tokens INTEGER NOT NULL,
    text TEXT NOT NULL
);
CREATE UNIQUE INDEX _blobs_by_digest ON _blobs (digest);

-- The wide column comes last, so that scans of the others do not follow overflow pages.
CREATE TABLE _items (
    item_id INTEGER PRIMARY KEY,
    session_id INTEGER NOT NULL,
    role TEXT NOT NULL,
    occurred_at INTEGER,
    inherited INTEGER NOT NULL DEFAULT 0,  -- settled
    twin_of INTEGER,
    abandoned INTEGER NOT NULL DEFAULT 0,
    position INTEGER NOT NULL,  -- settled, as are the next three
    loop_id INTEGER,
    loop_position INTEGER,
    call_item_id INTEGER,
    heuristic INTEGER NOT NULL,
    blob_id INTEGER,
    tool_name TEXT,  -- these four repeat members of `value`
    exit_code INTEGER,
    failed INTEGER,
    duration_ms INTEGER,
    benign INTEGER NOT NULL DEFAULT 0,  -- settled
    peer TEXT,  -- native id of the Session that the value names
    source_id INTEGER NOT NULL,
    ref INTEGER NOT NULL,  -- position of the first witness << 24 | place in it
    seq INTEGER NOT NULL,  -- order in the Source
    loop_number INTEGER,
    call_ref INTEGER,
    key INTEGER NOT NULL,
    claim INTEGER NOT NULL,
    record_id INTEGER NOT NULL,
    record_ids TEXT,         -- when it has several witnesses in its Source
    merged_record_ids TEXT,  -- settled: with those of its twins
    edits TEXT,              -- what a tool call changed in files: see stored_edits.py
    value TEXT NOT NULL      -- without text or ids
);
CREATE INDEX _items_by_source ON _items (source_id, ref);
CREATE INDEX _items_with_witnesses ON _items (source_id, record_ids) WHERE record_ids IS NOT NULL;
CREATE INDEX _items_by_session ON _items (session_id, position);
CREATE INDEX _items_by_loop ON _items (loop_id) WHERE loop_id IS NOT NULL;
-- With OR in place of IN, SQLite also uses it to find any one of these roles.
CREATE INDEX _items_said ON _items (loop_id, position)
    WHERE role = 'human.request' OR role = 'human.steering' OR role = 'agent.delegation'
        OR role = 'agent.final_answer' OR role = 'runtime.compaction_summary';
CREATE INDEX _items_that_call ON _items (occurred_at) WHERE role GLOB 'agent.tool_call*';
CREATE INDEX _items_with_exit_1 ON _items (session_id) WHERE exit_code = 1 OR benign;
CREATE INDEX _items_by_blob ON _items (blob_id) WHERE blob_id IS NOT NULL;
CREATE INDEX _items_by_call ON _items (call_item_id, position, exit_code, failed, duration_ms, twin_of)
    WHERE call_item_id IS NOT NULL;

-- These two and `item_search` have rows only for Items that are neither hidden nor inherited.
CREATE TABLE _commands (
    item_id INTEGER NOT NULL,
    number INTEGER NOT NULL,
    program TEXT,
    command TEXT NOT NULL,
    PRIMARY KEY (item_id, number)
) WITHOUT ROWID;

CREATE TABLE _touches (
    item_id INTEGER NOT NULL,
    number INTEGER NOT NULL,
    path TEXT NOT NULL,
    resolved_path TEXT,
    name TEXT,  -- as in `_edits`
    action TEXT NOT NULL,
    PRIMARY KEY (item_id, number)
) WITHOUT ROWID;
CREATE INDEX _touches_by_name ON _touches (name);

CREATE TABLE _edits (
    item_id INTEGER NOT NULL,
    resolved_path TEXT NOT NULL,
    name TEXT NOT NULL,  -- the path's last part, in lower case: it is the same in every clone
    added INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    PRIMARY KEY (item_id, resolved_path)
) WITHOUT ROWID;
CREATE INDEX _edits_by_name ON _edits (name);

CREATE TABLE _commits (
    item_id INTEGER NOT NULL,
    number INTEGER NOT NULL,
    hash TEXT,
    subject TEXT,
    pull_request TEXT,
    PRIMARY KEY (item_id, number)
) WITHOUT ROWID;
CREATE INDEX _commits_by_pull_request ON _commits (pull_request) WHERE pull_request IS NOT NULL;

CREATE TABLE _tombstones (digest BLOB PRIMARY KEY) WITHOUT ROWID;

-- See marks.py. The archive has the same table.
CREATE TABLE _kept_marks (
    runtime TEXT, native_id TEXT, item TEXT, kind TEXT, slot TEXT, value TEXT, marked_at INTEGER,
    PRIMARY KEY (runtime, native_id, item, kind, slot)
) WITHOUT ROWID;

-- Settled: the kept marks that are in effect.
CREATE TABLE _marks (
    session_id INTEGER NOT NULL, item_id INTEGER, kind TEXT NOT NULL, value TEXT NOT NULL, marked_at INTEGER NOT NULL
);
CREATE INDEX _marks_by_session ON _marks (session_id);
