"""Each value that was replaced, or doubted and left in, with how often and where."""

from collections.abc import Sequence

from msgspec import Struct

from .redaction.findings import Finding
from .redaction.json_text import apply_edits
from .redaction.redactor import Mark
from .redaction.rules import EDGE

_MOST_PLACES = 3
# Bytes of context, on a few lines. More come before a value, as that is where its label is.
_BEFORE, _AFTER = 120, 60


class Place(Struct, gc=False):
    """What stands around a value, as it is published."""

    item_id: int | None  # in the private index too; None in a title or a name
    before: str
    after: str


class Entry(Struct, gc=False):
    finding: Finding
    placeholder: bytes | None  # None if it was left in
    count: int
    places: list[Place]  # the first few


class Ledger:
    def __init__(self) -> None:
        self._entries: dict[tuple[bytes, bytes | None], Entry] = {}

    def entries(self) -> list[Entry]:
        return list(self._entries.values())

    def note(self, marks: Sequence[Mark], item_id: int | None = None) -> None:
        """`marks` are those of one Item."""
        marks = sorted(marks, key=lambda mark: (id(mark.text), mark.start, -mark.end))
        for at, mark in enumerate(marks):
            entry = self._entry(mark.finding, mark.placeholder)
            entry.count += 1
            if len(entry.places) < _MOST_PLACES:
                near = [each for each in marks[max(at - _BEFORE, 0) : at + _AFTER] if each.text is mark.text]
                before = _published(mark.text, max(mark.start - _BEFORE, 0), mark.start, near)
                after = _published(mark.text, mark.end, mark.end + _AFTER, near)
                place = Place(item_id, "\n".join(before.split("\n")[-3:]), "\n".join(after.split("\n")[:2]))
                _add_places(entry, [place])

    def merge(self, other: "Ledger") -> None:
        for each in other.entries():
            entry = self._entry(each.finding, each.placeholder)
            entry.count += each.count
            _add_places(entry, each.places)

    def _entry(self, finding: Finding, placeholder: bytes | None) -> Entry:
        key = finding.value, placeholder
        return self._entries.get(key) or self._entries.setdefault(key, Entry(finding, placeholder, 0, []))


def _add_places(entry: Entry, places: list[Place]) -> None:
    entry.places += places[: _MOST_PLACES - len(entry.places)]


def _published(text: bytes, start: int, end: int, marks: list[Mark]) -> str:
    edits, done = [], start
    for mark in marks:
        if mark.placeholder and mark.start < end and mark.end > done:
            edits.append((max(mark.start, done) - start, mark.end - start, mark.placeholder))
            done = mark.end
    return apply_edits(text[start:end], edits).replace(EDGE, b'"').decode(errors="ignore")
