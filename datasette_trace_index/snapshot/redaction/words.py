"""The word lists of `words.toml`, splitting a name into words, and telling words from other letters."""

import re
import tomllib
from collections import Counter
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

LISTS = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
# Scripts in which a word's end is not marked by a space: Thai, Chinese, Japanese, and Korean with its particles.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_WORD = re.compile(rf"[A-Z]?[^\W\dA-Z_{UNSPACED}]+|[A-Z]+(?![a-z])|\d+|[{UNSPACED}]+")
_SYLLABLES = re.compile(r"(?:[^aeiouy]{0,4}+[aeiouy]{1,3}+)++[^aeiouy]{0,4}")
_ENDING = re.compile(r"(?:s|es|ies|ed|ing|er|ers|able|ly|ations?|ions?|ments?)$")


def listed(table: str, name: str) -> frozenset[str]:
    return frozenset(entry.replace("_", " ") for entry in LISTS[table][name].split())


def pieces_of(text: str) -> list[str]:
    """The words and numbers of `snake_case`, `camelCase` or any other spelling."""
    return _WORD.findall(text)


def words_of(text: str) -> list[str]:
    return [piece.lower() for piece in _WORD.findall(text)]


@cache
def vocabulary() -> frozenset[str]:
    # Python's manual is a sample of technical English that every installation has.
    from pydoc_data.topics import topics

    manual = " ".join(set(" ".join(topics.values()).split()))
    return listed("values", "common") | frozenset(re.findall(r"(?<![A-Za-z])[a-z]+", manual))


@cache
def trade_words() -> frozenset[str]:
    listing = files(__package__).joinpath("trade_words.txt").read_text(encoding="utf-8")
    return vocabulary() | frozenset(listing.split())


@cache
def _letter_pairs() -> frozenset[tuple[str, str]]:
    counts = Counter(pair for word in trade_words() if len(word) > 4 for pair in pairwise(word))
    return frozenset(pair for pair, count in counts.items() if count > 1 or set(pair) & set("aeiou"))


@lru_cache(maxsize=1 << 14)
def is_of_the_trade(word: str) -> bool:
    """Whether programs use it for their names. People make their passwords of other words."""
    known, stem = trade_words(), _ENDING.sub("", word)
    return (
        word in known
        or (len(stem) > 2 and stem != word and not known.isdisjoint((stem, stem + "e", stem + "y")))
        or any(
            word[:at] in known and word[at:] in known
            for at in range(3, min(len(word) - 2, 12))
            if len(word) > 6
        )
    )


@lru_cache(maxsize=1 << 14)
def is_sayable(word: str) -> bool:
    """Whether its letters follow each other as in words, which random letters seldom do for long."""
    if not word.isascii():
        return True
    odd_pairs = sum(pair not in _letter_pairs() for pair in pairwise(word))
    return len(word) > 2 and odd_pairs <= len(word) // 7 and _SYLLABLES.fullmatch(word) is not None
