"""What a name, such as a variable's or an option's, says of its value."""

import re
from enum import IntEnum
from functools import lru_cache

from .words import words_of


class Hint(IntEnum):
    """Which values are secret under a name."""

    NONE = 0
    KEY = 1  # a long random one that is no hash or UUID
    TOKEN = 2  # any random one
    SECRET = 3  # any but plain words
    PASSWORD = 4  # any


_QUALIFIERS = (
    b"base value data prod production live dev test staging old new confirm confirmation hex".split()
)
# The end of any name that has a hint, as a group.
NAME_ENDING = (
    rb"((?i:(?:pass(?:word|wd|phrase|code)?|pwd?|psk|secret|token|key|auth|credentials?|salt|sig)"
    rb"(?:_?\d+|[_-](?:" + b"|".join(_QUALIFIERS) + rb")(?:64)?)?))"
)
MENTION = re.compile(rb"(?i)pass|pwd|secret|token|key|cred")
_SECRET_NAMES = frozenset(b"sshpass dbpass psk requirepass masterauth".split())
_SECRET_KEYS = frozenset(
    b"api access secret private auth signing encryption master license licence app client account shared"
    b" subscription service admin consumer deploy".split()
)
_SECRET_TOKENS = frozenset(
    b"api access auth bearer refresh session bot oauth github gh gitlab npm slack secret private security".split()
)
_HARMLESS_ENDINGS = frozenset(
    b"id ids sha hash commit rev revision ref digest checksum sum uuid guid version tag branch name path dir file"
    b" home root url uri host sock socket address session pwd oldpwd tmpdir colors model fingerprint".split()
)
_NAME = re.compile(rb"[\w.-]*")


def name_ending_at(text: bytes, end: int) -> bytes:
    backwards = _NAME.match(text[max(end - 80, 0) : end][::-1])
    return backwards[0][::-1] if backwards else b""


@lru_cache(maxsize=4096)
def hint_of(name: bytes) -> Hint:
    words = [b"", b"", *words_of(name)]
    while words[-1].isdigit() or words[-1] in _QUALIFIERS:
        words.pop()
    before, last = words[-2:]
    is_variable = bool(before) and name.isupper()
    if last.endswith((b"password", b"passwd", b"passphrase", b"passcode")):
        return Hint.PASSWORD
    if last in (b"pass", b"pw", b"pwd"):
        return Hint.PASSWORD if is_variable else Hint.SECRET
    if last.endswith(b"secret") or last in _SECRET_NAMES:
        return Hint.SECRET
    if last.endswith(b"token"):
        return Hint.SECRET if (last[:-5] or before) in _SECRET_TOKENS else Hint.TOKEN
    if last.endswith(b"key") and before not in (b"public", b"pub"):
        # In `app.key`, the first word names an object and not the key.
        if (last[:-3] or before) in _SECRET_KEYS and (before == b"api" or not name.endswith(b".key")):
            return Hint.SECRET
        return Hint.TOKEN if is_variable else Hint.KEY
    return Hint.TOKEN if last in (b"auth", b"credential", b"credentials", b"salt", b"sig") else Hint.NONE


def is_harmless_variable(name: bytes) -> bool:
    words = words_of(name)
    return not words or words[-1] in _HARMLESS_ENDINGS or not {b"public", b"sha", b"commit"}.isdisjoint(words)
