"""What a person typed, as terms: each gives the word index a phrase, and can be checked against a text."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from heapq import merge
from itertools import islice

from ...errors import TraceIndexError
from ..storage.search_text import CJK_RUN, as_words, narrowed
from .filters import storable

MAX_CHARACTERS = 2000
_MANY_TERMS = 4
Range = tuple[int, int]

# Phones type curly quotes. A quote that closes no phrase is an ordinary character.
_PHRASE = r'(-?)["“](\s*[^"“”\s][^"“”]*)["”](?!\S)'
_TERM = re.compile(rf"{_PHRASE}|(-(?=[^-\s]))?(\S+)")
# A phrase, which stays as it is; or `-words` with the word before them or, at the very start, after.
_BARE = r'[^\s"“”]'
_WITH_DASHES = re.compile(
    rf"{_PHRASE}|(?P<dashed>(?<!\S){_BARE}+(?:\s+-(?!-){_BARE}+)+|^-(?!-){_BARE}+\s+{_BARE}+)(?!\S)"
)
_ACCENTED = re.compile("[\u00c0-\u024f\u1e00-\u1eff]")
# A character with all that can be composed into it: accents, Hangul's vowels and finals, kana's voicing.
_CLUSTER = re.compile(".[\u0300-\u036f\u1160-\u11ff\u3099\u309a]*", re.DOTALL)
_GAP = r"[\W_]+"


class BadSearch(TraceIndexError):
    """A search that cannot be run as it was typed."""


class Term:
    """A word, a `pre*`, a "phrase", or anything with punctuation, which must then be there as typed."""

    def __init__(self, text: str, inside_words: bool) -> None:
        self.is_prefix = text.endswith("*") and text[-2:-1].isalnum()
        self.text = text[:-1] if self.is_prefix else text
        self.words = self.text.split()
        self.typed = f'"{text}"' if self.words[1:] else text
        # The index knows all that matters about plain words. For the rest it only finds candidates.
        self.is_plain = all(_is_word_character(character) for character in "".join(self.words))
        self._opens_word = not inside_words and _is_word_character(self.words[0][0])
        self._closes_word = not inside_words and not self.is_prefix and _is_word_character(self.words[-1][-1])
        self._folded = fold(self.text, inside_words).split()

    @property
    def phrase(self) -> str | None:
        """In FTS5's syntax; None if the index holds no part of it."""
        words = as_words(self.text).replace('"', " ")
        if not any(map(str.isalnum, words)):
            return None
        # The index reads the `n` of a spelled-out line feed, as in JSON output, as part of the next word.
        leads = ("", "n", "t") if self._opens_word and not self.is_plain else ("",)
        star = "*" if self.is_prefix else ""
        phrases = (f'"{lead}{words}"{star}' for lead in leads)
        return f"({' OR '.join(phrases)})"

    def ranges(self, folded: str) -> Iterator[Range]:
        at = 0
        while found := self._pattern.search(folded, at):
            start, end = found.span()
            if (self._opens_word and _is_inside_word(folded, start)) or (
                self._closes_word and _is_word_character(folded[end : end + 1])
            ):
                at = start + 1
            else:
                yield start, end
                at = end

    def is_in(self, folded: str) -> bool:
        return next(self.ranges(folded), None) is not None

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile((_GAP if self.is_plain else r"\s+").join(map(re.escape, self._folded)))


class Terms:
    """A text matches if it has every wanted term, in any order, and no unwanted one."""

    def __init__(self, typed: str, inside_words: bool = False) -> None:
        if len(typed) > MAX_CHARACTERS:
            raise BadSearch(f"A search takes at most {MAX_CHARACTERS:,} characters. Try a part of this one.")
        self.typed, self.inside_words = typed, inside_words
        parts = [(bool(m[1] or m[3]), m[2] or m[4]) for m in _TERM.finditer(_composed(storable(typed)))]
        if all(is_negated for is_negated, _ in parts):
            parts = [(False, f"-{text}") for _, text in parts]
        parts = list(dict.fromkeys(parts))
        self.wanted = [Term(text, inside_words) for is_negated, text in parts if not is_negated]
        self.unwanted = [Term(text, inside_words) for is_negated, text in parts if is_negated]

    def only(self, keeps: Callable[[Term], bool]) -> "Terms":
        """Some of the wanted terms, and no unwanted one."""
        return Terms(" ".join(term.typed for term in self.wanted if keeps(term))[:MAX_CHARACTERS])

    @property
    def wanted_text(self) -> str:
        return " ".join(term.text for term in self.wanted)

    @property
    def with_dashes_quoted(self) -> str:
        """The same text as if it were pasted: each `-word` is a phrase with its neighbour."""
        return _WITH_DASHES.sub(
            lambda found: f'"{found[0]}"' if found["dashed"] else found[0], self.typed.strip()
        )

    @property
    def is_sentence(self) -> bool:
        """Many words, and no phrase, prefix or exclusion, by which somebody says just what is wanted."""
        is_precise = self.unwanted or any(term.is_prefix or term.words[1:] for term in self.wanted)
        return len(self.wanted) >= _MANY_TERMS and not is_precise

    @property
    def is_one_literal(self) -> bool:
        """A lone path, name, key or phrase, whose parts mean nothing by themselves."""
        (term, *others) = self.wanted
        return not others and not term.text.isalpha() and not CJK_RUN.search(term.text)

    @property
    def can_hide_in_words(self) -> bool:
        """Not if all is Chinese, Japanese or Korean, whose every character the index has as a word."""
        return not all(CJK_RUN.fullmatch(term.text) for term in self.wanted)

    @property
    def expression(self) -> str | None:
        """For MATCH: it finds every text that matches, and if `is_exact` no other."""
        return self._expression("")

    @property
    def ranking_expression(self) -> str | None:
        """It finds the same texts, and scores higher those that have the words side by side as typed."""
        if len(self.wanted) < 2 or not all(term.is_plain for term in self.wanted):
            return self.expression
        return self._expression(f' OR "{as_words(self.wanted_text)}"')

    @property
    def quick_expression(self) -> str | None:
        """Of many terms, just the longer ones: it finds every text that matches, and quickly."""
        longer = [term.phrase for term in self.wanted if term.is_plain and len(term.text) > 3]
        return " AND ".join(filter(None, longer)) if len(self.wanted) >= _MANY_TERMS else None

    def _expression(self, alternative: str) -> str | None:
        wanted = " AND ".join(phrase for term in self.wanted if (phrase := term.phrase)) + alternative
        unwanted = " OR ".join(phrase for term in self.unwanted if term.is_plain and (phrase := term.phrase))
        return f"({wanted}) NOT ({unwanted})" if wanted and unwanted else wanted or None

    @property
    def is_exact(self) -> bool:
        return all(term.is_plain for term in self.wanted + self.unwanted)

    def confirm(self, text: str) -> bool:
        """Whether a text that `expression` found does match."""
        return self._holds(text, lambda term: not term.is_plain)

    def match(self, text: str) -> bool:
        return self._holds(text, lambda term: True)

    def _holds(self, text: str, is_open: Callable[[Term], bool]) -> bool:
        folded = fold(_composed(text), self.inside_words)
        return all(term.is_in(folded) for term in filter(is_open, self.wanted)) and not any(
            term.is_in(folded) for term in filter(is_open, self.unwanted)
        )

    def ranges(self, text: str, most: int | None = None) -> list[Range]:
        """Where the wanted terms are, at `most` so often each; in order, and those that touch as one."""
        composed, places = _composed_with_places(text)
        folded = fold(composed, self.inside_words)
        joined: list[Range] = []
        for found in merge(*(islice(term.ranges(folded), most) for term in self.wanted)):
            start, end = places[found[0]], places[found[1]]
            if joined and start <= joined[-1][1]:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            else:
                joined.append((start, end))
        return joined


def match_ranges(text: str, typed: str) -> list[Range]:
    """What to highlight in any text, counted in characters."""
    return Terms(typed, inside_words=True).ranges(text) or Terms(typed).ranges(text)


def fold(text: str, keep_accents: bool) -> str:
    """Lower case and, as in the word index, Latin letters without accents. Every character keeps its place."""
    if text.isascii():
        return text.lower()
    if not keep_accents:
        text = _ACCENTED.sub(lambda letter: unicodedata.normalize("NFD", letter[0])[0], text)
    return narrowed(text).replace("İ", "i").lower().replace("ς", "σ")


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _composed_with_places(text: str) -> tuple[str, Sequence[int]]:
    """And for each offset in the result, the one in `text`."""
    if unicodedata.is_normalized("NFC", text):
        return text, range(len(text) + 1)
    clusters = [(found.start(), _composed(found[0])) for found in _CLUSTER.finditer(text)]
    places = [start for start, cluster in clusters for _ in cluster]
    return "".join(cluster for _, cluster in clusters), [*places, len(text)]


def _is_inside_word(text: str, at: int) -> bool:
    return _is_word_character(text[at - 1 : at]) and not text.endswith(("\\n", "\\t"), 0, at)


def _is_word_character(character: str) -> bool:
    """A Chinese, Japanese or Korean character is a word by itself, and so ends its neighbour."""
    return character.isalnum() and (character.isascii() or not CJK_RUN.match(character))
