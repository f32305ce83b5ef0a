"""One Record together with the result of checking it."""

from typing import Any

import msgspec
from msgspec import structs

from ...errors import NotFound
from ...model.objects import Record, Source
from .evidence import Evidence, Verification
from .records import load_record, native_locator
from .rereading import RecordStatus
from .shipped import ShippedEvidence

MEANING: dict[RecordStatus, str] = {
    "verified": "its bytes match the fingerprint",
    "superseded": "its trace was changed, and no longer holds it",
    "hash_mismatch": "the Source has other bytes in this range",
    "source_short": "the Source ends before this range does",
    "source_unreadable": "the Source may still be there, but cannot be read",
    "source_missing": "the Source is no longer where it was",
    "withheld": "this snapshot does not publish the fingerprint",
    "misquoted": "its bytes match the fingerprint, but an Item that cites it says something else",
    "not_checked": "this snapshot does not ship its bytes; `verify --source` checks it against the traces",
}


class CheckedRecord(Record, frozen=True):
    source: Source
    native_locator: str | None  # of a row or file in a store
    verification: Verification
    data: bytes | None  # bytes that match the fingerprint, from the trace or else the archive

    @property
    def status(self) -> RecordStatus:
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
            "native_locator": self.native_locator,
            "runtime": self.source.runtime,
            **self.verification.as_json(),
        }


def check_record(evidence: Evidence | ShippedEvidence, record_id: int) -> CheckedRecord:
    record, source = load_record(evidence.db, record_id)
    return CheckedRecord(
        **structs.asdict(record),
        source=source,
        native_locator=native_locator(evidence.db, record_id),
        verification=evidence.verify(record_id),
        data=evidence.read(record_id),
    )
