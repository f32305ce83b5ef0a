"""A worker's share of a snapshot. Each function takes a batch of pieces and touches no file."""

from collections.abc import Iterable

import re2
from blake3 import blake3

from ..index.storage.blobs import Blob, encode_blob
from ..sources.framing import is_complete
from .calls import redact_call
from .originals import Piece
from .redaction.findings import Finding, Findings, Policy, find
from .redaction.json_text import record_text
from .redaction.redactor import Redactor, Tally
from .redaction.views import views_of

# Images and encrypted reasoning, by the members that hold them or as any long run of Base64. And
# a `summary` line, which can describe another Session.
_UNSCANNABLE = re2.compile(
    rb'(?i)"\w*(?:encrypted_?content|signature|opaque)"\s*:\s*"[^"]|;base64,|"inline_?data"|[A-Za-z0-9+/_-]{200}'
    rb'|"(?:mime|media)_?type"\s*:\s*"(?:image/|audio/|video/|application/pdf)'
    rb'|"type"\s*:\s*"(?:base64|image|input_image|document|redacted_thinking)"|^\{\s*"type"\s*:\s*"summary"'
)


def search_texts(policy: Policy, batch: list[Piece]) -> list[Finding]:
    return _distinct(finding for _, text in batch for finding in find(text, homes=not policy.keep_paths))


def search_calls(policy: Policy, batch: list[tuple[int, bytes, bytes | None]]) -> list[Finding]:
    texts = [(item_id, record_text(value + (scripts or b""))) for item_id, value, scripts in batch]
    return search_texts(policy, texts)


def search_records(policy: Policy, batch: list[Piece]) -> tuple[list[Finding], list[int]]:
    """Also the Records that hold a finding. A home path, which most Records have, does not count."""
    is_allowed = Findings(policy).is_allowed
    found = {record_id: find(record_text(raw), homes=False) for record_id, raw in batch}
    holders = [record_id for record_id, findings in found.items() if not all(map(is_allowed, findings))]
    return _distinct(finding for findings in found.values() for finding in findings), holders


def redact_texts(
    redactor: Redactor, max_text_bytes: int, batch: list[Piece]
) -> list[tuple[int, Blob, Tally]]:
    return [
        (
            blob_id,
            encode_blob(redactor.text(text).decode(errors="replace"), max_text_bytes),
            redactor.take_tally(),
        )
        for blob_id, text in batch
    ]


def redact_calls(
    redactor: Redactor, max_text_bytes: int, batch: list[tuple[int, bytes, bytes | None]]
) -> list[tuple[int, bytes, bool, Tally]]:
    results = []
    for item_id, value, scripts in batch:
        redacted = redact_call(value, scripts, redactor, max_text_bytes)
        tally = redactor.take_tally()
        results.append((item_id, redacted, redacted != value or bool(tally), tally))
    return results


def clear_records(
    redactor: Redactor, with_evidence: bool, batch: list[tuple[int, bytes, bool]]
) -> list[tuple[int, bytes, bytes | None]]:
    """The fingerprint of each Record that holds no known secret, and its bytes if they can go out."""
    cleared = []
    for record_id, raw, may_ship in batch:
        # The matcher knows how JSON spells a value, but not every way to write a character as a number.
        views = views_of(record_text(raw)) if b"\\u" in raw else (raw,)
        if not any(next(redactor.known_secrets.hits(view), None) for view in views):
            is_shipped = with_evidence and may_ship and _needs_no_redaction(raw, redactor)
            cleared.append((record_id, blake3(raw).digest(), raw if is_shipped else None))
    return cleared


def leftovers(redactor: Redactor, batch: list[tuple[str, bytes, bool]]) -> list[tuple[str, Finding]]:
    """Each piece is a place, what is there, and whether that is JSON."""
    return [
        (place, hit.finding)
        for place, content, is_json in batch
        for hit in redactor.leftovers(record_text(content) if is_json else content)
    ]


def _needs_no_redaction(raw: bytes, redactor: Redactor) -> bool:
    if _UNSCANNABLE.search(raw) or not is_complete(raw):
        return False
    return not any(map(redactor.hits, views_of(record_text(raw))))


def _distinct(findings: Iterable[Finding]) -> list[Finding]:
    return list(dict.fromkeys(findings))
