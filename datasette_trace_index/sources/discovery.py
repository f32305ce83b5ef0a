"""Finding the files and stores that may hold traces, and telling whether each has changed."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import translate
from pathlib import Path

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from .places import sessions_in
from .runtime import Runtime, Runtimes
from .stores import DatabaseStore, FolderStore, database_stamp
from .streams import file_stamp, open_source, reason, stamp_if_any

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".zst")
_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".archive")
# Where a snapshot is written, until it is whole.
UNFINISHED_PREFIX = ".unfinished-snapshot-"
_SQLITE_MAGIC = b"SQLite format 3\0"


class Found(Struct):
    files: dict[str, os.stat_result] = {}
    stores: dict[str, os.stat_result] = {}
    databases: list[str] = []  # among the other files: those whose names allow an index or an archive
    searched: list[str] = []
    links: dict[str, str] = {}  # by the real path that each leads to
    other_files: int = 0
    errors: list[tuple[str, str]] = []  # a path, and why it could not be looked at


def usual_roots(runtimes: Runtimes) -> list[Path]:
    """Every Runtime's usual folders, whether or not they exist."""
    return list(dict.fromkeys(root for runtime in runtimes.values() for root in runtime.roots()))


def skip_reason(path: str, runtimes: Runtimes) -> str | None:
    return next(filter(None, (runtime.skip_reason(path) for runtime in runtimes.values())), None)


def discover(paths: Iterable[Path], runtimes: Runtimes, ignore: re.Pattern[str] | None = None) -> Found:
    """Each file and store once, following links, and as a rule under its real path.

    Paths that match `ignore` are not opened.
    """
    return Finder(runtimes, ignore).find(paths)


class Finder:
    def __init__(self, runtimes: Runtimes, ignore: re.Pattern[str] | None = None) -> None:
        self._runtimes = runtimes
        self._is_ignored: Callable[[str], object] = ignore.fullmatch if ignore else lambda path: False
        self._suffixes = _SUFFIXES + tuple(
            end for runtime in runtimes.values() for end in runtime.other_suffixes
        )
        stores = [kind for runtime in runtimes.values() for kind in runtime.stores]
        self._trees = [(kind, _matcher(kind.names)) for kind in stores if issubclass(kind, FolderStore)]
        self._names_database = _matcher(
            name for kind in stores if issubclass(kind, DatabaseStore) for name in kind.names
        )

    def may_hold_traces(self, path: str) -> bool:
        """By its name alone: whether a change to this file is worth a build."""
        name = os.path.basename(path)
        is_database = name.endswith(_DATABASE_SUFFIXES) or self._names_database(name.removesuffix("-wal"))
        return bool(is_database) or self._is_candidate(name, path)

    def _is_candidate(self, name: str, path: str) -> bool:
        """A trace, or a file that a Runtime knows and will say that it cannot read."""
        return name.endswith(_SUFFIXES) or (
            name.endswith(self._suffixes) and bool(skip_reason(path, self._runtimes))
        )

    def stamps(self, paths: Iterable[Path]) -> dict[str, object]:
        """What is found there, in a form that differs whenever a build would have work to do."""
        found = self.find(paths)
        stamps: dict[str, object] = {path: file_stamp(status) for path, status in found.files.items()}
        stamps |= {path: database_stamp(path) for path in found.databases}
        for path in found.stores:
            with suppress(OSError):
                stamps[path] = store_stamp(path) or sessions_in(path, self._runtimes)
        return stamps

    def find(self, paths: Iterable[Path]) -> Found:
        found = Found()
        folders: list[str] = []
        for path in map(os.path.realpath, paths):
            store = None if self._is_ignored(path) else self._store_around(path)
            found.searched.append(store or path)
            if store:
                self._add(found, found.stores, store)
            elif os.path.isdir(path):
                folders.append(path)
            else:
                self._add(found, found.files, path)
        seen = set(folders)
        while folders:
            for folder in self._look_in(folders.pop(), found):
                if folder not in seen:
                    seen.add(folder)
                    folders.append(folder)
        for path in list(found.files) if found.links else ():
            if linked := self._telling_link(path, found.links):
                found.files[linked] = found.files.pop(path)
        return found

    def _telling_link(self, path: str, links: dict[str, str]) -> str | None:
        """The path by way of a link, where that gives a Session an id and the real path does not give the same."""
        for target in (path, *map(str, Path(path).parents)):
            if target in links:
                linked = links[target] + path.removeprefix(target)
                for runtime in self._runtimes.values():
                    if runtime.id_in_path(linked) not in (None, runtime.id_in_path(path)):
                        return linked
        return None

    def _look_in(self, folder: str, found: Found) -> list[str]:
        """Returns the folders that are still to be searched."""
        try:
            with os.scandir(folder) as scan:
                entries = list(scan)
        except OSError as error:
            found.errors.append((folder, reason(error)))
            return []
        folders = []
        for entry in entries:
            name, is_link = entry.name, entry.is_symlink()
            path = os.path.realpath(entry.path) if is_link else entry.path
            if is_link:
                found.links[path] = entry.path
            if os.path.isdir(path) if is_link else entry.is_dir():
                if self._is_tree(path):
                    self._add(found, found.stores, path)
                # A link to a folder above would pull in all that lies beside the traces.
                elif not (is_link and is_beneath(folder, [path])) and not name.startswith(UNFINISHED_PREFIX):
                    folders.append(path)
            elif is_link and not os.path.exists(path):
                continue
            elif self._is_candidate(name, path):
                self._add(found, found.files, path, may_vanish=True)
            elif self._names_database(name):
                self._add(found, found.stores, path, may_vanish=True)
            else:
                found.other_files += 1
                if name.endswith(_DATABASE_SUFFIXES) and not self._is_ignored(path):
                    found.databases.append(path)
        return folders

    def _add(self, found: Found, to: dict[str, os.stat_result], path: str, may_vanish: bool = False) -> None:
        try:
            if not self._is_ignored(path):
                to[path] = os.stat(path)
        except OSError as error:
            if not (may_vanish and isinstance(error, FileNotFoundError)):
                found.errors.append((path, reason(error)))

    def _store_around(self, path: str) -> str | None:
        """The store that a named path is, or is part of. A database that is named outright can have any name."""
        database = path.removesuffix("-wal")
        if os.path.isfile(database) and (
            self._names_database(os.path.basename(database)) or _is_sqlite(database)
        ):
            return database
        return next(filter(self._is_tree, (path, *map(str, Path(path).parents))), None)

    def _is_tree(self, folder: str) -> bool:
        for kind, matches in self._trees:
            with suppress(OSError):
                if matches(os.path.basename(folder)) and kind.read(folder, kind.is_mine):
                    return True
        return False


def _matcher(patterns: Iterable[str]) -> Callable[[str], object]:
    return re.compile("|".join(map(translate, patterns)) or "(?!)").match


def _is_sqlite(path: str) -> bool:
    with suppress(OSError), open_source(path, decompress=False) as stream:
        return stream.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC
    return False


def is_beneath(path: str, roots: Iterable[str]) -> bool:
    return any(path == root or path.startswith(root.rstrip(os.sep) + os.sep) for root in roots)


def store_stamp(path: str) -> str:
    """Empty for a tree, whose folder does not show a change to the files beneath it."""
    return "" if os.path.isdir(path) else database_stamp(path)


def sides_stamp(runtime: Runtime | None, path: str) -> str:
    """Of what belongs to a Source besides its own file."""
    if runtime is None:
        return ""
    # `access` is cheaper than an exception for the many that are absent.
    sides = [side for side in runtime.metadata_files(path) if os.access(side, os.F_OK)]
    stamps = [
        *map(stamp_if_any, (*sides, *runtime.attached_files(path))),
        *runtime.metadata_excerpts(path).values(),
    ]
    return f" + {xxh3_64_hexdigest(repr(stamps).encode())}" if stamps else ""
