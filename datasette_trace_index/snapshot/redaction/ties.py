"""Which value of its own line a cue speaks of."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from .cues import KEY, PASSWORD, SECRET, Cue
from .lines import QUOTE, QUOTES, Value, members_from, rest_of_line, value_at, with_later_words
from .shapes import MIXED, ODD, shape_of
from .words import LISTS, UNSPACED, listed


class Tie(NamedTuple):
    value: Value
    weight: int  # the cue's strength, less how loosely the two are joined
    reason: str
    is_assigned: bool = False


BY_PLACE = "where a password is given"

# What may stand between a cue and its value.
_CLOSE = rf"(?:{QUOTE}|&quot;|%22)?[\])]?(?:\*\*)?"
_ASSIGNMENT = re.compile(
    rf"""(?x) {_CLOSE}
    (?: \ ?:\ ?[&A-Za-z][\w.<>\[\]&;?|'\ ]{{1,24}}?(?=\ =) | \ (?:As\ )?[Ss]tring(?=\ =) | \[\d*\]  # a type
      | \ \([\w\ ]{{1,30}}\)(?=:) )?                                                          # a remark
    [ \t]* (?: := | => | <- | [?|]{{1,2}}= | =(?!=) | :(?!:) | %3[dDaA] ) (?:\*\*(?=\ ))? [ \t]*
    (?: (?:!!|&)\w+\ + | -(?=\S+\}}) | &quot; | %22 | pass: )?     # a YAML tag, the shell's default, a quote
    | {_CLOSE} \)? \ * (?: \|\| | \?\? | \?: | (?<=[)\]]\ )or ) \ * (?!`)(?={QUOTE})                      # a fallback
    | (?:{QUOTE})? (?:\ [^<>]{{0,80}})? > (?:<!\[CDATA\[)? (?=[^<>]+(?:\]\]>)?</) | </\w+>\s*<\w+>(?=[^<>]+</)  # XML"""
)
_END_OF_ENCLOSED = re.compile(r"</|\]\]>|&quot;|%2[26]|&\w+=|[\s\x02\"]*$")
_ARGUMENT = re.compile(rf"{_CLOSE} *[,(] *(?!`)(?=@?{QUOTE})")
_VERB = "|".join(sorted(listed("values", "verbs"), key=lambda verb: (-len(verb), verb)))
# The digit is the kind of encoding in a router's configuration.
_NEXT_WORD = re.compile(rf"{_CLOSE}(?: *\| *|[ \t]++(?:\d |--plain\w* )?)(?!(?:{_VERB})\b|[a-z-]+=)")
# The first verb after a cue, and the first colon or dash.
_IN_A_SENTENCE = [
    re.compile(rf"[^{QUOTES}:=,./]{{0,60}}?(?:{link})[: ]*")
    for link in (
        rf"(?:(?<=\s)|(?=[{UNSPACED}]))(?:{_VERB})(?: (?:{_VERB}))*(?:(?<=[{UNSPACED}])|(?=[ :]))",
        r" [-–—→]+(?= )|(?<!\d):|: ",
    )
]
# As in `name="password" value="…"`, or `getByLabel("Password").fill("…")`.
VALUE_KEY = r"(?i:value|default|val|fill|type(?=\()|send_?keys|set_?value|(?:set|type|input)_?text|(?P<loose>text|with|body))"
_TO_A_VALUE_KEY = re.compile(
    rf"""(?x) (?:(?!\b(?:name|key)\b).){{0,80}}?
    (?: (?<![a-z]) {VALUE_KEY} (?:{QUOTE})? \ * (?:=>|[:=(>]) \ * | --(?:value|body)\  | \bwith\ (?!`)(?={QUOTE}) )"""
)
_LIST = re.compile(rf"(?:\[\]string|\w+)?[\[({{] *(?={QUOTE}|[^\s()]+, )")
_STARTS_A_LINE = re.compile(rf"\s*(?:[-*] +|export +|set +|ENV +)?(?:\*\*|{QUOTE})?(?:\w+ )?$")


def ties_of(cue: Cue, line: str, *, is_settings: bool) -> Iterator[Tie]:
    name, before = line[cue.start : cue.end], line[max(cue.start - 60, 0) : cue.start]
    starts_the_line = _STARTS_A_LINE.match(before) is not None
    if link := _ASSIGNMENT.match(line, cue.end):
        if opening := _LIST.match(line, link.end()):
            for member in members_from(line, opening.end()):
                yield Tie(member, cue.strength - 1, f"listed under “{name}”")
            return
        for value in _assigned(name, link, has_the_line=is_settings and starts_the_line):
            if cue.strength > KEY or not re.match(r"[a-z_]+=\w", value.text):
                yield Tie(value, cue.strength, f"assigned to “{name}”", is_assigned=True)
        return
    if link := _NEXT_WORD.match(line, cue.end) or _ARGUMENT.match(line, cue.end):
        value = value_at(line, link.end())
        is_option = before.endswith("-") and not value.text.isupper()
        if is_option or (value.is_quoted and link.re is _NEXT_WORD and line[link.end()] != "`"):
            yield Tie(value, cue.strength, f"given as “{name}”")
        elif shape_of(value.text) > MIXED:
            yield Tie(value, cue.strength, f"next to “{name}”")
        elif (
            cue.strength >= SECRET
            and before.endswith((", ", "/ ", "and ", "with "))
            and not goes_on(line, value)
        ):
            # As in "user jo, pw walrus".
            yield Tie(value, PASSWORD - 1, f"next to “{name}”")
        elif (
            "-" in name
            or "_" in name
            or value.is_quoted
            or is_settings
            or starts_the_line
            or shape_of(value.text) >= ODD
        ):
            is_in_a_sentence = goes_on(line, value) and "|" not in link[0] and not value.text.isdigit()
            yield Tie(value, cue.strength - 1 - is_in_a_sentence, f"next to “{name}”")
    for link in filter(None, (pattern.match(line, cue.end) for pattern in _IN_A_SENTENCE)):
        value = value_at(line, link.end())
        yield Tie(
            value, cue.strength - (not value.is_quoted or line[link.end()] == "`"), f"said after “{name}”"
        )
        if (phrase := with_later_words(line, value)) != value and shape_of(value.text) < MIXED:
            yield Tie(phrase, cue.strength - 1 - goes_on(line, phrase), f"said after “{name}”")
    if link := _TO_A_VALUE_KEY.match(line, cue.end):
        yield Tie(value_at(line, link.end()), cue.strength - bool(link["loose"]), f"the value for “{name}”")


def _assigned(name: str, link: re.Match[str], *, has_the_line: bool) -> list[Value]:
    """The ways to read what is assigned, each of which is weighed."""
    line, start = link.string, link.end()
    if (link[0].endswith((">", "[", "&quot;", "%22")) and "=>" not in link[0]) or link[0].startswith("%"):
        return [Value(start, _END_OF_ENCLOSED.split(line[start:], maxsplit=1)[0], is_quoted=True)]
    value = value_at(line, start)
    if "," in value.text and re.search("(?i)[^s]s$", name):
        parts = re.finditer(r"[^, ][^,]*", value.text)
        return [value._replace(start=value.start + part.start(), text=part[0]) for part in parts]
    is_a_default = link[0].endswith("-")
    longer = rest_of_line(line, start) if has_the_line and not is_a_default else with_later_words(line, value)
    return [value] if longer == value else [longer, value]


def goes_on(line: str, value: Value) -> bool:
    return re.match(r" [a-z]", line[value.end : value.end + 2]) is not None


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


def ties_by_place(line: str) -> Iterator[Tie]:
    found = _find_place_words(line, overlapping=True)
    for pattern in dict.fromkeys(_PATTERN_OF_WORD[number] for number, _, _ in found):
        for match in pattern.finditer(line):
            yield Tie(value_at(line, match.end()), PASSWORD, BY_PLACE)
