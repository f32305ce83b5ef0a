"""A worker's share of a build: recognise a file, match it to a Source, and spool its rows and bytes."""

import os
import sqlite3
from collections.abc import Sequence

import msgspec
from msgspec import structs

from ...adapters.reader import read_metadata
from ...adapters.registry import adapters
from ...errors import TraceIndexError
from ...sources.discovery import sides_stamp, skip_reason
from ...sources.places import Place, is_in_store, locator, opener
from ...sources.recognition import Empty, NotATrace, Recognition, Unreadable, recognise
from ...sources.streams import Opener, blocks, reason, starts_with, zstd
from ..archive.archive import Archive
from ..archive.retained import retained
from ..receiving.files import KeptOpen
from ..storage.catalog import Content, KnownSource, is_forgotten, known_source, new_archive_key, paths_of
from ..storage.origins import IS_OURS, Standing
from ..storage.sql import column, scalar
from .instalments import INSTALMENTS_FROM_BYTES, Instalments
from .matching import Match, match, neighbours
from .projecting import Forgotten, Pass, TellingPass
from .receive import content_as_received, match_offer, neighbours_of_arrival, open_offer
from .side_files import side_files_of, spool_received_sides, spool_side_files
from .spool import Spool
from .tasks import FileState, FileTask, Projected, ReceivedTask, RetainedTask, Settings, Task, TaskResult

# A Source's state is saved once it is this large, or is seen to grow. Smaller ones are read again whole.
_RESUME_FROM_BYTES = 4 << 20
_STATES: dict[type[NotATrace], FileState] = {Empty: "empty", Unreadable: "failed", NotATrace: "skipped"}


class Ingest:
    def __init__(
        self,
        db: sqlite3.Connection,
        archive: Archive | None,
        settings: Settings,
        spool: Spool,
        instalments: Instalments | None,
    ) -> None:
        self.db, self.archive, self.settings, self.spool = db, archive, settings, spool
        self._instalments = instalments
        self.received = KeptOpen()  # the caller closes it
        self._tombstones = set(column(db, "SELECT digest FROM _tombstones"))

    def run(self, task: Task) -> TaskResult:
        result = TaskResult(task, span=(self.spool.end, 0))
        try:
            if isinstance(task, FileTask):
                self._read_file(task, result)
            elif isinstance(task, ReceivedTask):
                self._read_received(task, result)
            else:
                self._read_retained(task, result)
        except Forgotten as forgotten:
            # A received Source must not get one of our Sessions forgotten, by calling it a subagent.
            is_ours = isinstance(task, ReceivedTask) and forgotten.child and self._is_ours(*forgotten.child)
            return TaskResult(task, "forgotten", forgotten_child=None if is_ours else forgotten.child)
        except OSError as error:
            return TaskResult(task, "failed", reason(error))
        except NotATrace as error:
            if isinstance(task, FileTask) and self._names_forgotten(task.path):
                return TaskResult(task, "forgotten")
            return TaskResult(task, _STATES[type(error)], str(error), result.stamp)
        except (sqlite3.Error, TraceIndexError):
            raise  # the fault is the index's
        except Exception as error:
            return TaskResult(task, "failed", f"it could not be indexed ({type(error).__name__}: {error})")
        result.span = result.span[0], self.spool.end
        return result

    def _read_file(self, task: FileTask, result: TaskResult) -> None:
        path, place, result.stamp = task.path, Place.parse(task.path), task.stamp
        if not place.runtime and (why := skip_reason(path, adapters())):
            raise NotATrace(why)
        if place.runtime and self._is_forgotten(place.runtime, [place.native_id]):
            raise Forgotten
        opened = opener(path, adapters())
        found = result.found = recognise(path, adapters(), opened)
        if self._is_forgotten(found.runtime, [found.identity or found.head]):
            raise Forgotten
        if not place.runtime:
            result.stamp += sides_stamp(adapters()[found.runtime], path)
        result.near = neighbours(self.db, path, found)
        matched = match(self.db, path, opened, found, result.near)
        result.source, result.change, result.held = matched.source, matched.change, matched.held
        if matched.source and matched.change == "shorter":
            content = matched.source.content
        else:
            content = _content_now(task, found, matched)
            self._project_file(opened, content, matched, result)
        self._spool_sides(path, content, result)

    def _read_received(self, task: ReceivedTask, result: TaskResult) -> None:
        with open_offer(self.received, task) as offer:
            offered = offer.content
            if offered.runtime not in adapters():
                raise OSError(f"no adapter for {offered.runtime} is installed")
            if self._is_forgotten(offered.runtime, [offered.identity or offered.head]):
                raise Forgotten
            found = result.found = Recognition(
                offered.runtime, offered.identity, offered.head, offered.layout
            )
            result.near, result.checkout = neighbours_of_arrival(self.db, task, found), offer.checkout
            matched = match_offer(self.db, offer, found, result.near)
            result.source, result.change = matched.source, matched.change
            if matched.source and (
                matched.change == "shorter" or matched.source.content.standing == Standing.OWN
            ):
                return
            content = content_as_received(offered, task.origin, matched)
            self._project_file(offer.opened, content, matched, result)
            if content.digest != offered.digest:
                raise OSError("the archive is damaged: a Source's bytes are not those that it lists")
            if self.archive and self.settings.archive and offer.sides:
                spool_received_sides(self.spool, offer.sides, self.archive.sides.of(content.archive_key))

    def _project_file(self, opened: Opener, content: Content, matched: Match, result: TaskResult) -> None:
        source, settings = matched.source, self.settings
        replaces = source if matched.change == "rewritten" else None
        is_archived = source is not None and source.archived and not (replaces or settings.mend)
        result.is_new_version = settings.archive and not is_archived
        is_current = (
            source is not None
            and not result.is_new_version
            and content == source.content
            and source.rules == settings.rules(content.runtime)
        )
        if is_current and matched.change == "same":
            return
        if source:
            content.revision += 1
        result.projected = self._resume(opened, content, matched) if is_current else None
        if result.projected is None:
            self._project_whole(opened, content, replaces, result, grows=True)
        if result.rewrite and not result.rewrite.shares_history:
            content.archive_key, content.revision = new_archive_key(), 1
            result.change, result.source, result.rewrite = "new", None, None
        result.content, result.held = content, content.length

    def _read_retained(self, task: RetainedTask, result: TaskResult) -> None:
        source = result.source = known_source(self.db, "archive_key = ?", task.archive_key)
        failure = OSError("its bytes are neither on disk nor in the archive; its facts stay as they are")
        for content, path, opened in retained(self.db, self.archive, task.archive_key, source):
            if content.runtime not in adapters():
                raise OSError(f"no adapter for {content.runtime} is installed")
            self.spool.rewind(result.span[0])
            result.is_new_version = path is not None and self.settings.archive
            # An archive that is ahead may hold a rewrite that the index never got.
            is_rewritten = (
                source is not None
                and content.digest != source.content.digest
                and not starts_with(opened, source.content.length, source.content.digest)
            )
            try:
                self._project_whole(opened, content, source if is_rewritten else None, result, grows=False)
            except OSError as error:
                failure = failure if path else error
                continue
            result.content, result.from_archive = content, path is None
            if path:
                self._spool_sides(path, content, result)
            elif source and self.settings.mend:
                for holder in paths_of(self.db, source.source_id):
                    self._spool_sides(holder, content, result)
            return
        raise failure

    def _project_whole(
        self,
        opened: Opener,
        content: Content,
        replaces: KnownSource | None,
        result: TaskResult,
        *,
        grows: bool,
    ) -> None:
        """Read from the start. The first `content.length` bytes must be those already known."""
        kind = TellingPass if content.is_told else Pass
        reading = kind(content, self.spool, self.settings.max_text_bytes, self._is_forgotten, replaces)
        with opened() as stream:
            for block in blocks(stream, content.length):
                reading.take(block, archive=result.is_new_version)
            if content.length and reading.hasher.digest() != content.digest:
                raise OSError("its bytes are not those that were indexed")
            for block in blocks(stream) if grows else ():
                reading.take(block, archive=self.settings.archive)
                if self._instalments and content.layout == "lines" and _is_new_and_large(result):
                    self._instalments.put(self._instalment(reading, result))
        has_grown = 0 < content.length < reading.length
        result.projected = reading.finish(save=has_grown or reading.length >= _RESUME_FROM_BYTES)
        result.rewrite = reading.compare(self.db)

    def _instalment(self, reading: Pass, result: TaskResult) -> TaskResult:
        """What is spooled so far, with no stamp, so that the next build would read on. `result` keeps the rest."""
        instalment = structs.replace(result, is_instalment=True, stamp="", held=reading.length)
        instalment.content, instalment.projected = reading.so_far()
        instalment.span = result.span[0], self.spool.end
        result.earlier, result.is_new_version, result.span = instalment.content, False, (self.spool.end, 0)
        return instalment

    def _resume(self, opened: Opener, content: Content, matched: Match) -> Projected | None:
        """Read only what was appended, if the adapter's state was saved."""
        source = matched.source
        state = source and scalar(self.db, "SELECT state FROM _resume WHERE source_id = ?", source.source_id)
        if not state or source is None or matched.prefix is None:
            return None
        reading = Pass(content, self.spool, self.settings.max_text_bytes, self._is_forgotten)
        with opened() as stream:
            stream.seek(source.consumed - 1)
            last, waiting = stream.read(1), stream.read(content.length - source.consumed)
            appended = stream.read(1)
            if b"\n" not in (last, (waiting or appended)[:1]):
                return None  # a last line that was taken for complete has gone on
            try:
                reading.resume(zstd.decompress(state), matched.prefix, source.consumed, waiting)
            except (msgspec.DecodeError, zstd.ZstdError):
                return None
            for block in blocks(stream):
                reading.take(appended + block, archive=self.settings.archive)
                appended = b""
            if appended:
                reading.take(appended, archive=self.settings.archive)
        return reading.finish(save=True)

    def _spool_sides(self, path: str, content: Content, result: TaskResult) -> None:
        """One that cannot be read is named, and is tried at the next build."""
        if self.archive is None or not self.settings.archive or is_in_store(path):
            return
        if sides := side_files_of(content.runtime, path):
            archived = [] if self.settings.mend else self.archive.sides.of(content.archive_key)
            if problem := spool_side_files(self.spool, path, sides, archived):
                result.message, result.stamp = problem, ""

    def _is_forgotten(self, runtime: str, names: Sequence[str | bytes]) -> bool:
        return any(is_forgotten(self._tombstones, runtime, name) for name in names)

    def _is_ours(self, runtime: str, native_id: str) -> bool:
        sql = f"SELECT 1 FROM _sessions s WHERE native_id = ? AND runtime = ? AND {IS_OURS}"
        return bool(scalar(self.db, sql, native_id, runtime))

    def _names_forgotten(self, path: str) -> bool:
        """Noting a forgotten Session's side file would put its id and its project's name back in the index."""
        names = [part.partition(".")[0] for part in locator(path).split(os.sep)]
        return any(self._is_forgotten(runtime, names) for runtime in adapters())


def _is_new_and_large(result: TaskResult) -> bool:
    """Only then can its start be written at once: a rewrite is judged whole, and so are received bytes."""
    return (
        isinstance(result.task, FileTask)
        and result.source is None
        and result.task.size >= INSTALMENTS_FROM_BYTES
    )


def _content_now(task: FileTask, found: Recognition, matched: Match) -> Content:
    """The Source's description in the light of this file. Its length and digest are of the bytes already known."""
    path, known = task.path, matched.source.content if matched.source else None
    # A side file that is gone or cut short is still part of the Source.
    sides: dict[str, bytes] = msgspec.msgpack.decode(known.metadata) if known else {}
    for name, data in read_metadata(adapters()[found.runtime], path).items():
        if name not in sides or not sides[name].startswith(data):
            sides[name] = data
    metadata, first_path = msgspec.msgpack.encode(sides), locator(path)
    content = Content(
        found.runtime, found.identity, first_path, found.layout, found.head, metadata, new_archive_key()
    )
    content.origin = known.origin if known else task.origin
    if known is None:
        return content
    if matched.change == "rewritten":
        return structs.replace(content, archive_key=known.archive_key, revision=known.revision)
    if found.identity and not known.identity:
        known = structs.replace(known, identity=found.identity, first_path=first_path)
    layout = found.layout if matched.change == "grown" else known.layout
    return structs.replace(known, metadata=metadata, layout=layout)
