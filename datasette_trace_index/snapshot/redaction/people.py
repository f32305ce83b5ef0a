"""E-mail addresses, and the user names in home paths as each system and Runtime spells them."""

import re
from collections.abc import Iterator

from .rules import Match, Range, Rule
from .words import is_stand_in, looks_random

_NOT_DOMAINS = frozenset(
    b"png jpg jpeg gif svg webp js mjs ts tsx jsx css json html md py rb go yml yaml txt log lock patch tgz gz"
    b" service socket timer".split()
)
_NOT_USERS = frozenset(b"shared public default all linuxbrew root users username you yourname name".split())
_URL_BEFORE = re.compile(rb"://[^\s/\"'\x02]*$")
# What may stand before `/home` or `/Users` in a path, as against a URL or a folder of a project.
_MOUNT = re.compile(
    rb"(?:^|[^\w.)}\]>~*-]|\\[nrt]|-[A-Za-z]|\x1b\[[\d;]*m|/(?:[a-z]|var|usr|export|mnt|nfs|net|host|file|data\d?|scratch|gpfs|lustre|Data|Volumes/[^/]+)"
    rb"|(?:^|\s)[ab]|wsl(?:\$|\.localhost)[/\\]+[\w.-]+|%(?:25)?[0-9A-Fa-f]{2}|\.\.)\Z"
)
_SEPARATOR = rb"(?:/|\\+u002[fF]|\\+/?|%(?:25)?(?:2[fF]|5[cC]))"
_NAME = re.compile(
    rb"[\w\x80-\xff](?:[\w.@~\x80-\xff-]|'(?=[A-Z][a-z])|%(?:20|40|[89A-Fa-f][0-9A-Fa-f])){0,63}"
)
_REST_OF_NAME = re.compile(rb"(?: [A-Z\x80-\xff][\w.'\x80-\xff-]{0,30}){1,2}(?=[/\\])")
_IS_SEPARATOR = re.compile(_SEPARATOR)


def _address(match: Match, _text: bytes) -> Iterator[Range]:
    view, start = match.string, match.start(1)
    local, domain = match[2], match[3].lower()
    is_code = domain.rpartition(b".")[2] in _NOT_DOMAINS or re.match(rb"self\.|v?\d+\.\d", domain)
    url = _URL_BEFORE.search(view[max(start - 200, 0) : start])
    is_password = url is not None and (b":" in url[0][3:] or looks_random(local))
    if local != b"git" and not is_code and not is_password and not local.startswith((b"REDACTED_", b"USER_")):
        yield match.span(1)


def _in_path(match: Match, text: bytes) -> Iterator[Range]:
    # In the text as it is: after `Users`, `\n` is a separator and a letter, not a line break.
    separator = _IS_SEPARATOR.match(text, match.end(1))
    name = separator and _NAME.match(text, separator.end())
    if not name or not _MOUNT.search(text[max(match.start() - 40, 0) : match.start()]):
        return
    start, end = name.span()
    if rest := _REST_OF_NAME.match(text, end):
        end = rest.end()
    elif not _IS_SEPARATOR.match(text, end):
        # A sentence may go on without a space, as it does in Japanese.
        end = start + len((re.split(rb"[\xe2-\xef]", name[0])[0] or name[0]).rstrip(b".-"))
    if _is_user(text[start:end]):
        yield start, end


def _named(match: Match, _text: bytes) -> Iterator[Range]:
    if _is_user(match[match.lastindex]):
        yield match.span(match.lastindex)


def _is_user(name: bytes) -> bool:
    return name.lower() not in _NOT_USERS and not name.startswith(b"USER") and not is_stand_in(name)


EMAIL_RULES = (
    Rule(
        "e-mail address",
        "email",
        rb"(?:%[0-9A-F]{2}|\\u[0-9a-f]{4})*(((?:[A-Za-z0-9]|[\xc3-\xd3][\x80-\xbf])(?:[\w.+-]|%2B|[\xc3-\xd3][\x80-\xbf]|'[A-Za-z]|\[bot\])*)(?:@|%40|\\u0040)"
        rb"((?:(?:[A-Za-z0-9-]|[\xc3-\xd3][\x80-\xbf])+\.)+[A-Za-z]{2,}))\b",
        _address,
    ),
)
DASHED = "home folder name"
HOME_RULES = (
    Rule(
        "home path",
        "user",
        _SEPARATOR + rb"(home\d?|Users|Documents and Settings)(?:[/\\%]| [\n\r\t])",
        _in_path,
    ),
    Rule("home path", "user", rb"[A-Za-z]:[/\\]+(users|USERS)(?:[/\\]| [\n\r\t])", _in_path),
    Rule(
        DASHED,
        "user",
        rb"(?:[/\\]--?|\b[A-Za-z]--|-mnt-[a-z]-)(?:home|Users)-([A-Za-z0-9]+)"
        rb"|(?:^|[\s\"'`\x02])-(?:home|Users)-([A-Za-z0-9]+)-|--(?:home|Users)-([A-Za-z0-9]+)[\w-]*--",
        _named,
    ),
    Rule(
        "user name",
        "user",
        rb"(?m)^(?:USER|LOGNAME|USERNAME)=(\w[\w.-]*)(?:\s|$)|\buid=\d+\(([\w.-]+)\)|/pytest-of-([\w.-]+)/",
        _named,
    ),
)

# What stands just before and after a name wherever `shows_a_user` holds: a cheap first test.
_LEADS = rb"""e/ s/ \/ \ %2f %5c e- s- f- = =" =' ( ~""".split()
AROUND_A_USER = (*((lead, b"") for lead in _LEADS), (b" ", b" "), (b"", b"@"))
_BEFORE_NAME = re.compile(
    rb"(?:(?:^|[^a-z])(?:home|users)(?:/|\\+/?|%2f|%5c)|-(?:home|users)-|\b(?:user|logname|username)=[\"']?"
    rb"|\b[ug]id=\d+\(|pytest-of-|(?:^|\s)~|[-dl][-rwxst]{9}[@+.]? +\d+ +(?:\S+ +)?)\Z"
)
_AFTER_NAME = re.compile(rb"@[a-z][\w.-]*(?::[~/]| [~\w.-]+ ?[%$#\]])")


def shows_a_user(folded: bytes, start: int, end: int) -> bool:
    """Whether what stands around a known name, in lower case, shows it to be the user and not a word."""
    return bool(_BEFORE_NAME.search(folded[max(start - 48, 0) : start]) or _AFTER_NAME.match(folded, end))
