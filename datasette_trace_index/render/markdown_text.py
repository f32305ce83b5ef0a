"""Trace text inside Markdown, where it can neither leave its place, act as HTML nor load anything."""

import re
from functools import cache
from typing import TYPE_CHECKING

from ..index.storage.search_text import TERMINAL_ESCAPE
from ..model.text import CONTROLS

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_STYLING = re.compile(r"\x1b(?:\[[0-9;]*[A-Za-z]|\][0-9]+;[^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROL = re.compile(f"[{CONTROLS}]")
_PUNCTUATION = re.compile(r"[\\`*\[\]<>&#|~$]|(?<![^\W_])_|_(?![^\W_])")
_BACKTICKS = re.compile("`+")
# Some reader of Markdown makes something of each: GitHub takes $ for mathematics and ~ for striking out.
_MAY_BE_MARKUP = re.compile(r"[\\`*_\[<&|~$\t]|^(?:[ #>=+-]|\d+[.)])|  |.\n.|\n{3}", re.MULTILINE)
_PASSIVE_LINK = re.compile(r"https?:|[^:]*(?:[/#?]|:\d|$)")


def spelt(text: str) -> str:
    """With LF the only line ending, and each character that would act, or not be seen, spelt out.

    A pasted colour code or window title is one sign, as its digits would run into the words.
    """
    text = _STYLING.sub("␛", text).replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROL.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def plain(text: str) -> str:
    """A program's output, without its colours."""
    return spelt(TERMINAL_ESCAPE.sub("", text))


def inline(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(plain(text).split()))


def fenced(text: str, language: str = "text") -> str:
    text = spelt(text).rstrip("\n")
    fence = "`" * max(3, max(map(len, _BACKTICKS.findall(text)), default=0) + 1)
    return f"{fence}{language if language.isalnum() else 'text'}\n{text}\n{fence}"


def as_typed(text: str) -> str:
    """A person's words: a quotation if Markdown would leave them alone, and otherwise fenced."""
    return fenced(text) if _MAY_BE_MARKUP.search(spelt(text).strip("\n")) else _quoted(text)


def prose(text: str) -> str:
    """An agent's words as a quotation, which ends whatever they leave open.

    They are fenced if standard Markdown would do more than format them, or show other characters than our pages.
    """
    from .dialect import parse, written

    quoted, definitions = _quoted(text), dict[str, object]()
    ours, standard = parse(quoted), _parser().parse(quoted, definitions)
    is_faithful = ours is not None and "".join(written(ours)) == "".join(written(standard))
    return quoted if is_faithful and not definitions and not _acts(standard) else fenced(text)


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in spelt(text).strip("\n").split("\n"))


def _acts(blocks: list["Token"]) -> bool:
    return any(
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

    return Credulous("commonmark").enable(["table", "strikethrough"])
