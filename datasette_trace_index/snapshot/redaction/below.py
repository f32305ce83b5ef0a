"""Which values of later lines a cue speaks of: those in the block that it opens, or in its column."""

import re
from collections.abc import Iterable, Iterator

from .cues import PASSWORD, SECRET, Cue
from .lines import QUOTE, QUOTES, Line, Value, rest_of_line, value_at, whole_value
from .shapes import GRAMMAR, KEYWORDS, ODD, shape_of
from .ties import VALUE_KEY, Tie

_AT_A_VALUE_KEY = re.compile(
    rf"[\s,.{{-]*(?:(?:{QUOTE}|<)?(?:{VALUE_KEY}|string)(?:{QUOTE})? *[:=(>]|send(?:line)?[ (](?:-- )?) *"
)
_NAMES_ANOTHER = re.compile(rf"[\s{{-]*(?:{QUOTE})?(?i:name|key)\b")
_OPENS_A_BLOCK = re.compile(
    r"[^:=]{0,50}[:=]? *(?:[|>][\d+-]{0,2}|(?:\[\]string)?[\[({\\]|: *\w+\[\w+\] = \[)? *(?:#.*)?$"
)
_STATEMENT = re.compile(r"[\s\[\"]*(?:if|elif|for|while|def|class|with|except|case|func\w*|fn)\b.*[:{(]$")
_NEAR_LINES = 4


def keyed_as_a_value(line: str, strength: int, reason: str) -> Tie | None:
    """For what follows `value:`, `default =` and the like."""
    if not (key := _AT_A_VALUE_KEY.match(line)):
        return None
    read = value_at if key[0].endswith((">", "(")) else rest_of_line
    return Tie(read(line, key.end()), strength - bool(key["loose"]), reason)


class Block:
    """The lines below a cue. Those indented under it are its values, and the next few may give its `value:`."""

    def __init__(self, line: Line, cue: Cue, *, has_its_value: bool) -> None:
        is_statement = _STATEMENT.match(line.text) is not None
        self.name = line.text[cue.start : cue.end]
        self.strength = min(cue.strength, SECRET if is_statement else PASSWORD)
        self.is_open = not (has_its_value or is_statement) and bool(_OPENS_A_BLOCK.match(line.text, cue.end))
        self.is_over = False
        self._indent, self._lines, self._blanks = line.indent, 0, 0
        self._is_flush: bool | None = None  # whether its values are not indented, as in prose

    def skip(self, lines: int) -> None:
        self._lines += lines
        self.is_over |= self._lines >= _NEAR_LINES

    def ties(self, line: Line) -> Iterator[Tie]:
        if not any(map(str.isalnum, line.text)) or line.text.lstrip().startswith("```"):
            self._blanks += 1
            self.is_over = self._lines > 0 or self._blanks > _NEAR_LINES
            return
        self._lines += 1
        keyed = keyed_as_a_value(line.text, self.strength, f"the value for “{self.name}”")
        if keyed and self._lines <= _NEAR_LINES:
            yield keyed
        if self.is_open:
            yield from self._member(line)
        self.is_over = not self.is_open and (
            self._lines >= _NEAR_LINES or bool(_NAMES_ANOTHER.match(line.text))
        )

    def _member(self, line: Line) -> Iterator[Tie]:
        if self._is_flush is None:
            self._is_flush = line.indent <= self._indent
        value, has_key = whole_value(line)
        is_odd = shape_of(value.text) >= ODD
        if self._is_flush:
            self.is_open = is_odd and not has_key and GRAMMAR.isdisjoint(value.text.lower().split())
        else:
            self.is_open = line.indent > self._indent
        # `user2` under a key of its own, or on the next line of prose, is probably something else.
        is_loose = has_key or (self._is_flush and not re.search(r"\d\d| |-.*-", value.text))
        if self.is_open:
            yield Tie(
                value, self.strength - 1 - (is_loose and shape_of(value.text) <= ODD), f"below “{self.name}”"
            )


_CELLS = {
    separator: re.compile(rf"(?:^|{re.escape(separator)}) *(\"[^\"]*\"|'[^']*'|[^{separator}]*)")
    for separator in "|\t,;"
} | {"  ": re.compile(r"(\S+(?: \S+)*)")}
_COLUMNS_OF_SQL = re.compile(r"(?i)\b(?:into|copy) [^()]{1,80}\(([^()]*)\)")
_ROW_OF_SQL = re.compile(r"\(((?:'[^']*'|\(\)|[^()'])*+)\)")
_HEADING = re.compile(r"[^\W\d]{1,30}(?:[ ./-][^\W\d]{1,20}){0,2}(?: \d| ?\(\w+\))?|#?")


class Table:
    """A header with a cue in it, over rows with as many cells."""

    def __init__(self, separator: str, header: list[Value], cues: list[Cue], *, is_sql: bool = False) -> None:
        self._separator, self._header, self._is_sql = separator, header, is_sql
        self._strengths = [
            max((cue.strength for cue in cues if cell.start <= cue.start < cell.end), default=0)
            for cell in header
        ]
        self.is_over = False

    def cells(self, line: Line) -> Iterator[tuple[Value, str, int]]:
        """Each cell of a row, its heading, and the strength of the cue in that."""
        if self._is_sql:
            rows = [_cells(line.text, ",", *row.span(1)) for row in _ROW_OF_SQL.finditer(line.text)]
            rows = rows or [_cells(line.text, "\t", line.indent)]  # those of `COPY`
            self.is_over = line.text.endswith(";") or not line.text
        elif any(map(str.isalnum, line.text)):
            rows = [_cells(line.text, self._separator, line.indent)]
            self.is_over = len(rows[0]) < 2
        else:
            rows, self.is_over = [], not line.text
        for row in rows:
            # The index of a data frame has no heading.
            row = row[1:] if self._separator == "  " and len(row) == len(self._header) + 1 else row
            if len(row) == len(self._header) and row != self._header:
                yield from zip(row, (cell.text for cell in self._header), self._strengths, strict=True)


def table_under(line: Line, cues: list[Cue], above: Iterable[Line]) -> Table | None:
    """If the line is a header. Below another row it is none, but a row about a field named `password`."""
    if columns := _COLUMNS_OF_SQL.search(line.text):
        return Table(",", _cells(line.text, ",", *columns.span(1)), cues, is_sql=True)
    for separator in _CELLS:
        header = _cells(line.text, separator, line.indent) if separator in line.text[line.indent :] else []
        is_prose = separator in ",;" and (
            line.text.endswith(separator)
            or (separator + " " in line.text and any(" " in cell.text for cell in header))
        )
        if len(header) > 1 and not is_prose and all(map(_is_a_heading, header)):
            rows = (
                _cells(each.text, separator, each.indent)
                for each in above
                if any(map(str.isalnum, each.text))
            )
            return None if any(len(row) == len(header) for row in rows) else Table(separator, header, cues)
    return None


def _is_a_heading(cell: Value) -> bool:
    return _HEADING.fullmatch(cell.text) is not None and cell.text not in KEYWORDS


def _cells(line: str, separator: str, start: int, end: int | None = None) -> list[Value]:
    cells = []
    for match in _CELLS[separator].finditer(line[start:end]):
        text = match[1].rstrip().strip(QUOTES)
        cells.append(Value(start + match.start(1) + match[1].find(text), text, is_quoted=True))
    return cells
