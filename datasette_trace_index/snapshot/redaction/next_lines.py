"""A value that does not follow its name directly: YAML's indented scalars, and code that a formatter wrapped."""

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
_LONGEST_KEY_LINE = 200
_MOST_LINES = 100


def values_below(view: bytes, text: bytes, name_end: int, operator_end: int) -> Iterator[Value]:
    """Nothing unless the line ends after the operator, or with the mark of a block."""
    if not (line_break := _BREAK.match(view, operator_end)):
        return
    is_yaml = b"=" not in view[name_end:operator_end]
    key = _KEY_ALONE.search(view[max(name_end - _LONGEST_KEY_LINE, 0) : name_end])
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


def _block(view: bytes, text: bytes, start: int, indent: int) -> Iterator[Value]:
    """Each line is a value, as a long secret is wrapped."""
    for _ in range(_MOST_LINES):
        line = _LINE.match(view, start)
        if not line or len(line[1]) <= indent:
            return
        word = value_at(view, text, line.end(1))
        is_one_word = LINE_END.match(word.after)
        yield Value(word.start, word.text) if is_one_word else Value(line.end(1), line[2].rstrip())
        if not (blanks := _BLANKS.match(view, line.end())):
            return
        start = blanks.end()
