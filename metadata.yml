# Written by: python -m tests.queries.generated
title: Trace index
databases:
  traces:
    tables:
      sources:
        description: Files that a Runtime wrote, known by their Session and content rather than their path.
        columns:
          source_id: The Source.
          locator: Where the whole of it was last seen.
          runtime: The Runtime that wrote it.
          origin: The machine or person that it came from; `local` unless named.
      records:
        description: 'Each complete framed value of a Source: a line, a whole JSON document, or a row or file of
          a store.'
        columns:
          record_id: The Record.
          source_id: Its Source.
          source_position: Its order in the Source, from 0.
          content_range: 'JSON {start, end}: its bytes.'
          fingerprint: BLAKE3 of those bytes, in hex. NULL only where a snapshot withholds it.
          occurred_at: The time that it states, in epoch milliseconds.
          native_locator: 'In a database or a tree of files: its table and key, or its path.'
      sessions:
        description: Conversations. A fork or a subagent is a Session of its own.
        columns:
          session_id: The Session.
          runtime: The Runtime that ran it.
          native_id: The Runtime's id for it.
          identity_record_id: The Record that establishes it.
          created_at: When it began, in epoch milliseconds.
          name: Its title, or else the opening words of its first request.
          working_directory: The folder that it began in.
          source_ids: JSON array of the Sources that support it.
          forked_from: 'JSON {session_id?, native_id, record_id}: the Session whose history it continues.'
          delegated_from: 'JSON {session_id?, native_id, record_id}: the Session that it is a subagent of.'
          last_active_at: Its latest time, in epoch milliseconds.
          git_branch: The branch that it began on.
          repository: The repository that its trace names.
          project: Its repository's main folder (worktrees together), or else its own folder.
          housekeeping: 1 if the Runtime ran it for itself, as a warm-up or a summary.
          project_key: 'The same for every clone and worktree: host/owner/name, or else the project''s folder.'
          origin: The machine or person that it came from; of several, this machine or else the first by name.
      project_names:
        description: 'All that the project filter takes for a Session: the folders above it, its repository, and
          their names.'
        columns:
          session_id: The Session.
          name: With forward slashes, and in lower case unless it is a POSIX path.
      loops:
        description: One request and the agent's work on it, until it stops.
        columns:
          loop_id: The Loop.
          session_id: Its Session.
          session_position: Its order in the Session, from 0.
          native_id: The Runtime's id for it, if there is one.
          start_record_id: The Record that opens it.
          end: 'JSON {record_id, outcome?}: completed, interrupted or failed. NULL while no end is known.'
          model: JSON {id, effort?, context_window?}.
          usage: 'JSON {input?, cached?, cache_write?, output, reasoning?}: the sum of its model_calls.'
          inherited: 1 for history replayed from another Session, which owns it.
          request_item_id: Its request, or the task that a subagent was given.
          answer_item_id: Its last final answer.
          git_branch: The branch on which it began, where the Runtime writes that.
      items:
        description: 'Facts: a typed Semantic, and the Records that witness it.'
        columns:
          item_id: The Item.
          session_id: The Session that holds it.
          loop_id: Its Loop, if it is in one.
          loop_position: Its order in the Loop, from 0.
          occurred_at: When it happened, in epoch milliseconds.
          record_ids: JSON array of the Records that witness it; never empty.
          semantic: JSON {role, value, evidence_strength}; text is a BlobRef {blob_id}.
          inherited: 1 for history replayed from another Session, which owns it.
          abandoned: 1 if a rewind undid it.
      blobs:
        description: The bounded texts that Items refer to.
        columns:
          blob_id: The Blob. Unlike other ids, it can change at any build.
          text: A prefix of the text, ending on a character boundary.
          full_bytes: UTF-8 bytes of the whole text.
          estimated_tokens: A rough token count of the whole text.
      item_search:
        description: FTS5 word index; rowid is item_id. Use MATCH, rowid and rank, and read the text from timeline.
        columns:
          text: What people and agents said and thought, and a Runtime's errors.
          tool_text: Commands, arguments and tool output.
      items_resolved:
        description: As items, with the text in place of each BlobRef.
        columns:
          item_id: The Item.
          session_id: The Session that holds it.
          loop_id: Its Loop, if it is in one.
          loop_position: Its order in the Loop, from 0.
          occurred_at: When it happened, in epoch milliseconds.
          record_ids: JSON array of the Records that witness it; never empty.
          semantic: JSON {role, value, evidence_strength}; text is TextContent {value, full_bytes, estimated_tokens}.
          inherited: 1 for history replayed from another Session, which owns it.
          abandoned: 1 if a rewind undid it.
      timeline:
        description: Items as plain columns, in the order of their Session.
        columns:
          item_id: The Item.
          session_id: The Session that holds it.
          runtime: The Session's Runtime.
          position: Its order in the Session, from 0.
          loop_id: Its Loop, if it is in one.
          occurred_at: When it happened, in epoch milliseconds.
          role: One of the 17 roles.
          evidence_strength: structural, or heuristic if a text marker or position gave the role.
          tool_name: The tool that was called, or that gave this output.
          text: Its bounded text; for a tool call, the command or else the arguments.
          inherited: 1 for history replayed from another Session, which owns it.
          abandoned: 1 if a rewind undid it.
          call_item_id: For an output, the call that it answers.
          exit_code: For an output, the exit code if one was stated.
          failed: For an output, 1 or 0 if the outcome was stated.
          duration_ms: For an output, how long the call took.
          full_bytes: UTF-8 bytes of the whole text.
          estimated_tokens: A rough token count of the whole text.
          benign: 1 if exit code 1 was an answer, as from grep, diff or test. No count takes that for a failure.
      model_calls:
        description: Each response of a model, counted once. Usage stated only per Session is a row with no Loop.
        columns:
          record_id: The Record that states these counts.
          session_id: The Session that owns the call.
          loop_id: Its Loop, if it is in one.
          runtime: The Session's Runtime.
          model: The model, as the Runtime names it.
          occurred_at: When it happened, in epoch milliseconds.
          input: Prompt tokens, cached and cache_write included.
          cached: Tokens read from the cache.
          cache_write: Tokens written to the cache.
          output: Output tokens, reasoning included.
          reasoning: Reasoning tokens.
          is_lower_bound: 1 if the Runtime never wrote the final count.
          cost_usd: An estimate at that day's list price, or else as the Runtime recorded it; NULL with neither.
          model_key: One name for one model, however it is spelled.
          git_branch: The branch on which it was made, where the Runtime writes that.
          item_id: The response's first Item; NULL if it left none.
      shell_commands:
        description: Each program that a shell call ran, also under sudo or npx. Outcome and duration are the whole
          call's.
        columns:
          item_id: The shell call.
          session_id: The Session that holds it.
          occurred_at: When it happened, in epoch milliseconds.
          program: The program; NULL where the script is not parsed, as with PowerShell.
          command: The statement that ran it, or the script that is not parsed.
          exit_code: The exit code, if one was stated.
          failed: 1 or 0; NULL if the outcome was not stated.
          duration_ms: How long it took, if that was stated.
          position: Its order in the call, from 0.
          benign: 1 if exit code 1 was an answer, as from grep, diff or test. No count takes that for a failure.
      file_touches:
        description: Files named by file and patch tools, or written by a shell's here-document.
        columns:
          item_id: The tool call.
          session_id: The Session that holds it.
          occurred_at: When it happened, in epoch milliseconds.
          path: The path, as the call gave it; a here-document's is resolved.
          action: read, write, edit or delete.
          failed: 1 if the call failed, but 0 for a here-document whose script ran; NULL if the outcome was not
            stated.
          resolved_path: The path joined to the call's or Session's folder, with forward slashes and no `..`.
      edits:
        description: 'A row for each file that a call changed, or tried to: by a file tool, a patch or a shell''s
          here-document.'
        columns:
          item_id: The tool call.
          session_id: The Session that holds it.
          occurred_at: When it happened, in epoch milliseconds.
          resolved_path: The file, spelled as in file_touches.
          added: Lines added. All of a written file, unless the trace says what it held before.
          removed: Lines removed, as far as the trace tells.
          failed: 1 if the call failed, but 0 for a here-document whose script ran; NULL if the outcome was not
            stated.
      commits:
        description: Each commit that a shell call made, and each pull request that a Session opened or was linked
          to.
        columns:
          item_id: The shell call, or the Runtime's notice of a pull request.
          session_id: The Session that holds it.
          occurred_at: When it happened, in epoch milliseconds.
          hash: The start of the commit's hash, if the call printed it.
          subject: The first line of its message, or the pull request's title, if known.
          pull_request: The address of a pull request; NULL for a commit.
      marks:
        description: Your own stars, tags, names and notes.
        columns:
          session_id: The Session.
          item_id: The Item; NULL for a mark on the Session itself.
          kind: star, tag, name or note.
          value: The tag, name or note; empty for a star.
          marked_at: When it was set, in epoch milliseconds.
      marked_sessions:
        description: 'What the filters tag and starred select: a Session with such a mark on it or on an Item, and
          its subagents.'
        columns:
          session_id: The Session.
          kind: star or tag.
          value: The tag; empty for a star.
      selected_sessions:
        description: The Sessions that the filters select. It has rows only WHERE given = json_array(...).
        columns:
          given: The filters project, runtime, origin, tag and starred. An empty one selects all.
          session_id: The Session.
      typed:
        description: What a typed parameter stands for, or an error. It has a row only WHERE given = json_array(...).
        columns:
          given: The parameter and, for a day, its zone.
          number: It as a whole number; NULL if it is empty.
          day_start: When that day starts, in epoch milliseconds.
          day_end: When the next day starts.
          zone: The modifier with which datetime() gives a time in that zone.
          words: A MATCH operand that finds all its words.
      _meta:
        hidden: true
      _files:
        hidden: true
      _sources:
        hidden: true
      sqlite_sequence:
        hidden: true
      _arrivals:
        hidden: true
      _resume:
        hidden: true
      _records:
        hidden: true
      _superseded:
        hidden: true
      _former_items:
        hidden: true
      _problems:
        hidden: true
      _parts:
        hidden: true
      _spawns:
        hidden: true
      _sessions:
        hidden: true
      _project_names:
        hidden: true
      _loops:
        hidden: true
      _calls:
        hidden: true
      _usage:
        hidden: true
      _blobs:
        hidden: true
      _items:
        hidden: true
      _commands:
        hidden: true
      _touches:
        hidden: true
      _edits:
        hidden: true
      _commits:
        hidden: true
      _tombstones:
        hidden: true
      _kept_marks:
        hidden: true
      _marks:
        hidden: true
      _passages:
        hidden: true
      _passage_search:
        hidden: true
      _passage_search_data:
        hidden: true
      _passage_search_idx:
        hidden: true
      _passage_search_docsize:
        hidden: true
      _passage_search_config:
        hidden: true
    queries:
      commits:
        title: Which Session made this commit or pull request?
        description: Each commit and pull request that an agent made, newest first, with what its command printed.
        hide_sql: true
        params:
        - text
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          SELECT datetime(c.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, s.name, c.hash, c.subject, c.pull_request,
              (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = c.item_id) AS command, substr(o.text, 1, 300) || iif(length(o.text) > 300, '…', '') AS output, o.failed, c.item_id, c.session_id, s.native_id
          FROM commits c CROSS JOIN sessions s USING (session_id) CROSS JOIN timeline t USING (item_id)
          LEFT JOIN timeline o ON o.item_id = (SELECT max(item_id) FROM timeline WHERE call_item_id = c.item_id)
          WHERE iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              AND (iif(:text <> '', instr(lower(t.text), lower(:text)), 1) OR iif(:text <> '', instr(lower(c.subject), lower(:text)), 1)
              OR iif(:text <> '', instr(lower(c.pull_request), lower(:text)), 1)
              -- Git prints only the start of a hash.
              OR 1 IN (instr(c.hash, lower(:text)), instr(lower(:text), c.hash)))
          ORDER BY c.occurred_at DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
      daily_log:
        title: What did I work on each day?
        description: Your requests and their final answers, newest first, with nothing that came between.
        hide_sql: true
        params:
        - day
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH found AS (
              SELECT t.item_id, t.session_id, t.loop_id, t.occurred_at FROM timeline t
              WHERE t.role = 'human.request' AND NOT t.inherited AND NOT t.abandoned
                  AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
                  AND iif(:day <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:day, :tz))
                      AND t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:day, :tz)), 1)
                  AND t.session_id NOT IN (SELECT session_id FROM sessions WHERE housekeeping)
              ORDER BY t.occurred_at DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT datetime(f.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, s.project,
              (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = f.item_id) AS request,
              (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = l.answer_item_id) AS answer, f.item_id, f.session_id
          FROM found f JOIN sessions s USING (session_id) LEFT JOIN loops l USING (loop_id)
          ORDER BY f.occurred_at DESC
      discussed:
        title: Where did we discuss this, and what was concluded?
        description: Sessions whose conversation holds these words, each with its last mention and the answer that
          followed.
        hide_sql: true
        params:
        - text
        - exclude_session
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH hits AS (
              SELECT rowid AS item_id FROM item_search
              WHERE ifnull(:text, '') <> '' AND item_search.text MATCH (SELECT words FROM typed WHERE given = json_array(:text))
              UNION ALL
              SELECT item_id FROM timeline WHERE NOT ifnull(:text, '') <> '' AND role = 'agent.final_answer' AND NOT inherited
          ), found AS (
              SELECT t.session_id, t.item_id, t.loop_id, t.occurred_at, max(t.position), count(*) AS mentions
              FROM hits CROSS JOIN timeline t USING (item_id)
              WHERE t.role != 'runtime.notice' AND t.session_id NOT IN (SELECT session_id FROM sessions WHERE native_id = :exclude_session
                  OR instr(native_id, nullif(:exclude_session, '')) = 1 AND :exclude_session NOT IN (SELECT native_id FROM sessions))
                  AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              GROUP BY t.session_id ORDER BY t.occurred_at DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT datetime(f.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, s.name, f.mentions,
              (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = f.item_id) AS last_mention,
              (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = l.answer_item_id) AS conclusion, f.item_id, f.session_id, s.native_id
          FROM found f JOIN sessions s USING (session_id) LEFT JOIN loops l USING (loop_id)
          ORDER BY f.occurred_at DESC
      find_command:
        title: What exactly was that command, and did it work?
        description: Shell calls, newest first, each with its whole script and its outcome where one was stated.
        hide_sql: true
        params:
        - program
        - contains
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH found AS (
              SELECT c.item_id, c.session_id, c.occurred_at FROM shell_commands c
              WHERE iif(:program <> '', c.program = :program, 1) AND iif(:contains <> '', instr(lower(c.command), lower(:contains)), 1)
                  AND iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              GROUP BY c.item_id ORDER BY c.occurred_at DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT datetime(f.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, t.text AS command, c.exit_code,
              c.failed AND NOT c.benign AS failed, c.duration_ms, f.item_id, f.session_id
          FROM found f CROSS JOIN timeline t ON t.item_id = f.item_id
              CROSS JOIN shell_commands c ON c.item_id = f.item_id AND c.position = 0
          ORDER BY f.occurred_at DESC
      seen_error:
        title: Have I met this error before, and what ran next?
        description: Tool outputs that hold these words, newest first, with the call that gave each and the call
          after it.
        hide_sql: true
        params:
        - text
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH hits AS (
              SELECT rowid AS item_id FROM item_search
              WHERE ifnull(:text, '') <> '' AND item_search.tool_text MATCH (SELECT words FROM typed WHERE given = json_array(:text))
              UNION ALL
              SELECT item_id FROM timeline
              WHERE NOT ifnull(:text, '') <> '' AND role = 'tool.output' AND failed AND NOT benign AND NOT inherited
          ), found AS (
              SELECT t.item_id, t.session_id, t.position, t.occurred_at, t.call_item_id, t.failed AND NOT t.benign AS failed
              FROM hits CROSS JOIN timeline t USING (item_id)
              WHERE t.role = 'tool.output'
                  AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              ORDER BY t.occurred_at DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT datetime(f.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time,
              (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = f.call_item_id) AS call, f.failed,
              (SELECT iif(start > 1, '…', '') || substr(text, start, 300) || iif(length(text) >= start + 300, '…', '')
               FROM (SELECT text, max(1, instr(lower(text), lower(ifnull(:text, ''))) - 80) AS start
                     FROM timeline WHERE item_id = f.item_id)) AS output,
              (SELECT substr(n.text, 1, 300) || iif(length(n.text) > 300, '…', '') FROM timeline n
               WHERE n.session_id = f.session_id AND n.position > f.position AND n.role GLOB 'agent.tool_call*'
               ORDER BY n.position LIMIT 1) AS next_call,
              f.item_id, f.session_id
          FROM found f ORDER BY f.occurred_at DESC
      unfinished:
        title: Which Sessions stopped on a failure or an unanswered request?
        description: Sessions whose last Loop did not complete, newest first, with that Loop's request.
        hide_sql: true
        params:
        - outcome
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH last AS (
              SELECT s.session_id, s.native_id, s.name, s.last_active_at, l.request_item_id AS item_id,
                  iif(l."end" IS NULL, 'open', json_extract(l."end", '$.outcome')) AS outcome
              FROM sessions s CROSS JOIN loops l ON l.loop_id = (
                  SELECT loop_id FROM loops WHERE session_id = s.session_id ORDER BY session_position DESC LIMIT 1)
              WHERE NOT l.inherited AND NOT s.housekeeping AND s.delegated_from IS NULL
                  AND +s.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              AND iif(:since <> '' OR :until <> '', EXISTS (SELECT 1 FROM (
                  SELECT s.last_active_at AS at
                  UNION ALL SELECT occurred_at FROM model_calls WHERE session_id = s.session_id
                  UNION ALL SELECT occurred_at FROM timeline WHERE session_id = s.session_id AND NOT inherited
              ) WHERE iif(:since <> '', at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)), 1)
          ), found AS (
              SELECT * FROM last
              WHERE CASE WHEN NOT ifnull(:outcome, '') <> '' THEN outcome <> 'completed'
                  WHEN :outcome IN ('failed', 'interrupted', 'open') THEN outcome = :outcome
                  ELSE json_extract('{}', 'The parameter outcome must be failed or interrupted or open') END
              ORDER BY last_active_at DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT datetime(f.last_active_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, f.outcome, f.name,
              (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = f.item_id) AS request,
              f.item_id, f.session_id, f.native_id
          FROM found f ORDER BY f.last_active_at DESC
      changed_files:
        title: Which files changed most often, or most recently?
        description: Files that were written, edited or deleted, leaving out attempts that failed. Each row opens
          the last change.
        hide_sql: true
        params:
        - path_prefix
        - sort
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          SELECT f.resolved_path AS path, count(*) AS changes, count(DISTINCT f.session_id) AS sessions,
              datetime(max(f.occurred_at) / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS last_changed, f.item_id, f.session_id
          FROM file_touches f CROSS JOIN sessions s USING (session_id)
          WHERE f.action <> 'read' AND f.failed IS NOT 1
              AND iif(:since <> '', f.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', f.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +f.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              AND iif(:path_prefix <> '', 1 IN (instr(f.resolved_path, replace(substr(:path_prefix, iif(:path_prefix GLOB './*', 3, 1)), char(92), '/')),
                  instr(lower(f.resolved_path), lower(replace(s.working_directory || '/' || :path_prefix, char(92), '/')))), 1)
          GROUP BY iif(f.resolved_path GLOB '?:*', lower(f.resolved_path), f.resolved_path) ORDER BY iif(:sort = 'recent', 0, count(*)) DESC, max(f.occurred_at) DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
      file_history:
        title: Which Sessions read or changed this file, and on what request?
        description: Each touch by a file or patch tool or a shell's here-document, newest first. Other commands
          are not seen.
        hide_sql: true
        params:
        - path
        - action
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH found AS (
              SELECT f.item_id, f.session_id, f.occurred_at, f.path, f.action, f.failed FROM file_touches f
              WHERE iif(:path <> '', substr('/' || iif(f.resolved_path GLOB '?:*', lower(f.resolved_path), f.resolved_path), -1 - length(replace(substr(:path, iif(:path GLOB './*', 3, 1)), char(92), '/'))) = '/' || iif(f.resolved_path GLOB '?:*', lower(replace(substr(:path, iif(:path GLOB './*', 3, 1)), char(92), '/')), replace(substr(:path, iif(:path GLOB './*', 3, 1)), char(92), '/')), 1)
                  AND CASE WHEN :action IN ('read', 'write', 'edit', 'delete') THEN f.action = :action
                  WHEN :action = 'change' THEN f.action <> 'read'
                  WHEN :action <> '' THEN json_extract('{}', 'The parameter action must be read or write or edit or delete or change')
                  ELSE 1 END
                  AND iif(:since <> '', f.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', f.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +f.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              ORDER BY f.occurred_at DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT datetime(f.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, f.action, f.path, f.failed,
              (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = l.request_item_id) AS request,
              f.item_id, f.session_id, s.native_id
          FROM found f JOIN sessions s USING (session_id) CROSS JOIN timeline t USING (item_id) LEFT JOIN loops l USING (loop_id)
          ORDER BY f.occurred_at DESC
      reworked_files:
        title: Which files were read or edited again and again in one Session?
        description: Files that one Session kept returning to. Each row opens the last touch.
        hide_sql: true
        params:
        - action
        - min_count
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          SELECT f.resolved_path AS path, count(*) AS touches, sum(f.action = 'read') AS reads, sum(f.action <> 'read') AS changes,
              datetime(max(f.occurred_at) / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS last_touched, f.item_id, f.session_id
          FROM file_touches f
          WHERE CASE WHEN :action IN ('read', 'write', 'edit', 'delete') THEN f.action = :action
                  WHEN :action = 'change' THEN f.action <> 'read'
                  WHEN :action <> '' THEN json_extract('{}', 'The parameter action must be read or write or edit or delete or change')
                  ELSE 1 END
              AND iif(:since <> '', f.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', f.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +f.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
          GROUP BY f.session_id, iif(f.resolved_path GLOB '?:*', lower(f.resolved_path), f.resolved_path) HAVING count(*) >= ifnull((SELECT number FROM typed WHERE given = json_array(:min_count)), 3)
          ORDER BY touches DESC, last_touched DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
      cost_by_branch:
        title: What did each branch cost?
        description: Estimated cost by the Git branch that each call was made on.
        hide_sql: true
        params:
        - branch
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          SELECT c.git_branch AS branch, round(sum(c.cost_usd), 4) AS cost_usd, count(c.output) AS calls,
              count(c.output) - count(c.cost_usd) AS unpriced_calls, sum(c.is_lower_bound) AS lower_bound_calls,
              sum(c.input) AS input, sum(c.cached) AS cached, sum(c.output) AS output, count(DISTINCT c.session_id) AS sessions, min(s.project) AS project
          FROM model_calls c CROSS JOIN sessions s USING (session_id)
          WHERE iif(:branch <> '', instr(lower(c.git_branch), lower(:branch)), 1)
              AND iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
          GROUP BY s.project_key, c.git_branch ORDER BY cost_usd DESC, calls DESC
      cost_by_model:
        title: What did each model cost, and which have no price?
        description: Estimated cost and tokens by model. One with no known price has an empty cost.
        hide_sql: true
        params:
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          SELECT c.model_key AS model, round(sum(c.cost_usd), 4) AS cost_usd, count(c.output) AS calls,
              count(c.output) - count(c.cost_usd) AS unpriced_calls, sum(c.is_lower_bound) AS lower_bound_calls,
              sum(c.input) AS input, sum(c.cached) AS cached, sum(c.output) AS output
          FROM model_calls c
          WHERE iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
          GROUP BY c.model_key ORDER BY cost_usd DESC, calls DESC
      cost_by_origin:
        title: What did each person or machine cost?
        description: Estimated cost and tokens by origin. A Session that came from several counts for one of them.
        hide_sql: true
        params:
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          SELECT s.origin, round(sum(c.cost_usd), 4) AS cost_usd, count(c.output) AS calls,
              count(c.output) - count(c.cost_usd) AS unpriced_calls, sum(c.is_lower_bound) AS lower_bound_calls,
              sum(c.input) AS input, sum(c.cached) AS cached, sum(c.output) AS output, count(DISTINCT c.session_id) AS sessions, count(DISTINCT s.project_key) AS projects
          FROM model_calls c CROSS JOIN sessions s USING (session_id)
          WHERE iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
          GROUP BY s.origin ORDER BY cost_usd DESC, calls DESC
      cost_by_period:
        title: What did I spend each day, week or month?
        description: Estimated cost at list prices, by period. Calls with no known price add tokens but no cost.
        hide_sql: true
        params:
        - period
        - model
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          SELECT CASE lower(ifnull(nullif(:period, ''), 'day'))
                  WHEN 'day' THEN date(datetime(c.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))))
                  WHEN 'week' THEN date(datetime(c.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))), 'weekday 0', '-6 days')
                  WHEN 'month' THEN substr(datetime(c.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))), 1, 7)
                  ELSE json_extract('{}', 'The parameter period must be day or week or month') END AS period,
              round(sum(c.cost_usd), 4) AS cost_usd, count(c.output) AS calls,
              count(c.output) - count(c.cost_usd) AS unpriced_calls, sum(c.is_lower_bound) AS lower_bound_calls,
              sum(c.input) AS input, sum(c.cached) AS cached, sum(c.output) AS output
          FROM model_calls c
          WHERE iif(:model <> '', instr(lower(c.model_key || ' ' || c.model), lower(:model)), 1)
              AND iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
          GROUP BY 1 ORDER BY 1 DESC
      cost_by_project:
        title: What did each project cost?
        description: Estimated cost and tokens by project, with a repository's clones and worktrees together.
        hide_sql: true
        params:
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          SELECT min(s.project) AS project, round(sum(c.cost_usd), 4) AS cost_usd, count(c.output) AS calls,
              count(c.output) - count(c.cost_usd) AS unpriced_calls, sum(c.is_lower_bound) AS lower_bound_calls,
              sum(c.input) AS input, sum(c.cached) AS cached, sum(c.output) AS output, count(DISTINCT c.session_id) AS sessions, s.project_key
          FROM model_calls c CROSS JOIN sessions s USING (session_id)
          WHERE iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
          GROUP BY s.project_key ORDER BY cost_usd DESC, calls DESC
      cost_windows:
        title: How much went in each five-hour window, and on what?
        description: A window opens at the whole UTC hour of the first call after the last one closed. Give a runtime
          to follow one plan's limits. Each row names the Session of its largest call.
        hide_sql: true
        params:
        - hours
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH RECURSIVE calls AS (
              SELECT occurred_at / 3600000 AS hour, session_id, input, cached, output, cost_usd, is_lower_bound
              FROM model_calls c
              WHERE iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
          ), hours AS (
              SELECT hour, lead(hour) OVER (ORDER BY hour) AS next FROM calls GROUP BY hour
          ), windows(hour, opened) AS (
              SELECT min(hour), min(hour) FROM hours
              UNION ALL
              SELECT next, iif(next < opened + ifnull((SELECT number FROM typed WHERE given = json_array(:hours)), 5), opened, next) FROM windows JOIN hours USING (hour)
          )
          SELECT datetime(opened * 3600000 / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS opened, round(sum(c.cost_usd), 4) AS cost_usd, count(c.output) AS calls,
              count(c.output) - count(c.cost_usd) AS unpriced_calls, sum(c.is_lower_bound) AS lower_bound_calls,
              sum(c.input) AS input, sum(c.cached) AS cached, sum(c.output) AS output, count(DISTINCT c.session_id) AS sessions,
              max(ifnull(c.input, 0) + c.output) AS largest_call, c.session_id
          FROM calls c JOIN windows w USING (hour)
          GROUP BY w.opened ORDER BY w.opened DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
      costliest_requests:
        title: Which single requests cost most?
        description: Loops by their own cost. A subagent's task is a row of its own.
        hide_sql: true
        params:
        - session
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH totals AS (
              SELECT round(sum(c.cost_usd), 4) AS cost_usd, count(c.output) AS calls,
              count(c.output) - count(c.cost_usd) AS unpriced_calls, sum(c.is_lower_bound) AS lower_bound_calls,
              sum(c.input) AS input, sum(c.cached) AS cached, sum(c.output) AS output, datetime(min(c.occurred_at) / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, c.loop_id, c.session_id
              FROM model_calls c
              WHERE c.loop_id IS NOT NULL AND iif(:session <> '', c.session_id IN (SELECT session_id FROM sessions WHERE native_id = :session
                  OR instr(native_id, nullif(:session, '')) = 1 AND :session NOT IN (SELECT native_id FROM sessions)), 1)
                  AND iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              GROUP BY c.loop_id ORDER BY cost_usd DESC, input DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = l.request_item_id) AS request, totals.*, l.request_item_id AS item_id
          FROM totals CROSS JOIN loops l USING (loop_id) ORDER BY cost_usd DESC, input DESC
      costliest_sessions:
        title: Which Sessions cost most, subagents included?
        description: Each top-level Session with the cost of all its subagents, and theirs, added in.
        hide_sql: true
        params:
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH RECURSIVE child AS (
              SELECT session_id, json_extract(delegated_from, '$.session_id') AS parent_id FROM sessions
          ), chain(session_id, ancestor_id, parent_id) AS (
              SELECT session_id, session_id, parent_id FROM child
              UNION
              SELECT chain.session_id, s.session_id, json_extract(s.delegated_from, '$.session_id')
              FROM chain CROSS JOIN sessions s ON s.session_id = chain.parent_id
          ), totals AS (
              SELECT round(sum(c.cost_usd), 4) AS cost_usd, count(c.output) AS calls,
              count(c.output) - count(c.cost_usd) AS unpriced_calls, sum(c.is_lower_bound) AS lower_bound_calls,
              sum(c.input) AS input, sum(c.cached) AS cached, sum(c.output) AS output,
                  round(total(iif(c.session_id = chain.ancestor_id, NULL, c.cost_usd)), 4) AS subagents_usd,
                  chain.ancestor_id AS session_id
              FROM chain CROSS JOIN model_calls c USING (session_id)
              WHERE chain.parent_id IS NULL
                  AND iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              GROUP BY chain.ancestor_id ORDER BY cost_usd DESC, input DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT ifnull(s.name, s.native_id) AS name, totals.*, s.native_id
          FROM totals JOIN sessions s USING (session_id) ORDER BY cost_usd DESC, input DESC
      models_compared:
        title: How do the models compare, side by side?
        description: 'For each model, the Loops in which it wrote most: their cost, length, failed tool calls and
          interruptions. Models are given different work, so a difference is a lead and not a verdict.'
        hide_sql: true
        params:
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          WITH by_model AS (
              SELECT c.loop_id, c.session_id, c.model_key, sum(c.output) AS output, sum(c.cost_usd) AS cost_usd, count(*) AS calls
              FROM model_calls c
              WHERE c.loop_id IS NOT NULL
                  AND iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              GROUP BY c.loop_id, c.model_key
          ), led AS (
              -- Beside max(), SQLite takes model_key from the row that has it.
              SELECT loop_id, session_id, model_key, max(output), sum(cost_usd) AS cost_usd, sum(calls) AS calls
              FROM by_model GROUP BY loop_id
          ), outcomes AS (
              SELECT led.*, count(t.item_id) AS outputs, total(t.failed AND NOT t.benign) AS failures
              FROM led LEFT JOIN timeline t ON t.loop_id = led.loop_id AND t.role = 'tool.output' AND NOT t.inherited
              GROUP BY led.loop_id
          )
          SELECT o.model_key AS model, count(*) AS loops, count(DISTINCT s.origin) AS origins,
              round(sum(o.cost_usd), 4) AS cost_usd, round(avg(o.cost_usd), 4) AS cost_per_loop_usd,
              round(avg(o.calls), 1) AS calls_per_loop,
              round(100.0 * sum(o.failures) / sum(o.outputs), 1) AS failed_tool_percent,
              round(100.0 * avg(json_extract(l."end", '$.outcome') IS 'interrupted'), 1) AS interrupted_percent
          FROM outcomes o CROSS JOIN loops l USING (loop_id) CROSS JOIN sessions s ON s.session_id = o.session_id
          GROUP BY o.model_key ORDER BY loops DESC, model
      cache_use:
        title: What share of input came from the cache?
        description: 'By model: the percentage of input that was read from the cache, and input tokens for each
          output token.'
        hide_sql: true
        params:
        - min_calls
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          SELECT c.model_key AS model,
              round(100.0 * sum(c.cached) / sum(iif(c.cached IS NULL, NULL, c.input)), 1) AS cached_percent,
              round(1.0 * sum(c.input) / sum(c.output), 1) AS input_per_output, count(*) AS calls,
              sum(c.input) AS input, sum(c.cached) AS cached, sum(c.cache_write) AS cache_write, sum(c.output) AS output
          FROM model_calls c
          WHERE iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
          GROUP BY c.model_key HAVING count(*) >= ifnull((SELECT number FROM typed WHERE given = json_array(:min_calls)), 1) AND sum(c.input) > 0 ORDER BY input DESC
      cold_cache:
        title: Where did the cache go cold, and at what price?
        description: Calls after a pause that read less than half of their input from the cache, largest first.
        hide_sql: true
        params:
        - min_tokens
        - gap_minutes
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH cold AS (
              SELECT c.*, c.occurred_at - (
                  SELECT p.occurred_at FROM model_calls p
                  WHERE p.session_id = c.session_id AND p.occurred_at <= c.occurred_at AND p.record_id <> c.record_id
                  ORDER BY p.occurred_at DESC LIMIT 1) AS pause
              FROM model_calls c
              WHERE c.loop_id IS NOT NULL AND c.cached * 2 < c.input
                  AND c.input - c.cached >= ifnull((SELECT number FROM typed WHERE given = json_array(:min_tokens)), 10000)
                  AND iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
          )
          SELECT datetime(occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, model, pause / 60000 AS pause_minutes, input - cached AS uncached_tokens,
              round(cost_usd, 4) AS cost_usd, (SELECT l_.request_item_id FROM loops l_ WHERE l_.loop_id = cold.loop_id) AS item_id, session_id
          FROM cold WHERE pause >= ifnull((SELECT number FROM typed WHERE given = json_array(:gap_minutes)), 5) * 60000
          ORDER BY uncached_tokens DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
      compactions:
        title: Which Sessions were compacted, and what did the summary keep?
        description: Sessions by how often their context was replaced by a summary. Each row opens the last one.
        hide_sql: true
        params:
        - min_count
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH found AS (
              SELECT t.session_id, count(*) AS compactions, max(t.position), t.item_id, t.occurred_at FROM timeline t
              WHERE t.role = 'runtime.compaction_summary' AND NOT t.inherited
                  AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              GROUP BY +t.session_id HAVING count(*) >= ifnull((SELECT number FROM typed WHERE given = json_array(:min_count)), 1)
              ORDER BY compactions DESC, t.occurred_at DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT ifnull(s.name, s.native_id) AS name, f.compactions, datetime(f.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time,
              (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = f.item_id) AS last_summary, f.item_id, f.session_id
          FROM found f JOIN sessions s USING (session_id) ORDER BY f.compactions DESC, f.occurred_at DESC
      context_growth:
        title: How did context grow in this Session, call by call?
        description: The input of each model call in turn. A fall is a compaction or a rewind.
        hide_sql: true
        params:
        - session
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          SELECT row_number() OVER turn AS call, c.input, c.input - lag(c.input) OVER turn AS growth, c.cached, c.output,
              round(c.cost_usd, 4) AS cost_usd, datetime(c.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, c.model,
              (SELECT l_.request_item_id FROM loops l_ WHERE l_.loop_id = c.loop_id) AS item_id, c.session_id
          FROM model_calls c
          WHERE c.loop_id IS NOT NULL
              AND iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND c.session_id = (
              SELECT n.session_id FROM model_calls n
              WHERE n.loop_id IS NOT NULL AND n.input IS NOT NULL
                  AND iif(:session <> '', n.session_id IN (SELECT session_id FROM sessions WHERE native_id = :session
                  OR instr(native_id, nullif(:session, '')) = 1 AND :session NOT IN (SELECT native_id FROM sessions)), 1)
                  AND iif(:since <> '', n.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', n.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +n.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              ORDER BY n.input DESC LIMIT 1)
          WINDOW turn AS (ORDER BY c.occurred_at, c.record_id) ORDER BY call
      largest_texts:
        title: Which tool outputs and injected texts take the most context?
        description: The largest texts that tools and the Runtime put before the model, by estimated tokens.
        hide_sql: true
        params:
        - min_tokens
        - tool
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH found AS (
              SELECT t.item_id, t.estimated_tokens FROM timeline t
              WHERE t.role IN ('tool.output', 'subagent.report', 'runtime.instructions', 'runtime.context')
                  AND NOT t.inherited
                  AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
                  AND t.estimated_tokens >= ifnull((SELECT number FROM typed WHERE given = json_array(:min_tokens)), 1000)
                  AND (iif(:tool <> '', instr(lower(t.tool_name), lower(:tool)), 1) OR iif(:tool <> '', instr(lower(t.role), lower(:tool)), 1))
              ORDER BY t.estimated_tokens DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT ifnull(t.tool_name, t.role) AS source, f.estimated_tokens, datetime(t.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time,
              (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = t.call_item_id) AS call, substr(t.text, 1, 300) || iif(length(t.text) > 300, '…', '') AS text, t.item_id, t.session_id
          FROM found f CROSS JOIN timeline t USING (item_id) ORDER BY f.estimated_tokens DESC
      subagents:
        title: What was each subagent asked, what did it report, and what did it cost?
        description: Subagents, newest first, each with its first task, its last answer and its own cost.
        hide_sql: true
        params:
        - session
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH found AS (
              SELECT s.session_id, s.created_at, json_extract(s.delegated_from, '$.session_id') AS parent_session_id
              FROM sessions s
              WHERE s.delegated_from IS NOT NULL AND NOT s.housekeeping
                  AND iif(:session <> '', parent_session_id IN (SELECT session_id FROM sessions WHERE native_id = :session
                  OR instr(native_id, nullif(:session, '')) = 1 AND :session NOT IN (SELECT native_id FROM sessions)), 1)
                  AND +s.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              AND iif(:since <> '' OR :until <> '', EXISTS (SELECT 1 FROM (
                  SELECT s.last_active_at AS at
                  UNION ALL SELECT occurred_at FROM model_calls WHERE session_id = s.session_id
                  UNION ALL SELECT occurred_at FROM timeline WHERE session_id = s.session_id AND NOT inherited
              ) WHERE iif(:since <> '', at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)), 1)
              ORDER BY s.created_at DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          ), ends AS (
              SELECT *,
                  (SELECT request_item_id FROM loops WHERE session_id = f.session_id AND NOT inherited
                   AND request_item_id ORDER BY session_position) AS item_id,
                  (SELECT answer_item_id FROM loops WHERE session_id = f.session_id AND NOT inherited
                   AND answer_item_id ORDER BY session_position DESC) AS report_id
              FROM found f
          )
          SELECT datetime(f.created_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time,
              (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = f.item_id) AS task,
              (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = f.report_id) AS report,
              round(sum(c.cost_usd), 4) AS cost_usd, count(c.output) AS calls,
              count(c.output) - count(c.cost_usd) AS unpriced_calls, sum(c.is_lower_bound) AS lower_bound_calls,
              sum(c.input) AS input, sum(c.cached) AS cached, sum(c.output) AS output,
              f.item_id, f.session_id, f.parent_session_id
          FROM ends f LEFT JOIN model_calls c USING (session_id)
          GROUP BY f.session_id ORDER BY f.created_at DESC
      failing_programs:
        title: Which commands fail most, out of how many known outcomes?
        description: Shell calls by the programs that they ran; a call that failed counts against each of them,
          but for cd, echo, sudo and the like. Exit code 1 from grep, diff, test and the like is benign, and counted
          apart.
        hide_sql: true
        params:
        - min_calls
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH calls AS (
              SELECT c.program, c.item_id, c.occurred_at, c.failed, c.benign
              FROM shell_commands c
              WHERE ifnull(c.program, '') NOT IN (
                  'cd', 'echo', 'printf', 'true', 'head', 'tail', 'sort', 'uniq', 'wc', 'tee', 'sudo', 'env', 'timeout', 'time')
                  AND iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              GROUP BY c.item_id, c.program
          )
          SELECT ifnull(program, '(not parsed)') AS program, sum(failed IS 1 AND NOT benign) AS failures, count(*) AS calls, count(failed) AS known_outcomes,
              sum(failed IS 1 AND benign) AS benign_exits, round(100.0 * avg(failed IS 1 AND NOT benign), 1) AS percent,
              datetime(max(CASE WHEN failed AND NOT benign THEN occurred_at END) / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS last_failure,
              iif(sum(failed AND NOT benign), item_id, NULL) AS item_id
          FROM calls GROUP BY 1 HAVING count(*) >= ifnull((SELECT number FROM typed WHERE given = json_array(:min_calls)), 1) ORDER BY failures DESC, calls DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
      failing_tools:
        title: Which tools fail most, out of how many known outcomes?
        description: Failures by tool. Exit code 1 from grep, diff, test and the like is benign, and counted apart.
          Some Runtimes state only failures, so the percentage is of all calls and is a lower bound.
        hide_sql: true
        params:
        - min_calls
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          WITH calls AS (SELECT t.session_id, t.item_id, t.occurred_at, t.tool_name,
                  (SELECT failed FROM timeline WHERE call_item_id = t.item_id AND failed IS NOT NULL
                   ORDER BY position DESC LIMIT 1) AS failed,
                  EXISTS (SELECT 1 FROM shell_commands WHERE item_id = t.item_id AND benign) AS benign
              FROM timeline t
              WHERE t.role IN ('agent.tool_call', 'agent.tool_call.shell') AND NOT t.inherited
                  AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              GROUP BY t.item_id -- so that each subquery runs once
          )
          SELECT tool_name AS tool, sum(failed IS 1 AND NOT benign) AS failures, count(*) AS calls, count(failed) AS known_outcomes,
              sum(failed IS 1 AND benign) AS benign_exits, round(100.0 * avg(failed IS 1 AND NOT benign), 1) AS percent,
              datetime(max(CASE WHEN failed AND NOT benign THEN occurred_at END) / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS last_failure,
              iif(sum(failed AND NOT benign), item_id, NULL) AS item_id
          FROM calls GROUP BY tool_name HAVING count(*) >= ifnull((SELECT number FROM typed WHERE given = json_array(:min_calls)), 1) ORDER BY failures DESC, calls DESC
      failures_by_origin:
        title: Whose tool calls fail most?
        description: Failed tool calls by person or machine, counted as in failing_tools. A high share at one origin
          often means a missing program or permission there.
        hide_sql: true
        params:
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          WITH calls AS (SELECT t.session_id, t.item_id, t.occurred_at, t.tool_name,
                  (SELECT failed FROM timeline WHERE call_item_id = t.item_id AND failed IS NOT NULL
                   ORDER BY position DESC LIMIT 1) AS failed,
                  EXISTS (SELECT 1 FROM shell_commands WHERE item_id = t.item_id AND benign) AS benign
              FROM timeline t
              WHERE t.role IN ('agent.tool_call', 'agent.tool_call.shell') AND NOT t.inherited
                  AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              GROUP BY t.item_id -- so that each subquery runs once
          )
          SELECT s.origin, sum(failed IS 1 AND NOT benign) AS failures, count(*) AS calls, count(failed) AS known_outcomes,
              sum(failed IS 1 AND benign) AS benign_exits, round(100.0 * avg(failed IS 1 AND NOT benign), 1) AS percent,
              datetime(max(CASE WHEN failed AND NOT benign THEN occurred_at END) / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS last_failure,
              iif(sum(failed AND NOT benign), item_id, NULL) AS item_id
          FROM calls CROSS JOIN sessions s USING (session_id) GROUP BY s.origin ORDER BY failures DESC, calls DESC
      mcp_and_skills:
        title: Which MCP servers and skills are used, and when last?
        description: Calls of tools named mcp__SERVER__TOOL by server, and of a skill tool by skill. Each row opens
          the last.
        hide_sql: true
        params:
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          WITH used AS (
              SELECT t.item_id, t.session_id, t.occurred_at, iif(t.tool_name GLOB 'mcp__*', 'MCP server', 'skill') AS kind,
                  CASE WHEN t.tool_name GLOB 'mcp__*'
                      THEN substr(t.tool_name, 6, instr(substr(t.tool_name, 6) || '__', '__') - 1)
                  WHEN json_valid(t.text)
                      THEN coalesce(json_extract(t.text, '$.skill'), json_extract(t.text, '$.command'), json_extract(t.text, '$.name'))
                  END AS name
              FROM timeline t
              WHERE t.role = 'agent.tool_call' AND NOT t.inherited
                  AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
                  AND (t.tool_name GLOB 'mcp__*' OR '_' || lower(t.tool_name) GLOB '*_skill')
          )
          SELECT name, count(*) AS calls, kind, count(DISTINCT session_id) AS sessions,
              datetime(max(occurred_at) / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS last_used, item_id, session_id
          FROM used GROUP BY kind, name ORDER BY calls DESC, name
      repeated_calls:
        title: Where did the agent repeat one failing call, or poll in a loop?
        description: The same tool with the same command or arguments, several times in one Loop. Each row opens
          the first.
        hide_sql: true
        params:
        - min_repeats
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH found AS (
              SELECT t.tool_name, count(*) AS repeats, json_group_array(t.item_id) AS ids, min(t.item_id) AS item_id,
                  t.session_id, t.occurred_at
              FROM timeline t
              WHERE t.role IN ('agent.tool_call', 'agent.tool_call.shell') AND NOT t.inherited
                  AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              GROUP BY t.session_id, t.loop_id, t.tool_name, ifnull(t.text, t.item_id)
              HAVING count(*) >= ifnull((SELECT number FROM typed WHERE given = json_array(:min_repeats)), 3) ORDER BY repeats DESC, t.occurred_at DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = f.item_id) AS call, f.repeats,
              (SELECT count(DISTINCT o.call_item_id) FROM json_each(f.ids) CROSS JOIN timeline o ON o.call_item_id = value
               WHERE o.failed AND NOT o.benign) AS failures,
              f.tool_name AS tool, datetime(f.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, f.item_id, f.session_id
          FROM found f ORDER BY f.repeats DESC, f.occurred_at DESC
      slowest_calls:
        title: Which commands and tool calls were slowest?
        description: By the duration that the Runtime stated, or else the time from call to output, which includes
          any wait for your approval.
        hide_sql: true
        params:
        - tool
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH found AS (
              SELECT c.item_id, c.session_id, c.occurred_at, o.failed AND NOT o.benign AS failed,
                  o.duration_ms IS NOT NULL AS is_stated,
                  ifnull(o.duration_ms, o.occurred_at - c.occurred_at) AS milliseconds, c.tool_name
              FROM timeline o CROSS JOIN timeline c ON c.item_id = o.call_item_id
              WHERE o.role = 'tool.output' AND NOT o.inherited AND milliseconds > 0
                  AND iif(:tool <> '', instr(lower(c.tool_name), lower(:tool)), 1)
                  AND iif(:since <> '', c.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', c.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +c.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              ORDER BY milliseconds DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = f.item_id) AS call, round(f.milliseconds / 1000.0, 1) AS seconds, f.is_stated, f.failed,
              f.tool_name AS tool, datetime(f.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, f.item_id, f.session_id
          FROM found f ORDER BY f.milliseconds DESC
      tool_use:
        title: Which tools are used, and when last?
        description: Calls by tool, MCP tools among them. Each row opens the last call.
        hide_sql: true
        params:
        - name_prefix
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          SELECT t.tool_name AS tool, count(*) AS calls, count(DISTINCT t.session_id) AS sessions,
              datetime(max(t.occurred_at) / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS last_used, t.item_id, t.session_id
          FROM timeline t
          WHERE t.role IN ('agent.tool_call', 'agent.tool_call.shell') AND NOT t.inherited
              AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              AND iif(:name_prefix <> '', instr(lower(t.tool_name), lower(:name_prefix)) = 1, 1)
          GROUP BY t.tool_name ORDER BY calls DESC, tool
      active_time:
        title: How much active time went into each project?
        description: Clock time between one Item and the next, pauses left out. Sessions that ran side by side count
          once.
        hide_sql: true
        params:
        - idle_minutes
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          WITH minutes AS (
              SELECT s.project, s.project_key, min(t.occurred_at) AS first, max(t.occurred_at) AS last
              FROM timeline t CROSS JOIN sessions s USING (session_id)
              WHERE NOT t.inherited AND t.occurred_at IS NOT NULL
                  AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              GROUP BY t.occurred_at / 60000, s.project_key
          ), gaps AS (
              SELECT *, first - lag(last) OVER (PARTITION BY project_key ORDER BY first) AS gap FROM minutes
          )
          SELECT min(project) AS project,
              round(sum(last - first + iif(gap <= max(1, ifnull((SELECT number FROM typed WHERE given = json_array(:idle_minutes)), 5)) * 60000, gap, 0)) / 60000.0, 1) AS minutes,
              date(datetime(min(first) / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz)))) AS first_day, date(datetime(max(last) / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz)))) AS last_day, project_key
          FROM gaps GROUP BY project_key ORDER BY 2 DESC
      editing_habits:
        title: Did the agent's editing change after a date?
        description: Reads per edit, edits of a file that the Session had not read or written, and whole-file rewrites
          of one that it had. Reads by shell commands are not seen, so compare within one Runtime.
        hide_sql: true
        params:
        - pivot_date
        - model
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          WITH touches AS (
              SELECT f.session_id, f.item_id, f.occurred_at, f.action,
                  sum(f.action IN ('read', 'write')) OVER (
                      PARTITION BY f.session_id, iif(f.resolved_path GLOB '?:*', lower(f.resolved_path), f.resolved_path)
                      ORDER BY f.occurred_at, f.item_id ROWS UNBOUNDED PRECEDING
                  ) > (f.action IN ('read', 'write')) AS is_known
              FROM file_touches f
          )
          SELECT CASE WHEN NOT ifnull(:pivot_date, '') <> '' THEN substr(datetime(f.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))), 1, 7)
                  WHEN f.occurred_at < (SELECT day_start FROM typed WHERE given = json_array(:pivot_date, :tz)) THEN 'before' ELSE 'after' END AS period,
              round(1.0 * sum(action = 'read') / sum(action = 'edit'), 2) AS reads_per_edit,
              sum(action = 'read') AS reads, sum(action = 'edit') AS edits,
              sum(action = 'edit' AND NOT is_known) AS edits_without_read, sum(action = 'write' AND is_known) AS rewrites
          FROM touches f
          WHERE f.occurred_at IS NOT NULL
              AND iif(:since <> '', f.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', f.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +f.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              AND iif(:model <> '', EXISTS (
              SELECT 1 FROM timeline t CROSS JOIN loops l USING (loop_id)
              WHERE t.item_id = f.item_id AND instr(lower(json_extract(l.model, '$.id')), lower(:model))), 1)
          GROUP BY period ORDER BY min(f.occurred_at)
      interruptions:
        title: Where did I interrupt or steer, and with what words?
        description: What you typed while the agent worked, and the request that followed each Loop that you stopped.
        hide_sql: true
        params:
        - model
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH events AS (
              SELECT 'steered' AS kind, item_id, item_id AS said_item_id, session_id, loop_id, occurred_at FROM timeline
              WHERE role = 'human.steering' AND NOT inherited
              UNION ALL
              SELECT 'interrupted', l.request_item_id, n.request_item_id, l.session_id, l.loop_id, r.occurred_at
              FROM loops l CROSS JOIN records r ON r.record_id = json_extract(l."end", '$.record_id')
                  LEFT JOIN loops n ON n.session_id = l.session_id AND n.session_position = l.session_position + 1
              WHERE json_extract(l."end", '$.outcome') = 'interrupted' AND NOT l.inherited
                  AND l.session_id IN (SELECT session_id FROM sessions WHERE delegated_from IS NULL)
          ), found AS (
              SELECT e.*, json_extract(l.model, '$.id') AS model_id FROM events e LEFT JOIN loops l USING (loop_id)
              WHERE iif(:model <> '', instr(lower(model_id), lower(:model)), 1)
                  AND iif(:since <> '', e.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', e.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +e.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              ORDER BY e.occurred_at DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT datetime(f.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, f.kind,
              (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = f.said_item_id) AS words, f.model_id AS model,
              ifnull(f.said_item_id, f.item_id) AS item_id, f.session_id
          FROM found f ORDER BY f.occurred_at DESC
      interruptions_by_week:
        title: How often do I interrupt or steer, week by week?
        description: Of the Loops begun each week outside subagents, the percentage that you stopped or steered.
        hide_sql: true
        params:
        - model
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          WITH begun AS (
              SELECT l.session_id, r.occurred_at, json_extract(l.model, '$.id') AS model_id,
                  json_extract(l."end", '$.outcome') IS 'interrupted' AS interrupted,
                  l.loop_id IN (SELECT ifnull(loop_id, 0) FROM timeline WHERE role = 'human.steering') AS steered
              FROM loops l CROSS JOIN records r ON r.record_id = l.start_record_id
              WHERE NOT l.inherited
                  AND l.session_id IN (SELECT session_id FROM sessions WHERE delegated_from IS NULL AND NOT housekeeping)
          )
          SELECT date(datetime(b.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))), 'weekday 0', '-6 days') AS week, round(100.0 * avg(interrupted OR steered), 1) AS percent,
              count(*) AS loops, sum(interrupted) AS interrupted, sum(steered) AS steered,
              group_concat(DISTINCT model_id) AS models
          FROM begun b
          WHERE iif(:model <> '', instr(lower(b.model_id), lower(:model)), 1)
              AND iif(:since <> '', b.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', b.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +b.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
          GROUP BY week ORDER BY week DESC
      requests_by_day:
        title: How many requests did I make each day?
        description: Your requests by day, and the Sessions that they were made in.
        hide_sql: true
        params:
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          SELECT date(datetime(t.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz)))) AS day, count(*) AS requests, count(DISTINCT t.session_id) AS sessions
          FROM timeline t
          WHERE t.role = 'human.request' AND NOT t.inherited
              AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              AND t.session_id NOT IN (SELECT session_id FROM sessions WHERE housekeeping)
          GROUP BY day ORDER BY day DESC
      slowest_loops:
        title: Which requests took longest?
        description: Loops by the clock time from their request to the agent's last step, waits for your approval
          included.
        hide_sql: true
        params:
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH timed AS (
              SELECT l.request_item_id AS item_id, l.session_id, json_extract(l."end", '$.outcome') AS outcome, r.occurred_at,
                  (SELECT occurred_at FROM timeline WHERE loop_id = l.loop_id AND role GLOB 'agent.*'
                   ORDER BY item_id DESC LIMIT 1) - r.occurred_at AS milliseconds
              FROM loops l CROSS JOIN records r ON r.record_id = l.start_record_id WHERE NOT l.inherited
          ), found AS (
              SELECT * FROM timed t
              WHERE milliseconds > 0
                  AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              ORDER BY milliseconds DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT (SELECT substr(t_.text, 1, 300) || iif(length(t_.text) > 300, '…', '') FROM timeline t_ WHERE t_.item_id = f.item_id) AS request, round(f.milliseconds / 60000.0, 1) AS minutes, f.outcome,
              datetime(f.occurred_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, f.item_id, f.session_id
          FROM found f ORDER BY f.milliseconds DESC
      forks:
        title: Which Sessions replay another's history?
        description: Forks and resumes, newest first, with how many Items each inherited. Those count only for their
          owner.
        hide_sql: true
        params:
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        - limit
        sql: |-
          WITH found AS (
              SELECT s.session_id, s.name, s.native_id, s.last_active_at, s.forked_from FROM sessions s
              WHERE (s.forked_from IS NOT NULL OR s.session_id IN (SELECT session_id FROM loops WHERE inherited))
                  AND +s.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              AND iif(:since <> '' OR :until <> '', EXISTS (SELECT 1 FROM (
                  SELECT s.last_active_at AS at
                  UNION ALL SELECT occurred_at FROM model_calls WHERE session_id = s.session_id
                  UNION ALL SELECT occurred_at FROM timeline WHERE session_id = s.session_id AND NOT inherited
              ) WHERE iif(:since <> '', at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)), 1)
              ORDER BY s.last_active_at DESC LIMIT ifnull((SELECT number FROM typed WHERE given = json_array(:limit)), 100)
          )
          SELECT datetime(f.last_active_at / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS time, f.name,
              (SELECT count(*) FROM timeline WHERE session_id = f.session_id AND inherited) AS inherited_items,
              (SELECT count(*) FROM timeline WHERE session_id = f.session_id AND NOT inherited) AS own_items,
              f.session_id, f.native_id, json_extract(f.forked_from, '$.session_id') AS ancestor_session_id
          FROM found f ORDER BY f.last_active_at DESC
      heuristic_roles:
        title: Which classifications are only heuristic?
        description: Items whose role rests on a text marker or a position, where a Runtime's update is likeliest
          to mislead. Each row opens the latest.
        hide_sql: true
        params:
        - since
        - until
        - project
        - runtime
        - origin
        - tag
        - starred
        - tz
        sql: |-
          WITH counted AS (
              SELECT t.session_id, t.role, count(*) AS items, sum(t.evidence_strength = 'heuristic') AS heuristic,
                  max(iif(t.evidence_strength = 'heuristic', t.occurred_at, NULL)) AS occurred_at, t.item_id
              FROM timeline t
              WHERE NOT t.inherited
                  AND iif(:since <> '', t.occurred_at >= (SELECT day_start FROM typed WHERE given = json_array(:since, :tz)), 1)
              AND iif(:until <> '', t.occurred_at < (SELECT day_end FROM typed WHERE given = json_array(:until, :tz)), 1)
              AND +t.session_id IN (SELECT session_id FROM selected_sessions WHERE given = json_array(:project, :runtime, :origin, :tag, :starred))
              GROUP BY t.session_id, t.role
          )
          SELECT s.runtime || ' ' || c.role AS classification, sum(c.heuristic) AS heuristic, sum(c.items) AS items,
              datetime(max(c.occurred_at) / 1000, 'unixepoch', (SELECT zone FROM typed WHERE given = json_array(:tz))) AS latest, c.item_id, c.session_id
          FROM counted c CROSS JOIN sessions s USING (session_id)
          GROUP BY s.runtime, c.role HAVING sum(c.heuristic) > 0 ORDER BY heuristic DESC, classification
