"""Writing archived Sources back out, byte for byte, each under its old path."""

import os
import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import msgspec
from blake3 import blake3
from msgspec import Struct

from ...errors import NotFound
from ...sources.discovery import reason
from ...sources.framing import blocks
from ..building.report import Note
from ..storage.archive import Archive, Version
from ..storage.catalog import locator
from ..storage.locations import archive_path
from ..storage.relatives import Archived


class RestoreReport(Struct):
    written: list[str] = []
    already_there: int = 0  # with the same bytes
    failed: list[Note] = []


def restore(
    index: Path, folder: Path, only: Archived | None = None, superseded: bool = False
) -> RestoreReport:
    """Needs only the archive. It overwrites nothing."""
    archive = Archive.open(index)
    if archive is None:
        raise NotFound(
            f"There is no archive at {archive_path(index)}. Name the index that it lies beside with --db."
        )
    report = RestoreReport()
    with closing(archive):
        archive.db.execute("BEGIN")
        holder = archive.last_holder()
        for version in archive.versions("1" if superseded else "NOT superseded"):
            version_id, content = version.version_id, version.content
            if (
                only
                and content.lineage not in only.lineages
                and (content.runtime, content.identity) not in only.names
            ):
                continue
            for path, length in archive.paths(version_id) or [(content.origin, content.length)]:
                root = folder
                if version.superseded or holder.get(path, version_id) != version_id:
                    root = folder / ("superseded" if version.superseded else "earlier") / str(version_id)
                _restore_file(archive, version, root, path.removesuffix(".zst"), length, report)
    return report


def _restore_file(
    archive: Archive, version: Version, root: Path, path: str, length: int, report: RestoreReport
) -> None:
    content = version.content
    with archive.open_version(version.version_id) as stream:
        _write(
            _under(root, path),
            blocks(stream, length),
            content.digest if length == content.length else None,
            report,
        )
    beside = os.path.dirname(path)
    for name, data in msgspec.msgpack.decode(content.metadata).items():
        _write(_under(root, f"{beside}/{name}"), [data], None, report)
    for name, _, side in () if version.superseded else archive.sides(content.lineage):
        _write(_under(root, f"{beside}/{name}"), blocks(side), None, report)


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


def _write(target: Path, pieces: Iterable[bytes], digest: bytes | None, report: RestoreReport) -> None:
    hasher, partial = blake3(), target.with_name(f".{os.urandom(4).hex()}.part")
    try:
        for parent in reversed(target.parents):
            if not parent.exists():
                parent.mkdir(mode=0o700)
        partial.touch(mode=0o600, exist_ok=False)
        with open(partial, "wb") as file:
            for piece in pieces:
                hasher.update(piece)
                file.write(piece)
        if digest not in (None, hasher.digest()):
            raise OSError("the archive's copy is damaged")
        if not os.path.lexists(target):
            partial.rename(target)
            report.written.append(locator(str(target)))
        elif target.is_file() and blake3().update_mmap(target).digest() == hasher.digest():
            report.already_there += 1
        else:
            raise OSError("another file is there, and was left alone")
    except OSError as error:
        report.failed.append(Note(locator(str(target)), reason(error)))
    finally:
        if partial.exists():
            partial.unlink()
