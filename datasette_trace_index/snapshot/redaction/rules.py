"""Rules for values of a fixed format, and running many of them over a text at the cost of one."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

# "binary" is an embedded image or an encrypted value, which cannot be scanned and so goes whole.
Kind = Literal["secret", "literal", "email", "user", "binary"]
Range = tuple[int, int]
Match = re.Match[bytes]

# Stands for the quotes around a decoded JSON string, as the string may hold quotes of its own.
EDGE = b"\x02"


_BREAKS = {b"\\n": b" \n", b"\\t": b" \t", b"\\r": b" \r"}
_ESCAPE = re.compile(rb"\\[nrt]")


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    rule: str
    is_doubtful: bool = False


def _last_group(match: Match, _text: bytes) -> Iterable[Range]:
    return [match.span(match.lastindex or 0)]


class Rule(NamedTuple):
    name: str
    kind: Kind
    triggers: Sequence[bytes]
    # Tried where a trigger starts. To keep the time linear, it may fail only within a bounded distance.
    pattern: bytes
    # Given a match in the unescaped text and the text as it is, the ranges to replace.
    ranges: Callable[[Match, bytes], Iterable[Range]] = _last_group


class RuleSet:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = [(rule, re.compile(rule.pattern)) for rule in rules]
        self._owners = [number for number, rule in enumerate(rules) for _ in rule.triggers]
        triggers = [trigger for rule in rules for trigger in rule.triggers]
        self._search = BytesAhoCorasick(triggers, implementation=Implementation.DFA)

    def spans(self, view: bytes, text: bytes) -> Iterator[Span]:
        done = [0] * len(self._rules)  # how far each rule has read
        for trigger, at, _ in self._search.find_matches_as_indexes(view, overlapping=True):
            number = self._owners[trigger]
            rule, pattern = self._rules[number]
            if at >= done[number] and (match := pattern.match(view, at)):
                done[number] = match.end()
                for start, end in rule.ranges(match, text):
                    done[number] = max(done[number], end)
                    yield Span(start, end, rule.kind, rule.name)


def unescaped(text: bytes) -> bytes:
    """The text with the line breaks of nested JSON made real. Nothing moves."""
    return _ESCAPE.sub(lambda escape: _BREAKS[escape[0]], text) if b"\\" in text else text


def as_text(value: bytes) -> str:
    return value.decode(errors="replace")
