"""What kind of value one is by itself: a name, a hash, a password that somebody made up, and so on."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import chain
from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple
from urllib.parse import unquote

from ...adapters.values import UUID as _LOWER_UUID
from .cues import TOKEN, cues_in
from .words import UNSPACED, is_of_the_trade, is_sayable, listed, pieces_of, trade_words, vocabulary, words_of


class Shape(IntEnum):
    """From the least like a secret to the most."""

    NOTHING = 0  # a stand-in, a reference, a path, a keyword
    SENTENCE = 1
    NAME = 2  # of words that programs use: `read_only`
    WORD = 3  # with another word: `walrus`
    NUMBERED = 4  # a name with digits: `server01`
    NUMBER = 5
    PHRASE = 6  # several unrelated words
    HASH = 7  # in hex, as are UUIDs and some keys
    HOMEMADE = 8  # `walrus1987`, `Admin123!`
    GENERATED = 9


_REMARKS = listed("values", "remarks")
_REPLYING = _REMARKS | listed("questions", "declining")
GRAMMAR = listed("values", "grammar") | _REMARKS
KEYWORDS = listed("values", "keywords")
_DESCRIBING = tuple(listed("values", "describing"))
_PLACEHOLDER = re.compile(
    r"""(?sx)
      %(?:[a-z]|env\(\w.*) | [:@][a-z_]+ | <[A-Za-z_-]+ | [\[(][A-Za-z_ -]*[\])]?
    | [\w.-]{0,16}(?:\.\.\.|…|\*\*\*+|•••+|[xX]{6,})[\w-]{0,6} | [\W_xX]* | [\w-]{0,10}?[0-]{12,}
    | (?i:(?:0x|(?:[a-z]+[_-]){0,3})(?:your|insert|replace|enter|paste)
            (?:(?=[_ -]|(?-i:[A-Z][a-z])|me$|[a-z]*(?:pass|pw|secret|token|key|user|name|here))[a-z_ -]+)?
        |[a-z_-]+[_-]here|placeholder|(?-i:PASSWORD|PASS|SECRET|TOKEN)|change[_-]?me)
    | .*REDACTED.* | (?i:redacted)"""
)
# A variable or a template's slot, with what may follow it. A password can have the same marks.
_LIKE_A_REFERENCE = re.compile(
    r"""(?sx)
      \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|[A-Za-z][a-z]+(?:[A-Z][a-z]+)+|[A-Z][a-z]+|\d|(?i:env):\w+)(?:[/:@.\[-].*)?
    | .*(?:\$\{|\{\{|\#\{|%\{|\$\()[\w\s.$-]{2}.*[})].* | \$[{(].* | \{[{%].* | <%.* | \{[\w.\[\]'"!:()]*\}?
    | %(?:\w+%|\(\w+\)s) | @[\w.]+@ | \\\(\w+\) | <[^<>]*> | __\w+__"""
)
# Each of them in a value, by its first name. One in brackets may have been cut at a space.
_REFERENCE = re.compile(
    r"(?:[$#%\\]?[{(]+%?|<%?)[\s=.$#!/-]*(\w*)(?:[^{}()<>]|\([^()]*\))*[})>]*|\$(?i:env:)?(\w+)"
)
_TO_A_HOST = re.compile(r"@[a-z\d.-]+\.[a-z]{2,}\b.*")
# What says where a secret is, or is plainly something else.
_OTHER_THING = re.compile(
    r"""(?x)
      (?:~|\.\.?|[A-Z]:)?[/\\](?:[\w./\\ :{}~-]*|[\w.-]+[/\\][\w.-]+[/\\].*)
    | (?:[\w+]+:)?//\w.* | (?:arn|urn|vault|env|file|ref|secretsmanager|ssm):.*
    | [\w./\\*-]+\.(?:pem|key|crt|pub|p12|pfx|jks|jsonl?|txt|ya?ml|toml|env|conf|xml|html|md|log|sh|[jt]sx?|py|rb|go|rs
        |java|php|cs|sql|csv|png|svg|css|zip|gz|jar|so|age|gpg|enc|com|org|net|io|dev|internal|local
        |fa|fq|bam|dat|bin|ps1|bat|exe|dll|kt|swift|cpp|pdf|jpe?g|gif)(?:[:\#][L\d:-]+)?
    | [a-z][\w.-]+(?:/[a-z][a-z\d_.-]*){2,}/? | [\w.+-]+@[^\W\dA-Z][\w-]*(?:\.[\w-]+)*\.[a-z]{2,}
    | (?:[\w@/.-]*[@=~^<>v:-])?\d+(?:\.[\dx]+){1,3}(?:[-+:/][\w.]+)? | \d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+|[T_-].{16,})?
    | (?:[\w-]+==|v)\d+\.\d+\.\d+.*
    | \d{1,4}(?:[-\ ]?(?:[a-zKMG]{1,2}|[KMG]i?B|%|bits?|bytes?|char[a-z]*|digits?|days?|hours?|min\w*))? (?<!\d{4})
    | (?:[\d.]{1,6}[dhms]){2,} | \d+\.\d+(?:[A-Za-z]{1,2}|[KMG]iB) | PT(?:[\d.]+[HMS])+
    | \#[0-9a-fA-F]{6,8} | --?[a-z][a-z_-]*
    | \+?0x[0-9a-fA-F]{1,8}[uUlL]* | .*(?:HEAD[~^]|\.\.HEAD).*
    | \^.*\$ | .*(?:\[\^?(?:a-z|A-Z|0-9)|\(\?[=:!]|\\[dws][+*{]|\\x[0-9a-f]{2}\W|\^[I\[].*\^[GI\[]).*
    | (?:pk|pub)[_.](?:live_|test_|eyJ).* | .*@sha\d+:.{20,} | @[a-z]+/\w+ | age1\w{50,} | Qm\w{44}
    | G-[A-Z\d]{10} | GTM-[A-Z\d]{6,8} | (?:required|nullable|sometimes)\|.* | (?:on|if|when)_[a-z]+
    | (?:[\w.-]+/[\w.-]+)?\#\d+ | \d+\*[a-z]+\.[A-Z][a-z]+ | _ZN\d.*
    | 0x[0-9a-fA-F]{40} | (?:[0-9A-Fa-f]{2}:){5,}[0-9A-Fa-f]{2} | .*\w\]\(\w+[/.:].*
    | .*(?:abcdefgh|ABCDEFGH).{12}.* | [{\[]+\\*".* | \^\[\[.* | ENC[\[(].* | (?:.*?\.\.){4}.*"""
)
# A generated password may by chance begin as a path does, or as a pattern.
_WORD_IN_MARKS = re.compile(r"//?([^\s/\\.:{]+)|\^([\w!#%&^]+)\$")
# An advisory, a public key of SSH or in DER, or a hash that names itself.
_PUBLIC = re.compile(
    r"\**GHSA-|(?:(?:ssh|ecdsa)-\S+ )?AAAA[BCE][23]|MII[BC]IjAN|MFkwEwYH|MIGfMA0G|(?i:sha\d+|h1|md5)[:/-].{20}"
)
UUID = re.compile(f"(?i:{_LOWER_UUID})")
_HEX = re.compile(
    rf"(?<![A-Za-z0-9])(?:{UUID.pattern}"
    r"|(?:0x)?(?=[a-fA-F]*\d)(?=\d*[a-fA-F])(?:[0-9a-f]{5,}|[0-9A-F]{7,}))(?![A-Za-z0-9])"
)
_BYTES = re.compile(r"(?:(?:0x[0-9a-fA-F]{1,2}|-?\d{1,3})(?:, ?|$)){12,}0?x?")
BASE64 = re.compile(r"(?!/?[a-z]{2,}/[a-z]{3})[A-Za-z0-9+/]{20,}=*")
_UNSPACED = re.compile(f"[{UNSPACED}]{{2}}")
_RUN = re.compile(r"[^\W_]+")
_ENCODED = re.compile(r"%[2-7C-E][0-9A-F].*%[2-9A-E][0-9A-F]|[A-Za-z]%(?:20|27|40)[A-Za-z]{3}")
_ESCAPE = re.compile(r"\\x[0-9a-f]{2}|\\u[0-9a-f]{4}|&#?\w{2,4};")
_MAY_BE_SCRAMBLED = re.compile(
    r"(?=.*[a-z])(?=.*[A-Z].*[A-Z])(?=.*[!@#$%^&*?~|<>;(){}\[\]])"
    r"(?!.*(?:[0-9a-f]{8}|\^[I\[].*\^|%[0-9A-F]{2}.*%|%[a-zA-Z].?%|\\|[aA]-[zZ]|\.\.\.))"
)
# Marks of an expression, a path, a version or a format.
CODE = re.compile(
    r"""(?x) [A-Za-z]\w[(\[](?:[\w"')]|$) | \]\( | [/\\].*[/\\] | \*\*$ | ^[a-z]+\\?\.[A-Z]\w+$ | \.\*
    | @(?:v\d|latest|[0-9a-f]{40}) | ^@\w+$ | ^(?:[a-z]+-){2,}(?=[a-z]*\d+[a-z])[a-z\d]{5,6}$
    | ^[a-z][a-z\d._-]{3,}@[a-z][a-z\d-]{3,}$
    | ^(?:[a-z]+-){2,}[1-9]00$ | ^\+[a-z]+(?:[A-Z][a-z]+\d*)+$
    | ^[\w.-]+/[a-z][a-z.-]+$ | [a-z]V\d(?:[A-Z]|$)
    | ^[a-z-]+[@*+.]\d$ | ^\d+x\d | ^00\w+$ | [\d)][*+][\w(]+[.)] | ^[\d.]+\*\w+$ | (?:^|\W)%[a-z] | \^\[\["""
)
# With a number that is no size, status or count of variables.
_WORDS_AND_A_NUMBER = re.compile(
    r"""(?x) [A-Z][a-z]{3,} (?!32|64|256|512) \d{2,4}
    | [A-Za-z][a-z]{2,} (?:[A-Z][a-z]+){1,3} (?![012]$|32|64|256|512) \d{1,4}
    | [A-Za-z]{2,}[a-z]{2} (?!2|32|64|256|512|[45]0\d) \d{1,4} [A-Z][a-z]{2,}"""
)
_WITH_DIGITS = re.compile(r"(?:[A-Z]|(?<![A-Za-z])[a-z])[a-z]*+(?:[013457]{1,2}[a-z]++)+")
_AS_LETTERS = str.maketrans("013457", "oieast")
SYMBOL = re.compile(r"[!@#$%^&*?+~§£€]")
# The stops of a sentence, the operators of code, and scripts in which passwords are hardly ever typed.
_PROSE_OR_CODE = re.compile(
    r"[.?!:…,] |[^\W\d][.?:…]$| [=:<>|&*/+—-]{1,2} | --?[a-z]|[;{]$|\w\(|`|</|[\u0590-\u06ff\u0900-\u0dff]"
)


class Makeup(NamedTuple):
    trade_words: int
    other_words: int
    jumbled: int  # characters


@lru_cache(maxsize=1 << 14)
def makeup_of(value: str) -> Makeup:
    """Each run of letters and digits is read as words and numbers or, failing that, is jumbled."""
    trade = other = jumbled = 0
    for run in _RUN.findall(value):
        pieces = words_of(run)
        letters = [piece for piece in pieces if not piece.isdigit()]
        known = [piece for piece in letters if len(piece) > 2 and is_of_the_trade(piece)]
        unknown = [piece for piece in letters if is_sayable(piece) and not is_of_the_trade(piece)]
        size = sum(map(len, letters))
        # Three letters are sayable by chance, unless they stand by a longer word.
        unknown = unknown if len(pieces) < 3 or max(map(len, known + unknown), default=0) > 3 else []
        read = sum(map(len, known + unknown))
        is_choppy = len(pieces) >= 5 and len(run) < 3 * len(pieces) and sum(map(len, known)) < 0.6 * size
        if (len(set(letters)) > 1 and is_choppy) or (
            read < 0.6 * size and len(set("".join(letters))) > 2 and (len(pieces) > 2 or size > 3)
        ):
            jumbled += len(run)
        else:
            trade, other = trade + len(known), other + len(unknown)
    return Makeup(trade, other, jumbled)


@lru_cache(maxsize=1 << 14)
def shape_of(value: str) -> Shape:
    value = value[:200]  # enough to judge by
    value = unquote(unquote(value)) if _ENCODED.search(value) else value
    if len(value) < 3 or is_stand_in(value) or _PUBLIC.match(value):
        return Shape.NOTHING
    if is_scrambled(value) or ("/" in value and BASE64.fullmatch(value) and _is_jumbled(value, 0.7)):
        return Shape.GENERATED
    if _OTHER_THING.fullmatch(value):
        marked = _WORD_IN_MARKS.fullmatch(value)
        is_chance = marked and _shape_of_word(marked[1] or marked[2]) is Shape.GENERATED
        return Shape.GENERATED if is_chance else Shape.NOTHING
    if _UNSPACED.search(value):
        return Shape.SENTENCE
    if _BYTES.fullmatch(value):
        return Shape.HASH
    return _shape_of_phrase(value) if " " in value else _shape_of_word(_ESCAPE.sub("-", value))


def _shape_of_word(value: str) -> Shape:
    rest = _HEX.sub("", value).removesuffix("^")  # a commit's parent
    in_hex = len(value) - len(rest)
    if in_hex >= max(min(len(rest), 16), 7):
        return Shape.HASH
    is_code, makeup = CODE.search(value), makeup_of(rest)
    if _is_jumbled(rest, 0.4) and not (is_code and makeup.trade_words):
        return Shape.GENERATED
    if not any(map(str.isalpha, value)):
        return Shape.NUMBER
    other_words, has_symbol = makeup.other_words, SYMBOL.search(value.lstrip("!*&@$+")) is not None
    if is_code:
        return Shape.NUMBERED if any(map(str.isdigit, value)) else Shape.NAME
    if any(map(str.isdigit, value)):
        is_homemade = has_symbol or (other_words and not in_hex) or _WORDS_AND_A_NUMBER.fullmatch(value)
        return Shape.HOMEMADE if is_homemade or is_spelled_with_digits(value) else Shape.NUMBERED
    if KEYWORDS.issuperset(words_of(value)):
        return Shape.NOTHING
    if _PROSE_OR_CODE.search(value) or value.lower() in GRAMMAR:
        return Shape.SENTENCE
    if other_words > 2 or (other_words == 2 and value.count("-") > 1):
        return Shape.PHRASE
    if value.endswith("!") and value[:-1].isalpha() and is_everyday(value[:-1].lower()):
        return Shape.SENTENCE
    if not other_words:
        return Shape.NAME
    return Shape.HOMEMADE if re.search(r"\w[!#$%&*]+\w", value) else Shape.WORD


def _shape_of_phrase(value: str) -> Shape:
    parts = value.split()
    if len(parts) <= 2 + len(value) // 16 and len(SYMBOL.findall(value)) > 2 and is_scrambled("".join(parts)):
        return Shape.GENERATED
    words = [part.lower().strip(".,:;!?()") for part in parts]
    glue, makeup = sum(word in GRAMMAR for word in words), makeup_of(value)
    if len(parts) >= 12 and glue <= 3 and re.fullmatch(r"(?:[a-z]{3,8} )+", value + " "):
        return Shape.PHRASE  # a wallet's seed
    if (
        not parts
        or len(parts) > 12
        or 2 * glue > len(parts)
        or is_stand_in(parts[0])
        or not _REMARKS.isdisjoint(words)
        or _PROSE_OR_CODE.search(value)
        or any(_OTHER_THING.fullmatch(part) for part in parts if len(part) > 4)
    ):
        return Shape.SENTENCE
    if not any(map(str.isalpha, value)):
        return Shape.NUMBER
    if makeup.other_words + makeup.jumbled // 4 <= makeup.trade_words // 2 or names_a_secret(value):
        return Shape.NUMBERED if any(map(str.isdigit, value)) else Shape.NAME
    return Shape.PHRASE if len(parts) > 2 or any(map(str.isdigit, value)) else Shape.WORD


def _is_jumbled(value: str, share: float) -> bool:
    return makeup_of(value).jumbled >= min(max(share * sum(map(str.isalnum, value)), 7), 50 * share)


def may_be_a_passphrase(value: str) -> bool:
    """Whether it is a few plain words that, unlike "ask Maria" or "not found", say nothing to the reader."""
    parts = value.split()
    return (
        2 <= len(parts) <= 8
        and not re.search("[?,:;]", value)
        and not any(part.lower().strip(".!") in _REPLYING for part in parts)
        and all(shape_of(part) < Shape.HOMEMADE for part in parts)
        and not names_a_secret(value)
    )


def is_spelled_with_digits(value: str) -> bool:
    """As `N0rth` is."""
    words = (word.lower().translate(_AS_LETTERS) for word in _WITH_DIGITS.findall(value))
    return any(len(word) > 3 and is_of_the_trade(word) for word in words)


def names_a_secret(value: str) -> bool:
    return any(cue.strength >= TOKEN for cue in cues_in(value))


# Small letters and a password's symbols are `a`, capitals `A`, digits `9`, and what may join the parts of one `-`.
_KINDS_OF = {"a": ascii_lowercase + "!@#$%^&*?+~", "A": ascii_uppercase, "9": digits, "-": "-_."}
_KINDS = bytes(ord(next((k for k, of in _KINDS_OF.items() if chr(byte) in of), " ")) for byte in range(256))
# Each begins with a fixed byte, which makes a search quick. It ends with its word.
_ODD_SPOTS = [
    re.compile(rb"9(?:[aA]|(?<=[aA]9)|(?<=[aA]aa-9))[^ ]*"),
    re.compile(rb"Aa(?:A|aAA|(?<=AAa)aA)[^ ]*"),
]
_URL_OR_SED = re.compile(rb"://|['\"]s/")


def places_of_odd_words(text: bytes, least: Shape, least_if_given: Shape) -> Iterator[int]:
    """Quickly, where a word may be a secret with no cue beside it. One is given in quotes or after `=`."""
    kinds = text.translate(_KINDS)
    for match in chain.from_iterable(pattern.finditer(kinds) for pattern in _ODD_SPOTS):
        at, end = match.span()
        start = kinds.rfind(b" ", 0, at) + 1
        least_here = least_if_given if text.startswith((b'"', b"'", b"=", b"\x02"), start - 1) else least
        if end - start >= 7 and _shape_of_bytes(text[start : min(end, start + 64)]) >= least_here:
            is_in_a_path = (
                text.startswith(b"/", start - 1) and text.startswith(b"/", end) and text[end - 1] != ord("@")
            )
            if not is_in_a_path or _URL_OR_SED.search(text, max(start - 100, 0), start):
                yield start


@lru_cache(maxsize=1 << 15)
def _shape_of_bytes(word: bytes) -> Shape:
    is_a_hash = not word.strip(b"0123456789abcdef-")  # by far the most are
    return (
        (Shape.HASH if len(word) > 15 else Shape.NUMBERED)
        if is_a_hash
        else shape_of(word.decode().strip(".*"))
    )


def is_stand_in(value: str) -> bool:
    """`$TOKEN`, `<YOUR_TOKEN>`, `****` and the like, or nothing at all."""
    if len(value) >= 200:
        return False
    if _PLACEHOLDER.fullmatch(value):
        return True
    if not _LIKE_A_REFERENCE.fullmatch(value):
        return False
    rest = _REFERENCE.sub(lambda found: " " if _is_well_named(found) else found[0], value)
    return not any(map(_is_made_up, _TO_A_HOST.sub("", rest).split()))


def _is_well_named(reference: re.Match[str]) -> bool:
    """Whether a program would call a variable so."""
    name = reference[1] or reference[2] or ""
    trade_words, other_words, jumbled = makeup_of(name)
    if name.isupper() or name.islower():
        if "_" in name.strip("_"):
            return not _is_jumbled(name, 0.7)
        if name.isupper() and len(name) > 2 and (name.isalpha() or len(name) < 5):
            return True
    return names_a_secret(reference[0]) or bool(trade_words and not other_words and not jumbled)


def _is_made_up(rest: str) -> bool:
    """Whether what a value has besides references is more than a path, a member or a short variable."""
    if _OTHER_THING.fullmatch(rest):
        return False
    rest = _HEX.sub("", rest)
    pieces = pieces_of(rest)
    unread = [piece for piece in pieces if len(piece) < 3 or not is_of_the_trade(piece.lower())]
    is_mixed = rest.lower() != rest != rest.upper() or re.search(r"\d[A-Za-z]|\w[!^&#]", rest)
    is_choppy = len(unread) >= max(3, 2 * (len(pieces) - len(unread)) + 1)
    if is_mixed and (is_choppy or makeup_of(rest).jumbled >= 6):
        return True
    return _shape_of_word(rest.strip("$%@_#{}()<>")) >= Shape.HOMEMADE


def is_scrambled(value: str) -> bool:
    """Whether it has capitals, small letters and symbols in no order, as a generated password does and code does not."""
    if not 10 <= len(value) <= 128 or " " in value or not _MAY_BE_SCRAMBLED.match(value):
        return False
    pieces = pieces_of(value)
    read = (piece for piece in map(str.lower, pieces) if len(piece) > 2)
    return len(pieces) >= 4 and 3 * sum(
        len(piece) for piece in read if is_of_the_trade(piece) or (len(piece) > 3 and is_sayable(piece))
    ) < len(value)


def looks_random(value: str) -> bool:
    return any(makeup_of(run).jumbled for run in _RUN.findall(value[:200]) if len(run) >= 8)


def is_common(value: str) -> bool:
    """Whether it is made of everyday words and small numbers, so that it occurs in texts by chance."""
    words = words_of(value)
    if len(words) >= 4 and looks_random(value):
        return False
    return all(word in vocabulary() or len(word) <= (4 if word.isdigit() else 2) for word in words)


def is_everyday(value: str) -> bool:
    """Whether a sentence may have it for its meaning."""
    return is_common(value) or value.lower() in GRAMMAR or (value.isalpha() and value.endswith(_DESCRIBING))


def is_distinctive_secret(value: str) -> bool:
    """Whether it can be replaced everywhere, and not only where its setting shows what it is."""
    words = words_of(value)
    if len(value) < 8 or len(set(value)) < 4:
        return len(value) >= 6 and shape_of(value) >= Shape.HOMEMADE and SYMBOL.search(value) is not None
    if is_common(value) or value.lower() in trade_words():
        # Many words, or words with digits and a symbol, do not come together by chance.
        return (
            len(words) >= 4
            or (len(words) > 1 and SYMBOL.search(value) is not None)
            or shape_of(value) >= Shape.HASH
        )
    return True


@lru_cache(maxsize=1024)
def is_distinctive_name(name: str) -> bool:
    return len(name) >= 4 and not name.isdigit() and not is_common(name.lower())
