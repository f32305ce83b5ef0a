"""Changing an export from one whole state to the next.

What differs is first put in a folder that no reader looks in. Only then are files moved in and old ones
deleted. The manifest lists the files that are the export's own, and no other is ever replaced or deleted.
"""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple
from uuid import uuid4

import msgspec
from blake3 import blake3
from msgspec import Struct, structs

from ..errors import TraceIndexError
from ..index.storage.own_exports import EXPORT_MANIFEST
from ..snapshot.manifest import file_digest
from .places import place_at

Format = Literal["parquet", "atif"]
_WAITING = "_waiting"  # Spark and Arrow pass over names that start so
# Not Parquet, and the first file of its relation, so a query fails on it while files are being exchanged.
_BARRIER = "{}/origin=!unfinished/month=unknown/export-is-being-updated.parquet".format
_UNSURE = ""
_REQUESTS_AT_ONCE = 16
_FOLDER = re.compile(r"[\w%-]+")


class Manifest(Struct):
    id: str
    format: Format
    is_redacted: bool
    # BLAKE3 in hex, by path. It is empty for a file that is being exchanged.
    files: dict[str, str] = {}


class Changes(NamedTuple):
    written: int
    unchanged: int
    removed: int


class Destination:
    def __init__(self, address: str, format: Format | None, *, is_redacted: bool) -> None:
        self._place = place_at(address)
        self.address = self._place.address
        self._found = found = self._read_manifest()
        self.manifest = found or Manifest(uuid4().hex, format or "parquet", is_redacted)
        if format not in (None, self.manifest.format):
            raise TraceIndexError(
                f"{self.address} holds an export as {self.manifest.format}. Name a new folder."
            )
        if is_redacted != self.manifest.is_redacted:
            held, way = (
                ("an unredacted", "Give --unredacted") if is_redacted else ("a redacted", "Keep it so")
            )
            raise TraceIndexError(f"{self.address} holds {held} export. {way}, or name a new folder.")
        present = self._files_beside(self.manifest.files)
        self._in_place = {name: digest for name, digest in self.manifest.files.items() if name in present}

    @property
    def is_new(self) -> bool:
        return self._found is None

    def begin(self) -> None:
        """Before the first `offer`. It is the manifest that makes the folder of waiting files the export's own."""
        if self.is_new:
            self._refuse_foreign(self._place.files(_WAITING))
            self._write_manifest({})

    def offer(self, name: str, file: Path) -> str:
        """Returns the digest to `commit`. A copy of this object can do it on another machine, and more than once."""
        digest = file_digest(file)
        if self._in_place.get(name) != digest:
            self._put(file, _waiting(name, digest))
        return digest

    def commit(self, files: dict[str, str]) -> Changes:
        """`files` are all that the export is to have."""
        own = self.manifest.files
        fresh = {name: digest for name, digest in files.items() if self._in_place.get(name) != digest}
        offered = set(map(_waiting, fresh, fresh.values()))
        if self._read_manifest() != self.manifest or not offered <= self._place.files(_WAITING):
            raise TraceIndexError(
                f"Another export wrote to {self.address} meanwhile, or Spark's workers see another folder there."
                " Nothing was changed."
            )
        # Those in place were found by a listing, so no path in a manifest leads out of the folder.
        outdated = self._in_place.keys() - files.keys()
        try:
            self._refuse_foreign(self._files_beside(fresh) & (fresh.keys() - own.keys()))
            if fresh or own != files:
                self._exchange(files, fresh, outdated)
        finally:
            for name in self._place.files(_WAITING):
                self._place.delete(name)
        return Changes(len(fresh), len(files) - len(fresh), sum(own[name] != _UNSURE for name in outdated))

    def _exchange(self, files: dict[str, str], fresh: dict[str, str], outdated: set[str]) -> None:
        barriers = {_BARRIER(_top(name)) for name in files if self.manifest.format == "parquet"}
        self._write_manifest(self.manifest.files | dict.fromkeys([*fresh, *barriers], _UNSURE))
        for name in barriers:
            self._write(name, b"An export was being updated. If it was stopped, run it again.\n")
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            list(pool.map(self._place.move, map(_waiting, fresh, fresh.values()), fresh))
            list(pool.map(self._place.delete, outdated - barriers))
        for name in barriers:
            self._place.delete(name)
        self._write_manifest(files)

    def _files_beside(self, names: Iterable[str]) -> set[str]:
        tops = {_top(name) for name in names}
        return {name for top in tops if _FOLDER.fullmatch(top) for name in self._place.files(top)}

    def _refuse_foreign(self, names: set[str]) -> None:
        if names:
            raise TraceIndexError(
                f"{self.address}/{min(names)} is not the export's own, and is not overwritten. Name a new folder."
            )

    def _read_manifest(self) -> Manifest | None:
        content = self._place.read(EXPORT_MANIFEST)
        try:
            return None if content is None else msgspec.json.decode(content, type=Manifest)
        except msgspec.DecodeError as error:
            raise TraceIndexError(
                f"Cannot read {self.address}/{EXPORT_MANIFEST} ({error}), so nothing was changed. Name a new folder."
            ) from error

    def _write_manifest(self, files: dict[str, str]) -> None:
        manifest = structs.replace(self.manifest, files=dict(sorted(files.items())))
        self._write(EXPORT_MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")

    def _write(self, name: str, content: bytes) -> None:
        with TemporaryDirectory() as scratch:
            (file := Path(scratch, "file")).write_bytes(content)
            self._put(file, name)

    def _put(self, file: Path, name: str) -> None:
        if not self.manifest.is_redacted:
            file.chmod(0o600)
        self._place.put(file, name)


def _top(name: str) -> str:
    return name.partition("/")[0]


def _waiting(name: str, digest: str) -> str:
    return f"{_WAITING}/{blake3(f'{name} {digest}'.encode()).hexdigest(16)}"
