"""Finding the files that may be traces, and telling whether each has changed."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from .runtime import Runtime, Runtimes

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".zst")


class Found(Struct):
    files: dict[str, os.stat_result] = {}
    searched: list[str] = []
    other_files: int = 0
    errors: list[tuple[str, str]] = []  # a path, and why it could not be looked at


def usual_roots(runtimes: Runtimes) -> list[Path]:
    """Every Runtime's usual folders, whether or not they exist."""
    return list(dict.fromkeys(root for runtime in runtimes.values() for root in runtime.roots()))


def suffixes(runtimes: Runtimes) -> tuple[str, ...]:
    """The endings of the files in a folder that are looked at. A file named outright can have any."""
    return _SUFFIXES + tuple(suffix for runtime in runtimes.values() for suffix in runtime.other_suffixes)


def skip_reason(path: str, runtimes: Runtimes) -> str | None:
    return next(filter(None, (runtime.skip_reason(path) for runtime in runtimes.values())), None)


def discover(paths: Iterable[Path], runtimes: Runtimes) -> Found:
    """Each file once, under its real path, following links."""
    found = Found()
    folders: list[str] = []
    for path in map(os.path.realpath, paths):
        found.searched.append(path)
        if os.path.isdir(path):
            folders.append(path)
        else:
            _add_file(found, path)
    seen, endings = set(folders), suffixes(runtimes)
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as scan:
                entries = list(scan)
        except OSError as error:
            found.errors.append((folder, reason(error)))
            continue
        for entry in entries:
            is_link = entry.is_symlink()
            path = os.path.realpath(entry.path) if is_link else entry.path
            if os.path.isdir(path) if is_link else entry.is_dir():
                # A link to a folder above would pull in all that lies beside the traces.
                if path not in seen and not (is_link and is_beneath(folder, [path])):
                    seen.add(path)
                    folders.append(path)
            elif not (
                entry.name.endswith(_SUFFIXES)
                or (entry.name.endswith(endings) and skip_reason(path, runtimes))
            ):
                found.other_files += 1
            elif not is_link or os.path.exists(path):
                _add_file(found, path, may_vanish=True)
    return found


def _add_file(found: Found, path: str, may_vanish: bool = False) -> None:
    try:
        found.files[path] = os.stat(path)
    except OSError as error:
        if not (may_vanish and isinstance(error, FileNotFoundError)):
            found.errors.append((path, reason(error)))


def is_beneath(path: str, roots: Iterable[str]) -> bool:
    return any(path == root or path.startswith(root.rstrip(os.sep) + os.sep) for root in roots)


def reason(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def file_stamp(status: os.stat_result) -> str:
    """The change time and inode give away a rewrite that kept the size and the modification time."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def _size(path: str) -> int | None:
    try:
        return os.path.getsize(path)
    except OSError:
        return None


def metadata_stamp(runtime: Runtime | None, path: str) -> str:
    """What belongs to a Source besides its own file."""
    if runtime is None:
        return ""
    stamp = ""
    for side in runtime.metadata_files(path):
        if os.access(side, os.F_OK):  # cheaper than an exception for the many that are absent
            stamp += f" + {file_stamp(os.stat(side))}"
    if attached := runtime.attached_files(path):
        stamp += f" + {xxh3_64_hexdigest(repr([_size(side) for side in attached]).encode())}"
    for excerpt in runtime.metadata_excerpts(path).values():
        stamp += f" + {xxh3_64_hexdigest(excerpt)}"
    return stamp
