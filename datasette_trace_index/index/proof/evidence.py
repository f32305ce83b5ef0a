"""Reading Records back from their Source or the archive. Bytes that fail their fingerprint are never returned."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Literal, Self

from blake3 import blake3
from msgspec import Struct

from ...adapters.facts import PLACE_BITS, ItemFact
from ...sources.framing import MAX_RECORD_BYTES, Stream, blocks, framer_for, open_source, runs_of_frames
from ..storage.archive import Archive
from ..storage.catalog import known_sources, paths_of
from ..storage.database import is_snapshot
from ..storage.sql import IDS, column, id_list, scalar
from .records import load_record

Status = Literal["verified", "hash_mismatch", "source_short", "source_missing", "withheld", "not_checked"]
# Among several files, the most telling answer counts.
_TELLING = {"verified": 0, "hash_mismatch": 1, "source_short": 2, "source_missing": 3, "withheld": 3}

# record_id, start, end, fingerprint
_Place = tuple[int, int, int, bytes | None]
Opener = Callable[[], AbstractContextManager[Stream]]


class Verification(Struct, gc=False):
    record_id: int
    status: Status
    checked_against: Literal["source", "snapshot"] | None = None
    actual: bytes | None = None  # the fingerprint of what is in the range now
    # Whether the archive holds the matching bytes. None where that was not asked.
    archived: bool | None = None

    def as_json(self) -> dict[str, object]:
        return {
            "status": self.status,
            "checked_against": self.checked_against,
            "actual_fingerprint": self.actual and self.actual.hex(),
            "archived": self.archived,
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
        places = self._places(source_id, [record_id])
        (verification,) = self._verify(source_id, places)
        verification.archived = bool(self._archived(source_id, places))
        return verification

    def verify_source(self, source_id: int) -> list[Verification]:
        """Every Record of a Source, in one pass. `archived` is given for those that fail."""
        places = self._places(source_id, None)
        results = self._verify(source_id, places)
        failed = [place for place, result in zip(places, results, strict=True) if result.status != "verified"]
        archived = self._archived(source_id, failed) if failed else set()
        for result in results if failed else ():
            if result.status != "verified":
                result.archived = result.record_id in archived
        return results

    def read(self, record_id: int) -> bytes | None:
        """A Record's exact bytes, or None if they are nowhere to be had."""
        source_id = load_record(self.db, record_id)[0].source_id
        return next((raw for _, raw in self.read_source(source_id, [record_id])), None)

    def read_source(
        self, source_id: int, record_ids: Iterable[int] | None = None
    ) -> Iterator[tuple[int, bytes]]:
        """The id and exact bytes of each Record that is still to be had: from a file, else the archive."""
        wanted = [place for place in self._places(source_id, record_ids) if place[3] is not None]
        for opener in chain(self._files(source_id), self._versions(source_id)):
            found = set()
            try:
                with opener() as stream:
                    for record_id, start, end, fingerprint in wanted:
                        stream.seek(start)
                        raw = b"".join(blocks(stream, end - start))
                        if blake3(raw).digest() == fingerprint:
                            found.add(record_id)
                            yield record_id, raw
            except OSError:
                pass
            wanted = [place for place in wanted if place[0] not in found]
            if not wanted:
                return

    def whole_items(self, source_id: int, item_ids: Iterable[int]) -> dict[int, ItemFact]:
        """Items of one Source with nothing bounded: whole `text`, `scripts` and arguments.

        The Source is projected again as far as their last witness. Those whose bytes are gone are left out.
        """
        from ..storage.retained import projector_for, retained

        rows = self.db.execute(
            f"""SELECT ref, item_id, (SELECT max(position) FROM json_each(i.record_ids) JOIN _records ON record_id = value)
                FROM _items i WHERE source_id = ? AND item_id IN {IDS}""",
            (source_id, id_list(item_ids)),
        ).fetchall()
        source = next(iter(known_sources(self.db, "source_id = ?", source_id)), None)
        if not rows or source is None or is_snapshot(self.db):
            return {}
        ids = {ref: item_id for ref, item_id, _ in rows}
        last = max(position or ref >> PLACE_BITS for ref, _, position in rows)
        sql = "SELECT fingerprint FROM _records WHERE source_id = ? AND position <= ? ORDER BY position"
        fingerprints = column(self.db, sql, source_id, last)
        for content, _, opened in retained(self.db, self._archive, source.content.lineage, source):
            projector, framer = projector_for(content), framer_for(content.is_document)
            items: dict[int, ItemFact] = {}
            try:
                with opened as stream:
                    for run in runs_of_frames(stream, framer):
                        frames = run[: last + 1 - projector.position]
                        expected = fingerprints[projector.position : projector.position + len(frames)]
                        if [frame[2] for frame in frames] != expected:
                            break
                        facts = projector.read(frames)[1]
                        items |= {ids[ref]: item for ref, item in facts.items.items() if ref in ids}
                        for ref, change in facts.amendments:
                            if ref in ids:
                                items[ids[ref]].amend(change)
                        if projector.position > last:
                            return items
            except OSError:
                continue
        return {}

    def _places(self, source_id: int, record_ids: Iterable[int] | None) -> list[_Place]:
        cursor = self.db.cursor()
        cursor.row_factory = None
        sql = "SELECT record_id, start, stop, fingerprint FROM _records WHERE {} ORDER BY position"
        if record_ids is None:
            return cursor.execute(sql.format("source_id = ?"), (source_id,)).fetchall()
        some = f"record_id IN {IDS} AND +source_id = ?"
        return cursor.execute(sql.format(some), (id_list(record_ids), source_id)).fetchall()

    def _verify(self, source_id: int, places: list[_Place]) -> list[Verification]:
        best = {
            place[0]: Verification(place[0], "source_missing" if place[3] else "withheld", "source")
            for place in places
        }
        wanted = [place for place in places if place[3]]
        for opener in self._files(source_id):
            for record_id, status, actual in _check(opener, wanted):
                result = best[record_id]
                if _TELLING[status] < _TELLING[result.status]:
                    result.status, result.actual = status, actual
            wanted = [place for place in wanted if best[place[0]].status != "verified"]
            if not wanted:
                break
        return list(best.values())

    def _archived(self, source_id: int, places: list[_Place]) -> set[int]:
        checks = (check for opener in self._versions(source_id) for check in _check(opener, places))
        return {record_id for record_id, status, _ in checks if status == "verified"}

    def _files(self, source_id: int) -> Iterator[Opener]:
        if self._source_roots:
            row = self.db.execute(
                "SELECT runtime, identity FROM _sources WHERE source_id = ?", (source_id,)
            ).fetchone()
            paths = self._relocated.get((row[0], row[1]), [])
        else:
            paths = [] if is_snapshot(self.db) else paths_of(self.db, source_id, unconfirmed=self._for_owner)
        for path in paths:
            yield partial(open_source, path)

    def _versions(self, source_id: int) -> Iterator[Opener]:
        lineage = scalar(self.db, "SELECT lineage FROM _sources WHERE source_id = ?", source_id)
        if archive := self._archive:
            # The archive is committed first, so for a moment the right version is the one before the last.
            for version in archive.versions("lineage = ?", lineage)[:-3:-1]:
                yield partial(archive.open_version, version.version_id)

    @cached_property
    def _archive(self) -> Archive | None:
        archive = None if is_snapshot(self.db) else Archive.open(self._index)
        if archive:
            self._resources.callback(archive.close)
        return archive

    @cached_property
    def _relocated(self) -> dict[tuple[str, str], list[str]]:
        """The files under `source_roots`, by Runtime and identity."""
        from ...adapters.registry import adapters
        from ...sources.discovery import discover
        from ...sources.recognition import NotATrace, recognise

        paths: dict[tuple[str, str], list[str]] = {}
        for path in sorted(discover(self._source_roots, adapters()).files):
            try:
                found = recognise(path, adapters())
            except (NotATrace, OSError):
                continue
            paths.setdefault((found.runtime, found.identity), []).append(path)
        return paths


def _check(opener: Opener, places: list[_Place]) -> Iterator[tuple[int, Status, bytes | None]]:
    """Hash each range, in ascending order. A file that cannot be read gives nothing."""
    try:
        with opener() as stream:
            for record_id, start, end, fingerprint in places:
                stream.seek(start)
                if 0 <= end - start <= MAX_RECORD_BYTES:
                    raw = stream.read(end - start)
                    hasher, size = blake3(raw), len(raw)
                else:
                    hasher, size = blake3(), 0
                    for block in blocks(stream, max(end - start, 0)):
                        hasher.update(block)
                        size += len(block)
                if size < end - start:
                    yield record_id, "source_short", None
                else:
                    actual = hasher.digest()
                    yield record_id, "verified" if actual == fingerprint else "hash_mismatch", actual
    except OSError:
        return
