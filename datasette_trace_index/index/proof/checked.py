"""One Record together with the result of checking it."""

from typing import Any

import msgspec
from msgspec import structs

from ...errors import NotFound
from ...model.objects import Record, Source
from .evidence import Evidence, Status, Verification
from .records import load_record
from .shipped import ShippedEvidence

MEANING: dict[Status, str] = {
    "verified": "its bytes match the fingerprint",
    "hash_mismatch": "the Source has other bytes in this range",
    "source_short": "the Source ends before this range does",
    "source_missing": "the Source is no longer where it was",
    "withheld": "this snapshot does not publish the fingerprint",
    "not_checked": "this snapshot does not ship its bytes; `verify --source` checks it against the traces",
}


class CheckedRecord(Record, frozen=True):
    source: Source
    verification: Verification
    data: bytes | None  # bytes that match the fingerprint, from the trace or else the archive

    @property
    def status(self) -> Status:
        return self.verification.status

    def exact_bytes(self) -> bytes:
        if self.data is None:
            raise NotFound(
                f"Record {self.record_id} is {self.status}: {MEANING[self.status]}."
                " Its bytes are nowhere to be had."
            )
        return self.data

    def as_json(self) -> dict[str, Any]:
        return {
            **{name: msgspec.to_builtins(getattr(self, name)) for name in Record.__struct_fields__},
            "locator": self.source.locator,
            "runtime": self.source.runtime,
            **self.verification.as_json(),
        }


def check_record(evidence: Evidence | ShippedEvidence, record_id: int) -> CheckedRecord:
    record, source = load_record(evidence.db, record_id)
    return CheckedRecord(
        **structs.asdict(record),
        source=source,
        verification=evidence.verify(record_id),
        data=evidence.read(record_id),
    )
