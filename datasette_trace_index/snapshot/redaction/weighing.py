"""The detector: a value is a secret if its shape and the clues around it add up.

A text is read as a person skims it: only the lines with a cue or an odd word, and those below them
that a table or a block still speaks of.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from .cues import PASSWORD, SECRET, TOKEN, Cue, cues_in, places_of_cues
from .expectation import File, expectation_of, file_named
from .lines import QUOTE, QUOTES, Line, Value, answer_in, has_host_after, odd_values, read_line
from .rules import Span
from .setting import RECORD, Setting
from .shapes import (
    MIXED,
    NEVER,
    ODD,
    UNMISTAKABLE,
    WORD,
    is_common,
    is_id,
    is_scrambled,
    looks_random,
    shape_of,
)
from .ties import ASSIGNED, Block, Table, Tie, keyed_as_a_value, option_ties, ties_in, whole_value
from .words import listed, words_of

THRESHOLD = 6  # one less is doubtful

# A longer line is read in parts, around its cues.
_LONGEST_LINE, _BEFORE_A_CUE = 800, 160
_REST_OF_WORD = re.compile(rb"[^\s\"'`\x02,;<>\\]*+")
_VALUE_KEY = re.compile(rb"(?:alue|default|text|string|fill|type|eys)[\\\"'\x02 ]{0,3}[:=(>]")
_LONGEST_ANSWER, _LINES_EXPECTED = 400, 40
_PUBLIC_NAMES, _LOGINS = listed("values", "public_names"), listed("values", "logins")
_FILE_HEADER = re.compile(rb"(?:\+\+\+ |\*\*\* (?:Add|Update) File: |==> |cat >>? ?|tee (?:-a )?)([\w./~-]+)")
# Matched against what stands before a value.
_OWN_NAME = re.compile(rf"(?<![\w.-])([\w.-]+)(?:{QUOTE})?(?: ?= ?|: +|:(?={QUOTE})| +|>)(?:{QUOTE})?$")
_OPTION = re.compile(rf"(?<!\S)-([A-Za-z]) ?(?:{QUOTE})?$")
_AFTER_A_USER = re.compile(
    rf"(?:[(,] ?{QUOTE}[\w.@\\-]+{QUOTE}, ?{QUOTE}|[\w.@-]+[`*]* / [`*]*|(?<![\w/.-])[a-z][\w.@-]*[:%]"
    rf"|\b(?:admin|root|\w+@[\w.-]+) (?:{QUOTE})?)$"
)
_SYMBOL = re.compile(r"[!@#$%^&*?]")
_EXPRESSION = re.compile(
    r"[!&*@:]*[A-Za-z_$][\w$]*(?:[?!]?(?:\.|::|->)[A-Za-z_$][\w$]*)*(?:!?[(\[<{].*|[!?])?|[(\[{|].*|![01]|\w+(?:[|/]\w+){2,}"
)


class Clue(NamedTuple):
    weight: int
    reason: str


def weighed(text: bytes, setting: Setting) -> Iterator[Span]:
    """The secrets of a text and its doubtful values. The two may overlap."""
    reader = _Reader(text, setting)
    places = places_of_cues(text, only_assigned=setting == RECORD)
    if setting != RECORD:
        places = sorted([*places, *_places_of_odd_words(text)])
    end = 0
    for place in [0] * reader.reads_on() + places:
        if place < end:
            continue
        start = _start_of_line(text, end, place)
        while True:
            end = _end_of_line(text, start)
            yield from reader.read(start, end)
            start = end = end + text.startswith(b"\n", end)
            if end >= len(text) or not reader.reads_on():
                break


def _start_of_line(text: bytes, done: int, place: int) -> int:
    earliest = max(place - _BEFORE_A_CUE, done)
    if (line_break := text.rfind(b"\n", earliest, place)) >= 0:
        return line_break + 1
    return max(done, *(text.rfind(gap, done, earliest) + 1 for gap in (b" ", b"\n", b",")))


def _end_of_line(text: bytes, start: int) -> int:
    limit = start + _LONGEST_LINE
    end = text.find(b"\n", start, limit)
    if end >= 0 or limit >= len(text):
        return end if end >= 0 else len(text)
    rest = _REST_OF_WORD.match(text, limit)
    return rest.end() if rest else limit


# Letters and a password's symbols are `a`, digits are `9`.
_KINDS = bytes(
    ord("9" if byte in b"0123456789" else "a" if bytes([byte]).isalpha() or byte in b"!@#$%^&*?+" else " ")
    for byte in range(256)
)
_LETTER_BY_DIGIT = re.compile(rb"9(?:a|(?<=a9))[a9]*")
_LONG_RUN = re.compile(b"a" * 24 + b"a*")
_HINT_OF_AN_OPTION = re.compile(rb" -(?<!mkdir -)(?:[pPwaUu] ?[^\s-]|-user)|432:|ogin\(")


def _places_of_odd_words(text: bytes) -> Iterator[int]:
    kinds = text.translate(_KINDS)
    for match in _LETTER_BY_DIGIT.finditer(kinds):
        start = kinds.rfind(b" ", 0, match.start()) + 1
        word = text[start : match.end()]
        if (
            len(word) >= 4
            and (len(word) == 32 or word.strip(b"0123456789abcdef"))
            and shape_of(word.decode()) >= MIXED
        ):
            yield start
    yield from (
        match.start()
        for match in _LONG_RUN.finditer(kinds)
        if looks_random(text[slice(*match.span())][:40].decode())
    )
    yield from (match.start() for match in _HINT_OF_AN_OPTION.finditer(text))


class _Reader:
    def __init__(self, text: bytes, setting: Setting) -> None:
        self._text, self._expected = text, expectation_of(setting)
        self._is_an_answer = self._expected.asked > 0 and len(text) <= _LONGEST_ANSWER
        self._block: Block | None = None
        self._table: Table | None = None
        self._file, self._read, self._end = self._expected.file, 0, 0
        self._continued = ""  # the start of a command that goes on in the next line

    def reads_on(self) -> bool:
        """Whether the next line matters, with or without a cue."""
        is_likely = self._expected.is_from_a_person or self._expected.asked >= SECRET
        is_expected = self._is_an_answer or (is_likely and self._read < _LINES_EXPECTED)
        return bool(is_expected or self._table or self._continued or self._is_in_a_block())

    def _is_in_a_block(self) -> bool:
        return self._block is not None and (
            self._block.is_open or bool(_VALUE_KEY.search(self._text, self._end, self._end + 200))
        )

    def read(self, start: int, end: int) -> Iterator[Span]:
        raw = self._text[start:end].decode(errors="surrogateescape")
        line = read_line(raw)
        if self._block and start > self._end + 1:
            self._block.skip(self._text.count(b"\n", self._end + 1, start))
            self._block = None if self._block.is_over else self._block
        self._read, self._end = self._read + 1, end
        cues = cues_in(line.text)
        self._file = self._file_at(start, line)
        naming = [cue for cue in cues if cue.names_it]
        ties, public = list(self._ties_within(line, naming)), set[int]()
        if self._table and self._table.is_over:
            self._table = None
        if (
            naming
            and not self._table
            and (self._file is not File.CODE or "(" in line.text or "|" in line.text)
        ):
            self._table = Table.under(line.text, naming)
        for cell, heading, strength in self._table.cells(line) if self._table else ():
            if strength:
                ties.append(Tie(cell, strength, f"in the column “{heading.text}”"))
            elif _is_public(heading.text):
                public.add(cell.start)
        scores = [(tie.value, self._tied(line, tie)) for tie in ties]
        has_its_value = any(clue.weight >= THRESHOLD for _, clue in scores)
        from_above = list(self._ties_from_above(line))
        if not has_its_value:
            scores += [(tie.value, self._tied(line, tie)) for tie in from_above]
        scores += [
            (value, self._loose(line, value, cues))
            for value in odd_values(line.text)
            if value.start not in public
            and not any(value.start < tie.value.start < value.end for tie in ties)
        ]
        for value, (score, reason) in scores:
            if score >= THRESHOLD or (score == THRESHOLD - 1 and shape_of(value.text) >= ODD and reason):
                first, last = (
                    len(raw[:at].encode(errors="surrogateescape")) for at in (value.start, value.end)
                )
                yield Span(start + first, start + last, "secret", reason, is_doubtful=score < THRESHOLD)
        if self._block and self._block.is_over:
            self._block = None
        strongest = max(reversed(naming), key=lambda cue: cue.strength, default=None)
        if strongest and strongest.strength >= TOKEN and not self._table:
            self._block = Block(line, strongest, has_its_value=has_its_value)
        is_continued = line.text.endswith(" \\")
        self._continued = (self._continued + line.text.rstrip("\\"))[-200:] if is_continued else ""

    def _ties_within(self, line: Line, cues: list[Cue]) -> Iterator[Tie]:
        for cue in cues:
            yield from ties_in(line.text, cue, is_settings=self._file in (File.SECRETS, File.SETTINGS))
        shift = len(self._continued)
        for tie in option_ties(self._continued + line.text):
            if tie.value.start >= shift:
                yield tie._replace(value=tie.value._replace(start=tie.value.start - shift))

    def _ties_from_above(self, line: Line) -> Iterator[Tie]:
        if self._block:
            yield from self._block.ties(line)
        asked, reason = self._expected.asked, self._expected.reason
        if asked and (value := keyed_as_a_value(line.text)):
            yield Tie(value, asked - 1, reason)
        elif asked and (whole := whole_value(line)) and not whole[1]:
            value = whole[0]
            if self._is_an_answer:
                is_alone = b"\n" not in self._text.strip()
                value = answer_in(line.text, value) if self._expected.is_from_a_person else value
                # What stands alone is no expression, whatever its symbols.
                yield Tie(value._replace(is_quoted=value.is_quoted or is_alone), asked - 2 + is_alone, reason)
            elif shape_of(value.text) >= MIXED and " " not in value.text:
                yield Tie(value, asked - 2, reason)

    def _tied(self, line: Line, tie: Tie) -> Clue:
        """The score of a value that a cue, a header or a question speaks of."""
        value, expected = tie.value, self._expected
        shape, is_assigned = shape_of(value.text), tie.reason.startswith(ASSIGNED)
        if shape == NEVER or tie.weight <= 0 or self._is_code(line, value, is_assigned):
            return Clue(0, "")
        if not is_assigned and _is_public(_own_name(line.text, value)):
            return Clue(0, "")
        score = shape + tie.weight
        if shape <= WORD and (self._file is File.WORDING or (not is_assigned and is_common(value.text))):
            score -= 2
        if self._file is File.SECRETS or expected.asked >= SECRET:
            score += 1 + (self._file is File.SECRETS and is_assigned)
        elif self._file is File.SETTINGS:
            score += tie.weight >= SECRET and shape <= WORD and tie.weight + is_assigned != PASSWORD
        elif expected.is_from_a_person or expected.asked:
            score += shape >= MIXED
        return Clue(score, tie.reason)

    def _is_code(self, line: Line, value: Value, is_assigned: bool) -> bool:
        """Whether a value is an expression, and not a secret as a person or a file of settings spells it."""
        text = value.text
        if is_scrambled(text) and (value.is_quoted or self._file is not File.CODE):
            return False
        if value.is_quoted:
            # The quote before it may have closed a string, as in `input("Password:") + "x"`.
            return text[0] in " ,;)]}" and shape_of(text.strip()) < MIXED
        first = text.split(" ")[0]
        if not _EXPRESSION.fullmatch(first):
            return False
        head = re.split(r"[(\[<{]", first)[0]
        if shape_of(head or first) >= MIXED and "." not in head:
            return False
        if self._file is File.CODE:
            return shape_of(text) < MIXED or head != first or "." in head
        if not re.fullmatch(r"\w+[!?]?", first):
            name = words_of(first + " a")[0]
            return shape_of(text) < MIXED or (len(name) > 2 and is_common(name)) or bool(cues_in(head))
        if self._file in (File.SECRETS, File.SETTINGS):
            return False
        after, before = line.text[value.end : value.end + 1], line.text[max(value.start - 2, 0) : value.start]
        is_argument = after in (",", ")", "}", ";") and not self._expected.is_from_a_person
        if shape_of(text) >= ODD and " " in text:
            return False
        if shape_of(text) >= ODD and (text.islower() or any(map(str.isdigit, text))) and "_" not in text:
            return is_argument and bool(cues_in(text))
        is_last = not line.text[value.end :].strip(QUOTES + " \\]")
        is_variable = (
            "_" in text
            or (not text.islower() and any(map(is_common, words_of(text)[-1:])) and before[-1:] != "=")
            or is_argument
            or before == "= "
        )
        return is_assigned and (is_variable or not (is_last or before.endswith("=")))

    def _loose(self, line: Line, value: Value, cues: list[Cue]) -> Clue:
        """The score of an odd word, by the best of the clues near it."""
        shape, expected = shape_of(value.text), self._expected
        if shape <= ODD and not _OPTION.search(line.text, max(value.start - 5, 0), value.start):
            return Clue(0, "")
        name = _own_name(line.text, value)
        if (_is_public(name) and shape < UNMISTAKABLE) or self._is_code(line, value, is_assigned=False):
            return Clue(0, "")
        has_symbol = _SYMBOL.search(value.text) is not None
        if _is_public(name) and not has_symbol:
            return Clue(0, "")
        clues = [Clue(0, ""), _as_a_login(self._continued, line.text, value)]
        for cue in cues if shape >= MIXED else ():
            if abs(cue.start - value.start) <= _BEFORE_A_CUE and not cue.start <= value.start < cue.end:
                weight = max(min(cue.strength, PASSWORD) - 2, cue.names_it)
                clues.append(Clue(weight, f"near “{line.text[cue.start : cue.end]}”"))
        if self._block and shape >= MIXED:
            clues.append(Clue(min(self._block.strength, PASSWORD) - 3, f"below “{self._block.name}”"))
        if expected.asked:
            clues.append(Clue(max(expected.asked - 2, 1), expected.reason))
        if self._file is File.SECRETS:
            clues.append(Clue(2, "in a file of secrets"))
        if name.isupper() and line.text[value.start - 2 : value.start].rstrip(QUOTES).endswith("="):
            clues.append(Clue(1, "an environment variable"))
        if expected.is_from_a_person or (has_symbol and (value.is_quoted or expected.is_a_command)):
            clues.append(Clue(1, "looks like a password or a key"))
        weight, reason = max(clues)
        is_in_a_path = "/" in line.text[value.start - 1 : value.start] and not has_host_after(
            line.text, value
        )
        if is_id(value.text) or (is_in_a_path and not has_symbol and looks_random(value.text)):
            weight -= 1
        return Clue(shape + weight, reason)

    def _file_at(self, start: int, line: Line) -> File:
        """The output of `grep`, a diff and a script that writes files name each line's own."""
        if line.path:
            return file_named(line.path)
        starts, names = self._file_headers
        number = bisect_right(starts, start)
        return file_named(names[number - 1]) if number else self._expected.file

    @cached_property
    def _file_headers(self) -> tuple[list[int], list[str]]:
        has_any = any(mark in self._text for mark in (b"+++ ", b" File: ", b"==> ", b"<<"))
        headers = list(_FILE_HEADER.finditer(self._text)) if has_any else []
        return [header.start() for header in headers], [header[1].decode() for header in headers]


def _own_name(line: str, value: Value) -> str:
    name = _OWN_NAME.search(line, max(value.start - 48, 0), value.start)
    return name[1] if name else ""


def _is_public(name: str) -> bool:
    words = [word for word in words_of(name) if not word.isdigit()]
    return bool(words) and (
        words[-1] in _PUBLIC_NAMES or not {"public", "publishable", "sha"}.isdisjoint(words)
    )


def _as_a_login(continued: str, line: str, value: Value) -> Clue:
    """Passwords are given without a name after a user's, or after an option, in lines about logging in."""
    if has_host_after(line, value):
        return Clue(3, "between a user and a host")
    before = (continued + line[: value.start])[-_BEFORE_A_CUE:]
    option = _OPTION.search(before[-6:])
    words = words_of(re.sub(r"(?<!\S)(?=(?:[^\s/\\]*[/\\]){2})\S+", "", before))  # without paths
    weight = 2 * (not _LOGINS.isdisjoint(words) or " -u" in before.lower())
    if option:
        weight += 2 if option[1] in "pPw" else option[1] in "aAkKsxX"
    elif _AFTER_A_USER.search(before[-60:]):
        weight += bool(weight or _SYMBOL.search(value.text))
    return Clue(weight, "where a login's password stands")
