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
from .evidence import Evidence, Status
from .integrity import broken_invariants
from .shipped import ShippedEvidence


class Failure(Struct):
    """The Records of one Source that have one status."""

    source_id: int
    locator: str
    status: Status
    first_record_id: int
    records: int = 0
    archived: int = 0


class Audit(Struct):
    is_snapshot: bool
    counts: dict[str, int]
    failures: list[Failure] = []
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
        result = Audit(is_snapshot(db), Counter(dict.fromkeys(get_args(Status), 0)))
        checker = ShippedEvidence(db) if result.is_snapshot and not source_roots else evidence
        for source_id, locator in db.execute("SELECT source_id, locator FROM _sources").fetchall():
            _check_source(checker, source_id, locator, result)
        result.problems += broken.result()
    return result


def _check_source(evidence: Evidence | ShippedEvidence, source_id: int, locator: str, result: Audit) -> None:
    failures: dict[Status, Failure] = {}
    for check in evidence.verify_source(source_id):
        result.counts[check.status] += 1
        if check.status not in ("verified", "withheld", "not_checked"):
            failure = failures.setdefault(
                check.status, Failure(source_id, locator, check.status, check.record_id)
            )
            failure.records += 1
            failure.archived += bool(check.archived)
    result.failures += failures.values()
