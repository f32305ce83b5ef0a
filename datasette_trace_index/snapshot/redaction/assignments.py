"""Secrets that a name gives away: `password = "…"`, `--token …`, a line of a `.env` file."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from .rules import EDGE, QUOTE, Match, Range, Rule
from .words import is_common, is_hash_or_uuid, is_stand_in, looks_random, words_of


class Hint(IntEnum):
    """How surely a name says that its value is secret."""

    NONE = 0
    KEY = 1  # only a random value that is no hash or UUID
    TOKEN = 2  # any random value
    SECRET = 3  # anything but plain words
    PASSWORD = 4  # anything


class Value(NamedTuple):
    start: int
    text: bytes
    is_quoted: bool
    after: bytes  # the rest of its line, or the start of that


_MAX_VALUE_BYTES = 8192
_ENDING = (
    rb"(?i:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|auth|credentials?|salt|sig)"
    rb"(?i:_?\d+|_(?:base|value|prod|production|live|dev|test|staging|old|new|b64|base64|hex))?"
)
_CLOSING = rb"\\*" + QUOTE + rb"?\]?"
_QUALIFIERS = frozenset(b"base value prod production live dev test staging old new b hex".split())
_SECRET_KEYS = frozenset(
    b"api access secret private auth signing encryption master license licence app client account shared"
    b" subscription service admin consumer session deploy".split()
)
_SECRET_TOKENS = frozenset(
    b"api access auth bearer refresh session bot oauth github gh gitlab npm slack secret private security".split()
)
_HARMLESS_VARIABLES = frozenset(
    b"id ids sha hash commit rev revision ref digest checksum sum uuid guid version tag branch name path dir file"
    b" home root url uri host sock socket address session pwd oldpwd tmpdir colors model public fingerprint".split()
)
_NOT_VALUES = frozenset(
    b"true false null nil none undefined yes no on off string str text bytes int number bool boolean any object"
    b" required optional empty unset set hidden await new function async lambda self this not is the if".split()
)
_NAME_BEFORE = re.compile(rb"[\w.-]*")  # matched on reversed text
_OPENING = re.compile(rb"(?:[bfru@]|Some\(|SecretStr\()?(\\*)(\"\"\"|" + QUOTE + rb")")
_BARE = re.compile(rb"(?:[^\s\"'`\x02]|[\"'](?=[A-Za-z0-9]))+")
_NEXT_SETTING = re.compile(
    rb"[;&,][A-Za-z_][\w.-]*(?:=|:\w+[,}])|;(?:User|Initial|Data)$|&&|\|\||</|\xe3\x80|\xef\xbc"
)
_EXPRESSION = re.compile(
    rb"[!&*@:]*[A-Za-z_$][\w$]*(?:[?!]?(?:\.|::|->)[\w$]+)*(?:!?[(\[<].*|[!?])?|[(\[{].*", re.S
)
_IDENTIFIER = re.compile(rb"[A-Za-z_]\w*")
_PATH = re.compile(rb"(?:~|\.\.?|[A-Z]:)?[/\\][\w./\\ -]*|\w+://.*|[\w/-]+\.(?:pem|key|json|txt|ya?ml|env)")
_MENTION = re.compile(rb"(?i)pass|pwd|secret|token|key|cred")
_LINE_END = re.compile(rb"[ \t\\]*(?:[\r\n\"'`\x02#]|$)")


@lru_cache(maxsize=4096)
def hint_of(name: bytes) -> Hint:
    words = words_of(
        name.rpartition(b".")[2] if name.endswith((b"key", b"Key")) and b"api" not in name else name
    )
    while words and (words[-1].isdigit() or words[-1] in _QUALIFIERS):
        words.pop()
    last, before = (words[-1] if words else b""), (words[-2] if len(words) > 1 else b"")
    if last.endswith((b"password", b"passwd", b"passphrase", b"passcode")):
        return Hint.PASSWORD
    if last in (b"pass", b"pw", b"pwd"):
        return Hint.PASSWORD if before and name.isupper() else Hint.SECRET
    if last.endswith(b"secret") or last in (b"sshpass", b"dbpass"):
        return Hint.SECRET
    if last.endswith(b"key"):
        if (last[:-3] or before) in _SECRET_KEYS:
            return Hint.SECRET
        return Hint.NONE if before in (b"public", b"pub") else Hint.TOKEN if name.isupper() else Hint.KEY
    if last.endswith(b"token"):
        return Hint.SECRET if (last[:-5] or before) in _SECRET_TOKENS else Hint.TOKEN
    return Hint.TOKEN if last in (b"auth", b"credential", b"credentials", b"salt", b"sig") else Hint.NONE


def value_at(view: bytes, text: bytes, start: int) -> Value:
    """The quoted string or the bare word that starts there."""
    limit = start + _MAX_VALUE_BYTES
    if opening := _OPENING.match(text, start, start + 32):
        start, closing = opening.end(), opening[1] + opening[2]
        end = text.find(closing, start, limit)
        while end > 0 and closing != EDGE and _is_escaped(text, end):
            end = text.find(closing, end + 1, limit)
        inside = text[start:end]
        if end >= 0 and (closing == EDGE or not (b"\n" in inside or EDGE in inside)):
            return Value(start, inside, True, view[end + len(closing) : end + 40])
    bare = _BARE.match(view, start, limit)
    word = bare[0] if bare else b""
    if following := _NEXT_SETTING.search(word):
        word = word[: following.start()]
    word = word.rstrip(b",;.)]}\\")
    return Value(start, word, False, view[start + len(word) : start + len(word) + 40])


def _is_escaped(text: bytes, at: int) -> bool:
    return text[at - 1 : at] == b"\\" and text[at - 2 : at - 1] != b"\\"


def secret_range(value: Value, hint: Hint) -> Iterator[Range]:
    if _is_secret(value.text, hint):
        yield value.start, value.start + len(value.text)


def _is_secret(value: bytes, hint: Hint) -> bool:
    if hint == Hint.NONE or is_stand_in(value) or value.lower() in _NOT_VALUES:
        return False
    # The quote before it closed a string, as in `input("Password:") + "x"`.
    if value[:1] in b" ,;)]}" and not looks_random(value.split()[0] if value.strip() else b""):
        return False
    if _PATH.fullmatch(value) and not (value[:1] == b"/" and value.count(b"/") < 4 and looks_random(value)):
        return False
    if hint == Hint.PASSWORD:
        is_sentence = b" " in value and (_MENTION.search(value) or (value[:1].isupper() and is_common(value)))
        return not is_sentence and value != b"Password"
    if hint == Hint.SECRET:
        return len(value) >= 6 and not (_is_words(value) or (b" " in value and not looks_random(value)))
    is_random = len(value) >= 12 and b" " not in value and (looks_random(value) or is_hash_or_uuid(value))
    return is_random and (hint == Hint.TOKEN or (len(value) >= 24 and not is_hash_or_uuid(value)))


def _is_words(value: bytes) -> bool:
    """Such as `access_token`, or the name of a variable that holds the secret."""
    if re.fullmatch(rb"[A-Z]+(?:_[A-Z]+)+", value) and _MENTION.search(value):
        return True
    return re.fullmatch(rb"[A-Za-z_.:-]+", value) is not None and is_common(value)


def _is_code(value: Value, name: bytes, operator: bytes) -> bool:
    """Whether a bare value is an expression, and not the secret as a file of settings spells it."""
    text = value.text
    if not _EXPRESSION.fullmatch(text) or looks_random(re.split(rb"[(\[]", text)[0] or text):
        return False
    is_variable = name.isupper() and operator == b"="
    if not _IDENTIFIER.fullmatch(text):
        is_odd = re.search(rb"\d[!?]$|[@#%^~]|\d[A-Za-z]", text) is not None and b"." not in text
        return not is_odd and not (is_variable and not is_common(words_of(text + b" a")[0]))
    if is_variable:
        return value.after[:1] in (b",", b")") and text.isupper()
    if name == b"PASS":
        return True  # a line of a test report
    has_digit = re.search(rb"\d", text) is not None and len(text) >= 6
    if _MENTION.search(text) and (not has_digit or value.after[:1] in (b",", b")")):
        return True
    if has_digit:
        return False
    if operator == b"=":
        return value.after[:1] in (b",", b")", b"}")
    is_type = text[:1].isupper() and is_common(text)
    is_setting = operator.rstrip() == b":" != operator or (
        text.isalpha() and text.islower() and len(text) >= 12
    )
    return is_type or not is_setting or not _LINE_END.match(value.after)


def _name_ending_at(view: bytes, end: int) -> bytes:
    reversed_name = _NAME_BEFORE.match(view[max(end - 80, 0) : end][::-1])
    return reversed_name[0][::-1] if reversed_name else b""


def _assigned(match: Match, text: bytes) -> Iterator[Range]:
    view = match.string
    name = _name_ending_at(view, match.end(1))
    hint = hint_of(name)
    if hint == Hint.NONE or view[match.end() : match.end() + 1] in (b"=", b":"):
        return
    value = value_at(view, text, match.end())
    if value.is_quoted or not _is_code(value, name, match[2]):
        yield from secret_range(value, hint)


def _named_before(match: Match, text: bytes) -> Iterator[Range]:
    """The value follows the match, and the name ends with its first group."""
    value = value_at(match.string, text, match.end())
    if value.is_quoted or not (value.text.startswith(b"-") or _is_prose(value.text)):
        yield from secret_range(value, hint_of(_name_ending_at(match.string, match.end(1))))


def _is_prose(word: bytes) -> bool:
    """In a usage line or a sentence, what follows `--password` is no password."""
    return word != b"test" and _is_words(word)


def _second_argument(match: Match, text: bytes) -> Iterator[Range]:
    value = value_at(match.string, text, match.end())
    if value.is_quoted and value.after[:1] == b")" and not _is_words(value.text) and b" " not in value.text:
        yield from secret_range(value, hint_of(_name_ending_at(match.string, match.end(1))))


def _in_element(match: Match, text: bytes) -> Iterator[Range]:
    value = Value(match.start(2), match[2], True, b"")
    yield from secret_range(value, hint_of(_name_ending_at(match.string, match.end(1))))


def _in_sentence(match: Match, text: bytes) -> Iterator[Range]:
    value = value_at(match.string, text, match.end())
    is_odd = re.search(rb"[A-Za-z].*[\d@#$%^&]|[\d@#$%^&].*[A-Za-z]|^\d{6,}$", value.text[:80]) is not None
    is_phrase = value.text.count(b"-") >= 3 or looks_random(value.text)
    is_told = value.is_quoted and match[2] is not None and text[value.start - 1 : value.start] != b"`"
    if is_told or (len(value.text) >= 6 and (is_odd or is_phrase) and not _is_code(value, b"", b"=")):
        hint = hint_of(match[1].replace(b" ", b"_"))
        if hint == Hint.PASSWORD or (
            looks_random(value.text) and (match[2] or not is_hash_or_uuid(value.text))
        ):
            yield from secret_range(value, hint)


def _variable(match: Match, text: bytes) -> Iterator[Range]:
    """An environment variable whose name does not end as a secret's does."""
    words = words_of(match[1])
    if (
        not words
        or words[-1] in _HARMLESS_VARIABLES
        or not set(words).isdisjoint((b"public", b"sha", b"commit"))
    ):
        return
    value = value_at(match.string, text, match.end())
    if len(value.text) >= 12 and re.fullmatch(rb"[^\s()\[\]{},:]+", value.text) and looks_random(value.text):
        is_named = _MENTION.search(match[1]) is not None
        if is_named or (len(value.text) >= 20 and not is_hash_or_uuid(value.text)):
            yield from secret_range(value, Hint.TOKEN)


def _password(match: Match, text: bytes) -> Iterator[Range]:
    yield from secret_range(value_at(match.string, text, match.end()), Hint.PASSWORD)


def _quoted_password(match: Match, text: bytes) -> Iterator[Range]:
    yield from secret_range(value_at(match.string, text, match.start(1)), Hint.PASSWORD)


def _password_after_user(match: Match, text: bytes) -> Iterator[Range]:
    value = value_at(match.string, text, match.end())
    user, colon, password = value.text.partition(b":")
    if colon and (password or looks_random(user)):
        start = value.start + len(user) + 1 if password else value.start
        yield from secret_range(Value(start, password or user, True, b""), Hint.PASSWORD)


_NAME = b"(" + _ENDING + b")"
# Between two words of a command, which may be members of a JSON list.
_GAP = rb"(?:[ \t]+|\\*[\"'\x02], ?)"
_COMMAND = rb"\b[^\n|;&]*?[ \t\"'\x02]"

RULES = (
    Rule(
        "assignment",
        "secret",
        _NAME
        + _CLOSING
        + rb"(?:[ \t]*:[ \t]*&?(?i:str|string)| string)?(?:\*\*)?([ \t]*(?::=|=>|\?=|[:=]|\xef\xbc\x9a)(?:\*\* )?[ \t]*)",
        _assigned,
    ),
    Rule("option", "secret", rb"(?:^|[\s\"'\x02])--?[\w-]*?" + _NAME + _GAP, _named_before),
    Rule(
        "setting",
        "secret",
        rb"(?:\bENV|\bset|\bsetx|\bsetenv|\bset -g?x|#define)[ \t]+[\w./:-]*?" + _NAME + rb"[ \t]+",
        _named_before,
    ),
    Rule(
        "name and value",
        "secret",
        rb"(?i:name|key)"
        + _CLOSING
        + rb"[:=] ?\\*"
        + QUOTE
        + rb"?[\w.-]*?"
        + _NAME
        + _CLOSING
        + rb",?\s+?\\*"
        + QUOTE
        + rb"?(?i:value)"
        + _CLOSING
        + rb"[:=] ?",
        _named_before,
    ),
    Rule("argument", "secret", rb"\(\\*[\"'][\w.-]*?" + _NAME + rb"\\*[\"'], ?", _second_argument),
    Rule("element", "secret", _NAME + rb">([^<>\s]+)</", _in_element),
    Rule(
        "sentence",
        "secret",
        rb"(?i)\b(password|passphrase|passcode|secret|token|(?:api|access|secret) key|key)(?:(?: for [\w.@-]+(?: [\w-]+)?)? (is|was|to):?)? ",
        _in_sentence,
    ),
    Rule("environment variable", "secret", rb"\b([A-Z][A-Z0-9_]+)=", _variable),
    Rule("netrc", "secret", rb"\bmachine\s+\S+\s+login\s+\S+\s+password[ \t]+", _password),
    Rule(
        "SQL password",
        "secret",
        rb"(?:(?i:identified(?: with \w+)? by|(?:with|encrypted|login) password)|PASSWORD) (\\*['\"])",
        _quoted_password,
    ),
    Rule(
        "command password",
        "secret",
        rb"\b(?:mysql|mysqldump|mysqladmin|mariadb)" + _COMMAND + rb"-p",
        _password,
    ),
    Rule(
        "command password",
        "secret",
        rb"\b(?:(?:sshpass|docker login|podman login|mongosh|az login)"
        + _COMMAND
        + rb"-p|redis-cli"
        + _COMMAND
        + rb"-a)"
        + _GAP,
        _password,
    ),
    Rule(
        "command password", "secret", rb"\bcurl" + _COMMAND + rb"(?:-u|--user)" + _GAP, _password_after_user
    ),
)
