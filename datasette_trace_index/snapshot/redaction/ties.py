"""Which value of its own line a cue speaks of."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from .cues import KEY, PASSWORD, Cue
from .lines import QUOTE, QUOTES, Value, members_from, rest_of_line, value_at, with_later_words
from .shapes import GRAMMAR, Shape, shape_of
from .words import LISTS, UNSPACED, listed


class Link(Enum):
    """How a value is joined to what speaks of it, in words for the owner."""

    ASSIGNED = "assigned to “{}”"
    OPTION = "given as the option “{}”"
    NEXT_WORD = "next to “{}”"
    ARGUMENT = "passed with “{}”"
    SAID = "said after “{}”"
    VALUE_KEY = "the value for “{}”"
    LISTED = "listed under “{}”"
    BELOW = "below “{}”"
    COLUMN = "in the column “{}”"
    PLACE = "where a password is given"
    ANSWER = "all that is {}"
    PART_OF_AN_ANSWER = "{}"


class Tie(NamedTuple):
    value: Value
    link: Link
    name: str
    strength: int  # of the cue
    whole: Value | None = None  # all that goes if the value does, where it is only the first word


# What may stand between a cue and its value.
_CLOSE = rf"(?:{QUOTE}|&quot;|%22)?[\])]?(?:\*\*)?"
_ASSIGNMENT = re.compile(
    rf"""(?x) {_CLOSE}
    (?: \ ?:\ ?[&A-Za-z][\w.<>\[\]&;?|'\ ]{{1,24}}?(?=\ =) | \ (?:As\ )?[Ss]tring(?=\ =) | \[\d*\]  # a type
      | \ \([\w\ ]{{1,30}}\)(?=:) )?                                                          # a remark
    [ \t]* (?: := | => | <- | [?|]{{1,2}}= | =(?!=) | [!=]==?(?=\ ?{QUOTE}) | (?<=[A-Z])=(?==\S{{8}})
      | (?<!\ ):(?![:?]) | :(?=[\ {QUOTES}]) | %3[dDaA] ) (?:\*\*(?=\ ))? [ \t]*
    (?: (?:!!|&)\w+\ + | -(?=\S+\}}) | &quot; | %22 | pass: )?     # a YAML tag, the shell's default, a quote
    | {_CLOSE} \)? \ * (?: \|\| | \?\? | \?: | (?<=[)\]]\ )or ) \ * (?!`)(?={QUOTE})                      # a fallback
    | (?:{QUOTE})? (?:\ [^<>]{{0,80}})? > (?:<!\[CDATA\[)? (?=[^<>]+(?:\]\]>)?</) | </\w+>\s*<\w+>(?=[^<>]+</)  # XML"""
)
_END_OF_ENCLOSED = re.compile(r"</|\]\]>|&quot;|%2[26]|&\w+=|[\s\x02\"]*$")
_ARGUMENT = re.compile(rf"{_CLOSE} *[,(] *(?!`)(?=(?:@|<<)?{QUOTE})")
# `on` is a verb only after a word that ends as Finnish and Estonian ones do.
_VERB = "|".join([*sorted(listed("values", "verbs"), key=lambda verb: (-len(verb), verb)), "(?<=[aäil] )on"])
# The digit is the kind of encoding in a router's configuration.
_NEXT_WORD = re.compile(rf"{_CLOSE}(?: *\| *|[ \t]++(?:\d |--plain\w* )?)(?!(?:{_VERB})\b|[A-Za-z:-]+=.)")
# The first verb after a cue, and the first colon or dash.
_IN_A_SENTENCE = [
    re.compile(rf"[^{QUOTES}:=,./]{{0,60}}?(?:{link})[: ]*")
    for link in (
        rf"(?:(?<=\s)|(?=[{UNSPACED}]))(?:{_VERB})(?: (?:{_VERB}))*(?:(?<=[{UNSPACED}])|(?=[ :]))",
        r"'s(?= )| [-–—→]+(?= )|(?<!\d):|: ",
    )
]
# As in `name="password" value="…"`, or `getByLabel("Password").fill("…")`.
VALUE_KEY = (
    r"(?i:value|default(?!\()|val|fill|type(?=\()|send_?keys|set_?value|(?:set|type|input)_?text"
    r"|(?P<loose>text|with|body))"
)
_TO_A_VALUE_KEY = re.compile(
    rf"""(?x) (?:(?!\b(?:name|key)\b).){{0,80}}?
    (?: (?:(?<![a-z])|(?=Value)) {VALUE_KEY} (?:{QUOTE})? \ * (?:=>|[:=(>]) \ *
      | --(?:value|body)\  | \b(?i:with|value|default)\ (?!`)(?={QUOTE}) )"""
)
_LIST = re.compile(rf"(?:\[\]string|\w+)?[\[({{] *(?={QUOTE}|[^\s()]+, )")
_TO_THE_LAST_STRING = re.compile(r"""\([^()]{1,80}, ?(?=["'][^"']{4,80}["']\))""")
_NUMBERS = re.compile(r"[\w\[\]. ]{0,24}?[\[{(]+ *((?:-?\w{1,4}, ?){11,}-?\w{1,4})")
_STARTS_A_LINE = re.compile(rf"\s*(?:[-*] +|export +|set +|ENV +)?(?:\*\*|{QUOTE})?(?:\w+ )?$")


def ties_of(cue: Cue, line: str, *, is_settings: bool) -> Iterator[Tie]:
    name, before = line[cue.start : cue.end], line[max(cue.start - 60, 0) : cue.start]
    if link := _ASSIGNMENT.match(line, cue.end):
        has_the_line = is_settings and _STARTS_A_LINE.match(before) is not None
        yield from _assignment(cue, name, link, has_the_line=has_the_line)
        return
    if link := _NEXT_WORD.match(line, cue.end):
        kind = Link.OPTION if before.endswith("-") else Link.NEXT_WORD
        yield Tie(value_at(line, link.end()), kind, name, cue.strength)
        if is_settings and not before.strip() and " " not in name:
            yield Tie(rest_of_line(line, link.end()), kind, name, cue.strength)
    for link in filter(None, (pattern.match(line, cue.end) for pattern in (_ARGUMENT, _TO_THE_LAST_STRING))):
        yield Tie(value_at(line, link.end()), Link.ARGUMENT, name, cue.strength)
    for link in filter(None, (pattern.match(line, cue.end) for pattern in _IN_A_SENTENCE)):
        value = value_at(line, link.end())
        yield Tie(value, Link.SAID, name, cue.strength)
        if shape_of(value.text) < Shape.HASH:
            yield Tie(with_later_words(line, value), Link.SAID, name, cue.strength)
    if link := _TO_A_VALUE_KEY.match(line, cue.end):
        yield Tie(value_at(line, link.end()), Link.VALUE_KEY, name, cue.strength - bool(link["loose"]))


def _assignment(cue: Cue, name: str, link: re.Match[str], *, has_the_line: bool) -> Iterator[Tie]:
    line, start = link.string, link.end()
    strength = cue.strength - 2 * name.lower().endswith(("field", "input"))  # these take a selector
    if numbers := _NUMBERS.match(line, start):
        yield Tie(Value(numbers.start(1), numbers[1], is_quoted=True), Link.ASSIGNED, name, strength)
    if opening := _LIST.match(line, start):
        yield from (Tie(each, Link.LISTED, name, strength) for each in members_from(line, opening.end()))
        return
    whole = _rest_of_string(line, cue.start, start)
    if not whole and has_the_line and not link[0].endswith("-"):
        whole = rest_of_line(line, start)
    for value in _assigned(name, link, whole):
        if strength > KEY or not re.match(r"[a-z_]+=\w", value.text):
            yield Tie(value, Link.ASSIGNED, name, strength, whole)


def _assigned(name: str, link: re.Match[str], whole: Value | None) -> list[Value]:
    """The ways to read what is assigned, each of which is weighed."""
    line, start = link.string, link.end()
    if (link[0].endswith((">", "[", "&quot;", "%22")) and "=>" not in link[0]) or link[0].startswith("%"):
        return [Value(start, _END_OF_ENCLOSED.split(line[start:], maxsplit=1)[0], is_quoted=True)]
    value = value_at(line, start)
    if "," in value.text and re.search("(?i)[^s]s$", name):
        parts = re.finditer(r"[^, ][^,]*", value.text)
        return [value._replace(start=value.start + part.start(), text=part[0]) for part in parts]
    longer = whole or with_later_words(line, value)
    return [value] if longer == value else [longer, value]


def _rest_of_string(line: str, name_start: int, start: int) -> Value | None:
    """In `'password=a b'` the quotes are around the name too."""
    quote = line[name_start - 1 : name_start]
    if quote not in ("'", '"') or line[start - 1] != "=" or line.startswith((*QUOTES, "\\"), start):
        return None
    text, closing, _ = line[start:].partition(quote)
    return (
        Value(start, text, is_quoted=True)
        if closing and " " in text and not re.search(r"[\s&;]\w+=", text)
        else None
    )


# What leads up to a password that has no name, with words of which such a line holds one.
_PLACES = [
    *(
        (rf"(?<![\w-])(?:{'|'.join(programs.split())})(?= )[^|;&]{{0,200}}?[ \x02]{option}", programs.split())
        for programs, option in LISTS["programs"]["password_options"].items()
    ),
    *((pattern, words.split()) for words, pattern in LISTS["programs"]["password_places"].items()),
]
_PATTERN_OF_WORD = [re.compile(pattern) for pattern, words in _PLACES for _ in words]
_find_place_words = AhoCorasick([word for _, words in _PLACES for word in words]).find_matches_as_indexes


# A wallet's seed, and its key as 64 bytes.
SEED, KEY_PAIR = r"(?:[a-z]{3,8} ){11,23}[a-z]{3,8}", r"\[(?:\d{1,3}, ?){63}\d{1,3}\]"
_WALLET = re.compile(rf"(?:[\"']|^ *)({SEED})(?:[\"']|$)|{KEY_PAIR}")


def ties_by_place(line: str) -> Iterator[Tie]:
    for match in _WALLET.finditer(line):
        start, words = (match.start(1), match[1]) if match[1] else (match.start() + 1, match[0][1:-1])
        if GRAMMAR.isdisjoint(words.split()) and len(set(re.split("[ ,]", words))) > 10:
            yield Tie(Value(start, words, is_quoted=True), Link.PLACE, "", PASSWORD)
    found = _find_place_words(line, overlapping=True)
    for pattern in dict.fromkeys(_PATTERN_OF_WORD[number] for number, _, _ in found):
        for match in pattern.finditer(line):
            yield Tie(value_at(line, match.end()), Link.PLACE, "", PASSWORD)
