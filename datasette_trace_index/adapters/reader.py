"""Feeding a Source's Records to its adapter."""

import os
from collections.abc import Iterable, Iterator

import msgspec

from ..sources.decoding import decode, without_surrogates
from ..sources.framing import MAX_RECORD_BYTES, Frame, framer_for, frames, open_source
from ..sources.recognition import recognise
from .adapter import Adapter
from .facts import Facts
from .projection import Progress, Projection
from .registry import adapters

_MAX_METADATA_BYTES = 1024 * 1024

# Position, start, end, fingerprint, time.
RecordFact = tuple[int, int, int, bytes, int | None]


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

    def read(self, records: Iterable[Frame]) -> tuple[list[RecordFact], Facts]:
        out, push, occurred_at = self.out, self.adapter.push, self.adapter.occurred_at
        read: list[RecordFact] = []
        damaged: list[tuple[str, int]] = []
        for position, (start, end, fingerprint, raw) in enumerate(records, self.position):
            at = record = None
            try:
                if raw is None:
                    damaged.append((f"over the limit of {MAX_RECORD_BYTES >> 20} MiB", position))
                elif type(record := decode(raw)) is not dict:
                    damaged.append(("not a JSON object", position))
            except ValueError:
                damaged.append(("not valid JSON", position))
            except RecursionError:
                damaged.append(("nested too deep", position))
            if type(record) is dict:
                try:
                    at = occurred_at(record)
                    out.begin_record(position, fingerprint, at)
                    push(record, out)
                except Exception as error:
                    # Formats drift. One odd Record is counted, and never fails its Source.
                    out.position = position
                    out.unknown(f"{record.get('type', 'record')} (unexpected shape: {type(error).__name__})")
                out.note_activity()
            read.append((position, start, end, fingerprint, at))
        self.position += len(read)
        facts = out.take_facts()
        facts.damaged = damaged
        return read, facts

    def save(self) -> bytes:
        adapter = msgspec.Raw(msgspec.msgpack.encode(self.adapter))
        return msgspec.msgpack.encode(_Saved(self.position, self.out.progress, adapter))


def read_metadata(adapter: type[Adapter], path: str) -> dict[str, bytes]:
    """The small side files that exist, by their path from the Source's folder."""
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
    projector = Projector(adapter, path, found.identity, read_metadata(adapter, path))
    with open_source(path) as stream:
        return projector.read(frames(stream, framer_for(found.is_document)))[1]
