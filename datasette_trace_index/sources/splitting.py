"""Finding whole JSON objects on a line that is not one.

Two writers can join their lines, and a Runtime that was killed goes on after the line that it tore.
Braces are matched from each end of the line, so the time is linear in its length.
"""

import re
from collections.abc import Iterator

import msgspec

from .decoding import is_complete

Range = tuple[int, int]

_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[{}]', re.DOTALL)
# In reversed text, a quote is escaped if an odd number of backslashes follows it.
_REVERSED_TOKEN = re.compile(rb'"(?:[^"]++|"(?=\\(?:\\\\)*+(?!\\)))*+"?|[{}]')
_SPACE = re.compile(rb"\s*")
_FIRST_TWO_NAMES = re.compile(rb'\s*\{\s*("[^"]*+")\s*:\s*(?:"[^"]*+"|[^,"{\[]*+)\s*,\s*("[^"]*+")')


def split_line(line: bytes) -> list[Range]:
    """The whole objects at each end of the line, and whatever lies between them."""
    leading = list(leading_values(line))
    start = leading[-1][1] if leading else 0
    if line[start:].lstrip().startswith(b","):
        return [(0, len(line))]  # a line of a document
    trailing = _trailing_values(line, start)
    end = trailing[0][0] if trailing else len(line)
    return [*leading, *([(start, end)] if line[start:end].strip() else []), *trailing]


def leading_values(line: bytes) -> Iterator[Range]:
    for start, end in _braced(line, _TOKEN, b"{"):
        if not is_complete(line[start:end]):
            return
        yield start, end


def _trailing_values(line: bytes, after: int) -> list[Range]:
    rest = line[after:]
    # A crash leaves the start of a Record, or zeros. Anything else, such as a line of a document, is no splice.
    if not rest.lstrip().startswith((b"{", b"\0")):
        return []
    found = []
    for from_end, to_end in _braced(rest[::-1], _REVERSED_TOKEN, b"}"):
        start, end = len(line) - to_end, len(line) - from_end
        if not is_complete(line[start:end]):
            break
        found.append((start, end))
    if found and _is_member(line[after : found[-1][1]], line[slice(*found[-1])]):
        found.pop()
    return found[::-1]


def _braced(text: bytes, tokens: re.Pattern[bytes], opening: bytes) -> Iterator[Range]:
    """Each balanced run of braces from the start, as long as only space lies between them."""
    depth = start = end = 0
    for token in tokens.finditer(text):
        if depth == 0:
            start = token.start()
            if token[0] != opening or not _SPACE.fullmatch(text, end, start):
                return
        if token[0] in (b"{", b"}"):
            depth += 1 if token[0] == opening else -1
        if depth == 0:
            end = token.end()
            yield start, end


def _is_member(torn: bytes, last: bytes) -> bool:
    """Whether the line was only torn just after an inner object. One that opens as the line does is a Record."""
    try:
        msgspec.json.decode(torn, type=msgspec.Raw)
    except (ValueError, RecursionError) as error:
        if "truncated" not in str(error):
            return False
    outer, inner = _FIRST_TWO_NAMES.match(torn), _FIRST_TWO_NAMES.match(last)
    return outer is not None and (inner is None or outer.groups() != inner.groups())
