"""Secrets that a name gives away: `password = "…"`, `--token …`, a line of a `.env` file."""

import re
from collections.abc import Iterator

from .names import MENTION, NAME_ENDING, Hint, hint_of, is_harmless_variable, name_ending_at
from .next_lines import members, values_below
from .rules import QUOTE, Match, Range, Rule
from .values import Value, is_code, is_words, secret_range, value_at
from .words import is_hash_or_uuid, is_opaque, looks_random

_OPTION = re.compile(rb"--?[A-Za-z][a-z-]*")
_OPENS_A_LIST = re.compile(rb"\[\\*%b" % QUOTE)
_PART = re.compile(rb"[^,; ][^,;]*")
_MIXED = re.compile(rb"[A-Za-z].*[\d@#$%^&]|[\d@#$%^&].*[A-Za-z]|^\d{6,}$")


def _hint(match: Match) -> Hint:
    """Of the name that ends with the match's first group."""
    return hint_of(name_ending_at(match.string, match.end(1)))


def _following(match: Match, text: bytes) -> Value:
    return value_at(match.string, text, match.end())


def _assigned(match: Match, text: bytes) -> Iterator[Range]:
    name, operator = name_ending_at(match.string, match.end(1)), match[2]
    hint = hint_of(name)
    is_test_report = name == b"PASS" and operator.startswith(b":")
    if hint == Hint.NONE or is_test_report or text[match.end() : match.end() + 1] in (b"=", b":"):
        return
    if _OPENS_A_LIST.match(match.string, match.end()):
        listed = members(match.string, text, match.end(1), match.end())
        if any(member.is_quoted for member, _ in listed):
            return  # `_bracketed` takes them
    value, in_environment = _following(match, text), name.isupper() and operator == b"="
    if in_environment and (hint == Hint.SECRET or name.endswith(b"TOKEN")) and len(value.text) >= 4:
        hint = hint if value.text.isupper() and is_words(value.text) else Hint.PASSWORD
    for each in list(values_below(match.string, text, match.end(1), match.end())) or [value]:
        if not is_code(each, operator if each is value else b": ", in_environment=in_environment):
            yield from secret_range(each, hint)


def _plural(match: Match, text: bytes) -> Iterator[Range]:
    """A list, a mapping, or one value with commas in it."""
    view, hint, operator, start = match.string, _hint(match), match[3], match.start(4)
    listed = list(members(view, text, match.end(2), start)) if hint else []
    if hint and not listed:
        whole = value_at(view, text, start)
        if whole.is_quoted or (operator == b"=" and match[2] == b"S"):
            listed = [
                (Value(whole.start + part.start(), part[0]), False) for part in _PART.finditer(whole.text)
            ]
    for value, has_key in listed:
        if value.is_quoted or (b"=" not in operator and not is_code(value, b": ")):
            # Deployments list their secrets' names and files so, but seldom their passwords'.
            yield from secret_range(value, Hint.TOKEN if has_key and hint == Hint.SECRET else hint)


def _bracketed(match: Match, text: bytes) -> Iterator[Range]:
    """Under a name in the singular, a mapping describes the secret."""
    hint = _hint(match)
    for value, has_key in members(match.string, text, match.end(1), match.start(3)) if hint else ():
        if value.is_quoted and not has_key and not is_words(value.text):
            yield from secret_range(value, hint)


def _next_word(match: Match, text: bytes) -> Iterator[Range]:
    value = _following(match, text)
    # In a usage line or a sentence, what follows `--password` is no password.
    if value.is_quoted or not (value.text.startswith(b"-") or is_words(value.text)):
        yield from secret_range(value, _hint(match))


def _option(match: Match, text: bytes) -> Iterator[Range]:
    value = _following(match, text)
    # As in `option("--password", "-p", help=…)`, which declares it.
    is_declared = match[0].rstrip().endswith(b",") and (not value.is_quoted or _OPTION.fullmatch(value.text))
    if not is_declared:
        yield from _next_word(match, text)


def _last_argument(match: Match, text: bytes) -> Iterator[Range]:
    if _following(match, text).after[:1] == b")":
        yield from _string(match, text)


def _string(match: Match, text: bytes) -> Iterator[Range]:
    value = _following(match, text)
    if value.is_quoted and not is_words(value.text) and b" " not in value.text:
        yield from secret_range(value, _hint(match))


def _enclosed(match: Match, _text: bytes) -> Iterator[Range]:
    yield from secret_range(Value(match.start(2), match[2]), _hint(match))


def _in_sentence(match: Match, text: bytes) -> Iterator[Range]:
    value, verb = _following(match, text), match[2]
    hint = hint_of(match[1].replace(b" ", b"_")) or Hint.PASSWORD
    if hint == Hint.PASSWORD:
        is_told = verb and value.is_quoted and text[value.start - 1 : value.start] != b"`"
        is_odd = _MIXED.search(value.text[:80]) or value.text.count(b"-") >= 3 or looks_random(value.text)
        is_secret = is_told or (len(value.text) >= 6 and is_odd and not is_code(value, b"="))
    else:
        is_secret = looks_random(value.text) and (
            verb or (value.text.isalnum() and not is_hash_or_uuid(value.text))
        )
    if is_secret:
        yield from secret_range(value, hint)


def _variable(match: Match, text: bytes) -> Iterator[Range]:
    """An environment variable whose name does not end as a secret's does."""
    if is_harmless_variable(match[1]):
        return
    value = _following(match, text)
    word = value.text
    if len(word) < 8 or not re.fullmatch(rb"[^\s()\[\]{},:]+", word):
        return
    if MENTION.search(match[1]):
        is_secret = is_opaque(word)
    else:
        is_random = looks_random(word) or (len(word) >= 30 and word.isalnum() and is_opaque(word))
        is_secret = len(word) >= 20 and is_random and not is_hash_or_uuid(word)
    if is_secret:
        yield from secret_range(value, Hint.SECRET)


def _password(match: Match, text: bytes) -> Iterator[Range]:
    """It starts at the match's group, or else follows the match."""
    start = match.start(1) if match.lastindex else match.end()
    yield from secret_range(value_at(match.string, text, start), Hint.PASSWORD)


def _password_in_group(match: Match, _text: bytes) -> Iterator[Range]:
    yield from secret_range(Value(match.start(1), match[1]), Hint.PASSWORD)


def _password_after_user(match: Match, text: bytes) -> Iterator[Range]:
    value = _following(match, text)
    user, colon, password = value.text.partition(b":")
    if colon and (password or looks_random(user)):
        start = value.start + len(user) + 1 if password else value.start
        yield from secret_range(Value(start, password or user), Hint.PASSWORD)


# In the patterns below, each of these words stands for its pattern.
_PARTS = {
    b"NAME": NAME_ENDING,
    b"OPEN": rb"\\*%b?" % QUOTE,
    b"CLOSE": rb"\\*%b?\]?" % QUOTE,
    b"TYPE": rb"(?:[ \t]*:[ \t]*&?(?i:str|string)| string)?",
    b"ASSIGN": rb"(?:\*\*)?([ \t]*(?::=|=>|\?=|[:=]|\xef\xbc\x9a)(?:\*\* )?[ \t]*)(?:(?:!!|&)\w+ +)?",
    # Between two words of a command, which may go on in the next line, or be members of a JSON list.
    b"GAP": rb"(?:[ \t]+(?:\\+ ?\n[ \t]*)?|\\*[\"'\x02],\s*)",
    b"OPTIONS": rb"\b(?:[^\n|;&]|\\ ?\n)*?[\s\"'\x02]",
    b"NOUN": rb"(?i:\b(?:pass(?:word|phrase|code)|secret|token|(?:api |access |secret )?key))|"
    + "パスワード|密码|密碼".encode(),
    b"VERB": rb"(?: for [\w.@-]+(?: [\w-]+)?)? (?:is|was|to):? | \| |" + "は ?|是 ?".encode(),
}
_PATTERNS = (
    ("assignment", rb"<NAME><CLOSE><TYPE><ASSIGN>", _assigned),
    # Not before a digit, which is each model call's count of tokens.
    ("list", rb"<NAME>([sS])<CLOSE>(?:: ?[Ll]ist\[str\])?<ASSIGN>([^\d \t])", _plural),
    ("list", rb"<NAME><CLOSE><ASSIGN>(\[)", _bracketed),
    ("option", rb"(?:^|[\s\"'\x02])--?[\w-]*?<NAME><GAP>", _option),
    (
        "setting",
        rb"(?:\bENV|\bset|\bsetx|\bsetenv|\bset -g?x|#define)[ \t]+[\w./:-]*?<NAME>[ \t]+",
        _next_word,
    ),
    (
        "name and value",
        rb"(?i:name|key|type)<CLOSE>[:=] ?<OPEN>[\w.-]*?<NAME><CLOSE>,?\s*<OPEN>(?i:value)<CLOSE>[:=] ?",
        _next_word,
    ),
    ("argument", rb"\(\\*[\"'][\w.-]*?<NAME>\\*[\"'],\s*", _last_argument),
    ("argument", rb"\b(?:[Ss]et|[Ww]ith)\w*?<NAME>\(", _last_argument),
    ("default", rb"(?i:env)[\w.\[(\\\"']*?<NAME><CLOSE>\)? (?:\|\||\?\?|or) ", _string),
    ("element", rb"<NAME>>([^<>\s]+)</", _enclosed),
    ("element", rb"<NAME></key>\s*<string>([^<>\s]+)</", _enclosed),
    ("escaped assignment", rb"<NAME>%3[dD]((?:[\w.~+-]|%(?:2[^6]|[3-9A-Fa-f].))+)", _enclosed),
    (
        "escaped assignment",
        rb"<NAME>(?:(?:&quot;|%22)(?:: ?|%3[aA])| ?= ?)(?:&quot;|%22)(\S+?)(?:&quot;|%22)",
        _enclosed,
    ),
    ("setting", rb"\bsecret set \w*?<NAME> (?:--body|-b) ", _next_word),
    ("setting", rb"\b(requirepass|masterauth)[ \t]+", _next_word),
    ("sentence", rb"(<NOUN>)(?:(<VERB>)| ?\t| )", _in_sentence),
    ("sentence", "(パスワード|密码|密碼)(: ?|：)".encode(), _in_sentence),
    ("environment variable", rb"\b([A-Z][A-Z0-9_]+)=", _variable),
    ("netrc", rb"\bmachine\s+\S+\s+login\s+\S+\s+password[ \t]+", _password),
    (
        "SQL password",
        rb"(?:(?i:identified(?: with \w+)? by|(?:with|encrypted|login) password)|PASSWORD) (\\*['\"])",
        _password,
    ),
    ("login call", rb"(?:\.login|BasicAuth|\bauth ?= ?)\(\\*[\"'][^\s\"']+[\"'], ?(\\*[\"'])", _password),
    ("command password", rb"\b(?:mysql|mysqldump|mysqladmin|mariadb)<OPTIONS>-p", _password),
    (
        "command password",
        rb"\b(?:(?:sshpass|(?:docker|podman|az) login|mongosh)<OPTIONS>-p|redis-cli<OPTIONS>-a)<GAP>",
        _password,
    ),
    (
        "command password",
        rb"\becho (?:-n )?(\S+) ?\| ?(?:sudo -S|\w+ login<OPTIONS>--password-stdin)",
        _password,
    ),
    ("command password", rb"ConvertTo-SecureString (?:-String )?(\\*[\"'])", _password),
    (
        "command password",
        rb"\becho <OPEN>[\w.-]+:([^\s\"'\\]+)<CLOSE> ?\| ?(?:sudo )?chpasswd",
        _password_in_group,
    ),
    ("connection string", rb"\w:([^\s:\"'`\x02]+)@(?:tcp|unix)\(", _password_in_group),
    ("pgpass", rb"[\w*]:5432:[\w*-]+:[A-Za-z_][\w.-]*:([^\s\"'\x02]+)", _password_in_group),
    ("command password", rb"\bcurl<OPTIONS>(?:-u|--user)<GAP>", _password_after_user),
)
RULES = tuple(
    Rule(name, "secret", re.sub(rb"<([A-Z]+)>", lambda part: _PARTS[part[1]], pattern), ranges)
    for name, pattern, ranges in _PATTERNS
)
