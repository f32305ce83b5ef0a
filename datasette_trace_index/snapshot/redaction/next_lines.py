"""Values that do not follow their name directly: YAML's indented scalars, code that a formatter wrapped,
and the members of a list or a mapping."""

import re
from collections.abc import Iterator

from .rules import QUOTE
from .values import LINE_END, Value, value_at

# What `cat -n`, `grep -n` or a diff puts before a line, and then its indentation or a list's dash.
_MARGIN = rb"(?: *\d+(?: ?\t|\xe2\x86\x92|[:|-])|[\w./-]+[:-]\d+[:-])?[+-]?[ \t]*(?:- +)?"
_KEY_ALONE = re.compile(rb"(?:^|[\n\"'\x02])(%b)(?:\\*%b)?[\w.-]+\Z" % (_MARGIN, QUOTE))
_BREAK = re.compile(rb"(?:([|>])[\d+-]{0,2}|[(\\]*)[ \t]*(?:#[^\n]{0,200})?\s{0,2}?\n")
_LINE = re.compile(rb"(%b)([^\r\n\x02]{0,400})" % _MARGIN)
_BLANKS = re.compile(rb"[ \r]*\n")
_BRACKET = re.compile(rb"(?:\[\]string)?[\[({]")
_BEFORE_MEMBER = re.compile(rb"(?:[ \t\r,]++|#[^\n]{0,200}|\n%b)*+" % _MARGIN)
_MEMBER_KEY = re.compile(
    rb"\\*%b?[\w.@-]{1,80}\\*%b?[ \t]*(?:=>|=[ \t]|:(?=[ \t\\\"'\x02]))[ \t]*" % (QUOTE, QUOTE)
)
_MEMBER_END = re.compile(rb"[ \t]*[,\])}#\r\n]")
_CLOSING_QUOTE = re.compile(rb"\\*%b" % QUOTE)
_LONGEST_KEY_LINE = 200
_MOST_LINES = 100
_MOST_MEMBERS = 1000


def values_below(view: bytes, text: bytes, name_end: int, operator_end: int) -> Iterator[Value]:
    """Nothing unless the line ends after the operator, or with the mark of a block."""
    if not (line_break := _BREAK.match(view, operator_end)):
        return
    is_yaml = b"=" not in view[name_end:operator_end]
    key = _key_alone(view, name_end)
    if is_yaml and not key:
        return  # such as `if not password:`
    indent = len(key[1]) if key and is_yaml else 0
    if line_break[1]:
        yield from _block(view, text, line_break.end(), indent)
    elif (line := _LINE.match(view, line_break.end())) and len(line[1]) > indent:
        value = value_at(view, text, line.end(1))
        is_key = value.after[:1] == b":"
        if not is_key and (value.is_quoted or (is_yaml and LINE_END.match(value.after))):
            yield value


def _lines_below(view: bytes, start: int, indent: int, most: int) -> Iterator[re.Match[bytes]]:
    """For as long as they are indented further."""
    for _ in range(most):
        line = _LINE.match(view, start)
        if not line or len(line[1]) <= indent:
            return
        yield line
        if not (blanks := _BLANKS.match(view, line.end())):
            return
        start = blanks.end()


def _block(view: bytes, text: bytes, start: int, indent: int) -> Iterator[Value]:
    """Each line is a value, as a long secret is wrapped."""
    for line in _lines_below(view, start, indent, _MOST_LINES):
        word = value_at(view, text, line.end(1))
        is_one_word = LINE_END.match(word.after)
        yield Value(word.start, word.text) if is_one_word else Value(line.end(1), line[2].rstrip())


def members(view: bytes, text: bytes, name_end: int, operator_end: int) -> Iterator[tuple[Value, bool]]:
    """Those in brackets after the operator, or on the lines indented below it; and whether each has a key."""
    if bracket := _BRACKET.match(view, operator_end):
        yield from _in_brackets(view, text, bracket.end())
    elif (line_break := _BREAK.match(view, operator_end)) and (key := _key_alone(view, name_end)):
        yield from _indented(view, text, line_break.end(), len(key[1]))


def _key_alone(view: bytes, name_end: int) -> re.Match[bytes] | None:
    return _KEY_ALONE.search(view[max(name_end - _LONGEST_KEY_LINE, 0) : name_end])


def _member(view: bytes, text: bytes, start: int) -> tuple[Value, bool]:
    key = _MEMBER_KEY.match(view, start)
    return value_at(view, text, key.end() if key else start), key is not None


def _in_brackets(view: bytes, text: bytes, start: int) -> Iterator[tuple[Value, bool]]:
    for _ in range(_MOST_MEMBERS):
        gap = _BEFORE_MEMBER.match(view, start)
        if not gap or view[gap.end() : gap.end() + 1] in b"[](){}":
            return
        value, has_key = _member(view, text, gap.end())
        if not value.is_quoted:
            value = value._replace(text=value.text.partition(b",")[0])
        start = value.start + len(value.text)
        if value.is_quoted and (quote := _CLOSING_QUOTE.match(view, start)):
            start = quote.end()
        if not _MEMBER_END.match(view, start):
            return  # an expression
        yield value._replace(after=b"\n"), has_key


def _indented(view: bytes, text: bytes, start: int, indent: int) -> Iterator[tuple[Value, bool]]:
    for line in _lines_below(view, start, indent, _MOST_MEMBERS):
        value, has_key = _member(view, text, line.end(1))
        if LINE_END.match(value.after):
            yield value, has_key
