"""Skimming a text as a person does, for the values that could be secrets.

It stops at a cue or an odd word, and reads on while a table, a block or the setting still speaks of the lines.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from .below import Block, Table, keyed_as_a_value, table_under
from .cues import KEY, PASSWORD, SECRET, TOKEN, Cue, cues_in, places_of_cues
from .evidence import NEAR, Surroundings, evidence_of
from .expectation import File, Voice, expectation_of, file_named
from .lines import Line, Value, answer_in, odd_values, read_line, whole_value
from .setting import RECORD, Setting
from .shapes import CODE, SYMBOL, Shape, places_of_odd_words, shape_of
from .ties import KEY_PAIR, SEED, Link, Tie, ties_by_place, ties_of
from .words import LISTS

# A longer line is read in parts. With the limit on cues, this keeps the time linear.
_LONGEST_LINE, _MOST_CUES = 800, 40
_LONGEST_ANSWER, _LINES_EXPECTED, _BYTES_AROUND = 400, 40, 300
_LONG_TEXT = 1500
_REST_OF_WORD = re.compile(rb"[^\s\"'`\x02,;<>\\]{0,200}+[A-Za-z0-9+/_-]*+=?=?")
# Quick tests for a line that gives a password by its place, or a cue's value.
_MAY_BE_A_PLACE = [
    re.compile(pattern)
    for pattern in (
        rb"-(?<= -)(?<!mkdir -)(?!Path|type)(?:[pPwaUukNt] ?[^\s-]|-user)",
        rb"/(?<= /)[a-z]?[pP][ :]",
        rb"\((?:[^()\n]{0,40}, ?)?[\"'][0-9a-fA-F-]{32}",
        rb"0x[0-9a-fA-F]{64}",
        rb"/v\d/[0-9a-f]{32}",
        *(f"{edge}{SEED}".encode() for edge in "\"'\n"),
        KEY_PAIR.encode(),
    )
]
_find_signs_of_places = BytesAhoCorasick(
    [sign.encode() for sign in LISTS["programs"]["signs_of_places"]], implementation=Implementation.DFA
).find_matches_as_indexes
_MAY_BE_A_VALUE_KEY = re.compile(rb"(?:alue|default|text|string|fill|type|eys)[\\\"'\x02 ]{0,3}[:=(>]|send")
_STRING_OF_LINES = re.compile(rb"\x02(?<=[:,\[ ]\x02)([^\x02\n]*+\n[^\x02]*+)\x02")
_FILE_HEADER = re.compile(rb"(?:\+\+\+ |\*\*\* (?:Add|Update) File: |==> |cat >>? ?|tee (?:-a )?)([\w./~-]+)")


class Candidate(NamedTuple):
    start: int  # of all that goes if it is a secret
    end: int
    shape: Shape
    is_tied: bool
    evidence: set[str]
    reason: str


def candidates_in(text: bytes, setting: Setting) -> Iterator[Candidate]:
    if setting.role.startswith("agent.tool_call"):
        text = _STRING_OF_LINES.sub(rb"\n\1\n", text)  # so that a file that is written reads as the file
    finder = _ValueFinder(text, setting)
    places = places_of_cues(text, only_assigned=setting == RECORD)
    if setting != RECORD:
        places += places_of_odd_words(text, *finder.least_shapes())
        places += (match.start() for pattern in _MAY_BE_A_PLACE for match in pattern.finditer(text))
        places += (start for _, start, _ in _find_signs_of_places(text))
    done = 0
    for place in sorted([0, *places] if finder.reads_on() else places):
        if place < done:
            continue
        done = _start_of_line(text, done, place)
        while done < len(text) and (done <= place or finder.reads_on()):
            end = _end_of_line(text, done)
            yield from finder.read(done, end)
            done = end + text.startswith(b"\n", end)


def _start_of_line(text: bytes, done: int, place: int) -> int:
    earliest = max(place - NEAR, done)
    if (line_break := text.rfind(b"\n", earliest, place)) >= 0:
        return line_break + 1
    return max(done, *(text.rfind(gap, done, earliest) + 1 for gap in (b" ", b"\n", b",")))


def _end_of_line(text: bytes, start: int) -> int:
    limit = min(start + _LONGEST_LINE, len(text))
    if (line_break := text.find(b"\n", start, limit)) >= 0:
        return line_break
    rest = _REST_OF_WORD.match(text, limit)
    return rest.end() if rest else limit


class _ValueFinder:
    def __init__(self, text: bytes, setting: Setting) -> None:
        self._text, self._expected = text, expectation_of(setting)
        self._is_a_record = setting == RECORD
        if not self._is_a_record and b"kind: Secret\n" in text:  # a manifest of Kubernetes
            self._expected = self._expected._replace(file=File.SECRETS, asked=SECRET, reason="in a Secret")
        self._is_an_answer = self._expected.asked > 0 and len(text) <= _LONGEST_ANSWER
        is_typed = self._expected.voice is not Voice.OTHER and len(text) <= 2 * _LONGEST_ANSWER
        # Elsewhere, a hash with no cue beside it is no key.
        self._expects_keys = self._expected.asked > 0 or is_typed or self._expected.file.is_settings
        self._block: Block | None = None
        self._table: Table | None = None
        self._continued = ""
        self._lines_read = self._end = 0

    def least_shapes(self) -> tuple[Shape, Shape]:
        """Of a bare word and of a given one that are worth a stop. Long code and logs are full of odd names."""
        if self._expects_keys:
            return Shape.HASH, Shape.HASH
        is_long_work = len(self._text) > _LONG_TEXT and self._expected.voice is Voice.OTHER
        return Shape.GENERATED if is_long_work else Shape.HOMEMADE, Shape.HOMEMADE

    def reads_on(self) -> bool:
        """Whether the next line matters, with or without a cue."""
        if self._is_an_answer or self._table or self._continued:
            return True
        if self._block and (
            self._block.is_open or _MAY_BE_A_VALUE_KEY.search(self._text, self._end, self._end + 200)
        ):
            return True
        is_likely = self._expected.voice is Voice.PERSON or self._expected.asked >= SECRET
        return is_likely and self._lines_read < _LINES_EXPECTED

    def read(self, start: int, end: int) -> Iterator[Candidate]:
        raw = self._text[start:end].decode(errors="surrogateescape")
        if self._block and start > self._end + 1:
            self._block.skip(self._text.count(b"\n", self._end + 1, start))
            self._block = None if self._block.is_over else self._block
        self._lines_read, self._end = self._lines_read + 1, end
        line = read_line(raw)
        file = self._file_at(start, line)
        cues, ties, odd = _within(line.text, self._continued, file.is_settings, self._is_a_record)
        continued, around, is_long = self._continued, None, len(self._text) > _LONG_TEXT
        for value, own in self._values(line, cues, list(ties), odd, file, start):
            around = around or Surroundings(
                line.text, cues, file, self._expected, continued, *self._around(start), is_long
            )
            whole = next((tie.whole for tie in own if tie.whole), value)
            first, last = (len(raw[:at].encode(errors="surrogateescape")) for at in (whole.start, whole.end))
            evidence = evidence_of(value, own, around)
            yield Candidate(
                start + first, start + last, shape_of(value.text), bool(own), evidence, _reason(own, around)
            )

    def _values(
        self, line: Line, cues: list[Cue], ties: list[Tie], odd: list[Value], file: File, start: int
    ) -> list[tuple[Value, list[Tie]]]:
        """Each that something speaks of, with its ties, and each that is odd enough without."""
        naming = _naming(cues)
        has_its_value = not line.text.endswith(("[", "{", "(")) and any(
            tie.link in (Link.ASSIGNED, Link.PLACE) or shape_of(tie.value.text) >= Shape.HASH for tie in ties
        )
        if naming and not self._table and not has_its_value:
            self._table = table_under(line, naming, self._lines_above(start))
        cells = self._table.cells(line) if self._table else ()
        in_columns = [
            Tie(cell, Link.COLUMN, heading, strength) for cell, heading, strength in cells if strength
        ]
        from_above = list(self._ties_from_above(line, file))
        ties += filter(_is_worth_weighing, in_columns + ([] if has_its_value else from_above))
        self._carry_over(line, naming, has_its_value=has_its_value)
        values: dict[tuple[int, str], tuple[Value, list[Tie]]] = {}
        for tie in ties:
            values.setdefault(tie.value[:2], (tie.value, []))[1].append(tie)
        least = Shape.NUMBERED if naming or self._expects_keys else Shape.HASH
        for value in odd:
            if shape_of(value.text) >= least and not any(_is_cut_better(value, tie) for tie in ties):
                values.setdefault(value[:2], (value, []))
        return list(values.values())

    def _ties_from_above(self, line: Line, file: File) -> Iterator[Tie]:
        """From a block, or from the question, call or file name that is above the whole text."""
        if self._block:
            yield from self._block.ties(line)
        asked, reason = self._expected.asked, self._expected.reason
        if not asked:
            return
        value, has_key = whole_value(line)
        if keyed := keyed_as_a_value(line.text, reason, asked):
            yield keyed._replace(link=Link.ANSWER)
        elif self._is_an_answer and not has_key and b"\n" not in self._text.strip():
            if self._expected.voice is Voice.PERSON:
                value = answer_in(line.text, value, is_outright=self._expected.is_outright)
            yield Tie(value, Link.ANSWER, reason, asked)
        elif file is File.SECRETS or (self._is_an_answer and not has_key and self._lines_read <= 3):
            yield Tie(value, Link.PART_OF_AN_ANSWER, reason, asked)

    def _carry_over(self, line: Line, cues: list[Cue], *, has_its_value: bool) -> None:
        if self._table and self._table.is_over:
            self._table = None
        if self._block and self._block.is_over:
            self._block = None
        strongest = max(reversed(cues), key=lambda cue: cue.strength, default=None)
        if strongest and strongest.strength >= TOKEN and not self._table:
            self._block = Block(line, strongest, has_its_value=has_its_value)
        goes_on = line.text.endswith(" \\")
        self._continued = (self._continued + line.text.rstrip("\\"))[-200:] if goes_on else ""

    def _around(self, start: int) -> tuple[str, str]:
        """The lines above and below the one that is being read."""
        above, below = (
            self._text[max(start - _BYTES_AROUND, 0) : start],
            self._text[self._end : self._end + _BYTES_AROUND // 2],
        )
        return above.decode(errors="replace").replace("│", "|"), below.decode(errors="replace")

    def _lines_above(self, start: int) -> Iterator[Line]:
        for raw in self._text[max(start - _LONGEST_LINE, 0) : start].split(b"\n")[-3:-1]:
            yield read_line(raw.decode(errors="replace"))

    def _file_at(self, start: int, line: Line) -> File:
        """The output of `grep`, a diff and a script that writes files name each line's own."""
        if line.path:
            return file_named(line.path)
        starts, files = self._files
        return files[bisect_right(starts, start) - 1]

    @cached_property
    def _files(self) -> tuple[list[int], list[File]]:
        has_headers = not self._is_a_record and any(
            mark in self._text for mark in (b"+++ ", b" File: ", b"==> ", b"<<")
        )
        headers = list(_FILE_HEADER.finditer(self._text)) if has_headers else []
        files = [self._expected.file, *(file_named(header[1].decode()) for header in headers)]
        return [0, *(header.start() for header in headers)], files


@lru_cache(maxsize=1 << 14)
def _within(
    line: str, continued: str, is_settings: bool, is_a_record: bool
) -> tuple[list[Cue], list[Tie], list[Value]]:
    """What a line holds by itself. An agent reads and writes the same lines again and again."""
    cues = cues_in(line[: 2 * _LONGEST_LINE])[:_MOST_CUES]
    ties = [tie for cue in _naming(cues) for tie in ties_of(cue, line, is_settings=is_settings)]
    for tie in ties_by_place(continued + line):
        if (start := tie.value.start - len(continued)) >= 0:
            ties.append(tie._replace(value=tie.value._replace(start=start)))
    names = [cue.end for cue in cues if line.startswith("=", cue.end)]  # a word that holds one is code
    odd = (
        [] if is_a_record else [v for v in odd_values(line) if not any(v.start < at < v.end for at in names)]
    )
    return cues, list(filter(_is_worth_weighing, ties)), odd


def _naming(cues: list[Cue]) -> list[Cue]:
    return [cue for cue in cues if cue.names_it and cue.strength >= KEY]


def _is_worth_weighing(tie: Tie) -> bool:
    """Plain words are no secret unless a strong cue speaks of them."""
    shape = shape_of(tie.value.text)
    if tie.link is Link.LISTED and not tie.value.is_quoted and shape in (Shape.NAME, Shape.NUMBERED):
        return False  # a variable
    is_loose = tie.link in (Link.NEXT_WORD, Link.SAID, Link.ARGUMENT)
    if shape is Shape.NAME and is_loose and tie.strength < PASSWORD and tie.value.text.isalpha():
        return False  # prose about secrets
    if tie.value.text.startswith(" ") and shape < Shape.HOMEMADE:
        return False  # the quote before it closed a string
    is_an_expression = CODE.search(tie.value.text) and not SYMBOL.search(tie.value.text, 1)
    if shape <= Shape.NUMBERED and is_an_expression and not tie.value.is_quoted:
        return False
    if shape is Shape.SENTENCE:
        return tie.strength >= SECRET and (tie.value.is_quoted or tie.link in (Link.ASSIGNED, Link.ANSWER))
    return shape >= (Shape.NAME if tie.strength >= SECRET else Shape.WORD)


def _is_cut_better(word: Value, tie: Tie) -> bool:
    """Whether an odd word is only a tied value with its name, its quotes or its bracket."""
    if tie.name and tie.name in word.text and word.start < tie.value.start:
        return tie.link is Link.ASSIGNED or tie.value.start < word.end
    return (
        tie.value.is_quoted or tie.link in (Link.LISTED, Link.PLACE)
    ) and word.start < tie.value.start < word.end


def _reason(ties: list[Tie], around: Surroundings) -> str:
    if ties:
        strongest = max(ties, key=lambda tie: tie.strength)
        return strongest.link.value.format(strongest.name)
    if cue := max(around.cues, key=lambda cue: cue.strength, default=None):
        return f"near “{around.line[cue.start : cue.end]}”"
    return around.expected.reason if around.expected.asked else "looks like a password or a key"
