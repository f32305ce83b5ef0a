"""Checking a whole index: every Record, and the index's own invariants."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import get_args

from msgspec import Struct

from ..opening import open_index
from ..storage.database import is_snapshot
from .evidence import Evidence
from .integrity import broken_invariants
from .rereading import UNREMARKABLE, RecordStatus
from .shipped import ShippedEvidence


class Unverified(Struct):
    """The Records of one Source that have one status."""

    source_id: int
    locator: str
    status: RecordStatus
    first_record_id: int
    records: int = 0
    archived: int = 0
    superseded_at: int | None = None  # of the latest


class Audit(Struct):
    is_snapshot: bool
    counts: dict[str, int]
    failures: list[Unverified] = []
    # No longer on disk as they were, but the archive has their bytes.
    kept: list[Unverified] = []
    problems: list[str] = []

    @property
    def ok(self) -> bool:
        return not self.problems and not self.failures


def audit(index: Path, source_roots: Sequence[Path] = ()) -> Audit:
    with (
        closing(open_index(index)) as db,
        Evidence(db, index, source_roots, for_owner=True) as evidence,
        ThreadPoolExecutor(1) as thread,
    ):
        db.execute("BEGIN")
        broken = thread.submit(broken_invariants, index)
        result = Audit(is_snapshot(db), Counter(dict.fromkeys(get_args(RecordStatus), 0)))
        checker = ShippedEvidence(db) if result.is_snapshot and not source_roots else evidence
        for source_id, locator in db.execute("SELECT source_id, locator FROM _sources").fetchall():
            _check_source(checker, source_id, locator, result)
        result.problems += broken.result()
    return result


def _check_source(evidence: Evidence | ShippedEvidence, source_id: int, locator: str, result: Audit) -> None:
    groups: dict[tuple[RecordStatus, bool], Unverified] = {}
    for check in evidence.verify_source(source_id):
        result.counts[check.status] += 1
        if check.status in UNREMARKABLE:
            continue
        if (name := (check.status, check.is_failure)) not in groups:
            groups[name] = Unverified(
                source_id, locator, check.status, check.record_id, 0, 0, check.superseded_at
            )
            (result.failures if check.is_failure else result.kept).append(groups[name])
        groups[name].records += 1
        groups[name].archived += bool(check.archived)
