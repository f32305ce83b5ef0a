"""Secrets that their format gives away, and embedded data that cannot be scanned."""

import re
from collections.abc import Iterator

from .rules import Match, Range, Rule, as_text
from .shapes import Shape, is_stand_in, looks_random, shape_of

# The scanner wants a token's exact length and a high entropy. These are enough with any tail of 16.
_PREFIXES = b"""
    ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- glcbt- glsoat- glsa_ glc_ sk- sk_live_ sk_test_
    sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_ xoxa- xoxb- xoxe- xoxo- xoxp- xoxr- xoxs- xapp- AIza ya29. GOCSPX- hf_
    npm_ pypi-AgE dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_ SG. sq0atp- sq0csp- lin_api_ ntn_ hvs. hvb.
    dp.pt. dp.st. dp.sa. dckr_pat_ sbp_ sb_secret_ gsk_ xai- pplx- r8_ tskey- AGE-SECRET-KEY-1 PMAK- NRAK- sntrys_
    sntryu_ pscale_tkn_ pscale_pw_ rubygems_ figd_ ATATT3 nvapi- lsv2_pt_ lsv2_sk_ pul- tvly-
""".split()
_BASE64_RUN = re.compile(rb"[A-Za-z0-9+/]{16,}=*")
_KEY_END = re.compile(rb"-----END [A-Z0-9 ]*-----")
_LAST_LINE = re.compile(rb"\\*\s+(?:\d+(?:\t|\xe2\x86\x92))?[A-Za-z0-9+/]{1,15}=+")
# Matched backwards from the footer of a key whose start was cut off.
_LINES_OF_A_KEY = re.compile(rb"\s*([A-Za-z0-9+/=]*+(?:\s++[A-Za-z0-9+/]{40,}+)++)")
_LONGEST_KEY = 13_000
_NAME_OF_WORDS = re.compile(rb"[a-z]{1,15}\d{0,2}(?:[_.-]+[a-z]{1,15}\d{0,2})+")
_AWS_SECRET = re.compile(rb"(?<![\w/+])[A-Za-z0-9/+]{40}(?![\w/+=])")
_COOKIE = re.compile(rb"=([^\s;\"'\\\x02]+)")


def _token(match: Match, _text: bytes) -> Iterator[Range]:
    tail = match[1]
    is_name = _NAME_OF_WORDS.fullmatch(tail.lower()) and not looks_random(as_text(tail))
    if len(tail) >= 16 and not is_name and not is_stand_in(as_text(match[0])):
        yield match.span()


def _aws_key(match: Match, _text: bytes) -> Iterator[Range]:
    """The id, and the secret key if it stands near by with no name."""
    yield match.span()
    for found in _AWS_SECRET.finditer(match.string, match.end(), match.end() + 200):
        if looks_random(as_text(found[0])) and not found[0].islower():
            yield found.span()


def _web_token(match: Match, _text: bytes) -> Iterator[Range]:
    if match[1]:
        yield match.span()


def _bot_token(match: Match, _text: bytes) -> Iterator[Range]:
    before = match.string[max(match.start() - 16, 0) : match.start()]
    yield match.start() - len(before) + len(before.rstrip(b"0123456789")), match.end()


def _in_url(match: Match, _text: bytes) -> Iterator[Range]:
    user, colon, password = match[1].partition(b":")
    if colon and not re.match(rb"\d+[/?#,]", password) and not is_stand_in(as_text(password)):
        yield match.end(1) - len(password), match.end(1)
    if looks_random(as_text(user)):
        yield match.start(1), match.start(1) + len(user)


def _if_odd(match: Match, _text: bytes) -> Iterator[Range]:
    value = match[1].rstrip(b".")
    if len(value) >= 6 and shape_of(as_text(value)) >= Shape.NUMBERED:
        yield match.start(1), match.start(1) + len(value)


def _cookies(match: Match, _text: bytes) -> Iterator[Range]:
    for cookie in _COOKIE.finditer(match.string, *match.span(1)):
        if len(cookie[1]) >= 12 and shape_of(as_text(cookie[1])) >= Shape.HASH:
            yield cookie.span(1)


def _private_key(match: Match, _text: bytes) -> Iterator[Range]:
    """Also one that is cut short, or has line numbers. A header with no key after it is code."""
    view, end = match.string, match.end()
    gap = 160  # room for the headers of an encrypted key
    while (run := _BASE64_RUN.search(view, end, end + gap + 16)) and b"-----" not in view[end : run.start()]:
        whole = _BASE64_RUN.match(view, run.start()) or run
        if len(whole[0]) < 60 and not looks_random(as_text(whole[0])):
            break
        end, gap = whole.end(), 40
    if end > match.end():
        closing = _KEY_END.search(view, end, end + 120) or _LAST_LINE.match(view, end)
        yield match.start(), closing.end() if closing else end


def _end_of_a_key(match: Match, _text: bytes) -> Iterator[Range]:
    before = match.string[max(match.start() - _LONGEST_KEY, 0) : match.start()]
    if lines := _LINES_OF_A_KEY.match(before[::-1]):
        yield match.start() - lines.end(1), match.start() - lines.start(1)


def _embedded_data(match: Match, _text: bytes) -> Iterator[Range]:
    if len(match[1]) >= 64:
        yield match.span(1)


def _cased(*words: bytes) -> list[bytes]:
    return [cased for word in words for cased in (word, word.title(), word.upper())]


_WORD_START = rb"(?:(?<![A-Za-z0-9])|(?<=%3[dD])|(?<=%20))"
_QUOTE = rb"\\{0,7}[\"'`\x02]?"
_SCHEME = rb"(?i:basic|bearer|token|bot|api-?key|key|negotiate|ntlm|oauth|ssws|jwt) +"
_CREDENTIAL = rb"([\w+/][\w.~+/|:-]*+=*+)(?<!base64)"
# People paste passwords into URLs unescaped. What starts as a port or its stand-in, or ends in a slash, is a path.
_SYMBOLS_AND_A_SLASH = (
    rb"(?!(?:[/:{]|\$[{(A-Z]|%[sd(]|(?i:port)\b)[\w./:{}()\[\]$%~+=&?,-]{0,128}+(?:#/|@))"
    rb"[^\s\"'`<>\x02@]{1,128}+(?<!/)(?:@[^\s\"'`<>\x02/]{0,128})?"
)
_KEY_NAME = rb"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_HASHES = b"$2a$ $2b$ $2y$ $1$ $5$ $6$ $y$ $apr1$ $argon2i$ $argon2id$".split()
# PNG, JPEG, GIF, WebP, PDF, zip, gzip and Fernet, as Base64 spells their first bytes.
_MAGIC = b"iVBORw0KGg /9j/ R0lGOD UklGR JVBERi0 UEsDB H4sI gAAAAA".split()

RULES = (
    Rule(
        "token prefix",
        "secret",
        _PREFIXES,
        _WORD_START + rb"(?:%b)([\w-]+(?:\.[\w-]{16,})*)" % b"|".join(map(re.escape, _PREFIXES)),
        _token,
    ),
    Rule("AWS key", "secret", [b"AKIA", b"ASIA"], rb"\b[A-Z0-9]{20}\b", _aws_key),
    Rule("JSON web token", "secret", [b"eyJ"], rb"[\w-]{11,}+(\.eyJ[\w-]{8,}\.[\w-]*)?", _web_token),
    Rule("bot token", "secret", [b":AA"], rb"(?<=\d{8}):AA[\w-]{30,}", _bot_token),
    Rule(
        "webhook",
        "secret",
        [b"hooks.slack.com/", b"/api/webhooks/"],
        rb"(?:hooks\.slack\.com/(?:services|workflows|triggers)|/api/webhooks)/([A-Z0-9]{6,30}/[\w/-]{16,})",
    ),
    Rule("password hash", "secret", _HASHES, rb"\$\w+\$[\w./$=,+]{22,}"),
    Rule(
        "URL password",
        "secret",
        [b"://"],
        rb"://([^\s\"'`<>\x02/:@]*+(?::[^\s\"'`<>\x02/]*|:[\w+/=%%]+|:%b)?)@[\w\[$]" % _SYMBOLS_AND_A_SLASH,
        _in_url,
    ),
    Rule("signed URL", "secret", _cased(b"signature="), rb"(?<=[?&;-])\w+=([\w%+/=-]{16,})", _if_odd),
    Rule(
        "authorization",
        "secret",
        _cased(b"authorization"),
        rb"\w{13}%b\]?[ \t]*[:=,][ \t]*%b%b%b" % (_QUOTE, _QUOTE, _SCHEME, _CREDENTIAL),
        _if_odd,
    ),
    Rule("authorization", "secret", [b"Bearer "], rb"Bearer +" + _CREDENTIAL, _if_odd),
    Rule(
        "cookie",
        "secret",
        _cased(b"cookie"),
        rb"\w{6}%b(?::[ \t]*| )%b([\w.-]{1,80}=[^\n\"'\x02]+)" % (_QUOTE, _QUOTE),
        _cookies,
    ),
    Rule(
        "private key",
        "secret",
        [b"-----BEGIN ", b"Private-Lines: "],
        rb"-----BEGIN %b|Private-Lines: \d+" % _KEY_NAME,
        _private_key,
    ),
    Rule(
        "private key",
        "secret",
        [b"-----BEGIN "],
        rb"-----BEGIN %b[\s\\]*+[\w+/=]{8}[\w\s+/=\\]*+-----END %b" % (_KEY_NAME, _KEY_NAME),
    ),
    Rule("private key", "secret", [b"-----END "], rb"-----END " + _KEY_NAME, _end_of_a_key),
    Rule("embedded data", "binary", [b";base64,"], rb";base64,([A-Za-z0-9+/]+=*)", _embedded_data),
    Rule("embedded data", "binary", _MAGIC, rb"(?<![\w+/])([\w+/-]+=*)", _embedded_data),
)
