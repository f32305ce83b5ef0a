"""Each role, and each Runtime's way of giving an edit or a plan."""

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
        kinds = [None, 1, "<i>", "[", True]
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
