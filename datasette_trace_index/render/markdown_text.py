"""Trace text inside Markdown, where it can neither leave its place, act as HTML nor load anything."""

import re
from functools import cache
from typing import TYPE_CHECKING

from ..index.storage.search_text import TERMINAL_ESCAPE
from ..model.text import CONTROLS

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_CONTROL = re.compile(f"[{CONTROLS}]")
_PUNCTUATION = re.compile(r"[\\`*\[\]<>&#|~$]|(?<![^\W_])_|_(?![^\W_])")
_BACKTICKS = re.compile("`+")
# What HTML, an image, a link and a link's definition cannot do without.
_MAY_ACT = re.compile(r"<[A-Za-z/!?]|\][(:\[]")
_PASSIVE_LINK = re.compile(r"https?:|[^:]*(?:[/#?]|:\d|$)")


def plain(text: str) -> str:
    """Without colours, and with LF the only line ending."""
    return _CONTROL.sub("\ufffd", TERMINAL_ESCAPE.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def inline(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(plain(text).split()))


def fenced(text: str, language: str = "text") -> str:
    text = plain(text).rstrip("\n")
    fence = "`" * max(3, max(map(len, _BACKTICKS.findall(text)), default=0) + 1)
    return f"{fence}{language if language.isalnum() else 'text'}\n{text}\n{fence}"


def prose(text: str) -> str:
    """As a quotation, which ends whatever the text leaves open; fenced if it would do more than format."""
    quoted = "\n".join(f"> {line}" if line else ">" for line in plain(text).strip("\n").split("\n"))
    return fenced(text) if _MAY_ACT.search(quoted) and _acts(quoted) else quoted


def _acts(markdown: str) -> bool:
    definitions: dict[str, object] = {}
    blocks = _parser().parse(markdown, definitions)
    return bool(definitions) or any(
        token.type in ("html_block", "html_inline", "image")
        or not _PASSIVE_LINK.match(str(token.attrGet("href") or ""))
        for block in blocks
        for token in (block, *(block.children or ()))
    )


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Credulous(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            """Other readers follow the links that this one would refuse."""
            return True

    return Credulous("commonmark").enable("table")
