"""Secrets that their shape gives away, and embedded data that cannot be scanned."""

import re
from collections.abc import Iterator

from .assignments import Hint, Value, secret_range
from .rules import QUOTE, Match, Range, Rule
from .words import is_common, is_stand_in, looks_random

# The scanner wants a token's exact length and a high entropy. These are enough with any tail of 16.
_PREFIXES = rb"""
    gh[pousr]_ github_pat_ gl(?:pat|dt|rt|ptt|cbt|soat|sa|c)[-_] sk- [sr]k_(?:live|test|prod)_ whsec_
    xox[abeoprs]- xapp- AIza ya29\. GOCSPX- hf_ npm_ pypi-AgE do[por]_v1_ shp(?:at|ca|pa|ss)_ SG\. sq0(?:atp|csp)-
    lin_api_ ntn_ hv[sb]\. dp\.(?:pt|st|sa)\. dckr_pat_ sbp_ sb_secret_ gsk_ xai- pplx- r8_ tskey- AGE-SECRET-KEY-1
    PMAK- NRAK- sntry[su]_ pscale_(?:tkn|pw)_ rubygems_ figd_ ATATT3 nvapi- lsv2_(?:pt|sk)_ pul- tvly-
""".split()
_BASE64_RUN = re.compile(rb"[A-Za-z0-9+/]{16,}=*")
_KEY_END = re.compile(rb"-----END [A-Z0-9 ]*-----")
_LAST_LINE = re.compile(rb"\\*\s+(?:\d+(?:\t|\xe2\x86\x92))?[A-Za-z0-9+/]{1,15}=+")
_COOKIE = re.compile(rb"=([^\s;\"'\\\x02]+)")


def _token(match: Match, _text: bytes) -> Iterator[Range]:
    token, tail = match[1], match[2]
    is_name = re.fullmatch(
        rb"[a-z]{1,15}\d{0,2}(?:[_.-]+[a-z]{1,15}\d{0,2})+", tail.lower()
    ) and not looks_random(tail)
    if len(tail) >= 16 and not is_name and not is_stand_in(token):
        yield match.span(1)


def _aws_key(match: Match, _text: bytes) -> Iterator[Range]:
    """The id, and the secret key if it stands near by with no name."""
    yield match.span()
    near = re.compile(rb"(?<![\w/+])[A-Za-z0-9/+]{40}(?![\w/+=])")
    for found in near.finditer(match.string, match.end(), match.end() + 200):
        if looks_random(found[0]) and not found[0].islower():
            yield found.span()


def _in_url(match: Match, _text: bytes) -> Iterator[Range]:
    user, colon, password = match[1].partition(b":")
    if colon and not re.match(rb"\d+[/?#]", password) and b"/" not in user:
        yield from secret_range(Value(match.start(1) + len(user) + 1, password, True, b""), Hint.PASSWORD)
    if b"/" not in user:
        yield from secret_range(Value(match.start(1), user, True, b""), Hint.TOKEN)


def _in_header(match: Match, _text: bytes) -> Iterator[Range]:
    value = match[1].rstrip(b".")
    is_word = (
        re.fullmatch(rb"[A-Za-z_.-]+", value)
        and not looks_random(value)
        and (len(value) < 16 or is_common(value))
    )
    if len(value) >= 6 and not is_word and not is_stand_in(value):
        yield match.start(1), match.start(1) + len(value)


def _cookies(match: Match, _text: bytes) -> Iterator[Range]:
    for cookie in _COOKIE.finditer(match.string, *match.span(1)):
        yield from secret_range(Value(cookie.start(1), cookie[1], True, b""), Hint.TOKEN)


def _private_key(match: Match, _text: bytes) -> Iterator[Range]:
    """Also one that is cut short, or has line numbers. A header with no key after it is code."""
    view, end = match.string, match.end()
    gap = 160  # room for the headers of an encrypted key
    while (run := _BASE64_RUN.search(view, end, end + gap + 16)) and b"-----" not in view[end : run.start()]:
        whole = _BASE64_RUN.match(view, run.start()) or run
        if not looks_random(whole[0]):
            break
        end, gap = whole.end(), 40
    if end > match.end():
        closing = _KEY_END.search(view, end, end + 120) or _LAST_LINE.match(view, end)
        yield match.start(), closing.end() if closing else end


def _embedded_data(match: Match, _text: bytes) -> Iterator[Range]:
    if len(match[1]) >= 64:
        yield match.span(1)


RULES = (
    Rule(
        "token prefix",
        "secret",
        rb"(?:\b|_|%3[dD]|%20)((?:" + b"|".join(_PREFIXES) + rb")([\w-]+(?:\.[\w-]{16,})*))",
        _token,
    ),
    Rule("AWS key", "secret", rb"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b", _aws_key),
    Rule("JSON web token", "secret", rb"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*"),
    Rule("bot token", "secret", rb"\d{8,}:AA[\w-]{30,}"),
    Rule(
        "webhook",
        "secret",
        rb"(?:hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/)([A-Z0-9]{6,}/[\w/-]{16,})",
    ),
    Rule("password hash", "secret", rb"\$(?:2[aby]|[156y]|apr1|argon2id?)\$[\w./$=,+]{22,}"),
    Rule(
        "credentials in a URL",
        "secret",
        rb"://([^\s\"'`<>\x02/:@]*(?::[^\s\"'`<>\x02/]*|:[\w+/=]+)?)@[\w\[$]",
        _in_url,
    ),
    Rule(
        "authorization header",
        "secret",
        rb"(?:(?i:authorization)\\*"
        + QUOTE
        + rb"?\]?[ \t]*[:=,][ \t]*\\*"
        + QUOTE
        + rb"?(?:[A-Za-z-]+ +)?|\b[Bb]earer +)([\w.~+/|:-]+=*)",
        _in_header,
    ),
    Rule(
        "cookie",
        "secret",
        rb"(?i:cookie)\\*" + QUOTE + rb"?(?::[ \t]*| )\\*" + QUOTE + rb"?([\w.-]+=[^\n\"'\x02]+)",
        _cookies,
    ),
    Rule(
        "private key",
        "secret",
        rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|Private-Lines: \d+",
        _private_key,
    ),
    Rule(
        "private key",
        "secret",
        rb"((?:[A-Za-z0-9+/]{40,}\s+)+[A-Za-z0-9+/=]*)\s*-----END [A-Z0-9 ]*PRIVATE KEY",
    ),
    Rule("embedded data", "binary", rb";base64,([A-Za-z0-9+/]+=*)", _embedded_data),
    # PNG, JPEG, GIF, WebP, PDF, zip, gzip and Fernet, as Base64 spells their first bytes.
    Rule(
        "embedded data",
        "binary",
        rb"(?:^|[^\w+/])((?:iVBORw0KGgo|/9j/|R0lGOD|UklGR|JVBERi0|UEsDB|H4sI|gAAAAA)[\w+/-]+=*)",
        _embedded_data,
    ),
)
