"""What a rule is, and running many of them over a text at the cost of one."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import re2

# "binary" is an embedded image or an encrypted value, which cannot be scanned and so goes whole.
Kind = Literal["secret", "literal", "email", "user", "binary"]
Range = tuple[int, int]
Match = Any  # RE2's, which has the methods of `re.Match`

# Stands for the quotes around a decoded JSON string, as the string may hold quotes of its own.
EDGE = b"\x02"
QUOTE = rb"[\"'`\x02]"
# A rule may judge a longer value by its start, and the rest goes with it.
LONG_VALUE = 128
_REST_OF_VALUE = re.compile(rb"(?:\.?[\w+/=%-]+)*+")


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    rule: str


def _last_group(match: Match, _text: bytes) -> Iterable[Range]:
    return [match.span(match.lastindex or 0)]


class Rule(NamedTuple):
    name: str
    kind: Kind
    pattern: bytes
    # Given a match in the unescaped text and the text as it is, the ranges to replace.
    ranges: Callable[[Match, bytes], Iterable[Range]] = _last_group
    # A part of every match, for a pattern whose counting would multiply the states of the others'.
    trigger: bytes | None = None


class RuleSet:
    """RE2 takes linear time on any text, and says in one pass which rules are worth running."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        options.max_mem = 32 << 20
        self._rules = [(rule, re2.compile(rule.pattern, options)) for rule in rules]
        self._any = re2.Set.SearchSet(options)
        for rule in rules:
            self._any.Add(rule.trigger or rule.pattern)
        self._any.Compile()

    def spans(self, view: bytes, text: bytes) -> Iterator[Span]:
        for number in sorted(self._any.Match(view) or ()):
            rule, pattern = self._rules[number]
            covered = 0
            for match in pattern.finditer(view):
                # Each rule reads on from its match, so matches inside what it took would cost quadratic time.
                for start, end in rule.ranges(match, text) if match.end() > covered else ():
                    rest = _REST_OF_VALUE.match(view, end) if end - start >= LONG_VALUE else None
                    covered = rest.end() if rest else end
                    yield Span(start, covered, rule.kind, rule.name)


def unescaped(text: bytes) -> bytes:
    """The text with the line breaks of nested JSON made real. Nothing moves."""
    if b"\\" not in text:
        return text
    return text.replace(b"\\n", b" \n").replace(b"\\t", b" \t").replace(b"\\r", b" \r")
