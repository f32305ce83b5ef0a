"""Pairing the Records in which Codex wrote one fact more than once."""

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from datasette_trace_index.adapters import ItemRef, Projection

# The tracks of a rollout, as bits: what the model saw, and what the interface showed, in two generations.
MODEL, EVENT, ITEM = 1, 2, 4
# The tellings of one fact are neighbours, so only the latest few with the same words can still be paired.
_WAITING = 8


def digest(text: str) -> int:
    return xxh3_64_intdigest(text.strip().encode())


class Pairing(Struct):
    """Each track tells a fact once, so the same words twice on one track are two facts."""

    waiting: dict[int, list[tuple[ItemRef, int]]] = {}

    def witness(self, words: int, track: int, out: Projection) -> ItemRef | None:
        """Add this Record to the earliest Item with these words that its track has not told yet, if any."""
        entries = self.waiting.get(words, [])
        for place, (item, tracks) in enumerate(entries):
            if not tracks & track:
                entries[place] = (item, tracks | track)
                out.witness(item)
                return item
        return None

    def offer(self, words: int, track: int, item: ItemRef) -> None:
        entries = self.waiting.setdefault(words, [])
        entries.append((item, track))
        del entries[:-_WAITING]
