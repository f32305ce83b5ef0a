"""Input that waits its turn. It is written when queued, and again if it is ever delivered."""

from typing import Literal

from msgspec import Struct

from datasette_trace_index.adapters import ItemRef, node_of

# What was never delivered stays for good, so only the latest are compared.
_REMEMBERED = 64
# A prompt can be stamped just before it is queued; one much older is a fork's copy of other input.
_CLOCK_SLACK_MS = 5000

State = Literal["waiting", "dequeued", "removed"]


class Entry(Struct, array_like=True):
    item: ItemRef | None
    digest: int | None
    length: int
    at: int | None
    state: State = "waiting"


class Queue(Struct):
    entries: list[Entry] = []

    def put(self, item: ItemRef | None, text: str, at: int | None) -> None:
        self.entries.append(Entry(item, node_of(text), len(text), at))
        del self.entries[:-_REMEMBERED]

    def take(self, state: State, text: str | None) -> None:
        digest = node_of(text)
        for entry in self.entries:
            if entry.state == "waiting" and digest in (None, entry.digest):
                entry.state = state
                return

    def claim(self, text: str, at: int | None, *, mid_turn: bool) -> list[ItemRef]:
        """The Items that already hold this text: one, or several that were delivered a line apart.

        An entry that was removed went into the running turn, so no later prompt is its delivery.
        """
        open_entries = [
            entry
            for entry in self.entries
            if entry.item is not None
            and (mid_turn or entry.state != "removed")
            and (at is None or entry.at is None or at >= entry.at - _CLOCK_SLACK_MS)
        ]
        claimed = _whole(open_entries, text) or _joined(open_entries, text)
        for entry in claimed:
            self.entries.remove(entry)
        return [entry.item for entry in claimed if entry.item is not None]


def _whole(entries: list[Entry], text: str) -> list[Entry]:
    return [entry for entry in entries if entry.length == len(text) and entry.digest == node_of(text)][:1]


def _joined(entries: list[Entry], text: str) -> list[Entry]:
    found, start = [], 0
    for entry in entries:
        end = start + entry.length
        if text[end : end + 1] in ("\n", "") and entry.digest == node_of(text[start:end]):
            found.append(entry)
            start = end + 1
            if start > len(text):
                return found
    return []
