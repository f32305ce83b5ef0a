"""Which value a cue speaks of: in its own line, in the column below it, or in the block that it opens."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from .cues import PASSWORD, SECRET, Cue
from .lines import QUOTE, QUOTES, Line, Value, rest_of_line, value_at, with_later_words
from .shapes import GRAMMAR, KEYWORDS, MIXED, ODD, shape_of
from .words import LISTS, UNSPACED, listed


class Tie(NamedTuple):
    value: Value
    weight: int  # the cue's strength, less how loosely the two are joined
    reason: str


ASSIGNED, SAID = "assigned to", "said after"
_VERB = "|".join(sorted(listed("values", "verbs"), key=lambda verb: (-len(verb), verb)))
_CLOSE = rf"(?:{QUOTE}|&quot;|%22)?[\])]?(?:\*\*)?"
_TYPE = (
    r"(?: ?: ?[&A-Za-z][\w.<>\[\]?|' ]{1,24}?(?= =)| (?:As )?[Ss]tring(?= =)|\[\d*\]| \([\w ]{1,30}\)(?=:))?"
)
_OPERATOR = r"(?::=|=>|<-|[?|]{1,2}=|=(?!=)|:(?!:)|%3[dDaA])(?:\*\*(?= ))?"
_VALUE_KEY = (
    r"(?i:value|default|val|fill|type|send_?keys|set_?value|set_?text|type_?text|input_?text|text|with|body)"
)
# What may stand between a cue and its value, how much weaker that makes it, and the words for it.
_LINKS = [
    (re.compile(pattern), looseness, reason)
    for pattern, looseness, reason in (
        (
            rf"{_CLOSE}{_TYPE}[ \t]*{_OPERATOR}[ \t]*(?:(?:!!|&)\w+ +|-(?=\S+\}})|&quot;|%22|pass:)?",
            0,
            ASSIGNED,
        ),
        (r"(?: [^<>]{0,80})?>(?:<!\[CDATA\[)?(?=[^<>]+(?:\]\]>)?</)|</\w+>\s*<\w+>(?=[^<>]+</)", 0, ASSIGNED),
        (rf"{_CLOSE}\)? *(?:\|\||\?\?|\?:|\bor) *(?!`)(?={QUOTE})", 0, "the default of"),
        (rf"{_CLOSE} *[,(] *(?!`)(?=@?{QUOTE})", 1, "an argument beside"),
        (rf"{_CLOSE}(?: *\| *|[ \t]++(?:\d )?)(?!(?:{_VERB})\b|[a-z-]+=)", 1, "next to"),
        (
            rf"[^{QUOTES}:=,.]{{0,50}}?(?:(?:(?<=\s)|(?=[{UNSPACED}]))(?:{_VERB})(?: (?:{_VERB}))*(?:(?<=[{UNSPACED}])|(?= |:))"
            r"| [-–—→]+(?= )|(?<!\d):|: )[: ]*",
            1,
            SAID,
        ),
    )
]
# As in `name="password" value="…"`, or `getByLabel("Password").fill("…")`.
_TO_A_VALUE_KEY = re.compile(
    rf"(?:(?!\b(?:name|key)\b).){{0,80}}?(?:(?<![a-z]){_VALUE_KEY}(?:{QUOTE})? *(?:[:=(>]|=>) *"
    rf"|--(?:value|body) |\bwith (?={QUOTE}))"
)
_AT_A_VALUE_KEY = re.compile(rf"[\s,.{{-]*(?:{QUOTE}|<)?(?:{_VALUE_KEY}|string)(?:{QUOTE})? *[:=(>] *")
_LIST = re.compile(rf"(?:\[\]string|\w+)?[\[({{] *(?={QUOTE}|[^\s()]+, )")
_MEMBER = re.compile(
    rf"[\s,]*(?:[-*•] +|\d{{1,2}}[.)] +)?"
    rf"(?P<key>(?:{QUOTE})?(?:[A-Za-z_.@-]{{2,60}}\d?|[A-Z][A-Z\d_]{{2,60}}|[a-z][a-z\d_.-]{{2,60}})"
    rf"(?:{QUOTE})? *(?:=>|=(?![=\s]*$)|:(?=[ {QUOTES}\\])) *)?"
)
_ENDS_A_LINE = re.compile(rf"(?:{QUOTE})?[,;]?\s*(?:(?:#|//).*|[\x02\"\])]+)?$")
_OPENS_A_BLOCK = re.compile(
    r"[^:=]{0,50}[:=]? *(?:[|>][\d+-]{0,2}|(?:\[\]string)?[\[({\\]|: *\w+\[\w+\] = \[)? *(?:#.*)?$"
)
_STATEMENT = re.compile(
    r"[\s\[\"]*(?:if|elif|for|while|def|class|with|except|case|func|fn|function)\b.*[:{(]$"
)
_STARTS_A_LINE = re.compile(rf"\s*(?:[-*] +|export +|set +|ENV +)?(?:\*\*|{QUOTE})?(?:\w+ )?$")
# What leads up to a password that has no name, and a quick test for a line that may have it.
_PLACES = [
    *(
        (
            re.compile(rf"(?<![\w-])(?:{'|'.join(programs.split())})(?= )[^|;&]{{0,200}}?[ \x02]{option}"),
            programs.split(),
        )
        for programs, option in LISTS["programs"]["password_options"].items()
    ),
    (
        re.compile(
            rf"(?i:login|auth|authenticate|credentials?) ?=? ?[(\[]{QUOTE}[\w.@-]+{QUOTE}, *(?={QUOTE})"
        ),
        ["ogin", "uth", "redential"],
    ),
    (
        re.compile(
            r"\b(?:echo|printf)(?: -n| '%s')? "
            r"(?=[^|:]{1,200}\|[^|;&]{0,80}?(?:-stdin|sudo -S|passwd|kinit|secrets? (?:put|set|create)))"
        ),
        ["echo ", "printf "],
    ),
    (
        re.compile(r"(?<![\w.*:-])[\w.*-]+:(?:5432|6432|\*):[\w*-]+:[A-Za-z_][\w.-]*:"),
        ["432:", ":*:"],
    ),  # .pgpass
]
_PLACE_OF_HINT = [pattern for pattern, hints in _PLACES for _ in hints]
_find_hints = AhoCorasick([hint for _, hints in _PLACES for hint in hints]).find_matches_as_indexes


def ties_in(line: str, cue: Cue, *, is_settings: bool) -> Iterator[Tie]:
    name = line[cue.start : cue.end]
    before = line[max(cue.start - 60, 0) : cue.start]
    for pattern, looseness, reason in _LINKS:
        if not (link := pattern.match(line, cue.end)):
            continue
        weight, reason = cue.strength - looseness, f"{reason} “{name}”"
        if opening := _LIST.match(line, link.end()):
            listed_under = f"listed under “{name}”"
            yield from (Tie(each, cue.strength - 1, listed_under) for each in _members(line, opening.end()))
            return
        value = value_at(line, link.end())
        if link[0].endswith((">", "[", "&quot;", "%22")) or link[0].startswith("%"):
            text = re.split(r"</|\]\]>|&quot;|%2[26]|&\w+=|[\s\x02\"]*$", line[link.end() :], maxsplit=1)[0]
            value = Value(link.end(), text, True)
        if looseness == 0 and name[-1] in "sS" and name[-2:].lower() != "ss" and "," in value.text:
            parts = re.finditer(r"[^, ][^,]*", value.text)
            yield from (
                Tie(value._replace(start=value.start + part.start(), text=part[0]), weight, reason)
                for part in parts
            )
            return
        if looseness == 0:
            has_the_line = (
                is_settings and not value.is_quoted and _STARTS_A_LINE.match(before) and "-" not in link[0]
            )
            yield Tie(
                rest_of_line(line, value.start) if has_the_line else with_later_words(line, value),
                weight,
                reason,
            )
            yield Tie(value, weight, reason)
            return
        is_option = before.endswith("-") and link[0].strip(QUOTES + "\\") in (" ", ",")
        if is_option or value.is_quoted:
            yield Tie(value, weight + (is_option and not value.text.isupper()), reason)
        elif (
            pattern is _LINKS[-1][0]
            or is_settings
            or _STARTS_A_LINE.match(before)
            or shape_of(value.text) >= ODD
        ):
            yield Tie(value, weight - (not _is_apart(line, value, link[0])), reason)
            phrase = with_later_words(line, value)
            if phrase != value and (pattern is _LINKS[-1][0] or is_settings) and shape_of(value.text) < MIXED:
                yield Tie(phrase, weight - (not _ends_a_clause(line, phrase)), reason)
    if link := _TO_A_VALUE_KEY.match(line, cue.end):
        yield Tie(value_at(line, link.end()), cue.strength - 1, f"the value for “{name}”")


def _is_apart(line: str, value: Value, link: str) -> bool:
    """Whether a word after a cue stands by itself, unlike the "8-character" of "to 8-character minimum"."""
    return (
        _ends_a_clause(line, value)
        or (link.strip() != "" and not value.text[:1].isdigit())
        or value.text.isdigit()
    )


def _ends_a_clause(line: str, value: Value) -> bool:
    return not re.match(r" [a-z]", line[value.end : value.end + 2])


def _members(line: str, start: int) -> Iterator[Value]:
    while (gap := _MEMBER.match(line, start)) and (value := value_at(line, gap.end())).text:
        yield value
        start = value.end + value.is_quoted + line.startswith("\\", value.end)
        if not line.startswith(",", start):
            return


def option_ties(line: str) -> Iterator[Tie]:
    for pattern in dict.fromkeys(_PLACE_OF_HINT[hint] for hint, _, _ in _find_hints(line, overlapping=True)):
        for match in pattern.finditer(line):
            yield Tie(value_at(line, match.end()), PASSWORD, "where the program takes a password")


def keyed_as_a_value(line: str) -> Value | None:
    """What follows `value:`, `default =` and the like."""
    if not (key := _AT_A_VALUE_KEY.match(line)):
        return None
    return value_at(line, key.end()) if key[0].endswith((">", "(")) else rest_of_line(line, key.end())


def whole_value(line: Line) -> tuple[Value, bool] | None:
    """The value that a line consists of, after any bullet or key; and whether it has a key."""
    gap = _MEMBER.match(line.text)
    assert gap  # all of it is optional
    value = rest_of_line(line.text, gap.end())
    return (value, bool(gap["key"])) if value.text and _ENDS_A_LINE.match(line.text, value.end) else None


class Block:
    """The lines below a cue. Those indented under it are its values, and the next few may give its `value:`."""

    _NEAR = 4

    def __init__(self, line: Line, cue: Cue, *, has_its_value: bool) -> None:
        self.name, self.strength = line.text[cue.start : cue.end], cue.strength
        self._indent, self._read = line.indent, 0
        self.is_open = not has_its_value and _OPENS_A_BLOCK.match(line.text, cue.end) is not None
        if _STATEMENT.match(line.text):
            self.strength, self.is_open = min(self.strength, SECRET), False
        self._is_flush: bool | None = None  # whether its values are not indented, as in prose
        self.is_over = False

    def skip(self, lines: int) -> None:
        self._read += lines
        self.is_over |= self._read >= self._NEAR

    def ties(self, line: Line) -> Iterator[Tie]:
        if not any(map(str.isalnum, line.text)) or line.text.lstrip().startswith("```"):
            self.is_over = self._read > 0
            return
        self._read += 1
        if self._read <= self._NEAR and (value := keyed_as_a_value(line.text)):
            yield Tie(value, self.strength - 1, f"the value for “{self.name}”")
        if self._is_flush is None:
            self._is_flush = line.indent <= self._indent
        whole = whole_value(line) if self.is_open else None
        if self._is_flush:
            self.is_open = (
                whole is not None
                and not whole[1]
                and shape_of(whole[0].text) >= ODD
                and GRAMMAR.isdisjoint(whole[0].text.lower().split())
            )
        elif line.indent <= self._indent:
            self.is_open = False
        if whole and self.is_open:
            value, has_key = whole
            is_loose = has_key or (self._is_flush and not line.text.lstrip().startswith("- "))
            is_loose = is_loose and (has_key or " " not in value.text) and shape_of(value.text) <= ODD
            is_loose = is_loose and not (
                self.strength >= PASSWORD and not has_key and re.search(r"\d{2}", value.text)
            )
            yield Tie(value, self.strength - 1 - is_loose, f"below “{self.name}”")
        starts_another = re.match(rf"[\s{{-]*(?:{QUOTE})?(?i:name|key)\b", line.text) and not self.is_open
        self.is_over = bool(starts_another) or (not self.is_open and self._read >= self._NEAR)


_CELLS = {
    separator: re.compile(rf"(?:^|{re.escape(separator)}) *(\"[^\"]*\"|'[^']*'|[^{separator}]*)")
    for separator in "|\t,;"
} | {"  ": re.compile(r"(\S+(?: \S+)*)")}
_ROW_OF_SQL = re.compile(r"\(((?:'[^']*'|\(\)|[^()'])*+)\)")
_HEADING = re.compile(r"[^\W\d]{1,30}(?:[ ./-][^\W\d]{1,20}){0,2} ?\d?(?: ?\(\w+\))?|#?")


def _is_a_heading(cell: Value) -> bool:
    return _HEADING.fullmatch(cell.text) is not None and cell.text not in KEYWORDS


def _cells(line: str, separator: str, start: int = 0, end: int | None = None) -> list[Value]:
    cells = []
    for match in _CELLS[separator].finditer(line[start:end]):
        text = match[1].rstrip().strip(QUOTES)
        cells.append(Value(start + match.start(1) + match[1].find(text), text, True))
    return cells


class Table:
    """A header with a cue in it, over rows with as many cells."""

    def __init__(self, separator: str, header: list[Value], cues: list[Cue], *, is_sql: bool) -> None:
        self._separator, self.header, self._is_sql = separator, header, is_sql
        self._columns = {
            number: cue.strength
            for number, cell in enumerate(header)
            for cue in cues
            if cell.start <= cue.start < cell.end
        }
        self.is_over = False

    @classmethod
    def under(cls, line: str, cues: list[Cue]) -> "Table | None":
        if columns := re.search(r"(?i)\b(?:into|copy) [^()]{1,80}\(([^()]*)\)", line):
            return cls(",", _cells(line, ",", *columns.span(1)), cues, is_sql=True)
        for separator in _CELLS:
            if separator in line.strip() and not line.endswith(","):
                header = _cells(line, separator, len(line) - len(line.lstrip()))
                is_code = separator in ",;" and separator + " " in line and len(header) < 3
                if len(header) > 1 and not is_code and all(map(_is_a_heading, header)):
                    return cls(separator, header, cues, is_sql=False)
        return None

    def cells(self, line: Line) -> Iterator[tuple[Value, Value, int]]:
        """Each cell of a row, its heading, and the strength of the cue in that."""
        if self._is_sql:
            rows = [_cells(line.text, ",", *row.span(1)) for row in _ROW_OF_SQL.finditer(line.text)]
            rows = [row for row in rows if row != self.header] or [_cells(line.text, "\t", line.indent)]
            self.is_over = line.text.endswith(";") or not line.text
        elif any(map(str.isalnum, line.text)):
            rows = [_cells(line.text, self._separator, line.indent)]
            self.is_over = len(rows[0]) < 2
        else:
            rows, self.is_over = [], not line.text
        for row in rows:
            if len(row) == len(self.header) and row != self.header:
                yield from ((cell, self.header[at], self._columns.get(at, 0)) for at, cell in enumerate(row))
