"""Reading the value that follows a name, and telling a secret from code, prose or a stand-in."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .names import MENTION, Hint
from .rules import EDGE, LONG_VALUE, QUOTE, Range
from .words import is_common, is_hash_or_uuid, is_opaque, is_stand_in, looks_random, words_of

_MAX_QUOTED_BYTES = 8192
_NOT_VALUES = frozenset(
    b"0 1 true false null nil none undefined yes no on off string str text bytes int number bool boolean any object"
    b" required optional empty unset set hidden await new function async lambda self this not is the if".split()
)
_OPENING = re.compile(rb'(?:[bfru@]|Some\(|SecretStr\()?(\\*)("""|%b)' % QUOTE)
_BARE = re.compile(rb"(?:[^\s\"'`\x02]++|[\"'](?=[A-Za-z0-9]))+")
# Where another setting, statement or sentence begins with no space before it.
_NEXT = re.compile(
    rb"[;&,][A-Za-z_][\w.-]{0,40}(?:=|:\w+[,}])|;(?:User|Initial|Data)$|&&|\|\||</|\xe3\x80|\xef\xbc"
    rb"|(?:(?<=^null)|(?<=^![01])|(?<=^[a-z]))[;,]"
)
_EXPRESSION = re.compile(
    rb"[!&*@:]*[A-Za-z_$][\w$]*(?:[?!]?(?:\.|::|->)[\w$]+)*(?:!?[(\[<{].*|[!?])?|[(\[{|].*|![01]|\w+(?:[|/]\w+){2,}",
    re.S,
)
_PATH = re.compile(rb"(?:~|\.\.?|[A-Z]:)?[/\\][\w./\\ -]*|\w+://.*|[\w/-]+\.(?:pem|key|json|txt|ya?ml|env)")
LINE_END = re.compile(rb"[ \t\\]*(?:[\r\n\"'`\x02#]|$)")
_DIGITS_IN_WORDS = re.compile(rb"[a-z]\d[a-z].*[a-z]\d[a-z]")


class Value(NamedTuple):
    start: int
    text: bytes
    is_quoted: bool = True
    after: bytes = b""  # the next few bytes


def value_at(view: bytes, text: bytes, start: int) -> Value:
    """The quoted string or the bare word that starts there. In nested JSON its quotes are escaped."""
    if opening := _OPENING.match(text, start, start + 32):
        start, closing = opening.end(), opening[1] + opening[2]
        limit = start + _MAX_QUOTED_BYTES
        end = text.find(closing, start, limit)
        while end > 0 and closing != EDGE and text[end - 1 : end] == b"\\" != text[end - 2 : end - 1]:
            end = text.find(closing, end + 1, limit)
        inside = text[start : max(end, start)]
        if end >= 0 and (closing == EDGE or not (b"\n" in inside or EDGE in inside)):
            return Value(start, inside, True, view[end + len(closing) : end + 40])
    bare = _BARE.match(view, start, start + 2 * LONG_VALUE)
    word = bare[0] if bare else b""
    if following := _NEXT.search(word):
        word = word[: following.start()]
    word = word if word.endswith(b"...") else word.rstrip(b",;:.)]}>\\")
    return Value(start, word, False, view[start + len(word) : start + len(word) + 40])


def secret_range(value: Value, hint: Hint) -> Iterator[Range]:
    if _fits(value.text, hint) and not _is_no_value(value.text):
        yield value.start, value.start + len(value.text)


def _fits(value: bytes, hint: Hint) -> bool:
    if b" " in value:
        is_label = re.search(rb"(?i)\bpass(?:word|phrase)", value) or (
            value[:1].isupper() and is_common(value)
        )
        is_phrase = re.fullmatch(rb"[a-z0-9 ]+", value) or (value.count(b" ") < 3 and looks_random(value))
        return not is_label and (hint == Hint.PASSWORD or (hint == Hint.SECRET and bool(is_phrase)))
    if hint == Hint.PASSWORD:
        return value != b"Password"
    if hint == Hint.SECRET:
        return len(value) >= 6 and (not is_words(value) or (value.count(b"-") >= 3 and value.islower()))
    if hint == Hint.TOKEN:
        return len(value) >= 12 and bool(
            is_opaque(value) or is_hash_or_uuid(value) or _DIGITS_IN_WORDS.search(value)
        )
    is_one_long_word = len(value) >= 24 and value.count(b"-") < 4
    return hint == Hint.KEY and is_one_long_word and looks_random(value) and not is_hash_or_uuid(value)


def _is_no_value(value: bytes) -> bool:
    if is_stand_in(value) or value.lower().rstrip(b"?!") in _NOT_VALUES:
        return True
    if value[:1] in b" ,;)]}":
        # The quote before it closed a string, as in `input("Password:") + "x"`.
        return not looks_random(value.split()[0] if value.strip() else b"")
    may_be_base64 = value[:1] == b"/" and value.count(b"/") < 4 and looks_random(value)
    return _PATH.fullmatch(value) is not None and not may_be_base64


def is_words(value: bytes) -> bool:
    """Such as `access_token`, or the name of a variable that holds the secret."""
    if re.fullmatch(rb"[A-Z]+(?:_[A-Z]+)+", value) and MENTION.search(value):
        return True
    return re.fullmatch(rb"[A-Za-z_.:-]+", value) is not None and is_common(value)


def is_code(value: Value, operator: bytes, *, in_environment: bool = False) -> bool:
    """Whether a value is an expression, and not the secret as a file of settings spells it."""
    text = value.text
    if (
        value.is_quoted
        or not _EXPRESSION.fullmatch(text)
        or looks_random(re.split(rb"[(\[]", text)[0] or text)
    ):
        return False
    if not re.fullmatch(rb"\w+", text):
        is_odd = re.search(rb"\d[!?]$|[@#%^~]|\d[A-Za-z]", text) is not None and b"." not in text
        return not is_odd and not (in_environment and not is_common(words_of(text + b" a")[0]))
    is_argument = value.after[:1] in (b",", b")", b"}")
    if in_environment:
        return is_argument and text.isupper()
    if re.search(rb"\d", text) and len(text) >= 6:
        return is_argument and MENTION.search(text) is not None
    return _is_variable(text, operator, is_argument) or not (operator == b"=" or LINE_END.match(value.after))


def _is_variable(word: bytes, operator: bytes, is_argument: bool) -> bool:
    """For a bare word of letters, which `password=` and YAML's `password: ` do give as the value."""
    is_one_word = word.isalpha() and word.islower()
    if MENTION.search(word) and not (is_one_word and len(word) >= 12):
        return True
    if operator == b"=":
        return is_argument
    if operator.rstrip() == b":" != operator:
        return word[:1].isupper() and (is_common(word) or len(words_of(word)) > 1)  # a type
    return not (is_one_word and len(word) >= 12)
