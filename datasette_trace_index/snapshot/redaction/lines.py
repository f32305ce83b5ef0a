"""A line as a reader sees it, and where the values in it begin and end."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ...index.storage.search_text import TERMINAL_ESCAPE
from .shapes import GRAMMAR, Shape, is_common, is_scrambled, looks_random, may_be_a_passphrase, shape_of
from .words import UNSPACED

# \x02 is the quote around a string of decoded JSON. In nested JSON, quotes are escaped.
QUOTES = "\"'`\x02"
QUOTE = rf"\\{{0,7}}[{QUOTES}]"

# What `grep`, `cat -n` or a diff puts before a line.
_MARGIN = re.compile(
    r"(?:(?P<path>[\w./~-]*[./][\w-]+)(?::\d+:|-\d+-(?![0-9a-f]{4}[-.]|[0-9a-f]{12})|:(?=[^\s/]))"
    r"| *\d+(?: ?\t|→|[:|-](?!\d)| \|))?"
    r"(?:[+<>](?= )|\+|-(?![ -])|-(?=  ))?"
)
_AS_ASCII = str.maketrans("：＝，、。；（）「」『』“”„«»‘’\xa0\u3000｜│\r", ":=,, ;()" + '"' * 9 + "''  || ")
# Half a character, at the edge of a part of a long line.
_AS_ASCII |= dict.fromkeys(range(0xDC80, 0xDD00), ord(" "))
# A terminal's codes as source code or `cat -v` spells them, or without their escape.
_SPELLED_CODE = re.compile(
    r"(?:\^\[|\\+(?:x1[bB]|u001[bB]|033|e))\[[\d;]*m|\[(?:\d{1,3};)*[349]\dm|(?:M-\^?[!-~]){2,}"
)
_OPENING = re.compile(
    rf"(?:[bfrusNL@$]|(?![\w.:]{{0,30}}(?i:get|env|read|load|fetch|lookup|open|input))[A-Za-z_.:]{{2,30}}\("
    rf"|<<|\[\]byte\()?(\\{{0,7}})(\"\"\"|[{QUOTES}])"
)
_BARE = re.compile(rf"(?:[^\s{QUOTES}{UNSPACED}]++|(?<![=(,:\[\\])[\"'`](?=[A-Za-z0-9])(?!s\b))+")
# Where another setting, statement or element begins with no space before it.
_NEXT = re.compile(
    r"[;&,](?:[a-z_.-]{2,40}|(?:[A-Z][a-z]+)+|[A-Z_]{3,40})(?:=|:\w+[,}])|;(?:User|Initial|Data)$"
    r"|(?:(?<=^null)|(?<=^![01])|(?<=^[a-z]))[;,]|:\d+:\d+:|&&|\|\||</|(?<=[})\]])https?://"
)
_MORE_WORDS = re.compile(rf" ([^\s{QUOTES}{UNSPACED}(#|<>=/\\$&-][^\s{QUOTES}=/]*)(?![^\s{QUOTES}])")
_REST = re.compile(r"(?:(?! (?:[#;]|//)(?: |$)|  |</|\"\]$)[^\x02\t])+")
_BEFORE_A_MEMBER = re.compile(
    rf"""(?x) [\s,]* (?:[-*•]\ +|\d{{1,2}}[.)]\ +)?
    (?P<key> (?:{QUOTE})? (?:[A-Za-z_.@-]{{2,60}}\d?|[A-Z][A-Z\d_]{{2,60}}|[a-z][a-z\d_.-]{{2,60}}) (?:{QUOTE})?
        \ * (?:=>|=(?![=\s]*$)|:(?=[ {QUOTES}\\]|$)) \ * )?"""
)
_ENDS_A_LINE = re.compile(rf"(?:{QUOTE})?[,;]?\s*(?:(?:#|//).*|[\x02\"\])]+)?$")
_LONG_WORD = re.compile(rf"[^\s{QUOTES},|<>{UNSPACED}]{{6,}}")
_ODD_TRAIT = re.compile(
    r"[\d!@#$%^&]|[A-Z][a-z]{0,2}[A-Z]+[a-z]{1,2}[A-Z]|[a-z]{14}|[a-z]{3}-[a-z]+-[a-z]{3}"
)
_LEAD = re.compile(
    r"[(\[{*]+|/[A-Za-z]{1,2}:|-[A-Za-z](?=[^a-z-]|[a-z]+[^a-z=-])|[\w.$@*/\\-]*[:=(\[{;]+"
    r"|[a-z_]+[/%](?![0-9A-F]{2})|[A-Z]{3,}\}"
)
_HOST = re.compile(r"@(?:tcp\(|unix\(|//|(?![0-9a-f]{7}|v\d)[a-z][a-z\d.-]*(?:[:/ ]|$)|\d+\.\d+\.)")
_USER_AND_HOST = re.compile(rf"[a-z]\w*[/:]([^/:]{{6,64}}){_HOST.pattern}")
_OPEN_STRING = re.compile(rf"(?<!\w)(?:{QUOTE}|[\"'](?:\w+ )+)$")
_SUBSTITUTION = re.compile(r"s/[^/]+/([^/]{6,})/g?$")  # of `sed`
_MOST_LEADS = 8
_URL_HOST = re.compile(r"(?:://|@)(?:[\w-]++\.)++[a-z]{2,}+(?!\S*@)")
_URL_PART = re.compile(r"[\w+%-]{16,}=*")


class Line(NamedTuple):
    text: str  # with spaces for its margin, and ASCII for other quotes and stops; nothing moves
    path: str  # the file that its margin names
    indent: int


def read_line(raw: str) -> Line:
    margin = _MARGIN.match(raw)
    assert margin  # all of it is optional
    text = " " * margin.end() + raw[margin.end() :]
    for codes in (TERMINAL_ESCAPE, _SPELLED_CODE) if "\x1b" in text or "[" in text else ():
        text = codes.sub(_blank, text)
    text = (text.replace("\r", " ") if text.isascii() else text.translate(_AS_ASCII)).rstrip()
    return Line(text, margin["path"] or "", len(text) - len(text.lstrip()))


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


class Value(NamedTuple):
    start: int
    text: str
    is_quoted: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def value_at(line: str, start: int) -> Value:
    """The quoted string or the bare word that starts there."""
    if opening := _OPENING.match(line, start):
        start, closing = opening.end(), opening[1] + opening[2]
        end = line.find(closing, start)
        while end > 0 and closing != "\x02" and line[end - 1] == "\\" != line[end - 2]:
            end = line.find(closing, end + 1)
        if end >= 0:
            padding = (
                line[start:end].startswith(" ") and line[end - 1] == " " and end - start > 2
            )  # « French »
            return Value(start + padding, line[start + padding : end - padding], True)
    bare = _BARE.match(line, start)
    return Value(start, _first_part(bare[0] if bare else ""))


def _first_part(word: str) -> str:
    word = re.split(r"</\w+>", word)[0]
    following = _NEXT.search(word)
    return _without_punctuation(word[: following.start()] if following and not is_scrambled(word) else word)


def _without_punctuation(word: str) -> str:
    if word.endswith("..."):
        return word
    bare = word.removesuffix("**").rstrip(",;:.)]}>\\")
    closing = word[len(bare) : len(bare) + 1]
    opening = {")": "(", "]": "[", "}": "{", ">": "<"}.get(closing)
    return bare + closing if opening and bare.count(opening) > bare.count(closing) else bare


def with_later_words(line: str, value: Value) -> Value:
    """A bare password may have spaces. It ends where a sentence or a command goes on."""
    end = value.end
    while not value.is_quoted and (more := _MORE_WORDS.match(line, end)) and end - value.start < 300:
        word = _without_punctuation(more[1])
        is_a_command = (
            end == value.end and line[value.start - 1] == "=" and is_common(word) and word.islower()
        )
        if more[1].endswith(":") or word.lower() in GRAMMAR or is_a_command:
            break
        end = more.start(1) + len(word)
    return value._replace(text=line[value.start : end])


def rest_of_line(line: str, start: int) -> Value:
    """As a file of settings reads a value: a string, or else all up to a comment."""
    value = value_at(line, start)
    rest = _REST.match(line, start)
    return value if value.is_quoted or not rest else Value(start, rest[0].rstrip(" ,;\\"))


def whole_value(line: Line) -> tuple[Value, bool]:
    """The value that a line consists of after any bullet or key, or an empty one; and whether it has a key."""
    gap = _BEFORE_A_MEMBER.match(line.text)
    assert gap  # all of it is optional
    value = rest_of_line(line.text, gap.end())
    return value if _ENDS_A_LINE.match(line.text, value.end) else Value(0, ""), bool(gap["key"])


def members_from(line: str, start: int) -> Iterator[Value]:
    """Those of a list or a mapping, from just after its bracket."""
    while (gap := _BEFORE_A_MEMBER.match(line, start)) and (value := value_at(line, gap.end())).text:
        yield value
        start = value.end + value.is_quoted + line.startswith("\\", value.end)
        if not line.startswith(",", start):
            return


def answer_in(line: str, whole: Value, *, is_outright: bool) -> Value:
    """A person's reply, without the "sure, it's" before it and the "thanks" after it."""
    for word in re.finditer(r"\S+", whole.text) if not whole.is_quoted else ():
        if word[0].lower().rstrip(",.:!") not in GRAMMAR:
            if is_outright and may_be_a_passphrase(rest := whole.text[word.start() :]):
                return Value(whole.start + word.start(), rest)
            answer = with_later_words(line, value_at(line, whole.start + word.start()))
            return answer if shape_of(answer.text) >= Shape.WORD else whole
    return whole


def odd_values(line: str) -> Iterator[Value]:
    """The words that could be secrets with no name before them."""
    for match in _LONG_WORD.finditer(line):
        if not _has_an_odd_trait(word := match[0]):
            continue
        if edit := _SUBSTITUTION.match(word):
            yield Value(match.start() + edit.start(1), edit[1])
        elif "://" in word and not _USER_AND_HOST.match(word):
            parts = _URL_PART.finditer(_URL_HOST.sub(_blank, word))
            yield from (
                Value(match.start() + part.start(), part[0]) for part in parts if looks_random(part[0])
            )
        elif len((value := _core(line, *match.span())).text) >= 6 and shape_of(value.text) >= Shape.NUMBERED:
            yield _whole_string(line, value)


@lru_cache(maxsize=1 << 14)
def _has_an_odd_trait(word: str) -> bool:
    return _ODD_TRAIT.search(word) is not None


def _core(line: str, start: int, end: int) -> Value:
    """A word without the names, options and brackets that lead it, and the host or setting that follows."""
    for _ in range(_MOST_LEADS):
        if login := _USER_AND_HOST.match(line, start, end):
            return Value(login.start(1), login[1])
        word, lead = line[start:end], _LEAD.match(line, start, end)
        if not lead or lead.end() == end or is_scrambled(word) or shape_of(lead[0][:-1]) >= Shape.HOMEMADE:
            break
        if shape_of(word) == Shape.NOTHING and not word.startswith("/"):
            break
        start = lead.end()
    return Value(start, _first_part(line[start:end]))


def _whole_string(line: str, value: Value) -> Value:
    """A word in a short string may be only a part of the password."""
    if opening := _OPEN_STRING.search(line, max(value.start - 24, 0), value.start):
        whole = value_at(line, opening.start())
        is_short = whole.is_quoted and value.end <= whole.end <= value.end + 24
        is_short = is_short and (opening[0] != "\x02" or whole.text == value.text)  # that may be a command
        if is_short and (
            whole.text == value.text or shape_of(whole.text) >= min(shape_of(value.text), Shape.PHRASE)
        ):
            return whole
    return value


def has_host_after(line: str, value: Value) -> bool:
    """As in `user:password@host`."""
    return line[value.start - 1 : value.start] in (":", "/") and _HOST.match(line, value.end) is not None
