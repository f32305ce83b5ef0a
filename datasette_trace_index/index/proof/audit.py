"""Checking a whole index: every Record, and the index's own invariants."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import get_args

from blake3 import blake3
from msgspec import Struct

from ..storage.database import is_snapshot, open_index
from ..storage.sql import scalar
from .evidence import Evidence, Status
from .integrity import broken_invariants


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


def audit(index: Path, source_roots: Sequence[Path] = ()) -> Audit:
    with (
        closing(open_index(index)) as db,
        Evidence(db, index, source_roots) as evidence,
        ThreadPoolExecutor(1) as thread,
    ):
        db.execute("BEGIN")
        broken = thread.submit(broken_invariants, index)
        result = Audit(is_snapshot(db), Counter(dict.fromkeys(get_args(Status), 0)))
        if result.is_snapshot and not source_roots:
            _check_shipped_evidence(db, result)
        else:
            for source_id, locator in db.execute("SELECT source_id, locator FROM _sources").fetchall():
                _check_source(evidence, source_id, locator, result)
        result.problems += broken.result()
    return result


def _check_source(evidence: Evidence, source_id: int, locator: str, result: Audit) -> None:
    failures: dict[Status, Failure] = {}
    for check in evidence.verify_source(source_id):
        result.counts[check.status] += 1
        if check.status not in ("verified", "withheld"):
            failure = failures.setdefault(
                check.status, Failure(source_id, locator, check.status, check.record_id)
            )
            failure.records += 1
            failure.archived += bool(check.archived)
    result.failures += failures.values()


def _check_shipped_evidence(db: sqlite3.Connection, result: Audit) -> None:
    """All that a snapshot can prove by itself."""
    counts = result.counts
    if scalar(db, "SELECT 1 FROM sqlite_master WHERE name = '_evidence'"):
        for raw, fingerprint in db.execute(
            "SELECT bytes, fingerprint FROM _evidence JOIN _records USING (record_id)"
        ):
            counts[
                "verified"
                if isinstance(raw, bytes) and blake3(raw).digest() == fingerprint
                else "hash_mismatch"
            ] += 1
    if counts["hash_mismatch"]:
        result.problems.append(
            f"{counts['hash_mismatch']:,} Records shipped as evidence fail their fingerprints"
        )
    counts["withheld"] = scalar(db, "SELECT count(*) FROM _records WHERE fingerprint IS NULL")
    counts["unchecked"] = scalar(db, "SELECT count(*) FROM _records") - sum(counts.values())
