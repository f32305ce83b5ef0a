"""The words of a vague memory that can tell one Session from another, as phrases for `_passage_search`."""

import re
import sqlite3
from collections.abc import Iterator
from math import log
from string import ascii_lowercase

from msgspec import json

from ..storage.search_text import CJK_RUN, as_words
from ..storage.sql import scalar
from .terms import fold

# Those of other languages cost a little time, and are then dropped for being everywhere.
_FILLERS = frozenset(
    """a about after again all also an and any are as asked at be because been before being but by can could d did
    didn do does doesn doing don done for from got had has have he how i if in instead into is isn it its just kept
    ll m made me more my no not of on or our out over rather s she should so some t than that the their them then
    there these they thing things this those to too up us ve very wanted was wasn we were weren what when where
    whether which while who why will with would you your""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[^\W_]+")
_MOST_LOOKED_UP = 64
_SHORTEST_START, _MOST_STARTS = 4, 8
_COUNT = "SELECT count(*) FROM (SELECT 1 FROM _passage_search(?) LIMIT ?)"
# Mending a word takes a few milliseconds.
_MOST_MENDED, _LONGEST_MENDED = 4, 16
_COMMONEST = """SELECT value FROM json_each(?) j WHERE EXISTS (SELECT 1 FROM _passage_search(j.value))
    ORDER BY (SELECT count(*) FROM _passage_search(j.value)) DESC, value LIMIT 1"""


def distinctive_words(text: str) -> list[str]:
    """In a script without spaces, each two neighbouring characters stand for a word."""
    spaced = CJK_RUN.sub(lambda run: f" {' '.join(_pairs(run[0]))} ", fold(text, keep_accents=True))
    return list(dict.fromkeys(word for word in _WORD.findall(spaced) if word not in _FILLERS))


def weigh(
    db: sqlite3.Connection, words: list[str], most: int, common: int, if_all_common: int = 0
) -> dict[str, float]:
    """Phrases for the `most` distinctive words, with their weights. One in `common` passages tells nothing,
    and is slow to rank by; `if_all_common` says how many such to take when there is no other."""
    counts: dict[str, int] = {}
    for word in _mended(db, words[:_MOST_LOOKED_UP]):
        for phrase in _spellings(word):
            if count := scalar(db, _COUNT, phrase, common):
                counts[phrase] = count
                break
    rarest = sorted(counts, key=counts.__getitem__)[:most]
    telling = [phrase for phrase in rarest if counts[phrase] < common] or rarest[:if_all_common]
    passages = scalar(db, "SELECT count(*) FROM _passages")
    return {phrase: log(1 + passages / counts[phrase]) for phrase in telling}


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(max(1, len(run) - 1))]


def _mended(db: sqlite3.Connection, words: list[str]) -> list[str]:
    """For a word that no passage has, the commonest that is one slip of the hand away, if there is one."""
    unknown = [
        word
        for word in words
        if word.isascii()
        and word.isalpha()
        and _SHORTEST_START < len(word) <= _LONGEST_MENDED
        and not scalar(db, _COUNT, word, 1)
    ]
    meant = {
        word: scalar(db, _COMMONEST, json.encode(_slips(word)).decode()) for word in unknown[:_MOST_MENDED]
    }
    return [meant.get(word) or word for word in words]


def _slips(word: str) -> set[str]:
    """With a letter dropped, swapped with the next, added or changed. The first is seldom wrong."""
    slips = set()
    for start, rest in ((word[:at], word[at:]) for at in range(1, len(word) + 1)):
        slips |= {start + rest[1:], start + rest[1:2] + rest[:1] + rest[2:]}
        slips |= {start + letter + end for letter in ascii_lowercase for end in (rest, rest[1:])}
    return slips


def _spellings(word: str) -> Iterator[str]:
    """The word, then ever shorter starts of it: that gets past a garbled ending, or one that is not English."""
    phrase = f'"{as_words(word)}"'
    if not word.isalpha() or len(word) <= _SHORTEST_START:
        yield phrase
        return
    if word.isascii():
        yield phrase
    longest = len(word) if word.isascii() else len(word) - 2
    shortest = max(_SHORTEST_START, (len(word) + 1) // 2)
    for length in range(max(longest, _SHORTEST_START), shortest - 1, -1)[:_MOST_STARTS]:
        yield f'"{word[:length]}"*'
