"""The detector. It skims a text as a person does, and weighs the values of each line that it stops at.

It stops at a cue or an odd word, and reads on while a table, a block or the setting still speaks of the lines.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from .below import Block, Table, keyed_as_a_value, table_under
from .cues import SECRET, TOKEN, Cue, cues_in, places_of_cues
from .expectation import File, expectation_of, file_named
from .lines import Line, Value, answer_in, odd_values, read_line, whole_value
from .rules import Span
from .setting import RECORD, Setting
from .shapes import MIXED, is_id, places_of_odd_words, shape_of
from .ties import Tie, ties_by_place, ties_of
from .weighing import NEAR, THRESHOLD, Score, Surroundings, is_public, score_of_odd_word, score_of_tie

# A longer line is read in parts. With the limit on cues, this keeps the time linear.
_LONGEST_LINE, _MOST_CUES = 800, 40
_LONGEST_ANSWER, _LINES_EXPECTED, _REACH_OF_A_TOPIC = 400, 40, 300
_REST_OF_WORD = re.compile(rb"[^\s\"'`\x02,;<>\\]{0,200}+[A-Za-z0-9+/_-]*+=?=?")
# Quick tests for a line that gives a password by its place, or a cue's value.
_MAY_BE_A_PLACE = [
    re.compile(pattern)
    for pattern in (
        rb"-(?<= -)(?<!mkdir -)(?!Path|type)(?:[pPwaUukNt] ?[^\s-]|-user)",
        rb"/(?<= /)[a-z]?[pP][ :]",
        b"432:",
        rb"ogin[( ]",
    )
]
_MAY_BE_A_VALUE_KEY = re.compile(rb"(?:alue|default|text|string|fill|type|eys)[\\\"'\x02 ]{0,3}[:=(>]|send")
_FILE_HEADER = re.compile(rb"(?:\+\+\+ |\*\*\* (?:Add|Update) File: |==> |cat >>? ?|tee (?:-a )?)([\w./~-]+)")


def weighed(text: bytes, setting: Setting) -> Iterator[Span]:
    """The secrets of a text and its doubtful values. The two may overlap."""
    reader = _Reader(text, setting)
    places = places_of_cues(text, only_assigned=setting == RECORD)
    if setting != RECORD:
        places += places_of_odd_words(text, MIXED if expectation_of(setting).asked else MIXED + 1)
        places += (match.start() for pattern in _MAY_BE_A_PLACE for match in pattern.finditer(text))
    done = 0
    for place in sorted([0, *places] if reader.reads_on() else places):
        if place < done:
            continue
        done = _start_of_line(text, done, place)
        while done < len(text) and (done <= place or reader.reads_on()):
            end = _end_of_line(text, done)
            yield from reader.read(done, end)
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


class _Reader:
    def __init__(self, text: bytes, setting: Setting) -> None:
        self._text, self._expected = text, expectation_of(setting)
        self._is_a_record = setting == RECORD
        if not self._is_a_record and b"kind: Secret\n" in text:  # a manifest of Kubernetes
            self._expected = self._expected._replace(file=File.SECRETS, asked=SECRET, reason="in a Secret")
        self._is_an_answer = self._expected.asked > 0 and len(text) <= _LONGEST_ANSWER
        self._block: Block | None = None
        self._table: Table | None = None
        self._continued = self._topic = ""
        self._topic_end = 0
        self._lines_read = self._end = 0

    def reads_on(self) -> bool:
        """Whether the next line matters, with or without a cue."""
        if self._is_an_answer or self._table or self._continued:
            return True
        if self._block and (
            self._block.is_open or _MAY_BE_A_VALUE_KEY.search(self._text, self._end, self._end + 200)
        ):
            return True
        is_likely = self._expected.is_from_a_person or self._expected.asked >= SECRET
        return is_likely and self._lines_read < _LINES_EXPECTED

    def read(self, start: int, end: int) -> Iterator[Span]:
        raw = self._text[start:end].decode(errors="surrogateescape")
        if self._block and start > self._end + 1:
            self._block.skip(self._text.count(b"\n", self._end + 1, start))
            self._block = None if self._block.is_over else self._block
        self._lines_read, self._end = self._lines_read + 1, end
        for value, score in self._scores(read_line(raw), start):
            # An owner reads each doubtful value, so only those that look the part are shown.
            is_doubtful = score.weight == THRESHOLD - 1 and MIXED <= shape_of(value.text) < score.weight
            if score.weight >= THRESHOLD or is_doubtful:
                first, last = (
                    len(raw[:at].encode(errors="surrogateescape")) for at in (value.start, value.end)
                )
                yield Span(start + first, start + last, "secret", score.reason, is_doubtful)

    def _scores(self, line: Line, start: int) -> list[tuple[Value, Score]]:
        cues = cues_in(line.text[: 2 * _LONGEST_LINE])[:_MOST_CUES]
        naming = [cue for cue in cues if cue.names_it]
        file = self._file_at(start, line)
        topic = self._topic if start - self._topic_end <= _REACH_OF_A_TOPIC else ""
        around = Surroundings(line.text, cues, file, self._expected, self._block, topic, self._continued)
        ties = list(self._ties_within(line, naming, file))
        scores = [(tie.value, score_of_tie(tie, around)) for tie in ties]
        scores += [(tie.whole, score) for tie, (_, score) in zip(ties, scores, strict=True) if tie.whole]
        if naming and not self._table and not _taken(scores):
            self._table = table_under(line, naming, self._lines_above(start))
        settled = set[int]()  # where the values start that are no odd words any more
        for cell, heading, strength in self._table.cells(line) if self._table else ():
            if strength:
                scores.append((cell, score_of_tie(Tie(cell, strength, f"in the column “{heading}”"), around)))
            elif is_public(heading, cell):
                settled.add(cell.start)
        taken, from_above = _taken(scores), list(self._ties_from_above(line, file))
        if not taken:
            scores += [(tie.value, score_of_tie(tie, around)) for tie in from_above]
        scores += [
            (value, score_of_odd_word(value, around))
            for value in odd_values(line.text)
            if value.start not in settled and not any(value.start < each.start < value.end for each in taken)
        ]
        self._carry_over(line, naming, has_its_value=bool(taken))
        return scores

    def _ties_within(self, line: Line, cues: list[Cue], file: File) -> Iterator[Tie]:
        for cue in cues:
            yield from ties_of(cue, line.text, is_settings=file.is_settings)
        shift = len(self._continued)
        for tie in ties_by_place(self._continued + line.text):
            if tie.value.start >= shift:
                yield tie._replace(value=tie.value._replace(start=tie.value.start - shift))

    def _ties_from_above(self, line: Line, file: File) -> Iterator[Tie]:
        """From a block, or from the question, call or file name that is above the whole text."""
        if self._block:
            yield from self._block.ties(line)
        asked, reason = self._expected.asked, self._expected.reason
        if not asked:
            return
        value, has_key = whole_value(line)
        if keyed := keyed_as_a_value(line.text, asked - 1, reason):
            yield keyed
        elif has_key:
            if asked >= SECRET and " " not in value.text and (file is File.SECRETS or not is_id(value.text)):
                yield Tie(value, 2 + (file is File.SECRETS and len(value.text) >= 6), reason)
        elif self._is_an_answer and b"\n" not in self._text.strip():
            value = answer_in(line.text, value) if self._expected.is_from_a_person else value
            # What stands alone is no expression, whatever its symbols.
            yield Tie(value._replace(is_quoted=True), asked - 1, reason)
        elif (
            file is File.SECRETS
            and not line.text.lstrip().startswith("#")
            and (last := list(odd_values(line.text))[-1:])
        ):
            yield Tie(last[0], 2 + (len(last[0].text) >= 8), reason)
        elif (self._is_an_answer and self._lines_read <= 3) or shape_of(value.text) > MIXED:
            yield Tie(value, asked - 2 - (" " in value.text), reason)

    def _carry_over(self, line: Line, cues: list[Cue], *, has_its_value: bool) -> None:
        if self._table and self._table.is_over:
            self._table = None
        if self._block and self._block.is_over:
            self._block = None
        strongest = max(reversed(cues), key=lambda cue: cue.strength, default=None)
        if strongest and strongest.strength >= TOKEN and not self._table:
            self._block = Block(line, strongest, has_its_value=has_its_value)
        if strongest and strongest.strength >= SECRET:
            self._topic, self._topic_end = line.text[strongest.start : strongest.end], self._end
        goes_on = line.text.endswith(" \\")
        self._continued = (self._continued + line.text.rstrip("\\"))[-200:] if goes_on else ""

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


def _taken(scores: list[tuple[Value, Score]]) -> list[Value]:
    return [value for value, score in scores if score.weight >= THRESHOLD]
