"""Each role, and each Runtime's way of giving an edit or a plan."""

import json
import random

import pytest
from bs4 import BeautifulSoup

from datasette_trace_index.model.semantic import SHAPES, TEXT_MEMBER, Semantic, validate_value
from datasette_trace_index.model.text import bound_text
from datasette_trace_index.render.calls import Call
from datasette_trace_index.render.items import TITLES, content, render_cell
from datasette_trace_index.render.links import Links
from datasette_trace_index.render.view import View

VIEW = View(Links(), root="/w/app")
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n keep\n-old\n+new\n*** End Patch"
CHUNK = {"TargetContent": "keep\nold", "ReplacementContent": "keep\nnew"}


def semantic(role, **members):
    if "has_images" in SHAPES[role].__struct_fields__:
        members["has_images"] = False
    return Semantic(role, validate_value(role, members), "structural")


def call(arguments, action=None, name="tool"):
    files = [{"path": "/w/app/a.py", "action": action}] if action else None
    return semantic("agent.tool_call", tool_name=name, arguments=arguments, files=files)


def shell(command, **members):
    fragment = {
        "text": bound_text(command, 999),
        "language": "bash",
        "completeness": "complete",
        "statements": [],
    }
    return semantic("agent.tool_call.shell", shell_fragments=[fragment], **members)


def shown(fact, view=VIEW):
    return BeautifulSoup(content(fact, view, 1), "html.parser")


def diff_lines(page):
    return [(line.name, line.text.strip()) for line in page.select(".diff > *")]


@pytest.mark.parametrize("role", SHAPES)
def test_every_role_shows_its_words_as_text(role):
    words = "<i>needle</i>"
    members = {"representation": "full"} if role == "agent.reasoning" else {}
    if role in TEXT_MEMBER:
        fact = semantic(role, **members, **{TEXT_MEMBER[role]: bound_text(words, 99)})
    else:
        fact = shell(words) if role.endswith("shell") else call({"query": words})
    cell = BeautifulSoup(render_cell(fact, Links()), "html.parser")
    assert role in TITLES
    assert (role in cell.text, words in cell.text, cell.select("i")) == (True, True, [])


@pytest.mark.parametrize(
    "fact",
    [
        pytest.param(
            call({"old_string": "keep\nold", "new_string": "keep\nnew"}, "edit"), id="claude, gemini"
        ),
        pytest.param(
            call({"edits": [{"old_string": "keep\nold", "new_string": "keep\nnew"}]}, "edit"), id="MultiEdit"
        ),
        pytest.param(call({"old_str": "keep\nold", "new_str": "keep\nnew"}, "edit"), id="copilot"),
        pytest.param(call({"oldText": "keep\nold", "newText": "keep\nnew"}, "edit"), id="pi"),
        pytest.param(
            call({"edits": [{"oldText": "keep\nold", "newText": "keep\nnew"}]}, "edit"), id="pi, later"
        ),
        pytest.param(call(CHUNK, "edit"), id="antigravity"),
        pytest.param(call({"ReplacementChunks": json.dumps([CHUNK])}, "edit"), id="antigravity, several"),
        pytest.param(call(PATCH, "edit"), id="codex"),
        pytest.param(call({"input": PATCH}, "edit"), id="codex, as a function"),
        pytest.param(
            call({"changes": {"a.py": {"unified_diff": " keep\n-old\n+new"}}}, "edit"), id="codex event"
        ),
        pytest.param(
            shell(f"apply_patch <<'E'\n{PATCH}\nE", files=[{"path": "a.py", "action": "edit"}]), id="heredoc"
        ),
    ],
)
def test_an_edit_is_a_diff(fact):
    page = shown(fact)
    assert diff_lines(page) == [("span", "keep"), ("del", "old"), ("ins", "new")]
    assert page.select_one(".caption").text == "a.py+1 −1"


@pytest.mark.parametrize("name", ["content", "file_text", "CodeContent"])
def test_a_written_file_is_all_added(name):
    assert diff_lines(shown(call({name: "a\nb\n"}, "write"))) == [("ins", "a"), ("ins", "b")]


def test_a_patch_names_each_file_and_what_became_of_it():
    patch = "*** Begin Patch\n*** Add File: n\n+x\n*** Delete File: d\n*** Update File: u\n*** Move to: v\n*** End Patch"
    captions = shown(call(patch, "edit")).select(".caption")
    assert [caption.get_text(" ", strip=True) for caption in captions] == [
        "n new +1",
        "d deleted",
        "u moved to v",
    ]


def test_a_diff_leads_from_the_old_text_to_the_new():
    chooser = random.Random(3)
    for size in (*range(1, 60), 400):
        old, new = (["top", *chooser.choices("abc", k=size), "end"] for _ in "12")
        old[0] = old[-1] = "was"
        lines = diff_lines(shown(call({"old_str": "\n".join(old), "new_str": "\n".join(new)}, "edit")))
        assert [text for kind, text in lines if kind != "ins"] == old
        assert [text for kind, text in lines if kind != "del"] == new


def test_the_changed_part_of_a_line_stands_out():
    page = shown(call({"old_str": "retries = limit + 1", "new_str": "retries = limit + 20"}, "edit"))
    assert [part.text for part in page.select(".diff b")] == ["1", "20"]


@pytest.mark.parametrize(
    ("name", "member"), [("todos", "content"), ("todos", "description"), ("plan", "step")]
)
def test_a_plan_is_a_list(name, member):
    fact = call({name: [{member: "one", "status": "completed"}, {member: "two", "status": "in_progress"}]})
    assert [line.text for line in shown(fact).select(".todos li")] == ["✓one", "▸two"]
    assert Call(fact.value, VIEW).subject() == "1 of 2 done · two"


@pytest.mark.parametrize(
    ("fact", "root", "line"),
    [
        (
            shell("cd /w/app && cat /w/app/src/a.py /w/app2/b /x/w/app/c"),
            "/w/app",
            "cat src/a.py /w/app2/b /x/w/app/c",
        ),
        (shell("cd /w/other && make"), "/w/app", "cd /w/other && make"),
        (shell("cd /d/app && type D:\\app\\a.txt"), "D:\\app", "type a.txt"),
        (call({"file_path": "/w/app/a.py"}, "read"), "/w/app", "a.py"),
        (call({"pattern": "TODO", "path": "/w/app/src"}), "/w/app", "TODO in src"),
        (call({"questions": [{"question": "Which one?"}]}), None, "Which one?"),
        (call({"taskId": "1", "status": "done"}), None, "taskId: 1, status: done"),
    ],
)
def test_a_call_is_told_in_one_line(fact, root, line):
    assert Call(fact.value, View(Links(), root=root)).subject() == line


def test_arguments_of_any_shape_can_be_shown():
    chooser = random.Random(8)
    names = [
        "edits",
        "todos",
        "plan",
        "changes",
        "old_str",
        "new_str",
        "content",
        "command",
        "input",
        "path",
        "pattern",
        "status",
    ]

    def value(depth):
        kinds = [None, 1, "<i>", PATCH, "[", True]
        if depth and chooser.random() < 0.7:
            members = {name: value(depth - 1) for name in chooser.sample(names, chooser.randrange(4))}
            return members if chooser.random() < 0.6 else list(members.values())
        return chooser.choice(kinds)

    for _ in range(2000):
        fact = call(value(3), chooser.choice([None, "edit"]))
        assert isinstance(Call(fact.value, VIEW).subject(), str)
        assert "<i>" not in content(fact, VIEW, 1)


def test_a_cut_text_says_so_and_a_cell_is_bounded():
    assert "first 10 bytes of 5.0 kB" in shown(semantic("tool.output", text=bound_text("x" * 5000, 10))).text
    for fact in (
        semantic("human.request", text=bound_text("word " * 9000, 65536)),
        call({"content": "\n" * 30_000}, "write"),
        call({"rows": list(range(9000))}),
    ):
        cell = render_cell(fact, Links())
        assert len(cell) < 6000
        assert "and more" in cell
