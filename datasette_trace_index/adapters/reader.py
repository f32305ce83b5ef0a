"""Feeding a Source's Records to its adapter."""

import os
from collections.abc import Iterable, Iterator

import msgspec

from ..sources.decoding import without_surrogates
from ..sources.framing import Frame, framer_for, frames
from ..sources.places import is_in_store, locator, opener, sessions_in
from ..sources.recognition import recognise
from ..sources.records import records
from ..sources.streams import open_source
from .adapter import Adapter
from .facts import Facts
from .projection import Projection
from .registry import adapters
from .structure import Progress

_MAX_METADATA_BYTES = 1024 * 1024

# Position, start, end, fingerprint, time, and the native locator of a row.
RecordFact = tuple[int, int, int, bytes, int | None, str | None]


class _Saved(msgspec.Struct):
    position: int
    progress: Progress
    adapter: msgspec.Raw


class Projector:
    """Reads one Source from its start, or from where `save` was called."""

    def __init__(
        self,
        adapter: type[Adapter],
        path: str,
        identity: str,
        metadata: dict[str, bytes],
        saved: bytes | None = None,
    ) -> None:
        state = msgspec.msgpack.decode(saved, type=_Saved) if saved else None
        self.position = state.position if state else 0
        self.adapter = msgspec.msgpack.decode(state.adapter, type=adapter) if state else adapter()
        progress = state.progress if state else None
        self.out = Projection(without_surrogates(path), identity, metadata, adapter.edits, progress)

    def read(self, framed: Iterable[Frame]) -> tuple[list[RecordFact], Facts]:
        out, push, occurred_at = self.out, self.adapter.push, self.adapter.occurred_at
        read: list[RecordFact] = []
        damaged: list[tuple[str, int]] = []
        for position, (frame, record) in enumerate(records(framed), self.position):
            start, end, fingerprint, _, native_locator = frame
            at = None
            if isinstance(record, str):
                damaged.append((record, position))
            else:
                try:
                    at = occurred_at(record)
                    out.begin_record(position, fingerprint, at)
                    push(record, out)
                except Exception as error:
                    # Formats drift. One odd Record is counted, and never fails its Source.
                    out.position = position
                    out.unknown(f"{record.get('type', 'record')} (unexpected shape: {type(error).__name__})")
                out.note_activity()
            read.append((position, start, end, fingerprint, at, native_locator or None))
        self.position += len(read)
        facts = out.take_facts()
        facts.damaged = damaged
        return read, facts

    def save(self) -> bytes:
        adapter = msgspec.Raw(msgspec.msgpack.encode(self.adapter))
        return msgspec.msgpack.encode(_Saved(self.position, self.out.progress, adapter))


def read_metadata(adapter: type[Adapter], path: str) -> dict[str, bytes]:
    """The small side files that exist, by their path from the Source's folder."""
    if is_in_store(path):
        return {}
    found = dict(adapter.metadata_excerpts(path))
    for side in unlinked(path, adapter.metadata_files(path)):
        try:
            with open_source(side) as stream:
                found[side_name(path, side)] = stream.read(_MAX_METADATA_BYTES)
        except OSError:
            continue
    return found


def unlinked(source_path: str, sides: Iterable[str]) -> Iterator[str]:
    """The side files that exist and are reached through no link: one could lead to credentials."""
    for side in filter(os.path.exists, sides):
        direct = os.path.join(os.path.realpath(os.path.dirname(source_path)), side_name(source_path, side))
        if os.path.realpath(side) == os.path.normpath(direct):
            yield side


def side_name(source_path: str, side_path: str) -> str:
    return os.path.relpath(side_path, os.path.dirname(source_path)).replace(os.sep, "/")


def project_file(path: str) -> Facts:
    """Every fact of one file, in memory and without an index: for trying an adapter out."""
    found = recognise(path, adapters())
    adapter = adapters()[found.runtime]
    projector = Projector(adapter, locator(path), found.identity, read_metadata(adapter, path))
    with opener(path, adapters())() as stream:
        return projector.read(frames(stream, framer_for(found.layout)))[1]


def project_store(path: str) -> list[Facts]:
    """As `project_file`, for each Session of a store."""
    return list(map(project_file, sessions_in(os.path.realpath(path), adapters()) or ()))
