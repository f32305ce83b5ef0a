import random

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from datasette_trace_index.index.reading.sessions import find_session
from datasette_trace_index.render.markdown import session_markdown
from datasette_trace_index.render.markdown_text import as_typed, fenced, inline, prose
from tests.traces import Trace


def markdown(db, session="s1", detail="all"):
    return "\n".join(session_markdown(db, find_session(db, session), detail))


def test_each_level_of_detail(indexed):
    db = indexed(Trace().ask("fix it").say("looking").shell("make", "boom", exit_code=2).answer("**fixed**"))
    parts = "> fix it", "> looking", "```bash\nmake\n```", "exit code 2", "boom", "> **fixed**"
    shown = {
        detail: [part in markdown(db, detail=detail) for part in parts]
        for detail in ("all", "calls", "answers")
    }
    assert shown == {"all": [1, 1, 1, 1, 1, 1], "calls": [1, 1, 1, 0, 0, 1], "answers": [1, 0, 0, 0, 0, 1]}


def test_a_subagents_task_is_its_request(indexed):
    db = indexed(Trace().subagent("a1").ask("find the bug").answer("found"))
    assert "> find the bug" in markdown(db, "a1", "answers")


def test_a_cut_text_and_inherited_history_say_so(indexed):
    parent = Trace().ask("x" * 300).answer("ok")
    text = markdown(indexed(parent, parent.fork("fork").ask("on").answer("ok"), max_text_bytes=100), "fork")
    assert "Cut at 100 of 300 bytes" in text
    assert text.count("· inherited") == 2


def test_arguments_of_several_lines_are_readable(indexed):
    text = markdown(indexed(Trace().ask("go").tool("Write", {"file_path": "a.py", "content": "one\ntwo"})))
    assert '{"file_path": "a.py"}' in text and "```text\none\ntwo\n```" in text


def test_markup_inside_code_leaves_prose_formatted():
    assert prose("Use `<b>`, see [docs](https://a.example).") == "> Use `<b>`, see [docs](https://a.example)."


def test_no_text_leaves_its_place_or_acts():
    chance = random.Random(3)
    pieces = [
        "```",
        "````",
        "~~~",
        "`",
        "\n",
        "\n\n",
        "\r",
        "\t",
        "    ",
        "# h",
        "|",
        "\\",
        "\x1b[31m",
        "\0",
        "> ",
    ]
    pieces += ["<script>", "<!--", "![i](//a.example/p)", "[r]: //a.example", "![r]", "[l](javascript:x)"]
    pieces += ["<javascript:x>", "<1@a.example>"]
    reader = MarkdownIt("commonmark").enable("table")
    reader.validateLink = lambda url: True
    for _ in range(600):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 7)))
        for block in prose(text), as_typed(text), fenced(text, text), f"- Name: {inline(text)}":
            html = reader.render(f"{block}\n\n## Next")
            assert html.endswith("\n<h2>Next</h2>\n"), text
            assert not any(bad in html for bad in ("<script", "<!--", "<img", '"javascript', "\x1b")), text


def test_a_run_of_injected_texts_is_one_list(indexed):
    trace = Trace().ask("go")
    for text in "one", "two":
        memory = {"type": "nested_memory", "content": {"content": text}}
        trace.ask("").lines[-1] |= {"type": "attachment", "attachment": memory, "message": None}
    blocks = markdown(indexed(trace.answer("done"))).split("\n\n")
    (listed,) = (block for block in blocks if "Runtime" in block)
    assert [line[:11] for line in listed.split("\n")] == ["- **Runtime"] * 2


@pytest.mark.parametrize(
    "text",
    ["Delete *.log and *.tmp, compute 2*3*4", r"C:\_build\*", "edit __init__.py", "&amp; <b>", "plain"],
)
def test_a_reader_of_the_document_sees_every_character(indexed, text):
    html = MarkdownIt("commonmark").render(markdown(indexed(Trace().ask(text).answer(text))))
    assert [block.text.strip() for block in BeautifulSoup(html, "html.parser").select("blockquote, pre")] == [
        text
    ] * 2


def test_a_persons_markdown_stays_as_typed(indexed):
    assert "```text\n# One\n1. **two**\n```" in markdown(indexed(Trace().ask("# One\n1. **two**")))
