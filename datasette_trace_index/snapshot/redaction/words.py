"""The word lists of `words.toml`, and splitting a name into words."""

import re
import tomllib
from functools import cache
from importlib.resources import files

LISTS = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
# Scripts in which a word's end is not marked by a space: Thai, Chinese, Japanese, and Korean with its particles.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_WORD = re.compile(rf"[A-Z]?[^\W\dA-Z_{UNSPACED}]+|[A-Z]+(?![a-z])|\d+|[{UNSPACED}]+")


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
