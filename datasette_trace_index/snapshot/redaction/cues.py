"""Words that name a secret, such as `password` or `API_KEY`, and how strongly each does."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, BytesAhoCorasick, Implementation, MatchKind

from .words import UNSPACED, is_of_the_trade, listed, words_of

# A cue's strength. With a value's shape it must reach the threshold in `weighing.py`.
PASSWORD, SECRET, TOKEN, KEY = 5, 4, 3, 2

_LISTS = {"password": PASSWORD, "secret": SECRET, "token": TOKEN, "key": KEY, "lookalikes": 0}
_ENTRIES = {entry: strength for name, strength in _LISTS.items() for entry in sorted(listed("cues", name))}
_PRIVATE, _TELLING, _ABOUT, _SAME = (
    listed("around_a_cue", name) for name in ("private", "telling", "about", "same")
)
_PUBLIC = listed("around_a_cue", "public") | _TELLING
# These end many names that are written as one word: `storepass`, `authtoken`.
_ENDINGS = ("password", "passwd", "passphrase", "pass", "pwd", "pw", "secret", "token", "psk", "apikey")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_NAME = re.compile(rf"(?:[^\W{UNSPACED}]|[.-](?=\w)){{0,60}}")
_IS_NO_NAME = re.compile(r"\d[A-Za-z]+\d+[A-Za-z]+\d|(?:[a-z]{1,2}[A-Z]{1,2}\d*){5}").search
_NEXT_WORD = re.compile(r"(?: [A-Za-z]{2,16}\b(?![:=]))?")
_WORD_BEFORE = re.compile(r"(?: [A-Za-z]{2,16})?")  # matched backwards


class Cue(NamedTuple):
    start: int  # of the whole name
    end: int
    strength: int
    names_it: bool  # `password_file` and "password policy" only mention one


def _stem(entry: str) -> str:
    return entry.rstrip("*")


_IN_A_LINE = [
    (_stem(entry).replace(" ", joint), entry)
    for entry in _ENTRIES
    for joint in ((" ", "_", "-", "") if " " in entry else ("",))
]
_search_line = AhoCorasick(
    [spelling for spelling, _ in _IN_A_LINE], MatchKind.LeftmostLongest, implementation=Implementation.DFA
).find_matches_as_indexes


@lru_cache(maxsize=1 << 12)
def cues_in(line: str) -> list[Cue]:
    cues: dict[int, Cue] = {}
    for number, start, end in _search_line(line.replace("İ", "i").lower()):
        entry = _IN_A_LINE[number][1]
        if not (strength := _ENTRIES[entry]):
            continue
        if _IS_UNSPACED(entry):
            strength = max(strength, SECRET) if "API" in line[max(start - 4, 0) : start] else strength
            cues[start] = Cue(start, end, strength, True)
            continue
        backwards = line[max(start - 80, 0) : start][::-1]
        head, tail = _matched(_NAME, backwards, 0), _matched(_NAME, line, end)
        before = (head + _matched(_WORD_BEFORE, backwards, len(head)))[::-1]
        after = _matched(_NEXT_WORD, line, end + len(tail))
        if line[start:end] == "PWD" and (backwards.startswith("$") or (not head and "=" not in line[end:])):
            continue  # the working directory
        if _RESULT_OF_A_TEST(line[max(start - 1, 0) : end + 2].encode(errors="replace"), min(start, 1)):
            continue
        if _IS_NO_NAME(head[::-1] + line[start:end] + tail) or ":nra" in backwards.partition(" ")[0]:
            continue  # a part of a random string, or of an ARN
        strength, names_it = _judged(entry, before, line[start:end], tail, after.strip().lower())
        cue = Cue(start - len(head), end + len(tail), strength, names_it)
        known = cues.get(cue.start, cue)
        if strength and (names_it, strength) >= (known.names_it, known.strength):
            cues[cue.start] = cue
    return list(cues.values())


def _matched(pattern: re.Pattern[str], text: str, start: int) -> str:
    return match[0] if (match := pattern.match(text, start)) else ""


@lru_cache(maxsize=8192)
def _judged(entry: str, before: str, word: str, tail: str, next_word: str) -> tuple[int, bool]:
    """The strength of a cue within its name, and whether that is the name of a secret."""
    strength, earlier = _ENTRIES[entry], ["", *words_of(before)]
    ending = _matched(re.compile("[A-Z]*" if word.isupper() else r"[^\W\dA-Z_]*"), tail, 0)
    is_glued = before[-1:].isalpha() and not (before[-1].islower() and word[0].isupper())
    if not entry.endswith("*"):
        if ending.lower() not in ("", "s") and not (strength == PASSWORD and ending.lower() in _SAME):
            return 0, False
        if (
            is_glued
            and entry.replace(" ", "") not in _ENDINGS
            and not (entry == "key" and earlier[-1].endswith(tuple(_PRIVATE)))
        ):
            return 0, False
    later = [each for each in words_of(tail[len(ending) :]) if not each.isdigit() and each not in _SAME]
    if earlier[-1] in _PUBLIC and strength < PASSWORD and not (earlier[-1] == "test" and before.isupper()):
        # In a sentence, "use token …" and "the next key is …" may still give one.
        is_said = before.endswith(" ") and not earlier[-1].startswith("pub")
        return (min(strength, TOKEN), True) if is_said else (1, False)
    if "public" in earlier[-3:] and not before.endswith(" "):
        return 1, False
    if next_word in _ABOUT or not _ABOUT.isdisjoint(later):
        return min(strength, TOKEN), False
    if entry == "token" and ending:
        return KEY, True  # mostly a count
    if (
        strength < SECRET
        and not _PRIVATE.isdisjoint([*earlier[-2:], next_word])
        and (entry != "key" or before[-1:] != "." or earlier[-1] in ("secret", "private", "access"))
    ):
        return SECRET - 2 * bool(later), True
    if earlier[-1] in _TELLING and not before.endswith(" "):
        return TOKEN, True
    is_compound = entry in ("pass", "pwd", "pw") and (before[-1:].isalpha() or before[-1:] in ("_", "."))
    if is_compound and entry == "pass" and len(earlier[-1]) > 4 and not is_of_the_trade(earlier[-1]):
        return TOKEN, True  # as is a boarding pass
    if entry == "pass" and not is_compound and not tail and before.endswith(" ") and not word.isupper():
        return TOKEN, True  # far more often the verb
    if word == "PWD" and not is_compound:
        return SECRET, True  # or the working directory, but a path is no secret
    return strength + (is_compound or (word.isupper() and (before[-1:] == "_" or strength > KEY))) - 2 * bool(
        later
    ), True


# Lower case, with a space for all that is no letter.
_LETTERS = bytes(byte if byte > 127 or chr(byte).isalpha() else 32 for byte in range(256)).lower()


def _triggers(entry: str) -> Iterator[str]:
    stem = re.sub(r"\d", " ", _stem(entry))
    for spelling in (stem, stem.replace(" ", "")):
        for cased in (spelling, spelling.capitalize(), spelling.upper()):
            if entry.endswith("*") or not entry.isascii() or len(stem) > 5:
                yield cased
            else:
                yield from (cased + " ", cased + "s ")


_TRIGGERS = {
    trigger.encode().lower(): strength for entry, strength in _ENTRIES.items() for trigger in _triggers(entry)
}
_TRIGGERS |= {
    f"{word} {key} ".encode(): SECRET
    for word in ("api", "access", "private", "signing", "encryption")
    for key in ("key", "keys")
}
_STRENGTHS = list(_TRIGGERS.values())
_search_text = BytesAhoCorasick(
    list(_TRIGGERS), MatchKind.LeftmostLongest, implementation=Implementation.DFA
).find_matches_as_indexes


_IS_ASSIGNED = re.compile(rb"""[\w-]{0,24}[\\"'\x02]{0,3} ?[:=] ?[\\"'\x02]{0,3}[^\s\x02,;{(\[]{3}""").match
# A weak cue needs an odd value, which may be below it.
_MAY_GIVE_A_VALUE = re.compile(
    rb"""(?x) (?![./]\w) (?: [^\n]{0,100}? (?:[A-Za-z_!-]\d|\d[A-Za-z]|\d{8}|\d,\ ?\d)
    | [\w"'\ ]{0,12} (?:[:=,]?[\ \[{(>|\\-]*(?:\n|$)|[|\t]|[,;]\w|\ \ \w)
    | (?<=[A-Z])\w{0,12}=[\\"']*\w )"""
).match
_RESULT_OF_A_TEST = re.compile(rb"(?<!\w)PASS(?::|$|\s[^=])").match


def places_of_cues(text: bytes, *, only_assigned: bool) -> list[int]:
    """Quickly, where a cue may be, so that most lines of a text need not be read."""
    found = _search_text(text.translate(_LETTERS) + b" ")
    if only_assigned:
        return [
            start for number, start, _ in found if _STRENGTHS[number] >= TOKEN and _IS_ASSIGNED(text, start)
        ]
    return [
        start
        for number, start, end in found
        if (_STRENGTHS[number] > TOKEN and not _RESULT_OF_A_TEST(text, start))
        or (0 < _STRENGTHS[number] <= TOKEN and _MAY_GIVE_A_VALUE(text, end - 1))
    ]
