"""A folder, here or in a bucket. Its files go by their paths beneath it, with forward slashes."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import mkstemp
from typing import Protocol

from ..errors import TraceIndexError
from .extras import require


class Place(Protocol):
    address: str  # to show: it holds no key

    def files(self, folder: str = "") -> set[str]:
        """All beneath it."""

    def read(self, name: str) -> bytes | None: ...

    def local(self, name: str, scratch: Path) -> Path:
        """The file itself, or else its copy beneath `scratch`."""

    def put(self, file: Path, name: str) -> None:
        """It appears whole, with the permissions of `file`."""

    def move(self, name: str, new_name: str) -> None: ...

    def delete(self, name: str) -> None: ...


def place_at(address: str | os.PathLike[str]) -> Place:
    address = os.fspath(address)
    scheme, separator, _ = address.partition("://")
    if not separator:
        return Folder(Path(address).expanduser().resolve())
    if scheme != "s3":
        raise TraceIndexError(f"Cannot use {scheme}://. Name a folder, or s3://BUCKET/PREFIX.")
    require("pyarrow", "parquet", "S3")
    from .bucket import Bucket

    return Bucket(address)


class Folder:
    def __init__(self, root: Path) -> None:
        self._root, self.address = root, str(root)

    def files(self, folder: str = "") -> set[str]:
        paths = (self._root / folder).rglob("*")
        return {path.relative_to(self._root).as_posix() for path in paths if path.is_file()}

    def read(self, name: str) -> bytes | None:
        try:
            return (self._root / name).read_bytes()
        except FileNotFoundError:
            return None

    def local(self, name: str, scratch: Path) -> Path:
        return self._root / name

    def put(self, file: Path, name: str) -> None:
        target = self._with_its_folder(name)
        descriptor, unfinished = mkstemp(prefix=f".{target.name}.", dir=target.parent)
        try:
            with open(descriptor, "wb") as copy, open(file, "rb") as original:
                shutil.copyfileobj(original, copy)
                copy.flush()
                os.fsync(descriptor)
            shutil.copymode(file, unfinished)
            os.replace(unfinished, target)
        finally:
            Path(unfinished).unlink(missing_ok=True)

    def move(self, name: str, new_name: str) -> None:
        (self._root / name).replace(self._with_its_folder(new_name))
        self._prune(name)

    def delete(self, name: str) -> None:
        (self._root / name).unlink(missing_ok=True)
        self._prune(name)

    def _with_its_folder(self, name: str) -> Path:
        (self._root / name).parent.mkdir(parents=True, exist_ok=True)
        return self._root / name

    def _prune(self, name: str) -> None:
        """The folders that this has left empty, as one may be named after a person."""
        with suppress(OSError):
            for folder in Path(name).parents[:-1]:
                (self._root / folder).rmdir()
