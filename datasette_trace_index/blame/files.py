"""The edit behind each line of a file in the working tree."""

import os
import re
import sqlite3
from collections.abc import Iterable
from functools import cache, cached_property, partial
from pathlib import Path

from msgspec import Struct

from ..errors import NotFound, TraceIndexError
from ..index.reading.edits import MadeEdit, first_edited_at
from ..index.reading.reasons import Reasons
from ..index.reading.sessions import SessionSummary
from ..sources.checkouts import top_of
from .git import Repository, Version
from .lines import MAX_FILE_BYTES, Change, is_binary, keys_of, lines_of
from .matching import Candidate, authors_of
from .places import OWN, NearEdit, Nearness, Places
from .renamed import names_of_files_like

_LINES = re.compile(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", re.S)


class Author(Struct):
    """An edit, and why it was made."""

    item_id: int
    occurred_at: int | None
    session: SessionSummary
    top_session: SessionSummary  # the same, unless that is a subagent
    request_item_id: int | None
    request: str | None
    remark: str | None  # what the agent had just said or thought


class FileBlame(Struct):
    path: Path
    lines: list[str]
    authors: list[Author | None]  # for each line


def split_lines_off(typed: str, folder: Path) -> tuple[Path, int, int | None]:
    """`FILE`, `FILE:LINE` or `FILE:LINE-LINE`, as a path and its first and last line."""
    found = _LINES.fullmatch(typed)
    if found is None or os.path.isfile(folder / typed):
        return folder.expanduser() / os.path.expanduser(typed), 1, None
    first, last = int(found[2]), int(found[3] or found[2])
    if not 1 <= first <= last:
        raise TraceIndexError(f"{first}-{last} is no range of lines. They count from 1, the lower first.")
    return folder.expanduser() / os.path.expanduser(found[1]), first, last


def blame_file(db: sqlite3.Connection, path: Path) -> FileBlame:
    lines = _read(path)
    path, keys = path.resolve(), keys_of(lines)
    top = top_of(path.parent)
    inside = path.relative_to(top or path.parent).as_posix()
    history = _History(Repository(top) if top else None, inside, first_edited_at(db))
    places = Places(db, top or path.parent, history.repository)
    found = _match(keys, places.edits(history.paths, OWN), history)
    alike = names_of_files_like(db, [line for at, line in enumerate(lines) if at not in found])
    found = _match(keys, places.edits(history.paths, [Nearness.OTHER_FILE], alike), history) | found
    reasons = Reasons(db)
    authors = {made.item_id: _author(made, reasons) for made in set(found.values())}
    return FileBlame(
        path, lines, [authors[found[at].item_id] if at in found else None for at in range(len(lines))]
    )


def _match(keys: list[str], edits: Iterable[NearEdit], history: "_History") -> dict[int, MadeEdit]:
    """The edit behind each line that has one."""
    candidates = []
    for made, nearness in edits:
        change = Change(made.edit)
        change.may_repeat |= nearness is Nearness.OTHER_FILE  # it may be a copy of this one
        candidates.append(Candidate(made, change, nearness, partial(history.keys_before, made.occurred_at)))
    return authors_of(keys, candidates, set(range(len(keys))))


def _author(made: MadeEdit, reasons: Reasons) -> Author:
    request = reasons.request(made.item_id)
    sessions = reasons.session(made.session_id), reasons.top_session(made.session_id)
    texts = reasons.text(request), reasons.text(reasons.remark(made.item_id))
    return Author(made.item_id, made.occurred_at, *sessions, request, *texts)


def _read(path: Path) -> list[str]:
    if not os.path.isfile(path):
        raise NotFound(f"{path} is not a file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TraceIndexError(f"{path} is over {MAX_FILE_BYTES >> 20} MiB, which is more than blame reads.")
    if is_binary(lines := lines_of(path.read_bytes())):
        raise TraceIndexError(f"{path} is not text.")
    return lines


class _History:
    """What git has of one file, from the time of the first edit in the index. To go further back can take long."""

    def __init__(self, repository: Repository | None, path: str, since: int) -> None:
        self.repository, self._path = repository, path
        self._versions: list[Version] = repository.versions(path, since) if repository else []
        self.paths = {path, *(version.file.old_path for version in self._versions)}
        self._keys = cache(self._read_keys)

    def keys_before(self, moment: int | None) -> frozenset[str]:
        """Its lines as last committed before then. A commit's time is in whole seconds."""
        if moment is None:
            return frozenset()
        earlier = (each.file.new_blob for each in self._versions if each.committed_at + 1000 <= moment)
        return self._keys(next(earlier, None) or self._first_blob)

    @cached_property
    def _first_blob(self) -> str:
        if self._versions:
            return self._versions[-1].file.old_blob
        return self.repository.last_blob(self._path) if self.repository else ""

    def _read_keys(self, blob: str) -> frozenset[str]:
        content = self.repository.blobs([blob]).get(blob, b"") if self.repository else b""
        return frozenset(keys_of(lines_of(content)))
