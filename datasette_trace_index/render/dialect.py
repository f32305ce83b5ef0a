"""The Markdown in which agents' words are read. Whatever could as well be code or a path stays as written."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

WEB = re.compile(r"https?://", re.IGNORECASE)
# With a slash or an ending, so that handlers[name](event) is no link.
_FILE = re.compile(r"file:|[a-z]:[/\\]|(?!//)(?=.*(?:/|\.\w+(?::|$)))[^:]*(?::\d+){0,2}$", re.IGNORECASE)
# Standard Markdown would eat the backslashes of C:\app\_build and the underscores of __init__.py.
_LITERAL = re.compile(r"\\[\[\]*]?|_+|!\[")
# Stars are emphasis only round whole words: not in 2*3*4, 2**8 or src/*.py.
_OPENS = re.compile(r"(?<![A-Za-z0-9/.*)\]])(?:\*(?![./*])|\*{2,3}(?![/*]))")
_CLOSES = re.compile(r"(?:(?<![/*])\*|(?<!\*)\*{2,3})(?![A-Za-z0-9/*]|\.[A-Za-z0-9])")
_ROW = re.compile(r"^[ >]*\|.*", re.MULTILINE)
_CODE = re.compile(r"`[^`]+`")
# Stands in for a pipe in code, at which a table would end the cell. Unicode keeps it for such inner use.
_PIPE = "\ufdd0"
_WITHOUT_MARKUP = str.maketrans("", "", " \t\n\r*~`#>|-+=[]()<:.\\\"'")


def parse(text: str) -> list[Token] | None:
    """None where Markdown would lose some of the text, as it does the cells past a table's last column."""
    if _PIPE in text:
        return None
    guarded = _ROW.sub(lambda row: _CODE.sub(lambda code: code[0].replace("|", _PIPE), row[0]), text)
    tokens = _parser().parse(guarded)
    for token in walk(tokens):
        token.content = token.content.replace(_PIPE, "|")
    return tokens if _substance("".join(written(tokens))) == _substance(text) else None


def walk(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield from token.children or [] if token.type == "inline" else [token]


def written(tokens: Sequence[Token]) -> Iterator[str]:
    """What a reader is given of the text: its words, its lists' numbers and its links' targets."""
    for token in walk(tokens):
        if token.info != "auto":
            yield from (
                token.info,
                token.content,
                *(str(token.attrs.get(name, "")) for name in ("href", "title")),
            )


def _substance(text: str) -> int:
    return len(text.translate(_WITHOUT_MARKUP))


class _Dialect(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(WEB.match(url) or _FILE.match(url))

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


@cache
def _parser() -> MarkdownIt:
    parser = _Dialect("js-default").disable(["entity", "reference", "image"])
    parser.inline.ruler.at("escape", _literal)
    parser.inline.ruler.at("emphasis", _emphasis)
    return parser


def _literal(state: StateInline, silent: bool) -> bool:
    found = _LITERAL.match(state.src, state.pos, state.posMax)
    if found:
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return bool(found)


def _emphasis(state: StateInline, silent: bool) -> bool:
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    for star in state.delimiters[known:]:
        star.open = star.open and bool(_OPENS.match(state.src, start))
        star.close = star.close and bool(_CLOSES.match(state.src, start))
    return True
