"""Which values of later lines a cue speaks of: those in the block that it opens, or in its column."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from .cues import PASSWORD, SECRET, Cue
from .lines import QUOTE, QUOTES, Line, Value, read_line, rest_of_line, value_at, whole_value
from .shapes import GRAMMAR, KEYWORDS, Shape, shape_of
from .ties import VALUE_KEY, Link, Tie

_AT_A_VALUE_KEY = re.compile(
    rf"[\s,.{{-]*(?:(?:{QUOTE}|<)?(?:{VALUE_KEY}|string)(?:{QUOTE})? *[:=(>]|send(?:line)?[ (](?:-- )?) *"
)
_NAMES_ANOTHER = re.compile(rf"[\s{{-]*(?:{QUOTE})?(?i:name|key)\b")
_OPENS_A_BLOCK = re.compile(
    r"[^:=]{0,50}[:=]? *(?:[|>][\d+-]{0,2}|(?:\[\]string)?[\[({\\]|: *\w+\[\w+\] = \[)? *(?:#.*)?$"
)
_STATEMENT = re.compile(r"[\s\[\"]*(?:if|elif|for|while|def|class|with|except|case|func\w*|fn)\b.*[:{(]$")
_NEAR_LINES, _MOST_MEMBERS = 4, 30


def keyed_as_a_value(line: str, name: str, strength: int) -> Tie | None:
    """For what follows `value:`, `default =` and the like."""
    if not (key := _AT_A_VALUE_KEY.match(line)):
        return None
    read = value_at if key[0].endswith((">", "(")) else rest_of_line
    return Tie(read(line, key.end()), Link.VALUE_KEY, name, strength - bool(key["loose"]))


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
        keyed = keyed_as_a_value(line.text, self.name, self.strength)
        if keyed and self._lines <= _NEAR_LINES:
            yield keyed
        if self.is_open and not keyed:
            yield from self._member(line)
        self.is_over = not self.is_open and (
            self._lines >= _NEAR_LINES or bool(_NAMES_ANOTHER.match(line.text))
        )

    def _member(self, line: Line) -> Iterator[Tie]:
        if self._is_flush is None:
            self._is_flush = line.indent <= self._indent
        value, has_key = whole_value(line)
        is_odd = shape_of(value.text) > Shape.NUMBERED
        if self._is_flush:
            self.is_open = is_odd and not has_key and GRAMMAR.isdisjoint(value.text.lower().split())
        else:
            self.is_open = line.indent > self._indent and self._lines <= _MOST_MEMBERS
        if self.is_open:
            yield Tie(value, Link.BELOW, self.name, self.strength)


_CELLS = {
    separator: re.compile(rf"(?:^|{re.escape(separator)}) *(\"[^\"]*\"|'[^']*'|[^{separator}]*)")
    for separator in "|,;"
} | {"\t": re.compile(r"(?:^|\t+) *([^\t]*)"), "  ": re.compile(r"(\S+(?: \S+)*)")}
_COLUMNS_OF_SQL = re.compile(r"(?i)\b(?:into|copy) [^()]{1,80}\(([^()]*)\)")
_ROW_OF_SQL = re.compile(r"\(((?:'[^']*'|\(\)|[^()'])*+)\)")
_MAY_BE_A_HEADER = re.compile(r" *+\d*+[^\d=:{}\[\]]{8,200}$")
_HEADING = re.compile(r"[^\W\d]{1,30}(?:[ ./-][^\W\d]{1,20}){0,2}(?: \d| ?\(\w+\))?|\(\w+\)|#?")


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
            # A first cell that is a number may have been taken for the line's own.
            skipped = len(self._header) - len(row)
            if (skipped == 0 or (skipped == 1 and line.indent and len(row) > 1)) and row != self._header:
                headings = (cell.text for cell in self._header[skipped:])
                yield from zip(row, headings, self._strengths[skipped:], strict=True)


def table_under(line: Line, cues: list[Cue], above: Iterable[Line]) -> Table | None:
    """If the line is a header. Below another row it is none, but a row about a field named `password`."""
    if columns := _COLUMNS_OF_SQL.search(line.text):
        return Table(",", _cells(line.text, ",", *columns.span(1)), cues, is_sql=True)
    separator, header = _as_a_header(line)
    rows = (_cells(each.text, separator, each.indent) for each in above if any(map(str.isalnum, each.text)))
    return Table(separator, header, cues) if header and all(len(row) != len(header) for row in rows) else None


def heading_over(value: Value, line: str, above: str) -> str:
    """Of any column, in the nearest line above that looks like a header."""
    separator, header = _last_header(above)
    if separator == "  ":
        return " ".join(cell.text for cell in header if cell.start < value.end and value.start < cell.end)
    cells_before = len(re.findall(rf"{re.escape(separator)}+", line[: value.start].lstrip())) if header else 0
    return header[cells_before].text if 0 <= cells_before < len(header) and separator in line else ""


@lru_cache(maxsize=4)
def _last_header(above: str) -> tuple[str, list[Value]]:
    lines = [line for line in above.split("\n") if _MAY_BE_A_HEADER.match(line)]
    return next((found for line in lines if (found := _as_a_header(read_line(line)))[1]), ("", []))


def _as_a_header(line: Line) -> tuple[str, list[Value]]:
    """The separator and the headings, or none."""
    for separator in _CELLS:
        header = _cells(line.text, separator, line.indent) if separator in line.text[line.indent :] else []
        is_prose = separator in ",;" and (
            line.text.endswith(separator)
            or (separator + " " in line.text and any(" " in cell.text for cell in header))
        )
        if len(header) > 1 and not is_prose and all(map(_is_a_heading, header)):
            return separator, header
    return "", []


def _is_a_heading(cell: Value) -> bool:
    return _HEADING.fullmatch(cell.text) is not None and cell.text not in KEYWORDS


def _cells(line: str, separator: str, start: int, end: int | None = None) -> list[Value]:
    cells = []
    for match in _CELLS[separator].finditer(line[start:end]):
        text = match[1].rstrip().strip(QUOTES)
        cells.append(Value(start + match.start(1) + match[1].find(text), text, is_quoted=True))
    return cells
