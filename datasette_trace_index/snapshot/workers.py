"""A worker's share of a snapshot. Each function takes a batch and touches no file."""

import re
from collections.abc import Iterable

from ahocorasick_rs import BytesAhoCorasick
from blake3 import blake3

from ..index.publishing.originals import Call, Record, Text
from ..index.publishing.values import Values
from ..index.storage.blobs import Blob, encode_blob
from ..sources.framing import is_complete
from .calls import redact_call
from .edits import redact_edits, texts_of_edits
from .redaction.findings import Finding, Findings, Policy, find
from .redaction.json_text import record_text
from .redaction.redactor import Redactor, Tally
from .redaction.setting import Setting, setting_of_call, setting_of_reply
from .redaction.views import views_of

# Images and encrypted reasoning, by the members that hold them or as any long run of Base64. And a
# Record that is only a summary, which can describe another Session.
_UNSCANNABLE = re.compile(
    rb'(?:encrypted_?content|signature|opaque)"\s*:\s*"[^"]|;base64,|"inline_?data"|(?<![a-z0-9+/_-])[a-z0-9+/_-]{200}'
    rb'|"(?:mime|media)_?type"\s*:\s*"(?:image/|audio/|video/|application/pdf)'
    rb'|"type"\s*:\s*"(?:base64|image|input_image|document|redacted_thinking)"|^\{\s*"type"\s*:\s*"summary"'
)


def search_texts(policy: Policy, batch: list[Text]) -> list[Finding]:
    return _distinct(find(text.content, _setting(text), homes=not policy.keep_paths) for text in batch)


def search_calls(policy: Policy, batch: list[Call]) -> list[Finding]:
    return _distinct(
        find(text, setting, homes=not policy.keep_paths)
        for call in batch
        for text, setting in (
            (record_text(call.content + (call.scripts or b"")), setting_of_call(call.role, call.content)),
            *texts_of_edits(call),
        )
    )


def search_records(policy: Policy, batch: list[Record]) -> tuple[list[Finding], list[int]]:
    """Also the Records that hold a finding. A home path, which most Records have, does not count."""
    is_allowed = Findings(policy).is_allowed
    found = {record.record_id: find(record_text(record.content), homes=False) for record in batch}
    holders = [record_id for record_id, findings in found.items() if not all(map(is_allowed, findings))]
    return _distinct(found.values()), holders


def redact_texts(
    redactor: Redactor, max_text_bytes: int, batch: list[Text]
) -> list[tuple[list[int], int, Blob, Tally]]:
    results = []
    for text in batch:
        redacted = redactor.text(text.content, _setting(text)).decode(errors="replace")
        blob = encode_blob(redacted, max_text_bytes)
        results.append((text.item_ids, text.blob_id, blob, redactor.take_tally()))
    return results


def redact_calls(
    redactor: Redactor, max_text_bytes: int, batch: list[Call]
) -> list[tuple[int, bytes, str | None, Tally]]:
    results = []
    for call in batch:
        value = redact_call(call, redactor, max_text_bytes)
        results.append(
            (call.item_id, value, redact_edits(call, value, redactor, max_text_bytes), redactor.take_tally())
        )
    return results


def clear_records(
    redactor: Redactor, short_secrets: frozenset[bytes], with_evidence: bool, batch: list[Record]
) -> list[tuple[int, bytes, bytes | None]]:
    """The fingerprint of each Record that holds no known secret, and its bytes if they can go out.

    A short secret was told by its Item's setting, which another Record that repeats it does not show.
    """
    short = BytesAhoCorasick(list(filter(None, short_secrets)))
    cleared = []
    for record in batch:
        raw = record.content
        # The matcher knows how JSON spells a value, but not every way to write a character as a number.
        views = views_of(record_text(raw)) if b"\\u" in raw else (raw,)
        if any(next(redactor.known_secrets.hits(view), None) for view in views):
            continue
        may_repeat = any(map(short.find_matches_as_indexes, views))
        if record.has_item or not may_repeat:
            is_shipped = (
                with_evidence and record.may_ship and not may_repeat and _needs_no_redaction(raw, redactor)
            )
            cleared.append((record.record_id, blake3(raw).digest(), raw if is_shipped else None))
    return cleared


def leftovers(redactor: Redactor, batch: list[Values]) -> list[tuple[str, Finding]]:
    return [
        (f"traces.db ({values.place})", hit.finding)
        for values in batch
        for hit in redactor.leftovers(record_text(values.content) if values.is_json else values.content)
    ]


def _setting(text: Text) -> Setting:
    if text.call:
        return setting_of_call(text.role, text.call)
    if text.question:
        return setting_of_reply(text.role, text.question.decode(errors="replace"))
    return Setting(text.role)


def _needs_no_redaction(raw: bytes, redactor: Redactor) -> bool:
    if _UNSCANNABLE.search(raw.lower()) or not is_complete(raw):
        return False
    return not any(map(redactor.hits, views_of(record_text(raw))))


def _distinct(found: Iterable[list[Finding]]) -> list[Finding]:
    return list(dict.fromkeys(finding for findings in found for finding in findings))
