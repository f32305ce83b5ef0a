import json
from contextlib import closing

import pytest

from datasette_trace_index import TraceIndex
from datasette_trace_index.adapters.conformance import check_adapter
from datasette_trace_index.adapters.runtimes.cursor.adapter import Cursor
from tests.adapters.runtimes.cursor_samples import (
    CHAT,
    KEY,
    LOGIN,
    TRANSCRIPT,
    bubble,
    editor_database,
    line,
    put,
    put_chat,
    query,
    tool,
    use,
    write_cli_store,
    write_samples,
)
from tests.adapters.runtimes.folder import FIGURES
from tests.support import Index

TIMELINE = "SELECT role, text FROM timeline WHERE role != 'agent.tool_call' ORDER BY session_id, position"
EDITS = "SELECT resolved_path, added, removed FROM edits"
MAKE = tool("run_terminal_command_v2", {"command": "make"}, {"output": "no rule", "exitCode": 2})
MADE = [
    ("human.request", "Go"),
    ("agent.tool_call.shell", "make"),
    ("tool.output", "no rule"),
    ("agent.final_answer", "Done"),
]
MESSAGES = [
    {"role": "system", "content": "You are an agent"},
    {"role": "user", "content": "<user_info>\nWorkspace Path: /w\n</user_info>"},
    {"role": "user", "content": query("Go")},
    {
        "role": "assistant",
        "content": [
            {"type": "tool-call", "toolCallId": "c", "toolName": "Shell", "args": {"command": "make"}}
        ],
    },
    {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "c", "result": "Exit code: 2"}]},
    {"role": "assistant", "content": [{"type": "text", "text": "Done"}]},
]
LINES = [
    line("user", query("Go")),
    line("assistant", "[REDACTED]", use("Shell", command="make")),
    line("assistant", "Done\n\n[REDACTED]"),
]


@pytest.fixture
def db(traces):
    with closing(editor_database(traces.root / "User/globalStorage/state.vscdb")) as connection:
        yield connection


def test_conforms(tmp_path):
    assert check_adapter(Cursor, write_samples(tmp_path), mutations=15) == []


def test_a_transcript_and_its_subagent(traces):
    edit = use("StrReplace", path="/my/work/src/a.py", old_string="1", new_string="2")
    aborted = {"type": "turn_ended", "status": "error", "error": "User aborted request"}
    traces.write(TRANSCRIPT, [line("user", query("Go")), line("assistant", edit), aborted])
    traces.write(TRANSCRIPT.replace(f"{CHAT}.jsonl", "subagents/child.jsonl"), LINES)
    traces.build()
    sessions = (
        "SELECT native_id, working_directory, created_at, delegated_from IS NULL FROM sessions ORDER BY 1"
    )
    assert traces.tuples(sessions) == [
        (CHAT, "/my/work", 1787601660000, 1),
        ("child", None, 1787601660000, 0),
    ]
    assert traces.tuples(EDITS) == [("/my/work/src/a.py", 1, 1)]
    assert sorted(traces.outcomes()) == ["completed", "interrupted"]
    assert traces.tuples("SELECT count(*) FROM timeline WHERE role = 'human.request'") == [(1,)]


def test_the_editors_rows_merge_with_the_transcript(traces, db):
    traces.write(TRANSCRIPT, LINES)
    tokens = {"inputTokens": 90, "outputTokens": 9}
    put_chat(
        db,
        bubble("Go", 1),
        MAKE,
        bubble("Done", tokenCount=tokens),
        name="Going",
        modelConfig={"modelName": "m"},
    )
    header = {"composerId": CHAT, "workspaceIdentifier": {"uri": {"path": "/w"}}}
    put(db, "composer.composerHeaders", {"allComposers": [header]}, "ItemTable")
    put_chat(db, id="draft")
    traces.build()
    assert traces.tuples("SELECT name, working_directory FROM sessions") == [("Going", "/w")]
    assert traces.tuples(TIMELINE) == MADE
    assert traces.tuples("SELECT exit_code, failed FROM shell_commands") == [(2, 1)]
    assert traces.tuples("SELECT model, input, output, is_lower_bound FROM model_calls") == [("m", 90, 9, 1)]


def test_a_duplicated_chat_with_no_token_counts_counts_once_until_its_original_is_forgotten(traces, db):
    start = 1787601660000
    copied = [each | {"createdAt": start + 500} for each in (bubble("Go", 1), MAKE, bubble("Done"))]
    put_chat(db, *copied, createdAt=start)
    put_chat(db, *copied, bubble("Go", 1, createdAt=start + 9500), id="copy", createdAt=start + 9000)
    put_chat(db, bubble("Stop", 1, createdAt=start + 500), id="other", createdAt=start + 9000)
    own = "SELECT native_id, count(*) FROM timeline JOIN sessions USING (session_id) WHERE NOT inherited GROUP BY 1"
    assert dict(traces.build().tuples(own)) == {CHAT: 4, "copy": 1, "other": 1}
    assert traces.run("forget", "--session", CHAT, "--yes").exit_code == 0
    assert dict(traces.tuples(own)) == {"copy": 5, "other": 1}


def test_a_search_reads_as_lines_and_names_the_workspace(traces, db):
    lines = [{"lineNumber": 1, "isContextLine": True}, {"lineNumber": 2, "content": "fig"}]
    matched = {"/w": {"content": {"matches": [{"file": "a.py", "matches": lines}]}}}
    block = {"relativeWorkspacePath": "b.py", "contents": "x = 1"}
    put_chat(
        db,
        bubble("Go", 1),
        tool("grep", {}, {"success": {"workspaceResults": matched}}),
        tool("codebase_search", {}, {"codeResults": [{"codeBlock": block}]}),
        tool("glob_file_search", {}, {"directories": [{"files": [{"relPath": "c.py"}]}]}),
    )
    outputs = traces.build().column("SELECT text FROM timeline WHERE role = 'tool.output' ORDER BY position")
    assert outputs == ["a.py-1-\na.py:2:fig", "b.py\nx = 1\n", "c.py"]
    assert traces.column("SELECT working_directory FROM sessions") == ["/w"]


def test_a_call_in_an_unknown_state_is_counted(traces, db):
    put_chat(db, bubble("Go", 1), tool("grep", {}, {}, status="paused"))
    assert [row["type"] for row in traces.build().json("status")["not_understood"]] == ["tool/paused"]


def test_edits_come_from_a_files_versions_or_a_diff(traces, db):
    put(db, "composer.content.aa", "a\nb\n")
    put(db, "composer.content.bb", "a\nc\nd\n")
    versions = {"beforeContentId": "composer.content.aa", "afterContentId": "composer.content.bb"}
    chunk = {"diffString": "  a\n- b", "oldStart": 1, "oldLines": 2, "newStart": 1, "newLines": 1}
    put_chat(
        db,
        tool("edit_file_v2", {"relativeWorkspacePath": "/w/a"}, versions),
        tool("search_replace", {"relativeWorkspacePath": "/w/b"}, {"diff": {"chunks": [chunk]}}),
    )
    traces.build()
    assert sorted(traces.tuples(EDITS)) == [("/w/a", 2, 1), ("/w/b", 0, 1)]


def test_an_early_session_has_its_bubbles_inline_and_its_folder_in_the_workspace(traces, db):
    put(db, f"composerData:{CHAT}", {"conversation": [bubble("Go", 1), MAKE, bubble("Done")]})
    traces.write("User/workspaceStorage/abc/workspace.json", json.dumps({"folder": "file:///w"}))
    with closing(editor_database(traces.root / "User/workspaceStorage/abc/state.vscdb")) as workspace:
        put(workspace, "composer.composerData", {"allComposers": [{"composerId": CHAT}]}, "ItemTable")
    traces.build()
    assert traces.tuples(TIMELINE) == MADE
    assert traces.tuples("SELECT working_directory FROM sessions") == [("/w",)]


def test_a_process_that_keeps_building_sees_a_workspace_that_was_listed_since(traces, db):
    put_chat(db, bubble("Other", 1), id="other")
    traces.build()
    put_chat(db, bubble("Go", 1))
    traces.write("User/workspaceStorage/abc/workspace.json", json.dumps({"folder": "file:///w"}))
    with closing(editor_database(traces.root / "User/workspaceStorage/abc/state.vscdb")) as workspace:
        put(workspace, "composer.composerData", {"allComposers": [{"composerId": CHAT}]}, "ItemTable")
    traces.build()
    assert (CHAT, "/w") in traces.tuples("SELECT native_id, working_directory FROM sessions")


def test_a_chat_grows_in_the_log_under_the_same_ids(traces, db):
    running = tool("run_terminal_command_v2", {"command": "make"}, {"output": "wait"}, "loading")
    put_chat(db, bubble("Go", 1), running, status="generating")
    put_chat(db, bubble("Other", 1), id="other")
    traces.build()
    ids = traces.tuples("SELECT item_id, text FROM timeline")
    put_chat(db, bubble("Go", 1), MAKE, bubble("Done"), status="completed")
    traces.build()
    assert set(ids) < set(traces.tuples("SELECT item_id, text FROM timeline"))
    assert set(traces.tuples(TIMELINE)) == {*MADE, ("human.request", "Other")}
    assert traces.tuples("SELECT count(*) FROM _superseded") == [(0,)]


def test_the_command_lines_store_keeps_what_a_summary_replaced(traces):
    traces.write(TRANSCRIPT, LINES)
    summary = {"role": "user", "content": "[Previous conversation summary]: made"}
    write_cli_store(traces.root / "chats/a/b/store.db", [MESSAGES[0], summary], summarised=MESSAGES[1:])
    traces.build()
    assert [role for role, _ in traces.tuples(TIMELINE)] == [*dict(MADE), "runtime.compaction_summary"]
    assert traces.tuples("SELECT exit_code FROM shell_commands") == [(2,)]
    assert traces.tuples("SELECT working_directory FROM sessions") == [("/w",)]


def test_no_credential_is_kept_and_the_stores_are_left_as_they_were(traces, db, tmp_path):
    search = tool("codebase_search", {"query": "a", "repositoryInfo": {"pathEncryptionKey": KEY}}, {})
    put_chat(db, bubble("Go", 1, blobEncryptionKey=KEY), search, speculativeSummarizationEncryptionKey=KEY)
    write_cli_store(traces.root / "chats/a/b/store.db", MESSAGES)

    def stores():
        files = (path for path in traces.root.rglob("*") if path.is_file())
        return {path: None if path.name.endswith("-shm") else path.read_bytes() for path in files}

    before = stores()
    traces.build()
    assert stores() == before
    with TraceIndex(tmp_path / "traces.db") as index:
        index.snapshot(tmp_path / "snapshot", all=True)
        index.restore(tmp_path / "restored")  # the archive itself is compressed
    made = [path for path in tmp_path.rglob("*") if path.is_file() and path not in before]
    kept = b"".join(path.read_bytes() for path in made)
    assert b"pathEncryptionKey" in kept
    assert [secret for secret in (LOGIN, KEY, KEY.encode().hex()) if secret.encode() in kept] == []


@pytest.mark.parametrize(
    ("place", "known"),
    [
        (".cursor", (2, 0, 2, 17, None, None, None, None)),
        (".config/Cursor", (1, 0, 2, 19, 75278, None, 7888, None)),
        ("exports/cursor", (1, 0, 1, 10, None, None, None, None)),
    ],
)
def test_real_traces(more_traces, tmp_path, place, known):
    index = Index(tmp_path / "traces.db").build(more_traces / place, archive=False)
    assert tuple(index.rows(FIGURES)[0].values()) == known
