"""Writing archived Sources back out, byte for byte, each under its old path."""

import os
import re
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from urllib.parse import quote

import msgspec
from blake3 import blake3
from msgspec import Struct

from ...adapters.reader import side_name
from ...adapters.registry import adapter_for
from ...errors import NotFound, TraceIndexError
from ...sources.discovery import is_beneath
from ...sources.places import Place, locator
from ...sources.row_format import row_ranges
from ...sources.streams import Opener, blocks, reason
from ..archive.archive import Archive, Version
from ..archive.salvage import salvage
from ..build_log import read_log
from ..building.report import Note
from ..storage.database import is_sound
from ..storage.locations import archive_path
from ..storage.relatives import Archived, archived_as, with_subagents


class RestoreReport(Struct):
    written: list[str] = []
    already_there: int = 0  # with the same bytes
    failed: list[Note] = []


def restore(
    index: Path, folder: Path, only: Archived | None = None, superseded: bool = False
) -> RestoreReport:
    """Needs only the archive. It overwrites nothing."""
    report = RestoreReport()
    with _readable_archive(index, report) as archive:
        archive.db.execute("BEGIN")
        restorer = _Restorer(archive, folder, report, superseded)
        for version in archive.newest_first("1" if superseded else "NOT superseded"):
            if not version.content.is_told and (only is None or _is_among(version, only)):
                restorer.restore(version)
    return report


def put_back(db: sqlite3.Connection, index: Path, session_id: int) -> list[str]:
    """Write the files of a Session and its subagents that are gone where they were, and return their paths.

    An archive from elsewhere could name any path, so nothing is written outside the folders that a build looks at.
    """
    only, report = archived_as(db, with_subagents(db, [session_id])), RestoreReport()
    with _readable_archive(index, report) as archive:
        archive.db.execute("BEGIN")
        restorer = _InPlace(archive, list(map(os.path.realpath, read_log(index).roots())), report)
        for version in archive.versions("NOT superseded"):
            if _is_among(version, only):
                restorer.restore(version)
    if report.failed:
        raise TraceIndexError(
            "\n".join(f"Cannot put back {note.path}: {note.message}." for note in report.failed)
        )
    return report.written


def _is_among(version: Version, only: Archived) -> bool:
    content = version.content
    return content.archive_key in only.keys or (content.runtime, content.identity) in only.names


@contextmanager
def _readable_archive(index: Path, report: RestoreReport) -> Iterator[Archive]:
    """A damaged one is left as it is, and what can be read of it is copied to a temporary file."""
    path = archive_path(index)
    with tempfile.TemporaryDirectory() as temporary:
        if path.exists() and not is_sound(path):
            report.failed.append(Note(locator(str(path)), "it is damaged, so Sources may be missing"))
            index = Path(temporary, index.name)
            salvage(path, archive_path(index))
        archive = Archive.open(index)
        if archive is None:
            raise NotFound(
                f"There is no archive that can be read at {path}. Name the index that it lies beside with --db."
            )
        with closing(archive):
            yield archive


class _Restorer:
    def __init__(self, archive: Archive, folder: Path, report: RestoreReport, superseded: bool) -> None:
        self._archive, self._folder, self._report, self._superseded = archive, folder, report, superseded
        self._last_holders = archive.last_holders()
        self._side_digests: dict[Path, bytes | None] = {}

    def restore(self, version: Version) -> None:
        version_id, content = version.version_id, version.content
        opened = self._archive.opener(version_id)
        for place, length in self._archive.paths(version_id) or [(content.first_path, content.length)]:
            root = _under(self._folder, f"received/{content.origin}") if content.standing else self._folder
            if (
                version.superseded
                or self._last_holders.get(place, content.archive_key) != content.archive_key
            ):
                root /= Path("superseded" if version.superseded else "earlier", str(version_id))
            path, runtime, native_id = Place.parse(place)
            digest = content.digest if length == content.length else None
            if runtime:
                self._write(
                    _under(root, f"{path}.sessions/{quote(native_id, safe='')}.jsonl"), opened, length, digest
                )
                for name, data in _store_files(opened, length):
                    self._write(_under(root, f"{path}/{name}"), partial(BytesIO, data), len(data))
            else:
                self._write(_under(root, path.removesuffix(".zst")), opened, length, digest)
                self._write_sides(root, os.path.dirname(path), version)

    def _write_sides(self, root: Path, beside: str, version: Version) -> None:
        metadata = msgspec.msgpack.decode(version.content.metadata)
        for name, data in metadata.items():
            self._write(_under(root, f"{beside}/{name}"), partial(BytesIO, data), len(data))
        sides, written = self._archive.sides, set(metadata)
        for side in [] if version.superseded else reversed(sides.of(version.content.archive_key)):
            is_current, digest = side.name not in written, sides.digest(side)
            written.add(side.name)
            if not (is_current or self._superseded):
                continue
            target = _under(root, f"{beside}/{side.name}")
            # Two Sources of a Session can each have seen another version of one file.
            if not is_current or self._side_digests.setdefault(target, digest) != digest:
                other = Path("earlier" if is_current else "superseded", f"side-{side.side_id}")
                target = _under(self._folder / other, f"{beside}/{side.name}")
            self._write(target, sides.opener(side), side.length)

    def _write(self, target: Path, opened: Opener, length: int, digest: bytes | None = None) -> None:
        """Of a damaged file, the start that can be read is written under another name."""
        unfinished = target.with_name(f".{os.urandom(4).hex()}.part")
        try:
            hasher, written = _write_new(unfinished, _readable_blocks(opened, length))
            if written < length or digest not in (None, hasher.digest()):
                rest = target.with_name(f"{target.name}.partial")
                if 0 < written < length and not os.path.lexists(rest):
                    unfinished.rename(rest)
                    raise OSError(
                        f"the archive's copy is damaged; its first {written:,} bytes are in {rest.name}"
                    )
                raise OSError("the archive's copy is damaged")
            if not os.path.lexists(target):
                unfinished.rename(target)
                self._report.written.append(locator(str(target)))
            elif target.is_file() and blake3().update_mmap(target).digest() == hasher.digest():
                self._report.already_there += 1
            else:
                raise OSError("another file is there, and was left alone")
        except OSError as error:
            self._report.failed.append(Note(locator(str(target)), reason(error)))
        finally:
            if os.path.lexists(unfinished):
                unfinished.unlink()


class _InPlace(_Restorer):
    def __init__(self, archive: Archive, roots: list[str], report: RestoreReport) -> None:
        super().__init__(archive, Path(), report, superseded=False)
        self._roots = roots

    def restore(self, version: Version) -> None:
        content, opened = version.content, self._archive.opener(version.version_id)
        for place, length in self._archive.paths(version.version_id):
            path, runtime, _ = Place.parse(place)
            if self._last_holders.get(place, content.archive_key) != content.archive_key:
                continue  # a later Source has taken the path
            if runtime:
                self._put_back_store_files(path, opened, length)
                continue
            digest = content.digest if length == content.length else None
            self._put(path.removesuffix(".zst"), opened, length, digest)
            beside, sides = os.path.dirname(path), self._archive.sides
            # The rest of its metadata are excerpts of shared files, under names that the Runtime does not know.
            real = {side_name(path, side) for side in adapter_for(content.runtime).metadata_files(path)}
            for name, data in msgspec.msgpack.decode(content.metadata).items():
                if name in real:
                    self._put(os.path.join(beside, name), partial(BytesIO, data), len(data))
            for side in reversed(sides.of(content.archive_key)):
                self._put(os.path.join(beside, side.name), sides.opener(side), side.length)

    def _put_back_store_files(self, store: str, opened: Opener, length: int) -> None:
        files = list(_store_files(opened, length))
        for name, data in files:
            self._put(os.path.join(store, name), partial(BytesIO, data), len(data))
        if not files:
            why = "a Runtime's database is never written to. `trace-index restore` writes the rows out"
            self._report.failed.append(Note(locator(store), why))

    def _put(self, path: str, opened: Opener, length: int, digest: bytes | None = None) -> None:
        if os.path.lexists(path):
            self._report.already_there += 1
        elif is_beneath(os.path.realpath(path), self._roots):
            self._write(Path(os.path.realpath(path)), opened, length, digest)


def _store_files(opened: Opener, length: int) -> Iterator[tuple[str, bytes]]:
    """Of a Session in a tree of files: the path of each from the store, and its bytes."""
    data = b""
    with suppress(OSError), opened() as stream:  # any damage is reported already
        data = stream.read(length)
    return ((row.locator, data[start:end]) for row, start, end in row_ranges(data) if row.is_file)


def _readable_blocks(opened: Opener, length: int) -> Iterator[bytes]:
    """Small ones, so that little is lost before a damaged chunk."""
    with suppress(OSError), opened() as stream:
        yield from blocks(stream, length, 1 << 16)


def _write_new(path: Path, pieces: Iterable[bytes]) -> tuple[blake3, int]:
    """For its owner only, as are the folders that it needs."""
    for parent in reversed(path.parents):
        if not parent.exists():
            parent.mkdir(mode=0o700)
    path.touch(mode=0o600, exist_ok=False)
    hasher = blake3()
    with open(path, "wb") as file:
        for piece in pieces:
            hasher.update(piece)
            file.write(piece)
        return hasher, file.tell()


def _under(root: Path, path: str) -> Path:
    """A path from any system, placed beneath `root`; `..` never leads out of it."""
    is_windows = os.name == "nt" or re.match(r"[A-Za-z]:\\|\\\\", path)
    parts: list[str] = []
    for part in re.split(r"[/\\:]", path) if is_windows else path.split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", ".", "?"):
            parts.append(part)
    return root.joinpath(*parts)
