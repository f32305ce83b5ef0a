import pytest
from bs4 import BeautifulSoup

from datasette_trace_index.adapters import apply_patch, new_file, replacements, unified_diff, whole_file
from datasette_trace_index.render.diffs import diffs
from datasette_trace_index.render.links import Links
from datasette_trace_index.render.view import View


def shown(edits):
    return BeautifulSoup(diffs(edits, View(Links(), root="/w"))[0], "html.parser")


def replaced(old, new):
    return shown(replacements("/w/a.py", [(old, new)]))


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("keep\n<old>", "keep\n<new>", [("span", "keep"), ("del", "<old>"), ("ins", "<new>")]),
        ("\x1b[0m", "\x9b0m", [("del", "␛[0m"), ("ins", "U+009B0m")]),
        ("a\u200b", "a", [("del", "aU+200B"), ("ins", "a")]),
        ("a\r\n", "a\n", [("del", "a␍"), ("ins", "a")]),
        ("a\r\n", "b\r\n", [("del", "a"), ("ins", "b")]),
        ("a\n", "a", [("del", "a"), ("ins", "a"), ("span", "No newline at end of file")]),
    ],
)
def test_a_diff_shows_the_change_that_was_made(old, new, lines):
    assert [(line.name, line.text.strip()) for line in replaced(old, new).select(".diff > *")] == lines


def test_a_caption_says_what_became_of_the_file():
    edits = apply_patch(
        "*** Add File: n\n+x\r\n*** Delete File: d\n*** Update File: u\n*** Move to: v\n-a\n+b"
    )
    captions = [caption.get_text(" ", strip=True) for caption in shown(edits).select(".caption")]
    assert captions == [
        "n whole file, which may have replaced another, CRLF 1 written",
        "d deleted",
        "v moved from u +1 −1",
    ]


@pytest.mark.parametrize(
    ("edits", "caption", "lines"),
    [
        (whole_file("f", "a\n"), "f whole file, which may have replaced another 1 written", ["span"]),
        (whole_file("f", ""), "f whole file, which may have replaced another", []),
        (new_file("f", "a\n"), "f new file +1", ["ins"]),
        (unified_diff("f", "@@ -1 +1,2 @@\n a\n+b", "write"), "f written whole +1", ["span", "span", "ins"]),
    ],
)
def test_a_written_line_is_an_addition_only_if_the_trace_tells(edits, caption, lines):
    page = shown(edits)
    assert page.select_one(".caption").get_text(" ", strip=True) == caption
    assert [line.name for line in page.select(".diff > *")] == lines


def test_the_changed_part_of_a_line_stands_out():
    page = replaced("retries = limit + 1", "retries = limit + 20")
    assert [part.text for part in page.select(".diff b")] == ["1", "20"]
