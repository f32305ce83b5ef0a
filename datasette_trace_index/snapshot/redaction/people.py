"""E-mail addresses, and the user names in home paths as each system and Runtime spells them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from .rules import Match, Range, Rule, as_text
from .shapes import is_common, is_stand_in, looks_random
from .words import listed

_NOT_USERS, _NOT_DOMAINS, _DOMAINS = (
    frozenset(map(str.encode, listed("people", name))) for name in ("not_users", "not_domains", "domains")
)
_IN_AN_EXPRESSION = re.compile(rb"(?:\w += |return |\w\()\w+\Z")
_BEFORE_A_ROUTE = re.compile(
    rb"(?:\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) |(?:href|action|\bto)=\\*[\"']"
    rb"|(?i:(?:app|router|route)(?:\.|::)\w+|route|mapping|navigate|redirect|fetch)\(\\*[\"'`])\Z"
)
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
_ENDS_IN_A_SEPARATOR = re.compile(_SEPARATOR + rb"\Z")
# What stands before the `@`, matched backwards, and the escapes and punctuation that this takes in.
_LOCAL_PART = re.compile(
    rb"(?:\]tob\[|[0-9A-F]{2}%|[0-9a-f]{4}u\\|[A-Za-z]'(?=\w)|[\w.+-]|[\x80-\xbf][\xc3-\xd3])+"
)
_BEFORE_LOCAL_PART = re.compile(rb"\A(?:.*(?:%(?!2B)[0-9A-F]{2}|\\u[0-9a-f]{4}))?(?:%2B|[_.+-])*")


def _address(match: Match, _text: bytes) -> Iterator[Range]:
    view, domain = match.string, match[1].lower()
    backwards = _LOCAL_PART.match(view[max(match.start() - 100, 0) : match.start()][::-1])
    local = _BEFORE_LOCAL_PART.sub(b"", backwards[0][::-1] if backwards else b"")
    start = match.start() - len(local)
    ending = domain.rpartition(b".")[2]
    is_a_cipher = domain in (b"openssh.com", b"libssh.org") and b"-" in local
    is_code = ending in _NOT_DOMAINS or is_a_cipher or re.match(rb"self\.|v?\d+\.\d", domain)
    if len(ending) > 2 and ending not in _DOMAINS and is_common(as_text(ending)):
        is_code = is_code or _IN_AN_EXPRESSION.search(view[max(start - 10, 0) : match.start()])
    url = _URL_BEFORE.search(view[max(start - 200, 0) : start])
    is_password = url is not None and (b":" in url[0][3:] or looks_random(as_text(local)))
    if (
        local not in (b"", b"git")
        and not is_code
        and not is_password
        and not local.startswith((b"REDACTED_", b"USER_"))
    ):
        yield start, match.end()


def _in_path(match: Match, text: bytes) -> Iterator[Range]:
    # In the text as it is: after `Users`, `\n` is a separator and a letter, not a line break.
    separator = _IS_SEPARATOR.match(text, match.end())
    name = separator and _NAME.match(text, separator.end())
    if not name or not _starts_a_path(text[max(match.start() - 48, 0) : match.start()], match[0]):
        return
    start, end = name.span()
    if rest := _REST_OF_NAME.match(text, end):
        end = rest.end()
    elif not _IS_SEPARATOR.match(text, end):
        # A sentence may go on without a space, as it does in Japanese.
        end = start + len((re.split(rb"[\xe2-\xef]", name[0])[0] or name[0]).rstrip(b".-"))
    if _is_user(text[start:end]):
        yield start, end


@lru_cache(maxsize=4096)
def _starts_a_path(before: bytes, folder: bytes) -> bool:
    if folder in (b"users", b"USERS"):
        return re.search(rb"[A-Za-z]:[/\\]+\Z", before) is not None
    separator = _ENDS_IN_A_SEPARATOR.search(before)
    mount = before[: separator.start()] if separator else b""
    return separator is not None and _MOUNT.search(mount) is not None and not _BEFORE_A_ROUTE.search(mount)


def _in_folder_name(match: Match, _text: bytes) -> Iterator[Range]:
    before = match.string[max(match.start() - 8, 0) : match.start()]
    is_a_path = re.search(rb"(?:[/\\]-?|\b[A-Za-z]-|-mnt-[a-z])\Z", before) or (
        re.search(rb"(?:^|[\s\"'`\x02])\Z", before) and match[2].startswith(b"-")
    )
    if (is_a_path or (before.endswith(b"-") and b"--" in match[2])) and _is_user(match[1]):
        yield match.span(1)


def _named(match: Match, _text: bytes) -> Iterator[Range]:
    if _is_user(match[1]):
        yield match.span(1)


@lru_cache(maxsize=1024)
def _is_user(name: bytes) -> bool:
    return (
        name.lower() not in _NOT_USERS
        and not (name.isdigit() and len(name) < 4)
        and not name.startswith(b"USER")
        and not is_stand_in(as_text(name))
    )


EMAIL_RULES = (
    Rule(
        "e-mail address",
        "email",
        [b"@", b"%40", b"\\u0040"],
        rb"(?<=\S)(?:@|%40|\\u0040)((?:(?:[A-Za-z0-9-]|[\xc3-\xd3][\x80-\xbf])+\.)+[A-Za-z]{2,})\b",
        _address,
    ),
)
DASHED = "home folder name"
HOME_RULES = (
    Rule(
        "home path",
        "user",
        [b"home", b"Users", b"users", b"USERS", b"Documents and Settings"],
        rb"(?<=[/\\fFcC])(?:home\d?|(?i:users)|Documents and Settings)(?=[/\\%]| [\n\r\t])",
        _in_path,
    ),
    Rule(DASHED, "user", [b"-home-", b"-Users-"], rb"-\w+-([A-Za-z0-9]+)(?=([\w-]{0,200}))", _in_folder_name),
    Rule("user name", "user", [b"USER=", b"LOGNAME=", b"USERNAME="], rb"(?m)^\w+=(\w[\w.-]*+)(?!\S)", _named),
    Rule("user name", "user", [b"uid="], rb"\buid=\d+\(([\w.-]+)\)", _named),
    Rule("user name", "user", [b"/pytest-of-"], rb"/pytest-of-([\w.-]+)(?=/)", _named),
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
