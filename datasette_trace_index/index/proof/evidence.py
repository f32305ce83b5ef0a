"""Reading Records back from their Source or the archive. Bytes that fail their fingerprint are never returned."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Literal, Self

from msgspec import Struct

from ...adapters.facts import PLACE_BITS, ItemFact
from ...sources.framing import framer_for, runs_of_frames
from ...sources.places import is_in_store, opener
from ...sources.streams import Opener, open_source
from ..archive.archive import Archive
from ..archive.opening import DamagedArchive
from ..storage.catalog import known_source, paths_of
from ..storage.database import is_snapshot
from ..storage.sql import IDS, column, id_list, scalar
from .records import load_record
from .rereading import UNREMARKABLE, RecordStatus, Reread, Wanted, reread

# Among several files, the most telling answer counts.
_TELLING = ("verified", "hash_mismatch", "source_short", "source_unreadable", "source_missing")


class Verification(Struct, gc=False):
    record_id: int
    status: RecordStatus
    checked_against: Literal["source", "snapshot"] | None = None
    actual: bytes | None = None  # the fingerprint of what is in the range now
    # Whether the archive holds the matching bytes. None where that was not asked.
    archived: bool | None = None
    superseded_at: int | None = None  # when a build saw that its Source no longer held it
    changes_in_place: bool = False  # it is a document or a row, which its Runtime writes again when it likes

    @property
    def is_failure(self) -> bool:
        """Whether its bytes are lost, or a line on disk differs from them and no build has yet taken that in."""
        if self.status in UNREMARKABLE:
            return False
        return not self.archived or (self.status == "hash_mismatch" and not self.changes_in_place)

    def as_json(self) -> dict[str, object]:
        return {
            "status": self.status,
            "checked_against": self.checked_against,
            "actual_fingerprint": self.actual and self.actual.hex(),
            "archived": self.archived,
            "superseded_at": self.superseded_at,
        }


class Evidence:
    """Opens only the paths that a build noted, or those found under `source_roots`; for a snapshot, only the latter.

    A server must not make one for an index that `trust.is_own_index` does not vouch for.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        index: Path,
        source_roots: Sequence[Path] = (),
        *,
        for_owner: bool = False,
    ) -> None:
        """`for_owner`: only the user sees the result, so paths that no build here has confirmed are opened too."""
        self._for_owner = for_owner
        self.db, self._index, self._source_roots = db, index, source_roots
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._resources.close()

    def verify(self, record_id: int) -> Verification:
        source_id = load_record(self.db, record_id)[0].source_id
        wanted = self._wanted(source_id, [record_id])
        (verification,) = self._verify(source_id, wanted)
        verification.archived = bool(self._archived(source_id, wanted))
        return verification

    def verify_source(self, source_id: int) -> list[Verification]:
        """Every Record of a Source in one pass, and then those superseded. `archived` is given unless it is verified."""
        wanted = self._wanted(source_id, None)
        results = self._verify(source_id, wanted)
        others = {
            record: result
            for record, result in zip(wanted, results, strict=True)
            if result.status != "verified"
        }
        archived = self._archived(source_id, list(others))
        for result in others.values():
            result.archived = result.record_id in archived
        return results

    def read(self, record_id: int) -> bytes | None:
        """A Record's exact bytes, or None if they are nowhere to be had."""
        source_id = load_record(self.db, record_id)[0].source_id
        return next((raw for _, raw in self.read_source(source_id, [record_id])), None)

    def read_source(
        self, source_id: int, record_ids: Iterable[int] | None = None
    ) -> Iterator[tuple[int, bytes]]:
        """The id and exact bytes of each Record that is still to be had: from a file, else the archive.
        A superseded one is given only if it is named."""
        wanted = {
            record.record_id: record
            for record in self._wanted(source_id, record_ids)
            if record.fingerprint and not (record.superseded_at and record_ids is None)
        }
        readers = [partial(reread, file) for file in self._files(source_id)]
        for read in (*readers, partial(self._from_archive, source_id)):
            for record_id, _, _, raw in read(list(wanted.values())) if wanted else ():
                if raw is not None:
                    del wanted[record_id]
                    yield record_id, raw

    def whole_items(self, source_id: int, item_ids: Iterable[int]) -> dict[int, ItemFact]:
        """Items of one Source with nothing bounded: whole `text`, `scripts` and arguments.

        The Source is projected again as far as their last witness. Those whose bytes or adapter are gone are left out.
        """
        from ...adapters.registry import adapters
        from ..archive.retained import projector_for, retained

        rows = self.db.execute(
            f"""SELECT ref, item_id, (SELECT max(position) FROM json_each(i.record_ids) JOIN _records ON record_id = value)
                FROM _items i WHERE source_id = ? AND item_id IN {IDS}""",
            (source_id, id_list(item_ids)),
        ).fetchall()
        source = known_source(self.db, "source_id = ?", source_id)
        if not rows or source is None or source.content.is_told or is_snapshot(self.db):
            return {}
        if source.content.runtime not in adapters():
            return {}
        ids = {ref: item_id for ref, item_id, _ in rows}
        last = max(position or ref >> PLACE_BITS for ref, _, position in rows)
        sql = "SELECT fingerprint FROM _records WHERE source_id = ? AND position <= ? ORDER BY position"
        fingerprints = column(self.db, sql, source_id, last)
        for content, _, opened in retained(self.db, self._archive, source.content.archive_key, source):
            projector, framer = projector_for(content), framer_for(content.layout)
            items: dict[int, ItemFact] = {}
            try:
                with opened() as stream:
                    for run in runs_of_frames(stream, framer):
                        first = projector.position
                        records, facts = projector.read(run[: last + 1 - first])
                        read = [fingerprint for _, _, _, fingerprint, _, _ in records[: last + 1 - first]]
                        if read != fingerprints[first : first + len(read)]:
                            break
                        items |= {ids[ref]: item for ref, item in facts.items.items() if ref in ids}
                        for ref, change in facts.amendments:
                            if ref in ids:
                                items[ids[ref]].amend(change)
                        if projector.position > last:
                            return items
            except OSError:
                continue
        return {}

    def _wanted(self, source_id: int, record_ids: Iterable[int] | None) -> list[Wanted]:
        cursor = self.db.cursor()
        cursor.row_factory = None
        where, parameters = "source_id = ?", list[object]([source_id])
        if record_ids is not None:
            where, parameters = f"+source_id = ? AND record_id IN {IDS}", [*parameters, id_list(record_ids)]
        revision = scalar(self.db, "SELECT revision FROM _sources WHERE source_id = ?", source_id) or 0
        place = "record_id, start, stop, fingerprint, native_locator"
        queries = (
            f"SELECT {place}, {revision:d}, NULL FROM _records WHERE {where} ORDER BY position",
            f"SELECT {place}, revision, seen_at FROM _superseded WHERE {where} ORDER BY revision DESC, position",
        )
        return [record for sql in queries for record in map(Wanted._make, cursor.execute(sql, parameters))]

    def _verify(self, source_id: int, wanted: list[Wanted]) -> list[Verification]:
        in_place = scalar(self.db, "SELECT layout != 'lines' FROM _sources WHERE source_id = ?", source_id)
        best = {
            record.record_id: Verification(
                record.record_id,
                _before_reading(record),
                "source",
                superseded_at=record.superseded_at,
                changes_in_place=bool(in_place),
            )
            for record in wanted
        }
        for file in self._files(source_id):
            wanted = [record for record in wanted if best[record.record_id].status in _TELLING[1:]]
            for record_id, status, actual, _ in reread(file, wanted) if wanted else ():
                result = best[record_id]
                if _TELLING.index(status) < _TELLING.index(result.status):
                    result.status, result.actual = status, actual
        return list(best.values())

    def _archived(self, source_id: int, wanted: list[Wanted]) -> set[int]:
        return {
            record_id
            for record_id, status, *_ in self._from_archive(source_id, wanted)
            if status == "verified"
        }

    def _from_archive(self, source_id: int, wanted: list[Wanted]) -> Iterator[Reread]:
        if not wanted or (archive := self._archive) is None:
            return
        key = scalar(self.db, "SELECT archive_key FROM _sources WHERE source_id = ?", source_id)
        for revision, records in groupby(wanted, attrgetter("revision")):
            with suppress(sqlite3.DatabaseError):  # `broken_invariants` reports the damage
                if version_id := archive.version_at(key, revision):
                    yield from reread(archive.opener(version_id), list(records))

    def _files(self, source_id: int) -> list[Opener]:
        sql = "SELECT archive_key, revision FROM _sources WHERE source_id = ? AND standing > 0"
        if (received := self.db.execute(sql, (source_id,)).fetchone()) and not is_snapshot(self.db):
            # It has no file here: the archive's copy is the Source.
            version_id = self._archive and self._archive.version_at(*received)
            return [self._archive.opener(version_id)] if self._archive and version_id else []
        if self._source_roots:
            sql = "SELECT runtime, identity FROM _sources WHERE source_id = ?"
            runtime, identity = self.db.execute(sql, (source_id,)).fetchone()
            paths = self._relocated.get((runtime, identity), [])
        else:
            paths = [] if is_snapshot(self.db) else paths_of(self.db, source_id, unconfirmed=self._for_owner)
        return list(map(_opener, paths))

    @cached_property
    def _archive(self) -> Archive | None:
        try:
            archive = None if is_snapshot(self.db) else Archive.open(self._index)
        except DamagedArchive:
            return None
        if archive:
            self._resources.callback(archive.close)
        return archive

    @cached_property
    def _relocated(self) -> dict[tuple[str, str], list[str]]:
        """The places under `source_roots`, by Runtime and identity."""
        from ...adapters.registry import adapters
        from ...sources.discovery import discover
        from ...sources.places import Place, sessions_in
        from ...sources.recognition import NotATrace, recognise

        places: dict[tuple[str, str], list[str]] = {}
        found = discover(self._source_roots, adapters())
        for path in sorted(found.files):
            with suppress(NotATrace, OSError):
                trace = recognise(path, adapters())
                places.setdefault((trace.runtime, trace.identity), []).append(path)
        for path in sorted(found.stores):
            with suppress(OSError):
                for place in sessions_in(path, adapters()) or ():
                    places.setdefault(Place.parse(place)[1:], []).append(place)
        return places


def _before_reading(record: Wanted) -> RecordStatus:
    if record.superseded_at:
        return "superseded"
    return "source_missing" if record.fingerprint else "withheld"


def _opener(place: str) -> Opener:
    if not is_in_store(place):
        return partial(open_source, place)
    from ...adapters.registry import adapters  # slow, and a file needs none

    return opener(place, adapters())
