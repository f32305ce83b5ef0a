"""The text of every message in the real traces, as a browser lays it out, against its Item."""

import re

from datasette_trace_index import TraceIndex
from datasette_trace_index.render.items import content
from datasette_trace_index.render.links import Links
from datasette_trace_index.render.view import View

MESSAGES = ("human.request", "human.steering", "agent.commentary", "agent.final_answer", "subagent.report")
# A link's address and a list's numbers are shown, or followed, without being text.
SHOWN = """messages => messages.map(html => {
    const box = document.createElement("div");
    box.innerHTML = html;
    for (const item of box.querySelectorAll("li[value]")) item.prepend(item.getAttribute("value"));
    for (const link of box.querySelectorAll("a")) {
        if (link.text !== link.getAttribute("href")) link.after(link.getAttribute("href"));
    }
    return box.textContent;
})"""


def letters(text):
    """Without what Markdown can stand for: its punctuation, the box of a task, and a link that is its own words."""
    text = re.sub(r"\[[xX ]\]|[☐☑]", "", re.sub(r"\[(https?://\S+?)\]\(\1\)", r"\1", text))
    return re.sub(r"""[\s*~`#<>|+=\[\]():.\\"'-]""", "", text)


def test_no_message_loses_or_gains_a_character(page, real_index):
    with TraceIndex(real_index) as traces:
        sql = f"SELECT min(item_id) AS id FROM timeline WHERE role IN {MESSAGES} AND text != '' GROUP BY role, text"
        items = [traces.item(row["id"]) for row in traces.query(sql)]
    bodies = [str(content(item.semantic, View(Links()), None)) for item in items]
    shown = page.evaluate(SHOWN, [body.partition('<p class="cut">')[0] for body in bodies])
    assert len(items) > 1000
    for item, text in zip(items, shown, strict=True):
        text = re.sub(r"<U\+([0-9A-F]{4})>", lambda found: chr(int(found[1], 16)), text)
        written = re.sub("\r\n?", "\n", item.semantic.text.value)
        written = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "␛", written)
        if item.semantic.role.startswith("human."):
            assert text == written.strip("\n"), item.item_id
        else:
            assert letters(text) == letters(written), item.item_id
