"""manifest.json: each file's BLAKE3, and the versions that wrote them."""

from pathlib import Path

import msgspec
from blake3 import blake3
from msgspec import Struct

from ..errors import TraceIndexError

NAME = "manifest.json"


class Manifest(Struct):
    versions: dict[str, str]
    files: dict[str, str]  # BLAKE3 in hex, by path
    id: str = ""  # stays through every update


def write_manifest(folder: Path, id: str, versions: dict[str, str]) -> None:
    manifest = Manifest(versions, {name: file_digest(folder / name) for name in files_in(folder)}, id)
    (folder / NAME).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def read_manifest(folder: Path) -> Manifest:
    try:
        return msgspec.json.decode((folder / NAME).read_bytes(), type=Manifest)
    except (OSError, msgspec.DecodeError) as error:
        raise TraceIndexError(f"{folder} is not a snapshot, and was left untouched: {error}") from error


def check_manifest(folder: Path) -> list[str]:
    """What differs from the manifest. An added file counts: `datasette DIR` would run one in plugins/."""
    try:
        listed = msgspec.json.decode((folder / NAME).read_bytes(), type=Manifest).files
    except FileNotFoundError:
        return [f"{NAME} is missing"]
    except (OSError, msgspec.DecodeError) as error:
        return [f"{NAME} cannot be read ({error})"]
    # Only files found in the folder are opened, whatever paths the manifest gives.
    present = set(files_in(folder))
    problems = [f"{name} is missing" for name in listed if name not in present]
    for name in sorted(present):
        if name not in listed:
            problems.append(f"{name} is not in {NAME}")
        elif file_digest(folder / name) != listed[name]:
            problems.append(f"{name} does not match its BLAKE3 in {NAME}")
    return problems


def file_digest(path: Path) -> str:
    return blake3().update_mmap(path).hexdigest()


def files_in(folder: Path) -> list[str]:
    """Without such as .git and .venv, which serving the folder ignores."""
    tops = [top for top in folder.iterdir() if not top.name.startswith(".")]
    paths = (path for top in tops for path in (top, *top.rglob("*")) if path.is_file())
    return sorted({path.relative_to(folder).as_posix() for path in paths} - {NAME})
