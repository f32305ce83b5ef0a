"""Replacing: what a text gives away by itself, and whatever was found in any other."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import msgspec

from . import detection
from .findings import PLACEHOLDER, STEMS, Finding, Findings, finding_at
from .json_text import Edit, JsonText, apply_edits, map_strings
from .matcher import Hit, Matcher
from .setting import NO_SETTING, Setting, setting_of_label
from .views import views_of, without_controls

_PRECEDENCE = {"binary": 0, "secret": 1, "literal": 2, "email": 3, "user": 4}


class Mark(NamedTuple):
    """A value that was replaced, or a doubtful one that was left in."""

    finding: Finding
    placeholder: bytes | None  # None if it was left in
    text: bytes  # before redaction, and so private; for JSON, as `JsonText` reads it
    start: int
    end: int


class Redactor:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._encoded = msgspec.msgpack.encode(findings)
        self.numbered = numbered = findings.numbered()
        self._by_value = {finding.value.lower(): (finding, placeholder) for finding, placeholder in numbered}
        self.known = Matcher(numbered)
        self.known_secrets = Matcher([each for each in numbered if each[0].kind != "user"])
        self._marks: list[Mark] = []

    def __reduce__(self) -> tuple[object, ...]:
        return _revived, (self._encoded,)

    def count(self, hits: Iterable[Hit], text: bytes = b"") -> None:
        self._marks += (Mark(hit.finding, hit.placeholder, text, hit.start, hit.end) for hit in hits)

    def take_marks(self) -> list[Mark]:
        """What was replaced, or doubted, since the last call."""
        marks, self._marks = self._marks, []
        return marks

    def text(self, text: bytes, setting: Setting = NO_SETTING, *, detect: bool = True) -> bytes:
        """A text keeps its colour codes unless they may be in the way."""
        plain = without_controls(text)
        if plain != text and (edits := self._edits(plain, setting, detect)):
            return apply_edits(plain, edits)
        edits = self._edits(text, setting, detect)
        return apply_edits(text, edits) if edits else text

    def label(self, text: str) -> str:
        return self.text(text.encode(), setting_of_label(text)).decode(errors="replace")

    def json(self, document: bytes, setting: Setting = NO_SETTING, *, detect: bool = True) -> bytes:
        if b"\\u001b" in document or b"\\u0000" in document:
            plain = map_strings(document, without_controls)
            if self.hits(JsonText(plain).text, setting):
                document = plain
        decoded = JsonText(document)
        edits = self._edits(decoded.text, setting, detect)
        return decoded.edited(edits) if edits else document

    def leftovers(self, text: bytes) -> Iterator[Hit]:
        """Known values in a text that has been redacted."""
        for view in views_of(text):
            if next(self.known.hits(view), None):
                yield from self.known.hits(PLACEHOLDER.sub(b"q", view))

    def hits(self, text: bytes, setting: Setting = NO_SETTING) -> list[Hit]:
        return [*self.known.hits(text), *self._detected(text, setting)[0]]

    def _detected(self, text: bytes, setting: Setting) -> tuple[list[Hit], list[Mark]]:
        """What must go, and what is doubtful."""
        hits, doubts = [], dict[int, Mark]()
        for span in detection.detect(text, setting, homes=not self._findings.policy.keep_paths):
            finding = finding_at(text, span)
            if self._findings.is_allowed(finding):
                continue
            if span.is_doubtful:
                doubts.setdefault(span.start, Mark(finding, None, text, span.start, span.end))
            else:
                numbered = self._by_value.get(finding.value.lower())
                hits.append(Hit(span.start, span.end, *(numbered or (finding, STEMS[span.kind]))))
        return hits, list(doubts.values())

    def _edits(self, text: bytes, setting: Setting, detect: bool) -> list[Edit]:
        """Hits that overlap become one, under the placeholder of the longest."""
        hits, doubts = self._detected(text, setting) if detect else ([], [])
        hits += self.known.hits(text)
        groups: list[tuple[int, int, Hit]] = []
        for hit in sorted(hits, key=lambda hit: (hit.start, -hit.end, _PRECEDENCE[hit.finding.kind])):
            if groups and hit.start < groups[-1][1]:
                start, end, longest = groups[-1]
                is_longer = hit.end - hit.start > longest.end - longest.start
                groups[-1] = start, max(end, hit.end), hit if is_longer else longest
            else:
                groups.append((hit.start, hit.end, hit))
        self.count((hit._replace(start=start, end=end) for start, end, hit in groups), text)
        # A listed name did match, even if a longer hit took its place.
        counted = {hit.finding for _, _, hit in groups}
        listed = {hit.finding: hit for hit in hits if hit.finding.kind == "literal"}
        self.count((hit for finding, hit in listed.items() if finding not in counted), text)
        for doubt in doubts:
            last = bisect_left(groups, doubt.end, key=lambda group: group[0]) - 1
            if last < 0 or groups[last][1] <= doubt.start:
                self._marks.append(doubt)
        return [(start, end, _spelled(hit, text)) for start, end, hit in groups]


@lru_cache(maxsize=1)
def _revived(encoded: bytes) -> Redactor:
    """A worker is sent the same findings with every batch, and builds its matchers once."""
    return Redactor(msgspec.msgpack.decode(encoded, type=Findings))


def _spelled(hit: Hit, text: bytes) -> bytes:
    """A whole home folder is replaced by a path, in the spelling that it had."""
    if hit.finding.kind != "user" or hit.finding.value[:1] != b"/":
        return hit.placeholder
    separator = b"-" if text[hit.start] == ord("-") else b"/"
    return separator + b"home" + separator + hit.placeholder
