"""Which value of its own line a cue speaks of."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from .cues import KEY, PASSWORD, Cue
from .lines import QUOTE, QUOTES, Value, members_from, rest_of_line, value_at, with_later_words
from .shapes import MIXED, ODD, is_common, is_everyday, shape_of
from .words import LISTS, UNSPACED, listed


class Tie(NamedTuple):
    value: Value
    weight: int  # the cue's strength, less how loosely the two are joined
    reason: str
    is_assigned: bool = False
    whole: Value | None = None  # all that goes if the value does, where it is only the first word


BY_PLACE = "where a password is given"

# What may stand between a cue and its value.
_CLOSE = rf"(?:{QUOTE}|&quot;|%22)?[\])]?(?:\*\*)?"
_ASSIGNMENT = re.compile(
    rf"""(?x) {_CLOSE}
    (?: \ ?:\ ?[&A-Za-z][\w.<>\[\]&;?|'\ ]{{1,24}}?(?=\ =) | \ (?:As\ )?[Ss]tring(?=\ =) | \[\d*\]  # a type
      | \ \([\w\ ]{{1,30}}\)(?=:) )?                                                          # a remark
    [ \t]* (?: := | => | <- | [?|]{{1,2}}= | =(?!=) | (?<=[A-Z])=(?==\S{{8}})
      | :(?!:) | %3[dDaA] ) (?:\*\*(?=\ ))? [ \t]*
    (?: (?:!!|&)\w+\ + | -(?=\S+\}}) | &quot; | %22 | pass: )?     # a YAML tag, the shell's default, a quote
    | {_CLOSE} \)? \ * (?: \|\| | \?\? | \?: | (?<=[)\]]\ )or ) \ * (?!`)(?={QUOTE})                      # a fallback
    | (?:{QUOTE})? (?:\ [^<>]{{0,80}})? > (?:<!\[CDATA\[)? (?=[^<>]+(?:\]\]>)?</) | </\w+>\s*<\w+>(?=[^<>]+</)  # XML"""
)
_END_OF_ENCLOSED = re.compile(r"</|\]\]>|&quot;|%2[26]|&\w+=|[\s\x02\"]*$")
_ARGUMENT = re.compile(rf"{_CLOSE} *[,(] *(?!`)(?=@?{QUOTE})")
_VERB = "|".join(sorted(listed("values", "verbs"), key=lambda verb: (-len(verb), verb)))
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
    r"(?i:value|default|val|fill|type(?=\()|send_?keys|set_?value|(?:set|type|input)_?text"
    r"|(?P<loose>text|with|body))"
)
_TO_A_VALUE_KEY = re.compile(
    rf"""(?x) (?:(?!\b(?:name|key)\b).){{0,80}}?
    (?: (?<![a-z]) {VALUE_KEY} (?:{QUOTE})? \ * (?:=>|[:=(>]) \ * | --(?:value|body)\  | \bwith\ (?!`)(?={QUOTE}) )"""
)
_LIST = re.compile(rf"(?:\[\]string|\w+)?[\[({{] *(?={QUOTE}|[^\s()]+, )")
_NUMBERS = re.compile(r"[\w\[\] ]{0,20}?[\[{(]+ *((?:-?\w{1,4}, ?){11,}-?\w{1,4})")
_STARTS_A_LINE = re.compile(rf"\s*(?:[-*] +|export +|set +|ENV +)?(?:\*\*|{QUOTE})?(?:\w+ )?$")


def ties_of(cue: Cue, line: str, *, is_settings: bool) -> Iterator[Tie]:
    name, before = line[cue.start : cue.end], line[max(cue.start - 60, 0) : cue.start]
    starts_the_line = _STARTS_A_LINE.match(before) is not None
    has_the_line = is_settings and starts_the_line
    if link := _ASSIGNMENT.match(line, cue.end):
        if numbers := _NUMBERS.match(line, link.end()):
            yield Tie(
                Value(numbers.start(1), numbers[1], is_quoted=True), cue.strength, f"assigned to “{name}”"
            )
        if opening := _LIST.match(line, link.end()):
            for member in members_from(line, opening.end()):
                yield Tie(member, cue.strength - 1, f"listed under “{name}”")
            return
        whole = rest_of_line(line, link.end()) if has_the_line and not link[0].endswith("-") else None
        whole = _rest_of_string(line, cue.start, link.end()) or whole
        for value in _assigned(name, link, whole):
            if cue.strength > KEY or not re.match(r"[a-z_]+=\w", value.text):
                yield Tie(value, cue.strength, f"assigned to “{name}”", True, whole)
        return
    if link := _NEXT_WORD.match(line, cue.end) or _ARGUMENT.match(line, cue.end):
        value = value_at(line, link.end())
        looseness = _looseness(value, link, name, before, is_a_directive=is_settings or starts_the_line)
        yield Tie(value, cue.strength - looseness, f"next to “{name}”")
        if is_settings and not before.strip() and " " not in name:
            yield Tie(rest_of_line(line, link.end()), cue.strength - 1, f"next to “{name}”")
    for link in filter(None, (pattern.match(line, cue.end) for pattern in _IN_A_SENTENCE)):
        value, reason = value_at(line, link.end()), f"said after “{name}”"
        yield Tie(value, cue.strength - (not value.is_quoted or line[link.end()] == "`"), reason)
        phrase = with_later_words(line, value)
        if phrase != value and shape_of(value.text) < MIXED and not _is_a_remark(phrase.text):
            yield Tie(phrase, cue.strength - 1 - goes_on(line, phrase), reason)
    if link := _TO_A_VALUE_KEY.match(line, cue.end):
        yield Tie(value_at(line, link.end()), cue.strength - bool(link["loose"]), f"the value for “{name}”")


def _looseness(value: Value, link: re.Match[str], name: str, before: str, *, is_a_directive: bool) -> int:
    """Of a value that follows its cue with only a space or a comma between them."""
    line, shape = link.string, shape_of(value.text)
    is_an_option = before.endswith("-") and not value.text.isupper()
    is_a_string = value.is_quoted and link.re is _NEXT_WORD and line[link.end()] != "`"
    ends_the_clause = not goes_on(line, value) or "|" in link[0] or value.text.isdigit()
    is_shorthand = name.lower() in ("pw", "pwd", "pass") and before.endswith((", ", "/ ", "and "))
    if is_an_option or is_a_string or shape > MIXED or (is_shorthand and ends_the_clause):
        return 0
    if value.is_quoted or is_a_directive or shape >= ODD or re.search("[-_]", name):
        return 1 if ends_the_clause else 2
    return 3


def _is_a_remark(phrase: str) -> bool:
    words = phrase.split()
    return (is_everyday(words[0]) and not is_common(words[0])) or any(
        len(word) < 3 and word.isalpha() for word in words
    )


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
    end = (
        line.find(quote, start)
        if quote in ("'", '"') and line[start - 1] == "=" and not line.startswith(tuple(QUOTES + "\\"), start)
        else -1
    )
    return (
        Value(start, line[start:end], is_quoted=True)
        if " " in line[start : max(end, 0)] and not re.search(r"[\s&;]\w+=|\n", line[start:end])
        else None
    )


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
