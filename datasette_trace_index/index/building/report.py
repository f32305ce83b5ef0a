"""What a build read, skipped and did not understand."""

import sqlite3
from collections import Counter
from contextlib import suppress
from typing import Any

from msgspec import Struct, field

from ...sources.places import is_in_store, locator
from ...sources.streams import blocks, open_source
from ..storage.sql import dicts
from .tasks import FileTask, ReceivedTask, RetainedTask, TaskResult

_DAMAGED_LINES_LISTED = 20


class Note(Struct, omit_defaults=True):
    path: str
    message: str
    line: int | None = None


def paths_by_message(notes: list[Note]) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {}
    for note in notes:
        paths.setdefault(note.message, []).append(note.path)
    return paths


class BuildReport(Struct):
    searched: list[str] = []
    # Files, by what they were to their Source: new, grown, rewritten, same, shorter; or unchanged and not opened.
    files: Counter[str] = field(default_factory=Counter)
    # Other archives, indexes and snapshots: read, or unchanged.
    received: Counter[str] = field(default_factory=Counter)
    received_sources: Counter[str] = field(default_factory=Counter)  # what was in them, as `files`
    projected_again: int = 0  # Sources, from the archive or under new rules
    records: int = 0
    forgotten: int = 0
    other_files: int = 0
    skipped: list[Note] = []
    damaged: list[Note] = []
    failed: list[Note] = []
    notices: list[str] = []
    # The rest describe the whole index.
    sources: int = 0
    sessions: int = 0
    not_understood: list[dict[str, Any]] = []

    def add(self, result: TaskResult) -> None:
        name = result.task.name if isinstance(result.task, RetainedTask) else result.task.path
        if result.state == "forgotten":
            self.forgotten += 1
        elif result.state != "indexed":
            note = Note(locator(name), result.message or "")
            notes = self.failed if result.state == "failed" else self.skipped
            if not (isinstance(result.task, ReceivedTask) and note in notes):
                notes.append(note)
        elif isinstance(result.task, ReceivedTask):
            self.received_sources[result.change] += 1
        elif isinstance(result.task, FileTask):
            self.files[result.change] += 1
            if result.projected and result.projected.damaged:
                self.damaged += _damaged_lines(name, result.projected.damaged)
            if result.projected and not result.projected.has_items:
                self.notices.append(f"{locator(name)}: holds no messages")
        else:
            self.projected_again += 1
        if result.state == "indexed" and result.message:
            self.failed.append(Note(locator(name), result.message))
        self.records += result.projected.records if result.projected else 0


def _damaged_lines(path: str, damaged: list[tuple[int, str]]) -> list[Note]:
    if is_in_store(path):
        return [Note(locator(path), f"{what}; kept as a Record with no Item") for _, what in damaged]
    notes, offset, line = [], 0, 1
    with suppress(OSError), open_source(path) as stream:
        for start, what in damaged[:_DAMAGED_LINES_LISTED]:
            line += sum(block.count(b"\n") for block in blocks(stream, start - offset))
            offset = start
            notes.append(Note(locator(path), f"{what}; kept as a Record with no Item", line))
    if len(damaged) > len(notes):
        notes.append(Note(locator(path), f"{len(damaged) - len(notes)} more damaged lines"))
    return notes


def problems(db: sqlite3.Connection, kind: str) -> list[dict[str, Any]]:
    """Records that are 'unknown' or 'damaged', counted by Runtime and type, each with an example."""
    return dicts(
        db,
        """SELECT runtime, what AS type, sum(records) AS records, min(record_id) AS example_record_id
           FROM _problems JOIN _sources USING (source_id) WHERE kind = ? GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2""",
        kind,
    )
