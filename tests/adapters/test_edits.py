import json

import pytest

from datasette_trace_index.adapters import apply_patch, replacements, unified_diff, whole_file
from datasette_trace_index.adapters.registry import adapter_for
from datasette_trace_index.adapters.runtimes.claude.edits import applied_edits as claude_applied
from datasette_trace_index.adapters.runtimes.gemini.edits import applied_edits as gemini_applied

OLD, NEW = "keep\nold", "keep\nnew"
PATCH = "*** Begin Patch\n*** Update File: a.py\n keep\n-old\n+new\n*** End Patch"
CHUNK = {"TargetContent": OLD, "ReplacementContent": NEW}


def hunks(edits):
    return [(edit.path, edit.hunks) for edit in edits]


@pytest.mark.parametrize(
    ("runtime", "tool", "arguments"),
    [
        ("claude", "Edit", {"file_path": "a.py", "old_string": OLD, "new_string": NEW}),
        ("claude", "MultiEdit", {"file_path": "a.py", "edits": [{"old_string": OLD, "new_string": NEW}]}),
        ("gemini", "replace", {"file_path": "a.py", "old_string": OLD, "new_string": NEW}),
        ("copilot", "edit", {"path": "a.py", "old_str": OLD, "new_str": NEW}),
        ("copilot", "apply_patch", PATCH),
        ("pi", "edit", {"path": "a.py", "oldText": OLD, "newText": NEW}),
        ("pi", "edit", {"path": "a.py", "edits": [{"oldText": OLD, "newText": NEW}]}),
        ("antigravity", "replace_file_content", {"TargetFile": "a.py", **CHUNK}),
        (
            "antigravity",
            "multi_replace_file_content",
            {"TargetFile": "a.py", "ReplacementChunks": json.dumps([CHUNK])},
        ),
        ("codex", "apply_patch", PATCH),
        ("codex", "apply_patch", {"input": PATCH}),
        ("codex", "shell", {"command": ["apply_patch", PATCH]}),
        ("codex", "exec_command", {"cmd": f"apply_patch <<'E'\n{PATCH}\nE\nls"}),
    ],
)
def test_every_runtime_gives_the_same_hunk(runtime, tool, arguments):
    assert hunks(adapter_for(runtime).edits(tool, arguments)) == [("a.py", " keep\n-old\n+new\n")]


@pytest.mark.parametrize(
    ("runtime", "tool", "arguments"),
    [
        ("claude", "Write", {"file_path": "a.py", "content": "a\nb\n"}),
        ("gemini", "write_file", {"file_path": "a.py", "content": "a\nb\n"}),
        ("pi", "write", {"path": "a.py", "content": "a\nb\n"}),
        ("antigravity", "write_to_file", {"TargetFile": "a.py", "CodeContent": "a\nb\n"}),
        ("codex", "apply_patch", {"changes": {"a.py": {"type": "add", "content": "a\nb\n"}}}),
    ],
)
def test_a_write_does_not_tell_what_was_there(runtime, tool, arguments):
    (edit,) = adapter_for(runtime).edits(tool, arguments)
    assert (edit.path, edit.hunks, edit.is_blind) == ("a.py", "+a\n+b\n", True)


@pytest.mark.parametrize(
    ("runtime", "tool", "arguments"),
    [
        ("copilot", "create", {"path": "a.py", "file_text": "a\nb\n"}),
        ("cline", "editor", {"path": "a.py", "new_text": "a\nb\n"}),
        ("vscode", "create_file", {"filePath": "a.py", "content": "a\nb\n"}),
    ],
)
def test_a_tool_that_cannot_overwrite_makes_a_new_file(runtime, tool, arguments):
    assert hunks(adapter_for(runtime).edits(tool, arguments)) == [("a.py", "@@ -0,0 +1,2 @@\n+a\n+b\n")]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a\r\n", "a\n", "-a\r\n+a\n"),
        ("a\n", "a", "-a\n+a\n\\ No newline at end of file\n"),
        ("a", "a\nb", " a\n+b\n"),
        ("a\x0cb\x85c", "a\x0cb\x85d", "-a\x0cb\x85c\n+a\x0cb\x85d\n"),
        ("gone", "", "-gone\n"),
    ],
)
def test_only_a_line_feed_ends_a_line(old, new, expected):
    assert hunks(replacements("f", [(old, new)])) == [("f", expected)]


def test_a_patch_says_what_became_of_each_file():
    patch = (
        "*** Begin Patch\n*** Add File: n\n+x\n*** Delete File: d\n"
        "*** Update File: u\n*** Move to: v\n@@ def f():\n\n--- a\n*** End of File\n*** End Patch\n+not of it"
    )
    assert [(e.path, e.action, e.moved_from, e.hunks, e.added, e.removed) for e in apply_patch(patch)] == [
        ("n", "write", None, "+x\n", 1, 0),
        ("d", "delete", None, "", 0, 0),
        ("v", "edit", "u", "@@ def f():\n \n--- a\n", 0, 1),
    ]


def test_the_header_of_a_unified_diff_is_no_change():
    (edit,) = unified_diff("f", "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b")
    assert (edit.hunks, edit.added, edit.removed) == ("@@ -1 +1 @@\n-a\n+b\n", 1, 1)


@pytest.mark.parametrize("odd", [None, 3, ["x"], {"x": 1}])
def test_a_value_of_the_wrong_type_gives_no_edit(odd):
    assert not whole_file("f", odd) + whole_file(odd, "x") + unified_diff("f", odd) + apply_patch(odd)
    assert not replacements("f", [("x", odd)])


def test_claude_codes_patch_gets_its_tabs_back():
    patch = {
        "oldStart": 4,
        "oldLines": 2,
        "newStart": 4,
        "newLines": 3,
        "lines": ["     deep()", "+  a()", "+  b"],
    }
    result = {"filePath": "f", "oldString": "x", "newString": "x\n\ta()\n  b", "structuredPatch": [patch]}
    assert hunks(claude_applied(result)) == [("f", "@@ -4,2 +4,3 @@\n \t\tdeep()\n+\ta()\n+  b\n")]


def test_gemini_says_what_a_write_overwrote():
    shown = {"originalContent": "a\nb\n", "newContent": "a\n b\n", "fileDiff": ""}
    call = {"name": "write_file", "args": {"file_path": "f"}, "resultDisplay": shown}
    assert hunks(gemini_applied(call)) == [("f", " a\n-b\n+ b\n")]
    shown["originalContent"] = None
    assert gemini_applied(call)[0].is_new_file
