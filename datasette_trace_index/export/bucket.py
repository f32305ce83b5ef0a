"""A folder in S3. The server, the region and the keys are those of the address or of AWS's usual settings."""

from contextlib import suppress
from pathlib import Path

from pyarrow import ArrowInvalid, fs

from ..errors import TraceIndexError


class Bucket:
    def __init__(self, address: str) -> None:
        try:
            self._store, root = fs.FileSystem.from_uri(address)
        except ArrowInvalid as error:
            raise TraceIndexError("Cannot read that S3 address. Give it as s3://BUCKET/PREFIX.") from error
        self._root = root.rstrip("/") + "/"
        self.address = f"s3://{self._root[:-1]}"

    def files(self, folder: str = "") -> set[str]:
        selector = fs.FileSelector((self._root + folder).rstrip("/"), allow_not_found=True, recursive=True)
        found = self._store.get_file_info(selector)
        return {each.path.removeprefix(self._root) for each in found if each.is_file}

    def read(self, name: str) -> bytes | None:
        try:
            with self._store.open_input_file(self._root + name) as file:
                return file.read()
        except FileNotFoundError:
            return None

    def local(self, name: str, scratch: Path) -> Path:
        """Under its own name alone, as a key can hold `..`."""
        copy = scratch / Path(name).name
        scratch.mkdir(parents=True, exist_ok=True)
        fs.copy_files(self._root + name, str(copy), self._store, fs.LocalFileSystem())
        return copy

    def put(self, file: Path, name: str) -> None:
        fs.copy_files(str(file), self._root + name, fs.LocalFileSystem(), self._store)

    def move(self, name: str, new_name: str) -> None:
        self._store.move(self._root + name, self._root + new_name)

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._store.delete_file(self._root + name)
