"""How much a value looks like a secret by itself."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from .cues import TOKEN, cues_in
from .words import LISTS, UNSPACED, listed, pieces_of, vocabulary, words_of

# A value's shape. Above `ODD`, each further trait of a password or a generated key adds one.
NEVER = -10  # a stand-in, a reference, a path, a keyword
LABEL = -1  # a sentence, or a name for a secret
WORD = 1
ODD = 2  # a word with a digit or a symbol, a number, several unrelated words
MIXED = 3
UNMISTAKABLE = 5

_REMARKS = listed("values", "remarks")
GRAMMAR = listed("values", "grammar") | _REMARKS
KEYWORDS = listed("values", "keywords")
_TECHNICAL = re.compile(
    rf"(?x)(?:(?<![A-Za-z0-9])|(?<=[a-z]{{2}})(?=[A-Z]))(?i:{LISTS['values']['technical']})(?![a-z0-9])"
    r"|\\x[0-9a-f]{2}|\\u[0-9a-f]{4}|(?:%[0-9A-F]{2}){2,}|(?:%\d?[A-Za-z][-:.T@/]?){2,}"  # escapes and formats
)
_STAND_IN = re.compile(
    r"""(?sx)
      \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|[A-Za-z][a-z]+(?:[A-Z][a-z]+)+|[A-Z][a-z]+|\d|(?i:env):\w+)(?:[/:@.\[-].*)?
    | .*(?:\$\{|\{\{|\#\{|%\{|\$\()[\w\s.$-]{2}.*[})].* | \$[{(].* | \{[{%].* | <%.* | \{[\w.\[\]'"!:()]*\}?
    | %(?:\w+%|\(\w+\)s|[a-z]|env\(.*) | @[\w.]+@ | [:@][a-z_]+ | \\\(\w+\)
    | <[^<>]*> | <[A-Za-z_-]+ | [\[(][A-Za-z_ -]*[\])]? | __\w+__
    | [\w.-]{0,16}(?:\.\.\.|…|\*\*\*+|•••+|[xX]{6,})[\w-]{0,6} | [\W_xX]* | [\w-]{0,10}?[0-]{12,}
    | (?i:(?:[a-z]+[_-]){0,3}(?:your|insert|replace|enter|paste)[a-z_ -]*|[a-z_-]+[_-]here|placeholder|change[_-]?me)
    | .*REDACTED.* | (?i:redacted)"""
)
# What says where a secret is, or is plainly something else.
_OTHER_THING = re.compile(
    r"""(?x)
      (?:~|\.\.?|[A-Z]:)?[/\\](?:[\w./\\ :{}~-]*|[\w.-]+[/\\][\w.-]+[/\\].*)
    | [\w+]+://.* | (?:arn|urn|vault|env|file|ref|secretsmanager|ssm):.*
    | [\w./\\-]+\.(?:pem|key|crt|pub|p12|pfx|jks|json|txt|ya?ml|toml|env|conf|xml|html|md|log|sh|[jt]sx?|py|rb|go|rs
        |java|php|cs|sql|csv|png|svg|css|zip|gz|jar|so|age|gpg|enc|com|org|net|io|dev|internal|local)(?::\d+)*
    | [a-z][\w.-]*(?:/[a-z][a-z_.-]*\d{0,2}){2,}/? | [\w.+-]+@[a-z][\w-]*(?:\.[\w-]+)*\.[a-z]{2,}
    | (?:[\w@/.-]*[@=~^<>v:-])?\d+(?:\.[\dx]+){1,3}(?:[-+:/][\w.]+)? | \d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?
    | \d{1,4}(?:[-\ ]?(?:[a-zKMG]{1,2}|[KMG]i?B|%|bits?|bytes?|char[a-z]*|digits?|days?|hours?|min\w*))? (?<!\d{4})
    | \#[0-9a-fA-F]{6,8} | --?[a-z][a-z-]* | \^.*\$ | .*(?:\[\^?(?:a-z|A-Z|0-9)|\(\?[=:!]|\\[dws][+*{]).*
    | (?:pk|pub)[_.](?:live_|test_|eyJ).* | (?:sha\d+|SHA\d+|h1|md5)[:-].{20,} | age1\w{50,} | AAAA[BCE][23].{30,}
    | 0x[0-9a-fA-F]{40} | (?:[0-9A-Fa-f]{2}:){5,}[0-9A-Fa-f]{2}
    | \+?0x[0-9a-f]{1,5} | HEAD[~^].* | \d+\*[\w.]+ | .*\w\]\(\w+[/.:].*
    | [\w.-]+/[\w./-]+(?:\#\d+|@[0-9a-f]{7,40}|@v\d+) | \$[a-z]\w*\.[A-Za-z]{3}.* | (?:\*|0x)?[0-9a-f]{7,40}[*?^]
    | [a-z]+[A-Z][A-Za-z]+[+*][\d.]{1,4} | [a-z-]+@v\d+
    | [{\[]+\\*".* | \^\[\[.* | ENC[\[(].*"""
)
# Hashes, UUIDs and the ids of requests, customers and pods. Some keys look the same.
_ID = re.compile(
    r"""(?x) (?:(?:[A-Za-z][a-z]*+\d{0,5}|\d++)[_@/:.+-]++)*
        (?i:[0-9a-f]{6,12}|(?<=/)[0-9a-f]{16}|[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})
        (?:-[a-z0-9]{5}|\.\.+\w+)?
    | (?!sk_|key_|tok_|api_|pat_)[a-z]{2,8}_[A-Za-z0-9]{14,} | 0[0-9A-Z]{25} | Qm\w{44}
    | 0x[0-9a-f]{1,16} | \d{4}-\d\d-\d\dT.*"""
)
# Paths, links, versions and expressions: plain parts, held together by these.
_JOINT = re.compile(r"[/\\.:()\[\]{}=;,…]+|@(?=v?\d+\.)|%[2-7][0-9A-F]")
_PLAIN_PART = re.compile(
    r"(?:[_@+*#~&$-]*+(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|(?:0x)?[0-9a-f]{7,}+|[vL]?\d++(?![a-z])))++[_*-]*"
)
_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_SAYABLE = re.compile(r"(?i)(?=.{3,12}$)(?:[^aeiouy\d]{0,3}[aeiouy]{1,2})+[^aeiouy\d]{0,3}")
_BASE64 = re.compile(r"(?!/?[a-z]{2,}/[a-z]{3})[A-Za-z0-9+/]{20,}=*")
_MAY_BE_SCRAMBLED = re.compile(
    r"(?=.*[a-z])(?=.*[A-Z].*[A-Z])(?=.*[!@#$%^&*?~|<>;(){}\[\]])(?!.*(?:[0-9a-f]{8}|\^\[|%[0-9A-F]{2}|%[a-zA-Z].?%|\\|[aA]-[zZ]))"
)
_BYTES = re.compile(r"(?:(?:0x[0-9a-fA-F]{1,2}|-?\d{1,3})(?:, ?|$)){12,}0?x?")
_HOMEMADE = re.compile(
    r"([^\W\dA-Z_]{5,}(?=\d\d|[24][a-z])|[^\W\dA-Z_]{8,})\d+(?:[a-z]{3,})?"
    r"|([A-Z][a-z]{2,}(?:[_-]?[A-Z][a-z]{2,})?)[_-]?\d{1,4}"
)
_NO_SYMBOL = re.compile(
    r"^[!$*&@+]+(?=[A-Za-z_]{3})|%[0-9A-Fx][0-9A-F]|@[0-9a-f]{7}|\^$|(?<=[\w/+]{16})\+|\+(?=[\w/+]{16})"
)
_JUMBLE = re.compile(r"\w[!@#$%^&*~|<>;{}+]+\w")
_DESCRIBING = tuple(listed("values", "describing"))
_SYMBOL = re.compile(r"[!@#$%^&*?+~§£€]")
_DIGIT_INSIDE = re.compile(r"[^\W\d_]\d+[^\W\d_]|\d[!@#$%^&*]*[^\W\d_]+[!@#$%^&*]*\d")
_UNSPACED = re.compile(f"[{UNSPACED}]{{2}}")
# The stops of a sentence, the operators of code, and scripts in which passwords are hardly ever typed.
_PROSE_OR_CODE = re.compile(
    rf"[.?!:…,] |[^\W\d][.?:…]$| [=:<>|&*/+—-]{{1,2}} | --?[a-z]|[;{{]$|\w\(|`|</|[{UNSPACED}\u0590-\u06ff\u0900-\u0dff]"
)


@lru_cache(maxsize=1 << 14)
def shape_of(value: str) -> int:
    value = value[:200]  # enough to judge by
    plain = _TECHNICAL.sub("", value)
    is_base64 = _BASE64.fullmatch(value) and value.count("/") * 8 < len(value) and looks_random(plain)
    if is_scrambled(value) and not is_stand_in(value):
        return UNMISTAKABLE - (not _SYMBOL.search(value) or not any(map(str.isdigit, value)))
    if is_stand_in(value) or (_OTHER_THING.fullmatch(value) and (not is_base64 or value[0] in "A0")):
        return NEVER
    if _BYTES.fullmatch(value):
        return MIXED + 1
    if " " in value:
        return _shape_of_phrase(value)
    if _UNSPACED.search(value):
        return LABEL
    plain = value if is_base64 else plain
    words = [word for word in words_of(plain) if not word.isdigit()]
    has_digit = any(map(str.isdigit, plain))
    is_random = looks_random(plain)
    if not (has_digit or is_random or _SYMBOL.search(plain.strip("?!*@#$&+"))):
        return _shape_of_words(value, words)
    if re.fullmatch(r"[a-z]+\d", plain) and plain[:-1] in vocabulary():
        return WORD
    if re.fullmatch(r"[A-Z]{1,5}-?\d{1,5}", plain):
        return WORD  # the number of an error or a ticket
    if not words:
        return ODD + (len(plain) >= 16)
    if not is_random and not KEYWORDS.isdisjoint(words[:1]) and re.match(r"[A-Za-z]+[|:(,]", plain):
        return NEVER  # as in `required|min:8`
    if not is_base64 and _is_structured(plain):
        return ODD + any(shape_of(part) > MIXED for part in _JOINT.split(plain))
    traits = (
        plain not in (plain.lower(), plain.upper()),
        has_symbol(plain) and has_digit and not is_base64,
        is_random or _DIGIT_INSIDE.search(plain) is not None or is_homemade(plain),
        is_random
        and sum(map(len, _RUN.findall(plain))) >= (20 if plain in (plain.lower(), plain.upper()) else 14),
        is_random and len(plain) >= 32 and plain.isalnum() and bool(plain.lower().strip("0123456789abcdef")),
    )
    if (
        len(words) >= 3
        and not is_random
        and not has_symbol(plain)
        and not re.search(r"[a-z]\d[a-z]", plain)
        and _is_mostly_words(plain, 0.7)
    ):
        return ODD  # a name in code
    return min(ODD + sum(traits), MIXED if is_id(value) else UNMISTAKABLE)


def is_homemade(value: str) -> bool:
    """As `walrus1987` and `Blue_Heron7` are, and `server01` is not."""
    match = _HOMEMADE.fullmatch(value)
    return match is not None and not is_common(match[1] or match[2])


def has_symbol(value: str) -> bool:
    """One of a password's, and not the start of an expression, an escape or a reference to a commit."""
    return _SYMBOL.search(_NO_SYMBOL.sub("", value)) is not None


def _is_structured(value: str) -> bool:
    parts = _JOINT.split(value)
    return len(parts) > 2 and 2 * sum(len(part) for part in parts if _PLAIN_PART.fullmatch(part)) > sum(
        map(len, parts)
    )


def _shape_of_words(value: str, words: list[str]) -> int:
    if len(value) < 3 or KEYWORDS.issuperset(words) or re.fullmatch(r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+", value):
        return NEVER
    if (
        value.lower() in GRAMMAR
        or _PROSE_OR_CODE.search(value)
        or any(cue.strength >= TOKEN for cue in cues_in(value))
    ):
        # `supersecret` is a password, and `db_secret` the name of one.
        is_made_up = re.fullmatch("[a-z]{11,}|[a-z]+(?:-[a-z]+){2,}", value) and not is_common(value)
        return WORD if is_made_up else LABEL
    is_passphrase = len(words) >= 3 and _REMARKS.isdisjoint(words) and not _is_mostly_words(value, 0.7)
    is_a_compound = re.fullmatch("[a-z]{11,}", value) and not is_everyday(value)
    return ODD if is_passphrase or is_a_compound else WORD


def _shape_of_phrase(value: str) -> int:
    parts = value.split()
    if (
        len(parts) <= 2 + len(value) // 16
        and len(_JUMBLE.findall(value)) >= 3
        and is_scrambled("".join(parts))
    ):
        return UNMISTAKABLE
    words = [part.lower().strip(".,:;!?()") for part in parts]
    best, glue = max(map(shape_of, parts)), sum(word in GRAMMAR for word in words)
    if len(parts) >= 12 and glue <= 3 and re.fullmatch(r"(?:[a-z]{3,8} )+", value + " "):
        return MIXED  # a wallet's seed
    if is_stand_in(parts[0]) or any(_OTHER_THING.fullmatch(part) for part in parts if len(part) > 4):
        return LABEL
    names_one = any(cue.strength >= TOKEN for cue in cues_in(value))
    is_remark = not _REMARKS.isdisjoint(words) or _PROSE_OR_CODE.search(value) is not None or len(parts) > 12
    if is_remark or (names_one and not (value.islower() and value.isascii() and not glue)):
        return WORD if best >= MIXED else LABEL
    if best >= ODD or any(map(str.isdigit, value)):
        return max(best, ODD) if not glue else ODD
    if not value.islower() and not ((len(parts) >= 3 and value.istitle()) or (len(parts) >= 4 and not glue)):
        return LABEL
    return (
        ODD
        if len(parts) >= 3 and glue <= 1 and not names_one and not (glue and is_everyday(parts[0]))
        else WORD
    )


# Letters and a password's symbols are `a`, digits are `9`.
_KINDS = bytes(
    ord("9" if byte in b"0123456789" else "a" if bytes([byte]).isalpha() or byte in b"!@#$%^&*?+" else " ")
    for byte in range(256)
)
_LETTER_BY_DIGIT = re.compile(rb"9(?:a|(?<=a9))[a9]*")
_MANY_LETTERS = re.compile(b"a" * 24 + b"a*")


def places_of_odd_words(text: bytes, least_shape: int) -> Iterator[int]:
    """Quickly, where a word may be a secret with no cue beside it."""
    kinds = text.translate(_KINDS)
    for match in chain(_LETTER_BY_DIGIT.finditer(kinds), _MANY_LETTERS.finditer(kinds)):
        at, end = match.span()
        start = kinds.rfind(b" ", 0, at) + 1
        is_quoted = text.startswith((b'"', b"'"), start - 1)
        if end - start >= 5 and _is_worth_a_look(
            text[start : min(end, start + 64)], MIXED if is_quoted else least_shape
        ):
            is_in_a_path = text.startswith(b"/", start - 1) and text.startswith((b"/", b"."), end)
            if not is_in_a_path or b"://" in text[max(start - 100, 0) : start]:
                yield start


@lru_cache(maxsize=1 << 12)
def _is_worth_a_look(word: bytes, least_shape: int) -> bool:
    is_a_hash = len(word) != 32 and not word.strip(b"0123456789abcdef")
    return not is_a_hash and (shape_of(word.decode()) >= least_shape or is_homemade(word.decode()))


def is_stand_in(value: str) -> bool:
    """`$TOKEN`, `<YOUR_TOKEN>`, `****` and the like, or nothing at all."""
    return len(value) < 200 and _STAND_IN.fullmatch(value) is not None


def is_id(value: str) -> bool:
    return _ID.fullmatch(value) is not None


def is_scrambled(value: str) -> bool:
    """Whether it has capitals, small letters and symbols in no order, as a generated password does and code does not."""
    if not 10 <= len(value) <= 128 or " " in value or not _MAY_BE_SCRAMBLED.match(value):
        return False
    pieces = pieces_of(value)
    return len(pieces) >= 4 and 3 * sum(
        len(piece) for piece in pieces if len(piece) > 3 or (len(piece) == 3 and piece in vocabulary())
    ) < len(value)


def looks_random(value: str) -> bool:
    return any(map(_is_random_run, _RUN.findall(value)))


def _is_random_run(run: str) -> bool:
    """Names are made of words: they seldom change between digits, capitals and small letters, and have vowels."""
    pieces = pieces_of(run)
    piece_length = len(run) / len(pieces)
    letters = re.sub(r"\d", "", run)
    has_digits = len(letters) < len(run)
    if sum(len(piece) for piece in pieces if _SAYABLE.fullmatch(piece)) >= 0.7 * len(run) and len(pieces) > 2:
        return False
    if len(pieces) >= (4 if has_digits else 6) and piece_length < (3.5 if has_digits else 2.8):
        return True
    if has_digits and len(run) >= 20 and piece_length < 8 and (run.islower() or run.isupper()):
        return True
    lacks_vowels = len(re.sub("(?i)[aeiouy]", "", letters)) > 0.72 * len(letters)
    return len(letters) >= 12 and lacks_vowels and not 5 <= piece_length < 16 and not _is_mostly_words(run)


def _is_mostly_words(value: str, share: float = 0.4) -> bool:
    known = sum(len(word) for word in words_of(value) if len(word) > 2 and word in vocabulary())
    return known >= share * sum(map(str.isalnum, value))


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
        return len(value) >= 6 and shape_of(value) > MIXED
    if is_common(value):
        # Many words, or words with digits and a symbol, do not come together by chance.
        return (
            len(words) >= 4
            or (len(words) > 1 and _SYMBOL.search(value) is not None)
            or shape_of(value) >= MIXED
        )
    return True


def is_distinctive_name(name: str) -> bool:
    return len(name) >= 4 and not name.isdigit() and not is_common(name.lower())
