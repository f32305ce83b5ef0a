"""Markdown that cannot act: no raw HTML, no images, and links only to the web."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from .code import highlight
from .html import tag
from .terminal import visible

MAX_CHARACTERS = 70_000
_WEB = re.compile(r"https?://", re.IGNORECASE)
_FILE = re.compile(r"file:|[a-z]:(?:/|%5C)|(?!//)[^:]*(?::\d+){0,2}$", re.IGNORECASE)
# Markdown would eat the backslashes of C:\app\_build and the underscores of __init__.py.
_LITERAL = re.compile(r"\\[_\[\]]?|_{2,}")
_TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


def prose(text: str) -> Markup:
    return plain(text) if len(text) > MAX_CHARACTERS else _rendered(text)


# Markdown is half the time of a transcript, which each step to a match or a failure draws again.
@lru_cache(maxsize=256)
def _rendered(text: str) -> Markup:
    html = _markdown().render(visible(text))
    # A wide table with short rows is filled up with empty cells, and can grow a hundredfold.
    return tag("div", "prose", Markup(html)) if len(html) < 10 * len(text) + 1000 else plain(text)


def plain(text: str) -> Markup:
    return tag("div", "plain", visible(text))


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_WEB.match(url) or _FILE.match(url))


@cache
def _markdown() -> MarkdownIt:
    parser = _Markdown("js-default", {"breaks": True}).disable(["entity", "reference"])
    parser.inline.ruler.at("escape", _literal)
    for rule in (_link_open, _link_close, _image, _fence, _heading_open, _heading_close, _list_item_open):
        parser.add_render_rule(rule.__name__[1:], rule)
    for cell in ("th_open", "td_open"):
        parser.add_render_rule(cell, _bare)
    return parser


def _literal(state: StateInline, silent: bool) -> bool:
    found = _LITERAL.match(state.src, state.pos, state.posMax)
    if found:
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return bool(found)


def _link_open(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """Agents link to files, which a page cannot open: the path shows on hover."""
    href = str(tokens[at].attrs["href"])
    if _WEB.match(href):
        env.setdefault("closers", []).append("</a>")
        return f'<a href="{escape(href)}" rel="noopener noreferrer nofollow">'
    env.setdefault("closers", []).append("</span>")
    return f'<span class="file-link" title="{escape(_markdown().normalizeLinkText(href))}">'


def _link_close(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    return str(env["closers"].pop())


def _image(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    return str(escape(f"![{tokens[at].content}]({tokens[at].attrs['src']})"))


def _fence(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    language = "".join(tokens[at].info.split()[:1])
    return str(tag("pre", None, highlight(tokens[at].content.rstrip("\n"), language)))


def _heading_open(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """A message's headings stay out of the page's own outline."""
    return f'<p class="heading {tokens[at].tag}">'


def _heading_close(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    return "</p>"


def _list_item_open(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    words = tokens[at + 2].children if tokens[at + 1].type == "paragraph_open" else None
    if words and words[0].type == "text" and (box := _TASKS.get(words[0].content[:4])):
        words[0].content = box + words[0].content[4:]
        return '<li class="task">'
    return "<li>"


def _bare(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """Alignment would be a style attribute, which the page's policy forbids."""
    return f"<{tokens[at].tag}>"
