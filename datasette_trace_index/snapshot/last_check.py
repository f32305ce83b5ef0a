"""Searching what is about to be published for everything that was to be replaced."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path

from ..errors import TraceIndexError
from ..files import sqlite_uri
from ..index.publishing.values import stored_calls, stored_texts
from . import workers
from .parallel import Runner
from .redaction.findings import PLACEHOLDER, REMOVED_IN_REVIEW, Finding, goes_everywhere
from .redaction.matcher import Matcher
from .redaction.redactor import Redactor
from .report import hint_at

# A shorter value occurs by chance among the bytes of a database.
_SHORTEST_IN_BYTES = 8
_BLOCK_BYTES, _OVERLAP = 4 << 20, 16 << 10


def check_folder(folder: Path, redactor: Redactor, runner: Runner) -> None:
    """Every byte of every file, and every text of the database, as SQLite splits long ones across pages."""
    with closing(
        sqlite3.connect(f"{sqlite_uri((folder / 'traces.db').resolve())}?immutable=1", uri=True)
    ) as db:
        check_database(db, redactor, runner)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    _check_bytes(
        ((path.relative_to(folder).as_posix(), block) for path in files for block in _blocks(path)), redactor
    )


def check_database(db: sqlite3.Connection, redactor: Redactor, runner: Runner) -> None:
    _refuse(chain.from_iterable(runner.map(partial(workers.left_in_texts, redactor), stored_texts(db))))
    _refuse(chain.from_iterable(runner.map(partial(workers.left_in_calls, redactor), stored_calls(db))))


def _check_bytes(blocks: Iterable[tuple[str, bytes]], redactor: Redactor) -> None:
    """Not for what the owner named, which may be a word of this program's own pages and files."""
    long_ones = [
        (finding, placeholder)
        for finding, placeholder in redactor.numbered
        if len(finding.value) >= _SHORTEST_IN_BYTES
        and goes_everywhere(finding)
        and finding.kind != "literal"
        and finding.rule != REMOVED_IN_REVIEW
    ]
    matcher = Matcher(long_ones, parts=False)
    for place, block in blocks:
        if next(matcher.hits(block), None):
            _refuse((place, hit.finding) for hit in matcher.hits(PLACEHOLDER.sub(b"q", block)))


def _blocks(path: Path) -> Iterator[bytes]:
    with open(path, "rb") as file:
        tail = b""
        while block := file.read(_BLOCK_BYTES):
            yield tail + block
            tail = block[-_OVERLAP:]


def _refuse(leftovers: Iterable[tuple[str, Finding]]) -> None:
    for place, finding in leftovers:
        raise TraceIndexError(
            f"The last check found {hint_at(finding)} ({finding.rule}) in {place}, so nothing was written."
            " If it is no secret, name it with --keep, or take it out of --redact."
        )
