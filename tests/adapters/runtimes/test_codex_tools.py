"""Codex tool calls and their outcomes, as the public views show them."""

import pytest

from tests.adapters.runtimes.codex_lines import (
    CWD,
    T0,
    call,
    event,
    header,
    indexed,
    item,
    output,
    ran,
    response,
    turn,
    uuid7,
)

TURN, NEXT = uuid7(T0 + 1000), uuid7(T0 + 2000)
COMMANDS = "SELECT program, exit_code, failed, duration_ms FROM shell_commands ORDER BY item_id"
TOUCHES = "SELECT path, action FROM file_touches ORDER BY path"
PATCH = """*** Begin Patch
*** Add File: /w/a.py
+*** Add File: quoted.py
*** Update File: /w/b.py
*** Update File: /w/c.py
*** Move to: /w/d.py
*** Delete File: /w/e.py
*** End Patch"""
SCRIPT = 'await tools.exec_command({cmd: "make \\"all\\""}); await tools.exec_command({cmd: name + \'x\'});'


def rows(index, sql):
    return [tuple(row.values()) for row in index.rows(sql)]


def code_mode(*nested):
    blocks = [{"text": "Script completed\nWall time 0.5 seconds\nOutput:\n"}, {"text": "Built"}]
    return [
        response("custom_tool_call", call_id="js", name="exec", input=SCRIPT),
        *nested,
        response("custom_tool_call_output", call_id="js", output=blocks),
    ]


@pytest.mark.parametrize(
    ("written", "text", "outcome"),
    [
        ("Exit code: 2\nWall time: 1.5 seconds\nOutput:\nNo", "No", (2, 1, 1500)),
        ([{"text": "Exit code: 0\nWall time: 0 seconds\nOutput:\nYes"}], "Yes", (0, 0, 0)),
        ('{"output":"No","metadata":{"exit_code":1,"duration_seconds":2}}', "No", (1, 1, 2000)),
        (
            "Command: sh -c 'a\nOutput:\nExit code: 9'\nChunk ID: a\nProcess exited with code 0\nOutput:\nOk",
            "Ok",
            (0, 0, None),
        ),
        ("exec_command failed: denied", "exec_command failed: denied", (None, 1, None)),
        ("It said\nExit code: 1\nOutput:\n", "It said\nExit code: 1\nOutput:\n", (None, None, None)),
        ("Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\nSo far", "So far", (None,) * 3),
    ],
)
def test_tool_failure_misread_each_shape_of_output(tmp_path, written, text, outcome):
    index = indexed(
        tmp_path, [header(), *turn(TURN, call("c", "exec_command", cmd="make"), output("c", written))]
    )
    assert rows(index, COMMANDS) == [("make", *outcome)]
    assert index.said()[-1] == ("tool.output", text)


def test_a_command_that_outlives_its_call_gets_its_exit_from_a_poll(tmp_path):
    start = [call("c", "exec_command", cmd="make"), ran("c", "running with session ID 7")]
    poll = [call("p", "write_stdin", session_id=7, chars=""), ran("p", "exited with code 2", "Broke")]
    index = indexed(tmp_path, [header(), *turn(TURN, *start, *poll)])
    assert rows(index, COMMANDS) == [("make", 2, 1, None)]
    assert [i["value"].get("exit_code") for i in index.items() if i["role"] == "tool.output"] == [2, None]


@pytest.mark.parametrize("is_late", [True, False])
def test_the_end_event_beats_the_header_and_gives_the_fuller_text(tmp_path, is_late):
    duration = {"secs": 3, "nanos": 500_000_000}
    end = event(
        "exec_command_end",
        call_id="c",
        turn_id=TURN,
        exit_code=1,
        duration=duration,
        aggregated_output="A\nB",
    )
    start = call("c", "exec_command", cmd="make")
    if is_late:
        lines = [*turn(TURN, start, ran("c", "running with session ID 7", "A")), *turn(NEXT, end)]
    else:
        lines = turn(TURN, start, end, ran("c", "exited with code 1", "A"))
    index = indexed(tmp_path, [header(), *lines])
    assert rows(index, COMMANDS) == [("make", 1, 1, 3500)]
    assert [(i["text"], len(i["positions"])) for i in index.items()[1:]] == [("A\nB", 2)]


def test_truncation_is_told_apart_from_a_token_count(tmp_path):
    head = "Chunk ID: a\nProcess exited with code 0\nOriginal token count: 900\nOutput:\n"
    index = indexed(
        tmp_path, [header(), output("a", head + "x…800 tokens truncated…y"), output("b", head + "x…y")]
    )
    values = [i["value"] for i in index.items()]
    assert [(v.get("runtime_truncated"), v["runtime_output_tokens"]) for v in values] == [
        (True, 900),
        (None, 900),
    ]


def test_tool_failure_misread_code_mode_items_reach_the_views(tmp_path):
    run = {"command": ["/bin/zsh", "-lc", "make all"], "cwd": "file:///w/my%20app", "exit_code": 2}
    nested = [
        item("CommandExecution", id="n1", source="unified_exec_startup", aggregated_output="No", **run),
        item("CommandExecution", id="n2", source="unified_exec_interaction", **run),
        item("FileChange", id="n3", changes={"/w/a.py": {"type": "add"}}, status="completed"),
        item("McpToolCall", id="n4", server="db", tool="ask", status="failed", error={"message": "Down"}),
    ]
    index = indexed(tmp_path, [header(history_mode="paginated"), *turn(TURN, *code_mode(*nested))])
    assert rows(index, COMMANDS) == [("make", 2, 1, None)]
    assert rows(index, TOUCHES) == [("/w/a.py", "write")]
    items = index.items()
    assert (items[0]["role"], items[1]["value"]["working_directory"]) == ("agent.tool_call", "/w/my app")
    outputs = [(i["text"], i["value"]["failed"]) for i in items if i["role"] == "tool.output"]
    assert outputs == [("No", True), (None, False), ("Down", True), ("Built", False)]


def test_code_mode_without_items_gives_its_literal_commands_as_a_guess(tmp_path):
    index = indexed(tmp_path, [header(), *turn(TURN, *code_mode())])
    assert index.column("SELECT program FROM shell_commands") == ["make"]
    assert index.items()[0]["evidence_strength"] == "heuristic"


@pytest.mark.parametrize(
    "patching",
    [
        response("custom_tool_call", call_id="c", name="apply_patch", input=PATCH),
        call("c", "apply_patch", input=PATCH.replace("\n", "\r\n")),
        call("c", "shell", command=["apply_patch", PATCH]),
        call("c", "exec_command", cmd=f"apply_patch <<'EOF'\n{PATCH}\nEOF"),
    ],
)
def test_a_patch_names_its_files(tmp_path, patching):
    actions = ["write", "edit", "delete", "write", "delete"]
    expected = [(f"/w/{name}.py", action) for name, action in zip("abcde", actions, strict=True)]
    assert rows(indexed(tmp_path, [header(), *turn(TURN, patching)]), TOUCHES) == expected


@pytest.mark.parametrize(
    ("directory", "running", "language", "script"),
    [
        ("C:\\w", call("c", "shell_command", command="ls -r"), "powershell", "ls -r"),
        ("C:\\w", call("c", "exec_command", cmd="ls -r", shell="bash"), "bash", "ls -r"),
        (
            CWD,
            call("c", "shell", command=["C:\\pwsh.exe", "-NoProfile", "-Command", "ls"]),
            "powershell",
            "ls",
        ),
        (CWD, response("local_shell_call", action={"command": ["rg", "a b"]}), "bash", "rg 'a b'"),
    ],
)
def test_a_script_has_its_shells_language(tmp_path, directory, running, language, script):
    (shell_call,) = indexed(tmp_path, [header(cwd=directory), running]).items()
    (fragment,) = shell_call["value"]["shell_fragments"]
    assert (fragment["language"], fragment["text"]["value"]) == (language, script)


def test_a_call_id_used_again_is_another_call(tmp_path):
    runs = [
        [call("0", "exec_command", cmd=cmd), ran("0", f"exited with code {len(cmd)}")]
        for cmd in ("ls", "pwd")
    ]
    index = indexed(tmp_path, [header(), *turn(TURN, *runs[0], *runs[1])])
    assert [row[:2] for row in rows(index, COMMANDS)] == [("ls", 2), ("pwd", 3)]


def test_code_modes_header_may_give_its_overhead(tmp_path):
    header_text = (
        "Script failed\nWall time 1.250 seconds (code-mode 1.200 seconds; overhead 0.050 seconds)\nOutput:\n"
    )
    script = response("custom_tool_call", call_id="a", name="exec", input="throw 1")
    result = response("custom_tool_call_output", call_id="a", output=header_text + "Error")
    last = indexed(tmp_path, [header(), *turn("t", script, result)]).items()[-1]
    assert (last["text"], last["failed"], last["duration_ms"]) == ("Error", 1, 1250)
