"""The public relations, declared once: the views, the `schema` command and the docs all come from here."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from ...model.semantic import SESSION_MEMBER
from . import arguments


class Column(NamedTuple):
    name: str
    sql: str
    description: str


class Relation(NamedTuple):
    name: str
    description: str
    source: str | None  # None for the one that is not a view
    columns: tuple[Column, ...]


def _relation(name: str, description: str, source: str | None, *columns: tuple[str, str, str]) -> Relation:
    return Relation(name, description, source, tuple(Column(*column) for column in columns))


def _object(when: str, **members: str) -> str:
    """JSON without its null members (a merge patch drops them), or NULL unless `when` has a value."""
    pairs = ", ".join(f"'{name}', {sql}" for name, sql in members.items())
    return f"CASE WHEN {when} IS NOT NULL THEN json_patch('{{}}', json_object({pairs})) END"


def _of_session(column: str, alias: str) -> str:
    return f"(SELECT {column} FROM _sessions WHERE session_id = {alias}.session_id)"


def _of_blob(sql: str) -> str:
    return f"(SELECT {sql} FROM _blobs WHERE blob_id = i.blob_id)"


def _of_last_output(column: str, value: str = "") -> str:
    """Of the last output `o` of the call `c` that states the column: that, or else `value`."""
    return (
        f"(SELECT {value or f'o.{column}'} FROM _items o WHERE o.call_item_id = c.item_id AND o.twin_of IS NULL"
        f" AND o.{column} IS NOT NULL ORDER BY o.position DESC LIMIT 1)"
    )


_STRENGTH = "CASE WHEN i.heuristic THEN 'heuristic' ELSE 'structural' END"
_PEER = f"(SELECT session_id FROM _sessions p WHERE p.native_id = i.peer AND p.runtime = {_of_session('runtime', 'i')})"
_COUNTED = "NOT c.inherited AND c.twin_of IS NULL"
# A JSON array of the Records that witness the Item `i`.
RECORD_IDS = "coalesce(i.merged_record_ids, i.record_ids, '[' || i.record_id || ']')"
# Whether the Item `i` asks its Session for something. A delegation that names the Session itself is its task.
IS_REQUEST = (
    f"(i.role = 'human.request' OR i.role = 'agent.delegation' AND i.peer IS {_of_session('native_id', 'i')})"
)
IS_REQUEST_OR_STEERING = f"({IS_REQUEST} OR i.role = 'human.steering')"
# Its roles are spelled as in the index `_items_said`, so that SQLite uses that.
_OF_LOOP = """SELECT i.item_id FROM _items i WHERE i.loop_id = l.loop_id AND i.twin_of IS NULL
        AND (role = 'human.request' OR role = 'human.steering' OR role = 'agent.delegation'
            OR role = 'agent.final_answer' OR role = 'runtime.compaction_summary')"""
# A script that ran has written its here-documents, whatever failed in it afterwards.
_FILE_FAILED = (
    "failed",
    _of_last_output(
        "failed",
        "iif(o.failed AND o.exit_code NOT NULL, json_extract(i.value, '$.files[0]') NOT NULL, o.failed)",
    ),
    "1 if the call failed, but 0 for a here-document whose script ran; NULL if the outcome was not stated.",
)
_BENIGN = "1 if exit code 1 was an answer, as from grep, diff or test. No count takes that for a failure."


def semantic_sql(text: str, item: Callable[[str], str] = str, session: Callable[[str], str] = str) -> str:
    """The Semantic of the row `i` of `_items`, with this SQL for its text, and around each id in it."""
    session_member = " ".join(f"WHEN '{role}' THEN '{member}'" for role, member in SESSION_MEMBER.items())
    value = f"""CASE WHEN i.blob_id IS NULL AND i.call_item_id IS NULL AND i.peer IS NULL THEN i.value
        ELSE json_patch(i.value, json_object(
            CASE i.role WHEN 'runtime.compaction_summary' THEN 'summary' ELSE 'text' END, json({text}),
            CASE i.role {session_member} ELSE 'call_item_id' END,
            CASE WHEN i.peer IS NULL THEN {item("i.call_item_id")} ELSE {session(_PEER)} END)) END"""
    return f"""'{{"role":"' || i.role || '","value":' || {value} || ',"evidence_strength":"' || {_STRENGTH} || '"}}'"""


_ITEM_ID = ("item_id", "i.item_id", "The Item.")
_SESSION_ID = ("session_id", "i.session_id", "The Session that holds it.")
_LOOP_ID = ("loop_id", "i.loop_id", "Its Loop, if it is in one.")
_OCCURRED_AT = ("occurred_at", "i.occurred_at", "When it happened, in epoch milliseconds.")
_INHERITED = ("inherited", "i.inherited", "1 for history replayed from another Session, which owns it.")
_ABANDONED = ("abandoned", "i.abandoned", "1 if a rewind undid it.")
_VISIBLE_ITEMS = "_items i WHERE i.twin_of IS NULL"


def _items(name: str, description: str, text: str, text_description: str) -> Relation:
    return _relation(
        name,
        description,
        _VISIBLE_ITEMS,
        _ITEM_ID,
        _SESSION_ID,
        _LOOP_ID,
        ("loop_position", "i.loop_position", "Its order in the Loop, from 0."),
        _OCCURRED_AT,
        (
            "record_ids",
            RECORD_IDS,
            "JSON array of the Records that witness it; never empty.",
        ),
        ("semantic", semantic_sql(text), f"JSON {{role, value, evidence_strength}}; {text_description}."),
        _INHERITED,
        _ABANDONED,
    )


RELATIONS = (
    _relation(
        "sources",
        "Files that a Runtime wrote, known by their Session and content rather than their path.",
        "_sources",
        ("source_id", "source_id", "The Source."),
        ("locator", "locator", "Where the whole of it was last seen."),
        ("runtime", "runtime", "The Runtime that wrote it."),
        ("origin", "origin", "The machine or person that it came from; `local` unless named."),
    ),
    _relation(
        "records",
        "Each complete framed value of a Source: a line, a whole JSON document, or a row or file of a store.",
        "_records",
        ("record_id", "record_id", "The Record."),
        ("source_id", "source_id", "Its Source."),
        ("source_position", "position", "Its order in the Source, from 0."),
        ("content_range", "json_object('start', start, 'end', stop)", "JSON {start, end}: its bytes."),
        (
            "fingerprint",
            "nullif(lower(hex(fingerprint)), '')",
            "BLAKE3 of those bytes, in hex. NULL only where a snapshot withholds it.",
        ),
        ("occurred_at", "occurred_at", "The time that it states, in epoch milliseconds."),
        (
            "native_locator",
            "native_locator",
            "In a database or a tree of files: its table and key, or its path.",
        ),
    ),
    _relation(
        "sessions",
        "Conversations. A fork or a subagent is a Session of its own.",
        "_sessions s",
        ("session_id", "session_id", "The Session."),
        ("runtime", "runtime", "The Runtime that ran it."),
        ("native_id", "native_id", "The Runtime's id for it."),
        ("identity_record_id", "identity_record_id", "The Record that establishes it."),
        ("created_at", "created_at", "When it began, in epoch milliseconds."),
        ("name", "name", "Its title, or else the opening words of its first request."),
        ("working_directory", "working_directory", "The folder that it began in."),
        (
            "source_ids",
            "(SELECT json_group_array(source_id) FROM _parts WHERE session_id = s.session_id)",
            "JSON array of the Sources that support it.",
        ),
        (
            "forked_from",
            _object(
                "forked_native_id",
                session_id="forked_id",
                native_id="forked_native_id",
                record_id="forked_record_id",
            ),
            "JSON {session_id?, native_id, record_id}: the Session whose history it continues.",
        ),
        (
            "delegated_from",
            _object(
                "parent_native_id",
                session_id="parent_id",
                native_id="parent_native_id",
                record_id="parent_record_id",
            ),
            "JSON {session_id?, native_id, record_id}: the Session that it is a subagent of.",
        ),
        ("last_active_at", "last_active_at", "Its latest time, in epoch milliseconds."),
        ("git_branch", "git_branch", "The branch that it began on."),
        ("repository", "repository", "The repository that its trace names."),
        ("project", "project", "Its repository's main folder (worktrees together), or else its own folder."),
        ("housekeeping", "housekeeping", "1 if the Runtime ran it for itself, as a warm-up or a summary."),
        (
            "project_key",
            "project_key",
            "The same for every clone and worktree: host/owner/name, or else the project's folder.",
        ),
        (
            "origin",
            "origin",
            "The machine or person that it came from; of several, this machine or else the first by name.",
        ),
    ),
    _relation(
        "project_names",
        "All that the project filter takes for a Session: the folders above it, its repository, and their names.",
        "_project_names p CROSS JOIN json_each(p.names) n\n"
        "CROSS JOIN _sessions s ON s.project_key = p.project_key AND s.working_directory IS p.working_directory",
        ("session_id", "s.session_id", "The Session."),
        ("name", "n.value", "With forward slashes, and in lower case unless it is a POSIX path."),
    ),
    _relation(
        "loops",
        "One request and the agent's work on it, until it stops.",
        "_loops l WHERE twin_of IS NULL",
        ("loop_id", "loop_id", "The Loop."),
        ("session_id", "session_id", "Its Session."),
        ("session_position", "position", "Its order in the Session, from 0."),
        ("native_id", "native_id", "The Runtime's id for it, if there is one."),
        ("start_record_id", "start_record_id", "The Record that opens it."),
        (
            "end",
            _object("end_record_id", record_id="end_record_id", outcome="outcome"),
            "JSON {record_id, outcome?}: completed, interrupted or failed. NULL while no end is known.",
        ),
        (
            "model",
            _object("model", id="model", effort="effort", context_window="context_window"),
            "JSON {id, effort?, context_window?}.",
        ),
        (
            "usage",
            "(SELECT {} FROM _calls c WHERE c.loop_id = l.loop_id AND {})".format(
                _object(
                    "sum(output)",
                    **{
                        name: f"sum({name})"
                        for name in ("input", "cached", "cache_write", "output", "reasoning")
                    },
                ),
                _COUNTED,
            ),
            "JSON {input?, cached?, cache_write?, output, reasoning?}: the sum of its model_calls.",
        ),
        ("inherited", "inherited", _INHERITED[2]),
        (
            "request_item_id",
            f"({_OF_LOOP} AND {IS_REQUEST} ORDER BY i.position LIMIT 1)",
            "Its request, or the task that a subagent was given.",
        ),
        (
            "answer_item_id",
            f"({_OF_LOOP} AND i.role = 'agent.final_answer' ORDER BY i.position DESC LIMIT 1)",
            "Its last final answer.",
        ),
        ("git_branch", "git_branch", "The branch on which it began, where the Runtime writes that."),
    ),
    _items(
        "items",
        "Facts: a typed Semantic, and the Records that witness it.",
        "CASE WHEN i.blob_id IS NOT NULL THEN json_object('blob_id', i.blob_id) END",
        "text is a BlobRef {blob_id}",
    ),
    _relation(
        "blobs",
        "The bounded texts that Items refer to.",
        "_blobs b WHERE EXISTS (SELECT 1 FROM _items WHERE blob_id = b.blob_id AND twin_of IS NULL)",
        ("blob_id", "blob_id", "The Blob. Unlike other ids, it can change at any build."),
        ("text", "text", "A prefix of the text, ending on a character boundary."),
        ("full_bytes", "full_bytes", "UTF-8 bytes of the whole text."),
        ("estimated_tokens", "estimated_tokens", "A rough token count of the whole text."),
    ),
    _relation(
        "item_search",
        "FTS5 word index; rowid is item_id. Use MATCH, rowid and rank, and read the text from timeline.",
        None,
        ("text", "", "What people and agents said and thought, and a Runtime's errors."),
        ("tool_text", "", "Commands, arguments and tool output."),
    ),
    _items(
        "items_resolved",
        "As items, with the text in place of each BlobRef.",
        _of_blob(
            "json_object('value', text, 'full_bytes', full_bytes, 'estimated_tokens', estimated_tokens)"
        ),
        "text is TextContent {value, full_bytes, estimated_tokens}",
    ),
    _relation(
        "timeline",
        "Items as plain columns, in the order of their Session.",
        _VISIBLE_ITEMS,
        _ITEM_ID,
        _SESSION_ID,
        ("runtime", _of_session("runtime", "i"), "The Session's Runtime."),
        ("position", "i.position", "Its order in the Session, from 0."),
        _LOOP_ID,
        _OCCURRED_AT,
        ("role", "i.role", "One of the 17 roles."),
        (
            "evidence_strength",
            _STRENGTH,
            "structural, or heuristic if a text marker or position gave the role.",
        ),
        (
            "tool_name",
            "coalesce(i.tool_name, (SELECT tool_name FROM _items WHERE item_id = i.call_item_id))",
            "The tool that was called, or that gave this output.",
        ),
        (
            "text",
            f"""CASE i.role
                WHEN 'agent.tool_call.shell' THEN json_extract(i.value, '$.shell_fragments[0].text.value')
                WHEN 'agent.tool_call' THEN json_extract(i.value, '$.arguments')
                ELSE {_of_blob("text")} END""",
            "Its bounded text; for a tool call, the command or else the arguments.",
        ),
        _INHERITED,
        _ABANDONED,
        ("call_item_id", "i.call_item_id", "For an output, the call that it answers."),
        ("exit_code", "i.exit_code", "For an output, the exit code if one was stated."),
        ("failed", "i.failed", "For an output, 1 or 0 if the outcome was stated."),
        ("duration_ms", "i.duration_ms", "For an output, how long the call took."),
        ("full_bytes", _of_blob("full_bytes"), "UTF-8 bytes of the whole text."),
        ("estimated_tokens", _of_blob("estimated_tokens"), "A rough token count of the whole text."),
        ("benign", "i.benign", _BENIGN),
    ),
    _relation(
        "model_calls",
        "Each response of a model, counted once. Usage stated only per Session is a row with no Loop.",
        f"_calls c WHERE {_COUNTED}",
        ("record_id", "record_id", "The Record that states these counts."),
        ("session_id", "session_id", "The Session that owns the call."),
        ("loop_id", "loop_id", _LOOP_ID[2]),
        ("runtime", _of_session("runtime", "c"), "The Session's Runtime."),
        ("model", "model", "The model, as the Runtime names it."),
        ("occurred_at", "occurred_at", _OCCURRED_AT[2]),
        ("input", "input", "Prompt tokens, cached and cache_write included."),
        ("cached", "cached", "Tokens read from the cache."),
        ("cache_write", "cache_write", "Tokens written to the cache."),
        ("output", "output", "Output tokens, reasoning included."),
        ("reasoning", "reasoning", "Reasoning tokens."),
        ("is_lower_bound", "is_lower_bound", "1 if the Runtime never wrote the final count."),
        (
            "cost_usd",
            "cost_usd",
            "An estimate at that day's list price, or else as the Runtime recorded it; NULL with neither.",
        ),
        ("model_key", "model_key", "One name for one model, however it is spelled."),
        ("git_branch", "git_branch", "The branch on which it was made, where the Runtime writes that."),
        (
            "item_id",
            "(SELECT coalesce(twin_of, item_id) FROM _items WHERE source_id = c.source_id AND ref = c.item_ref)",
            "The response's first Item; NULL if it left none.",
        ),
    ),
    _relation(
        "shell_commands",
        "Each program that a shell call ran, also under sudo or npx. Outcome and duration are the whole call's.",
        "_commands c JOIN _items i USING (item_id)",
        ("item_id", "c.item_id", "The shell call."),
        _SESSION_ID,
        _OCCURRED_AT,
        ("program", "c.program", "The program; NULL where the script is not parsed, as with PowerShell."),
        ("command", "c.command", "The statement that ran it, or the script that is not parsed."),
        ("exit_code", _of_last_output("exit_code"), "The exit code, if one was stated."),
        ("failed", _of_last_output("failed"), "1 or 0; NULL if the outcome was not stated."),
        ("duration_ms", _of_last_output("duration_ms"), "How long it took, if that was stated."),
        ("position", "c.number", "Its order in the call, from 0."),
        ("benign", f"ifnull({_of_last_output('exit_code', 'o.benign')}, 0)", _BENIGN),
    ),
    _relation(
        "file_touches",
        "Files named by file and patch tools, or written by a shell's here-document.",
        "_touches c JOIN _items i USING (item_id)",
        ("item_id", "c.item_id", "The tool call."),
        _SESSION_ID,
        _OCCURRED_AT,
        ("path", "c.path", "The path, as the call gave it; a here-document's is resolved."),
        ("action", "c.action", "read, write, edit or delete."),
        _FILE_FAILED,
        (
            "resolved_path",
            "c.resolved_path",
            "The path joined to the call's or Session's folder, with forward slashes and no `..`.",
        ),
    ),
    _relation(
        "edits",
        "A row for each file that a call changed, or tried to: by a file tool, a patch or a shell's here-document.",
        "_edits c JOIN _items i USING (item_id)",
        ("item_id", "c.item_id", "The tool call."),
        _SESSION_ID,
        _OCCURRED_AT,
        ("resolved_path", "c.resolved_path", "The file, spelled as in file_touches."),
        (
            "added",
            "c.added",
            "Lines added. All of a written file, unless the trace says what it held before.",
        ),
        ("removed", "c.removed", "Lines removed, as far as the trace tells."),
        _FILE_FAILED,
    ),
    _relation(
        "commits",
        "Each commit that a shell call made, and each pull request that a Session opened or was linked to.",
        # A Runtime's notice of a pull request repeats the call that opened it.
        """_commits c JOIN _items i USING (item_id)
        WHERE i.role != 'runtime.notice' OR (c.pull_request, i.session_id) NOT IN (
            SELECT pull_request, session_id FROM _commits CROSS JOIN _items USING (item_id)
            WHERE pull_request IS NOT NULL AND role != 'runtime.notice')""",
        ("item_id", "c.item_id", "The shell call, or the Runtime's notice of a pull request."),
        _SESSION_ID,
        _OCCURRED_AT,
        ("hash", "c.hash", "The start of the commit's hash, if the call printed it."),
        ("subject", "c.subject", "The first line of its message, or the pull request's title, if known."),
        ("pull_request", "c.pull_request", "The address of a pull request; NULL for a commit."),
    ),
    _relation(
        "marks",
        "Your own stars, tags, names and notes.",
        "_marks m",
        ("session_id", "m.session_id", "The Session."),
        ("item_id", "m.item_id", "The Item; NULL for a mark on the Session itself."),
        ("kind", "m.kind", "star, tag, name or note."),
        ("value", "m.value", "The tag, name or note; empty for a star."),
        ("marked_at", "m.marked_at", "When it was set, in epoch milliseconds."),
    ),
    _relation(
        "marked_sessions",
        "What the filters tag and starred select: a Session with such a mark on it or on an Item, and its subagents.",
        """(WITH RECURSIVE marked AS (
            SELECT session_id, kind, value FROM _marks WHERE kind IN ('star', 'tag')
            UNION SELECT s.session_id, kind, value FROM marked JOIN _sessions s ON s.parent_id = marked.session_id)
        SELECT * FROM marked) m""",
        ("session_id", "m.session_id", "The Session."),
        ("kind", "m.kind", "star or tag."),
        ("value", "m.value", "The tag; empty for a star."),
    ),
    _relation(
        "selected_sessions",
        "The Sessions that the filters select. It has rows only WHERE given = json_array(...).",
        arguments.SELECTED_SESSIONS,
        (
            "given",
            "j.json",
            "The filters project, runtime, origin, tag and starred. An empty one selects all.",
        ),
        ("session_id", "s.session_id", "The Session."),
    ),
    _relation(
        "typed",
        "What a typed parameter stands for, or an error. It has a row only WHERE given = json_array(...).",
        arguments.FIRST,
        ("given", "j.json", "The parameter and, for a day, its zone."),
        ("number", arguments.NUMBER, "It as a whole number; NULL if it is empty."),
        ("day_start", arguments.midnight("+0 day"), "When that day starts, in epoch milliseconds."),
        ("day_end", arguments.midnight("+1 day"), "When the next day starts."),
        ("zone", arguments.ZONE, "The modifier with which datetime() gives a time in that zone."),
        ("words", arguments.WORDS, "A MATCH operand that finds all its words."),
    ),
)


def create_views(db: sqlite3.Connection) -> None:
    for relation in RELATIONS:
        if relation.source is not None:
            columns = ",\n".join(f'    {column.sql} AS "{column.name}"' for column in relation.columns)
            db.execute(f"DROP VIEW IF EXISTS {relation.name}")
            db.execute(f"CREATE VIEW {relation.name} AS SELECT\n{columns}\nFROM {relation.source}")
