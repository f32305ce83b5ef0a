"""A check that any adapter, built in or not, can be run through with its own sample files."""

import math
import os
import random
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from ..sources.decoding import decode
from ..sources.discovery import discover
from ..sources.framing import Frame, framer_for, frames
from ..sources.places import locator, opener, sessions_in
from ..sources.recognition import NotATrace, recognise
from ..sources.records import records as split_records
from .adapter import Adapter
from .facts import PLACE_BITS, Facts, ItemFact
from .reader import Projector, read_metadata
from .registry import adapters

# Saving after every Record takes quadratic time, so a longer sample is resumed at this many places.
MAX_RESUMES = 200
_RECORDS_TO_MUTATE = 100
_ODD_VALUES: tuple[Any, ...] = (None, True, -1, 2**70, 1.5, "", "odd", [], [None], [{}], {}, {"type": []})
_ANSWERABLE = ("agent.tool_call", "agent.tool_call.shell", "agent.delegation")


def check_adapter(
    adapter: type[Adapter], samples: Iterable[str | os.PathLike[str]], *, mutations: int = 50, seed: int = 0
) -> list[str]:
    """The faults that the samples show, each naming its file; none if the adapter conforms.

    The adapter must be registered. Each sample is also read `mutations` times with damaged Records.
    """
    if adapters().get(adapter.runtime) is not adapter:
        return [f"{adapter.__name__} is not registered: install the package that has its entry point"]
    paths = [place for sample in samples for place in _places_in(os.fspath(sample))]
    if not paths:
        return ["no sample files were given"]
    return [
        f"{locator(path)}: {fault}" for path in paths for fault in _check_file(adapter, path, mutations, seed)
    ]


def _places_in(sample: str) -> list[str]:
    """Each Session of a store is checked as a file is."""
    stores = discover([Path(sample)], adapters()).stores
    return [place for store in stores for place in sessions_in(store, adapters()) or ()] or [sample]


def _check_file(adapter: type[Adapter], path: str, mutations: int, seed: int) -> list[str]:
    try:
        found = recognise(path, adapters())
    except NotATrace as error:
        return [f"not recognised: {error}"]
    if found.runtime != adapter.runtime:
        return [f"recognised as {found.runtime}"]
    if reason := adapter.skip_reason(path):
        return [f"skipped: {reason}"]
    with opener(path, adapters())() as stream:
        records = [frame for frame, _ in split_records(frames(stream, framer_for(found.layout)))]
    trial = _Trial(adapter, locator(path), found.identity, read_metadata(adapter, path))
    step = math.ceil(len(records) / MAX_RESUMES)
    if faults := trial.faults(records, range(0, len(records), step), is_clean=True):
        return faults
    generator = random.Random(seed)
    for _ in range(mutations):
        mutated, change = _mutate(records[:_RECORDS_TO_MUTATE], generator)
        cuts = sorted({0, generator.randrange(len(mutated))})
        if faults := trial.faults(mutated, cuts, is_clean=False):
            return [f"with {change}: {fault}" for fault in faults]
    return []


class _Trial(msgspec.Struct):
    adapter: type[Adapter]
    path: str
    identity: str
    metadata: dict[str, bytes]

    def faults(self, records: list[Frame], cuts: Iterable[int], *, is_clean: bool) -> list[str]:
        """Read the Records in one run, and again in runs that start at `cuts`."""
        try:
            whole = self._read([records])
            resumed = self._read(records[start:end] for start, end in pairwise([*cuts, len(records)]))
            msgspec.json.encode([list(whole.items.values()), list(whole.calls.values())])
        except (msgspec.MsgspecError, TypeError, OverflowError) as error:
            return [f"its state or facts cannot be saved and restored: {error}"]
        faults = [*_handle_faults(whole, len(records)), *_answer_faults(whole)]
        if is_clean:
            faults += self._sample_faults(whole)
        different = [
            name for name in Facts.__struct_fields__ if getattr(whole, name) != getattr(resumed, name)
        ]
        if different:
            faults.append(
                f"resuming gives other {', '.join(different)}: keep all state in the adapter's fields"
            )
        return faults

    def _sample_faults(self, facts: Facts) -> Iterator[str]:
        # On a damaged Record an exception is allowed: the Projector counts it and goes on.
        for kind, position in facts.unknown:
            if "unexpected shape" in kind:
                yield f"Record {position} raised an exception: {kind}"
        if self.identity and all(session.native_id != self.identity for session in facts.sessions.values()):
            yield f"the Session that `identify` named, {self.identity}, was never entered"

    def _read(self, runs: Iterable[list[Frame]]) -> Facts:
        facts, saved = Facts(), None
        for run in runs:
            projector = Projector(self.adapter, self.path, self.identity, self.metadata, saved)
            _merge(facts, projector.read(run)[1])
            saved = projector.save()
        Projector(self.adapter, self.path, self.identity, self.metadata, saved)
        # Moving an Item of an earlier run leaves gaps that the index closes; `seq` holds the order.
        for loop in facts.loops.values():
            loop.items = 0
        for session in facts.sessions.values():
            session.reordered, session.items = False, 0
        for item in facts.items.values():
            item.placement.position, item.placement.loop_position = 0, None
        return facts


def _merge(facts: Facts, later: Facts) -> None:
    for ref, change in later.amendments:
        if ref in facts.items:
            facts.items[ref].amend(change)
        else:
            facts.amendments.append((ref, change))
    facts.sessions |= later.sessions
    facts.loops |= later.loops
    facts.items |= later.items
    facts.calls |= later.calls
    facts.rewinds += later.rewinds
    facts.spawns += later.spawns
    facts.unknown += later.unknown
    facts.damaged += later.damaged


def _named(item: ItemFact) -> str:
    return f"the {item.role} of Record {item.ref >> PLACE_BITS}"


def _handle_faults(facts: Facts, records: int) -> Iterator[str]:
    for ref, _ in facts.amendments:
        yield f"a change names {ref}, which is no Item's handle"
    for item in facts.items.values():
        call = None if item.call is None else facts.items.get(item.call)
        if item.call is not None and (call is None or call.role not in _ANSWERABLE):
            yield f"{_named(item)} answers something that is no call"
        if any(not 0 <= witness < records for witness in item.witnesses or ()):
            yield f"{_named(item)} cites a Record that does not exist"
        if item.placement.loop is not None and facts.loops[item.placement.loop].session != item.session:
            yield f"{_named(item)} is in another Session's Loop"


def _answer_faults(facts: Facts) -> Iterator[str]:
    for item in facts.items.values():
        if item.role == "agent.final_answer":
            loop = None if item.placement.loop is None else facts.loops[item.placement.loop]
            if loop is None or loop.end_record is None or loop.answer != item.ref:
                yield f"{_named(item)} is not the answer that ended its Loop"


def _mutate(records: list[Frame], generator: random.Random) -> tuple[list[Frame], str]:
    """Drop, repeat or move one Record, or give one of its members an odd value."""
    mutated = list(records)
    position = generator.randrange(len(records))
    start, end, fingerprint, raw, native_locator = mutated.pop(position)
    how = generator.choice(("dropped", "repeated", "moved", *["changed"] * 7))
    if how == "changed" or not mutated:
        try:
            value, how = _with_odd_member(decode(raw or b""), generator)
        except (ValueError, RecursionError):
            value, how = {}, "emptied"
        mutated.insert(
            position, (start, end, fingerprint, memoryview(msgspec.json.encode(value)), native_locator)
        )
    elif how != "dropped":
        if how == "repeated":
            mutated.insert(position, records[position])
        target = generator.randint(0, len(mutated))
        mutated.insert(target, records[position])
        how += f" to {target}"
    return mutated, f"Record {position} {how}"


def _with_odd_member(record: Any, generator: random.Random) -> tuple[Any, str]:
    # Each place is its container, its key there, and its JSON pointer.
    places: list[tuple[Any, Any, str]] = [([record], 0, "")]
    for container, key, pointer in places:
        value = container[key]
        if type(value) in (dict, list):
            keys = value if type(value) is dict else range(len(value))
            places += [(value, inner, f"{pointer}/{inner}") for inner in keys]
    container, key, pointer = generator.choice(places[1:] or places)
    if generator.random() < 0.2:
        del container[key]
        return record, f"lacking {pointer}"
    container[key] = generator.choice(_ODD_VALUES)
    return record, f"having {container[key]!r} at {pointer}"
