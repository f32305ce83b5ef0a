"""Messages as HTML that cannot act: no raw HTML, no images, and links only to the web."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import OptionsDict
from markupsafe import Markup, escape

from .code import highlight
from .dialect import WEB, parse
from .html import tag
from .markdown_text import spelt

MAX_CHARACTERS = 70_000
_TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_MARKERS = {"+": "plus", "-": "minus", ")": "bracket"}
_OPTIONS = OptionsDict({"breaks": True, "xhtmlOut": False})  # type: ignore[typeddict-item]


def prose(text: str) -> Markup:
    """An agent's words, as Markdown."""
    return as_typed(text) if len(text) > MAX_CHARACTERS else _rendered(text)


def as_typed(text: str) -> Markup:
    return tag("div", "plain", spelt(text).strip("\n"))


# Markdown is half the time of a transcript, which each step to a match or a failure draws again.
@lru_cache(maxsize=256)
def _rendered(text: str) -> Markup:
    if (tokens := parse(spelt(text))) is None:
        return as_typed(text)
    html = _Renderer().render(tokens, _OPTIONS, {})
    # A wide table with short rows is filled up with empty cells, and can grow a hundredfold.
    return tag("div", "prose", Markup(html)) if len(html) < 10 * len(text) + 1000 else as_typed(text)


class _Renderer(RendererHTML):
    """Each method renders the tokens of its name."""

    def link_open(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        """Agents link to files, which a page cannot open, so the path follows the words."""
        href, title = str(tokens[at].attrs["href"]), str(tokens[at].attrs.get("title", ""))
        is_web = WEB.match(href)
        aside = title if is_web else f"{href} {title}".strip()
        after = str(tag("span", "link-aside", f" ({aside})")) if aside else ""
        env.setdefault("closers", []).append(("</a>" if is_web else "</span>") + after)
        if is_web:
            return f'<a href="{escape(href)}" rel="noopener noreferrer nofollow">'
        return '<span class="file-link">'

    def link_close(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        return str(env["closers"].pop())

    def fence(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        info = tokens[at].info.strip()
        code = highlight(tokens[at].content.rstrip("\n"), "".join(info.split()[:1]))
        return str(tag("pre", None, tag("span", "language", info) if info else None, code))

    def heading_open(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        """A message's headings stay out of the page's own outline."""
        return f'<p class="heading {tokens[at].tag}">'

    def heading_close(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        return "</p>"

    def list_item_open(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        """With its own number and marker: a browser would count afresh, and + and - may be a diff's."""
        kind = _MARKERS.get(tokens[at].markup)
        words = tokens[at + 2].children if tokens[at + 1].type == "paragraph_open" else None
        if words and words[0].type == "text" and (box := _TASKS.get(words[0].content[:4])):
            words[0].content = box + words[0].content[4:]
            kind = kind if tokens[at].info else "task"
        return str(tag("li", kind, value=tokens[at].info or None)).removesuffix("</li>")

    def th_open(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        """Alignment would be a style attribute, which the page's policy forbids."""
        return f"<{tokens[at].tag}>"

    td_open = th_open
