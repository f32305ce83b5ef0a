"""Markdown, terminal output, code, marks and figures."""

import random
from datetime import UTC
from zoneinfo import ZoneInfo

import pytest
from bs4 import BeautifulSoup

from datasette_trace_index.render import formats
from datasette_trace_index.render.charts import Bar, bars_over_time, ranked_bars
from datasette_trace_index.render.code import MAX_CHARACTERS, highlight
from datasette_trace_index.render.highlights import mark_words
from datasette_trace_index.render.html import tag
from datasette_trace_index.render.prose import prose
from datasette_trace_index.render.terminal import terminal


def parsed(html):
    return BeautifulSoup(html, "html.parser")


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        '<img src=x onerror="alert(1)">',
        "![](//host.invalid/p.png)",
        "![logo](https://host.invalid/p.png)",
        "[go](javascript:alert(1))",
        "[go](data:text/html,x)",
        "[go](//host.invalid/)",
        r"C:\Users\me\.config\_build\[id]\\share",
        "edit __init__.py and __main__.py",
        "&lt; stays &amp;",
        "[1]: https://example.org/note",
        "Delete *.log and *.tmp, compute 2*3*4",
        "2**8 + 2**9 in src/*.py, lib/*.py and **/tests/**",
        "_private and class_",
        "call handlers[name](event)",
    ],
)
def test_markdown_leaves_these_as_they_were_written(text):
    page = parsed(prose(text))
    assert (page.text.strip(), {element.name for element in page.find_all()}) == (text, {"div", "p"})


def test_only_web_addresses_become_links():
    page = parsed(prose("[docs](https://example.org/a) and [app.py](/home/dev/app.py:12)"))
    assert [link["href"] for link in page.select("a")] == ["https://example.org/a"]
    assert page.text.strip() == "docs and app.py (/home/dev/app.py:12)"


def test_emphasis_round_whole_words_is_emphasis():
    page = parsed(prose("*One*, **two:** (**`three`**) and **注意**。 ***Five***."))
    assert [each.text for each in page.select("em, strong")] == [
        "One",
        "two:",
        "three",
        "注意",
        "Five",
        "Five",
    ]


def test_a_table_keeps_a_pipe_in_code_and_a_cell_too_many():
    head = "| a | b |\n|---|---|\n"
    assert [cell.text for cell in parsed(prose(head + "| `x || y` | z |")).select("td")] == ["x || y", "z"]
    assert parsed(prose(head + "| 1 | 2 | 3 |")).text == head + "| 1 | 2 | 3 |"


def test_a_list_keeps_its_own_numbers():
    assert [item["value"] for item in parsed(prose("1. a\n1. b\n7. c")).select("li")] == ["1", "1", "7"]


def test_a_control_character_in_a_message_is_spelt_out():
    assert parsed(prose("a\x1bb\x07")).text.strip() == "a<U+001B>b<U+0007>"


def test_markdown_has_tables_tasks_and_highlighted_code():
    page = parsed(prose("# Plan\n\n- [x] one\n- [ ] two\n\n|a|b|\n|--:|:-:|\n|1|2|\n\n```py\nreturn 1\n```"))
    assert [task.text for task in page.select("li")] == ["☑ one", "☐ two"]
    assert [cell.text for cell in page.select("td")] == ["1", "2"]
    assert page.select_one("pre .t-keyword").text == "return"
    assert not page.select("[style], h1")


def test_a_sparse_table_does_not_swell_the_page():
    text = "|a" * 500 + "|\n" + "|-" * 500 + "|\n" + "x\n" * 100
    assert len(prose(text)) < 2 * len(text)


def test_random_markdown_makes_only_harmless_elements():
    pieces = [
        *"[]()!<>*_`\\\"'|-#:/ \n",
        "```",
        "http://a.invalid",
        "javascript:",
        "a",
        "- [ ] ",
        "\n\n",
        "\x1b[",
    ]
    chooser = random.Random(5)
    for _ in range(1500):
        page = parsed(prose("".join(chooser.choices(pieces, k=25))))
        assert not page.select("script, img, [style]")
        assert all(link["href"].startswith("http://") for link in page.select("a"))


@pytest.mark.parametrize(
    ("output", "html"),
    [
        ("\x1b[1;31merror\x1b[0m: <b>", '<span class="a-bold a-red">error</span>: &lt;b&gt;'),
        ("\x1b[38;2;10;200;10mok\x1b[39m.", '<span class="a-green">ok</span>.'),
        ("\x1b[38;5;196mhot\x1b[m", '<span class="a-red">hot</span>'),
        ("\x1b[48;5;1mplain", "plain"),
        ("\x1b]0;a title\x07\x1b[2Jtext\x08", "text"),
        ("10%\r50%\r100%\r\ndone\r\n", "100%\ndone\n"),
        ("safe\u202egnp.exe", "safe&lt;U+202E&gt;gnp.exe"),
    ],
)
def test_terminal_escapes_are_styled_or_dropped(output, html):
    assert terminal(output) == html


def test_endless_colour_changes_do_not_swell_the_page():
    html = terminal("\x1b[31ma\x1b[32mb" * 50_000)
    assert len(html) < 250_000
    assert parsed(html).text == "ab" * 50_000


@pytest.mark.parametrize("code", ["x = 1\n" * MAX_CHARACTERS, "x = " + "1 + " * 1000])
def test_long_code_is_not_given_to_a_lexer(code):
    assert highlight(code, "python") == code


def test_a_mark_runs_through_highlighted_code_and_spares_the_markup():
    html = tag("pre", "span", highlight('echo "a & b" && span --no-verify', "bash"))
    page = parsed(mark_words(html, 'b" span --no-verify amp'))
    assert "".join(mark.text for mark in page.select("mark")) == 'b"span--no-verify'
    assert page.text == parsed(html).text
    assert "".join(mark.text for mark in parsed(mark_words(html, '"echo a"')).select("mark")) == 'echo "a'


@pytest.mark.parametrize(
    ("shown", "words"),
    [
        (formats.count(999_600), "1.0M"),
        (formats.count(12_345), "12k"),
        (formats.size(65_536), "66 kB"),
        (formats.cost(0.001), "<$0.01"),
        (formats.cost(None), "–"),
        (formats.duration(59_700), "1 min"),
        (formats.duration(3_720_000), "1 h 2 min"),
        (formats.relative_path("/a/app2/x", "/a/app"), "/a/app2/x"),
        (formats.relative_path("D:\\app\\src\\x", "D:\\app"), "src\\x"),
        (formats.gist("<user_note>**Fix** `it`</user_note>", 20), "Fix it"),
        (parsed(formats.moment(0, ZoneInfo("America/Los_Angeles"))).text, "31 Dec 1969, 16:00"),
        (formats.moment(2**53, UTC), ""),
    ],
)
def test_figures(shown, words):
    assert shown == words


def test_charts_are_to_scale_and_say_their_values():
    bars = [Bar("Mon", 10, "/mon"), Bar("Tue", 0), Bar("<Wed>", 5, parts=(4, 1))]
    chart = parsed(bars_over_time("Calls", bars))
    assert [column["aria-label"] for column in chart.select("svg > *")] == ["Mon: 10", "<Wed>: 5"]
    assert [rect["height"] for rect in chart.select("[class^=series]")] == ["100.0%", "40.0%", "10.0%"]
    assert [rect["width"] for rect in parsed(ranked_bars("Calls", bars)).select("rect")] == [
        "100.00%",
        "0.00%",
        "50.00%",
    ]
