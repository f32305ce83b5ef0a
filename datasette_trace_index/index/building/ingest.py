"""A worker's share of a build: recognise a file, match it to a Source, and spool its rows and bytes."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from typing import Literal

import msgspec
import zstandard
from blake3 import blake3
from msgspec import Struct, structs

from ...adapters.reader import read_metadata, side_name, unlinked
from ...adapters.registry import adapters
from ...sources.discovery import file_stamp, metadata_stamp, reason, skip_reason
from ...sources.framing import Frame, Stream, blocks, framer_for, open_source
from ...sources.recognition import Empty, NotATrace, Recognition, Unreadable, recognise
from ..storage.archive import Archive, compressor
from ..storage.catalog import Content, KnownSource, known_sources, locator, new_token, tombstone
from ..storage.retained import projector_for, retained
from ..storage.sql import column, scalar
from .matching import Change, Match, Neighbours, match, neighbours
from .rows import encode_batch
from .spool import Bytes, Side, Span, Spool

# Raise it when the same facts give other rows: every Source is projected again.
_RULES = 3
# A Source's state is saved once it is this large, or is seen to grow. Smaller ones are read again whole.
_RESUME_FROM_BYTES = 4 << 20

Status = Literal["indexed", "empty", "skipped", "failed", "forgotten"]


class Settings(Struct, frozen=True):
    max_text_bytes: int
    archive: bool

    def rules(self, runtime: str) -> str:
        return f"{_RULES} {adapters()[runtime].rules} {self.max_text_bytes}"


class FileTask(Struct):
    path: str
    stamp: str
    size: int


class RetainedTask(Struct, frozen=True):
    """Project a Source again from the bytes that were indexed, wherever they still are."""

    lineage: int
    size: int


Task = FileTask | RetainedTask


class Projected(Struct):
    is_whole: bool  # else it goes on from the Source's earlier facts
    consumed: int
    state: bytes | None
    records: int
    damaged: list[tuple[int, str]]  # the start of each damaged Record, and what is wrong
    has_items: bool


class TaskResult(Struct):
    """What came of one task."""

    task: Task
    status: Status = "indexed"
    message: str | None = None
    stamp: str = ""  # left empty after a failure that may pass
    found: Recognition | None = None
    near: Neighbours | None = None
    change: Change = "same"
    source: KnownSource | None = None
    retired: KnownSource | None = None
    held: int = 0
    content: Content | None = None  # the Source as it now is, if it was projected
    projected: Projected | None = None
    is_new_version: bool = False  # the spooled bytes start a version in the archive
    from_archive: bool = False
    span: Span = (0, 0)


class _Forgotten(Exception):
    pass


class Ingest:
    def __init__(
        self, db: sqlite3.Connection, archive: Archive | None, settings: Settings, spool: Spool
    ) -> None:
        self.db, self.archive, self.settings, self.spool = db, archive, settings, spool
        self.compress = compressor()
        self._tombstones = set(column(db, "SELECT digest FROM _tombstones"))

    def run(self, task: Task) -> TaskResult:
        result = TaskResult(task, span=(self.spool.end, 0))
        try:
            if isinstance(task, FileTask):
                self._read_file(task, result)
            else:
                self._read_retained(task, result)
        except _Forgotten:
            return TaskResult(task, "forgotten")
        except OSError as error:
            return TaskResult(task, "failed", reason(error))
        except NotATrace as error:
            if isinstance(task, FileTask) and self._names_forgotten(task.path):
                return TaskResult(task, "forgotten")
            status: Status = (
                "empty" if type(error) is Empty else "failed" if type(error) is Unreadable else "skipped"
            )
            return TaskResult(task, status, str(error), result.stamp)
        result.span = result.span[0], self.spool.end
        return result

    def _read_file(self, task: FileTask, result: TaskResult) -> None:
        path, result.stamp = task.path, task.stamp
        if why := skip_reason(path, adapters()):
            raise NotATrace(why)
        found = result.found = recognise(path, adapters())
        if self.is_forgotten(found.runtime, [found.identity or found.head]):
            raise _Forgotten
        result.stamp += metadata_stamp(adapters()[found.runtime], path)
        result.near = neighbours(self.db, path, found)
        matched = match(self.db, path, found, result.near)
        source = result.source = matched.source
        result.change, result.held, result.retired = matched.change, matched.held, matched.retired
        if matched.change == "shorter":
            return
        content = _content_now(path, found, matched)
        continues = source is not None and matched.change != "rewritten"
        result.is_new_version = self.settings.archive and not (continues and source and source.archived)
        is_current = (
            source is not None
            and not result.is_new_version
            and content == source.content
            and source.rules == self.settings.rules(found.runtime)
        )
        if matched.change != "same" or not is_current:
            content.revision += source is not None
            result.content = content
            result.projected = (is_current and self._resume(path, content, matched)) or self._project_whole(
                open_source(path), content, result.is_new_version, grows=True
            )
            result.held = content.length
        if self.settings.archive:
            self._spool_sides(path, content)

    def _read_retained(self, task: RetainedTask, result: TaskResult) -> None:
        source = result.source = next(iter(known_sources(self.db, "lineage = ?", task.lineage)), None)
        failure = OSError("its bytes are neither on disk nor in the archive; its facts stay as they are")
        for content, path, opened in retained(self.db, self.archive, task.lineage, source):
            if content.runtime not in adapters():
                raise OSError(f"no adapter for {content.runtime} is installed")
            result.span = self.spool.end, 0
            result.is_new_version = path is not None and self.settings.archive
            try:
                result.projected = self._project_whole(opened, content, result.is_new_version, grows=False)
            except OSError as error:
                failure = failure if path else error
                continue
            result.content, result.from_archive = content, path is None
            if path and self.settings.archive:
                self._spool_sides(path, content)
            return
        raise failure

    def _project_whole(
        self, opened: AbstractContextManager[Stream], content: Content, archive_all: bool, grows: bool
    ) -> Projected:
        """Read from the start. The first `content.length` bytes must be those already known."""
        run = _Run(self, content, blake3(), 0, None)
        with opened as stream:
            for block in blocks(stream, content.length):
                run.take(block, archive=archive_all)
            if content.length and run.hasher.digest() != content.digest:
                raise OSError("its bytes are not those that were indexed")
            has_grown = False
            for block in blocks(stream) if grows else ():
                run.take(block, archive=self.settings.archive)
                has_grown = content.length > 0
        return run.finish(save=has_grown or run.length >= _RESUME_FROM_BYTES)

    def _resume(self, path: str, content: Content, matched: Match) -> Projected | None:
        """Read only what was appended, if the adapter's state was saved."""
        source = matched.source
        state = source and scalar(self.db, "SELECT state FROM _resume WHERE source_id = ?", source.source_id)
        if not state or source is None or matched.prefix is None or content.is_document:
            return None
        with open_source(path) as stream:
            stream.seek(source.consumed - 1)
            last, waiting = stream.read(1), stream.read(content.length - source.consumed)
            appended = stream.read(1)
            if b"\n" not in (last, (waiting or appended)[:1]):
                return None  # a last line that was taken for complete has gone on
            try:
                run = _Run(self, content, matched.prefix, source.consumed, zstandard.decompress(state))
            except (msgspec.DecodeError, zstandard.ZstdError):
                return None
            run.length = content.length
            run.framer.feed(waiting)
            for block in blocks(stream):
                run.take(appended + block, archive=self.settings.archive)
                appended = b""
            if appended:
                run.take(appended, archive=self.settings.archive)
        return run.finish(save=True)

    def _spool_sides(self, path: str, content: Content) -> None:
        sides = list(unlinked(path, adapters()[content.runtime].attached_files(path)))
        held = {side[:2] for side in self.archive.sides(content.lineage)} if sides and self.archive else set()
        for side in sides:
            with suppress(FileNotFoundError, IsADirectoryError), open(side, "rb") as file:
                name, stamp = side_name(path, side), file_stamp(os.fstat(file.fileno()))
                if (name, stamp) not in held:
                    self.spool.put(Side(os.fsencode(name), stamp))
                    for block in blocks(file):
                        self.spool.put(Bytes(file.tell() - len(block), self.compress(block)))

    def is_forgotten(self, runtime: str, names: Sequence[str | bytes]) -> bool:
        return bool(self._tombstones) and any(tombstone(runtime, each) in self._tombstones for each in names)

    def _names_forgotten(self, path: str) -> bool:
        """Noting a forgotten Session's side file would put its id and its project's name back in the index."""
        names = [part.partition(".")[0] for part in locator(path).split(os.sep)]
        return any(self.is_forgotten(runtime, names) for runtime in adapters())


def _content_now(path: str, found: Recognition, matched: Match) -> Content:
    """The Source's description in the light of this file. Its length and digest are of the bytes already known."""
    known = matched.source.content if matched.source else None
    # A side file that is gone is still part of the Source.
    sides = msgspec.msgpack.decode(known.metadata) if known else {}
    metadata = msgspec.msgpack.encode(sides | read_metadata(adapters()[found.runtime], path))
    origin = locator(path)
    content = Content(
        found.runtime, found.identity, origin, found.is_document, found.head, metadata, new_token()
    )
    if known is None:
        return content
    if matched.change == "rewritten":
        return structs.replace(content, lineage=known.lineage, revision=known.revision)
    if found.identity and not known.identity:
        known = structs.replace(known, identity=found.identity, origin=origin)
    return structs.replace(known, metadata=metadata)


class _Run:
    """One pass over a Source's bytes: each block is hashed, archived and projected together."""

    def __init__(
        self, ingest: Ingest, content: Content, hasher: blake3, offset: int, state: bytes | None
    ) -> None:
        self.ingest, self.content, self.hasher = ingest, content, hasher
        self.framer = framer_for(content.is_document, offset)
        self.projector = projector_for(content, state)
        self.length = 0
        self.projected = Projected(state is None, offset, None, 0, [], False)

    def take(self, block: bytes, *, archive: bool) -> None:
        self.hasher.update(block)
        if archive:
            self.ingest.spool.put(Bytes(self.length, self.ingest.compress(block)))
        self.length += len(block)
        self._project(self.framer.feed(block))

    def finish(self, *, save: bool) -> Projected:
        self._project(self.framer.finish())
        self.content.length, self.content.digest = self.length, self.hasher.digest()
        self.projected.consumed = self.framer.consumed
        self.projected.has_items = self.projector.out.mark > 0
        if save:
            self.projected.state = self.ingest.compress(self.projector.save())
        return self.projected

    def _project(self, frames: list[Frame]) -> None:
        if not frames:
            return
        records, facts = self.projector.read(frames)
        main = facts.sessions.get(0)
        if main is not None:
            parent = [main.delegated_from[0]] if main.delegated_from else []
            if self.ingest.is_forgotten(self.content.runtime, [main.native_id, *parent]):
                raise _Forgotten
        self.projected.records += len(records)
        self.projected.damaged += [
            (records[position - records[0][0]][1], what) for what, position in facts.damaged
        ]
        batch = encode_batch(records, facts, self.content.runtime, self.ingest.settings.max_text_bytes)
        self.ingest.spool.put(batch)
