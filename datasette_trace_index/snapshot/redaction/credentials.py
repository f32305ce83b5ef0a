"""Secrets that their shape gives away, and embedded data that cannot be scanned."""

import re
from collections.abc import Iterator

from .names import Hint
from .rules import Match, Range, Rule
from .values import Value, secret_range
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
_NAME_OF_WORDS = re.compile(rb"[a-z]{1,15}\d{0,2}(?:[_.-]+[a-z]{1,15}\d{0,2})+")
_AWS_SECRET = re.compile(rb"(?<![\w/+])[A-Za-z0-9/+]{40}(?![\w/+=])")
_COOKIE = re.compile(rb"=([^\s;\"'\\\x02]+)")


def _token(match: Match, _text: bytes) -> Iterator[Range]:
    token, tail = match[1], match[2]
    is_name = _NAME_OF_WORDS.fullmatch(tail.lower()) and not looks_random(tail)
    if len(tail) >= 16 and not is_name and not is_stand_in(token):
        yield match.span(1)


def _aws_key(match: Match, _text: bytes) -> Iterator[Range]:
    """The id, and the secret key if it stands near by with no name."""
    yield match.span()
    for found in _AWS_SECRET.finditer(match.string, match.end(), match.end() + 200):
        if looks_random(found[0]) and not found[0].islower():
            yield found.span()


def _in_url(match: Match, _text: bytes) -> Iterator[Range]:
    user, colon, password = match[1].partition(b":")
    if colon and not re.match(rb"\d+[/?#,]", password):
        yield from secret_range(Value(match.start(1) + len(user) + 1, password), Hint.PASSWORD)
    if looks_random(user):
        yield from secret_range(Value(match.start(1), user), Hint.TOKEN)


def _in_header(match: Match, _text: bytes) -> Iterator[Range]:
    value = match[1].rstrip(b".")
    is_word = (
        re.fullmatch(rb"[A-Za-z_.-]+", value)
        and not looks_random(value)
        and (len(value) < 16 or is_common(value))
    )
    if len(value) >= 6 and not is_word and not is_stand_in(value):
        yield match.start(1), match.start(1) + len(value)


def _if_random(match: Match, _text: bytes) -> Iterator[Range]:
    if looks_random(match[1]):
        yield match.span(1)


def _cookies(match: Match, _text: bytes) -> Iterator[Range]:
    for cookie in _COOKIE.finditer(match.string, *match.span(1)):
        yield from secret_range(Value(cookie.start(1), cookie[1]), Hint.TOKEN)


def _private_key(match: Match, _text: bytes) -> Iterator[Range]:
    """Also one that is cut short, or has line numbers. A header with no key after it is code."""
    view, end = match.string, match.end()
    gap = 160  # room for the headers of an encrypted key
    while (run := _BASE64_RUN.search(view, end, end + gap + 16)) and b"-----" not in view[end : run.start()]:
        whole = _BASE64_RUN.match(view, run.start()) or run
        if len(whole[0]) < 60 and not looks_random(whole[0]):
            break
        end, gap = whole.end(), 40
    if end > match.end():
        closing = _KEY_END.search(view, end, end + 120) or _LAST_LINE.match(view, end)
        yield match.start(), closing.end() if closing else end


def _embedded_data(match: Match, _text: bytes) -> Iterator[Range]:
    if len(match[1]) >= 64:
        yield match.span(1)


_PREFIX = b"|".join(_PREFIXES)
_HEADER = rb"(?i:authorization)\\*[\"'\x02]?\]?[ \t]*[:=,][ \t]*\\*[\"'`\x02]?"
_SCHEME = rb"(?i:basic|bearer|token|bot|api-?key|key|negotiate|ntlm|oauth|ssws|jwt) +"
_CREDENTIAL = rb"([\w+/][\w.~+/|:-]*=*)"
_WEBHOOK = rb"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/"
_BEGIN, _END = (rb"-----%b [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----" % word for word in (b"BEGIN", b"END"))
# PNG, JPEG, GIF, WebP, PDF, zip, gzip and Fernet, as Base64 spells their first bytes.
_MAGIC = rb"iVBORw0KGg|/9j/|R0lGOD|UklGR|JVBERi0|UEsDB|H4sI|gAAAAA"

RULES = (
    Rule(
        "token prefix", "secret", rb"(?:\b|_|%%3[dD]|%%20)((?:%b)([\w-]+(?:\.[\w-]{16,})*))" % _PREFIX, _token
    ),
    Rule("AWS key", "secret", rb"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b", _aws_key),
    Rule("JSON web token", "secret", rb"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*"),
    Rule("bot token", "secret", rb"\d{8,}:AA[\w-]{30,}"),
    Rule("webhook", "secret", _WEBHOOK + rb"([A-Z0-9]{6,}/[\w/-]{16,})"),
    Rule("password hash", "secret", rb"\$(?:2[aby]|[156y]|apr1|argon2id?)\$[\w./$=,+]{22,}"),
    Rule(
        "URL password",
        "secret",
        rb"://([^\s\"'`<>\x02/:@]*(?::[^\s\"'`<>\x02/]*|:[\w+/=%]+)?)@[\w\[$]",
        _in_url,
    ),
    Rule("signed URL", "secret", rb"[?&;](?i:x-amz-|x-goog-)?(?i:signature)=([\w%+/=-]+)", _if_random),
    Rule(
        "authorization", "secret", rb"(?:%b%b|\b[Bb]earer +)%b" % (_HEADER, _SCHEME, _CREDENTIAL), _in_header
    ),
    Rule("authorization", "secret", _HEADER + rb"(?:[\w-]+ +)?" + _CREDENTIAL, _if_random),
    Rule(
        "cookie",
        "secret",
        rb"(?i:cookie)\\*[\"'\x02]?(?::[ \t]*| )\\*[\"'\x02]?([\w.-]+=[^\n\"'\x02]+)",
        _cookies,
    ),
    Rule("private key", "secret", _BEGIN + rb"|Private-Lines: \d+", _private_key),
    Rule("private key", "secret", _BEGIN + rb"[\s\\]*[\w+/=]{8}[\w\s+/=\\]*" + _END),
    Rule("private key", "secret", rb"((?:[A-Za-z0-9+/]{40,}\s+)+[A-Za-z0-9+/=]*)\s*" + _END, trigger=_END),
    Rule("embedded data", "binary", rb";base64,([A-Za-z0-9+/]+=*)", _embedded_data),
    Rule("embedded data", "binary", rb"(?:^|[^\w+/])((?:%b)[\w+/-]+=*)" % _MAGIC, _embedded_data),
)
