"""A worker's share of a snapshot. Each function takes a batch and touches no file."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from blake3 import blake3

from ..index.publishing.originals import Call, Record, Text
from ..index.publishing.values import Values
from ..index.storage.blobs import Blob, encode_blob
from ..sources.decoding import is_complete
from .calls import redact_call, texts_of_call, trace_text
from .edits import redact_edits, texts_of_edits
from .ledger import Ledger
from .redaction.findings import Finding, Findings, Policy, find, search
from .redaction.json_text import record_text
from .redaction.redactor import Mark, Redactor
from .redaction.setting import NO_SETTING, RECORD, Setting, setting_of_call, setting_of_reply
from .redaction.views import views_of
from .sealed import Seals

# Images and encrypted reasoning, by the members that hold them or as any long run of Base64. And a
# Record that is only a summary, which can describe another Session.
_UNSCANNABLE = re.compile(
    rb'(?:encrypted_?content|signature|opaque)"\s*:\s*"[^"]|;base64,|"inline_?data"|(?<![a-z0-9+/_-])[a-z0-9+/_-]{200}'
    rb'|"(?:mime|media)_?type"\s*:\s*"(?:image/|audio/|video/|application/pdf)'
    rb'|"type"\s*:\s*"(?:base64|image|input_image|document|redacted_thinking)"|^\{\s*"type"\s*:\s*"summary"'
)
# Most Records are short and hold no secret, and a search has a fixed cost.
_RECORDS_TOGETHER = 32
_BETWEEN = b"\n\x01\n"


class Changes:
    """What redaction did to a batch of Items."""

    def __init__(self) -> None:
        self.ledger = Ledger()
        self.redacted: list[int] = []
        self.with_secrets: list[int] = []  # a home path, which most Items' Records have, does not count

    def note(self, item_ids: list[int], marks: list[Mark]) -> None:
        self.ledger.note(marks, item_ids[0])
        kinds = {mark.finding.kind for mark in marks if mark.placeholder}
        if kinds:
            self.redacted += item_ids
        if kinds - {"user", "binary"}:
            self.with_secrets += item_ids


class Found(NamedTuple):
    """In one text or call."""

    findings: list[Finding]
    session_ids: list[int]
    to_detect: list[int]  # its Items, if the second pass must detect again


def search_texts(policy: Policy, sealed: Seals, batch: list[Text]) -> list[Found]:
    found = (
        _search(policy, sealed, [(text.content, _setting(text))], text.session_ids, text.item_ids)
        for text in batch
    )
    return [each for each in found if each.findings or each.to_detect]


def search_calls(policy: Policy, sealed: Seals, batch: list[Call]) -> list[Found]:
    found = (
        _search(
            policy, sealed, [*texts_of_call(call), *texts_of_edits(call)], [call.session_id], [call.item_id]
        )
        for call in batch
    )
    return [each for each in found if each.findings or each.to_detect]


def search_records(policy: Policy, sealed: Seals, batch: list[Record]) -> tuple[list[Finding], list[int]]:
    """Also the Records that hold a secret, which may be too short to be known again."""
    is_allowed, findings, holders = Findings(policy).is_allowed, [], []
    for start in range(0, len(batch), _RECORDS_TOGETHER):
        texts = {
            each.record_id: record_text(each.content) for each in batch[start : start + _RECORDS_TOGETHER]
        }
        together = _BETWEEN.join(texts.values())
        found = find(together, RECORD, homes=False)
        if any(each.kind == "secret" for each in found):
            apart = {record_id: find(text, RECORD, homes=False) for record_id, text in texts.items()}
            holders += [record_id for record_id, each in apart.items() if not all(map(is_allowed, each))]
            found = _distinct(apart.values())
        findings += [found, sealed.find(together)]
    return _distinct(findings), holders


def redact_texts(
    redactor: Redactor, max_text_bytes: int, keep_ends: bool, batch: list[Text]
) -> tuple[list[tuple[list[int], int, Blob]], Changes]:
    blobs, changes = [], Changes()
    for text in batch:
        redacted = redactor.text(
            text.content, _setting(text) if text.detect else NO_SETTING, detect=text.detect
        )
        changes.note(text.item_ids, redactor.take_marks())
        if keep_ends:
            redacted = _without_middle(redacted, max_text_bytes)
        blobs.append(
            (text.item_ids, text.blob_id, encode_blob(redacted.decode(errors="replace"), max_text_bytes))
        )
    return blobs, changes


def redact_calls(
    redactor: Redactor, max_text_bytes: int, batch: list[Call]
) -> tuple[list[tuple[int, bytes, str | None]], Changes]:
    values, changes = [], Changes()
    for call in batch:
        value = redact_call(call, redactor, max_text_bytes)
        values.append((call.item_id, value, redact_edits(call, value, redactor, max_text_bytes)))
        changes.note([call.item_id], redactor.take_marks())
    return values, changes


def clear_records(
    redactor: Redactor, short_secrets: dict[int, set[bytes]], with_evidence: bool, batch: list[Record]
) -> list[tuple[int, bytes, bytes | None]]:
    """The fingerprint of each Record that holds no known secret, and its bytes if they can go out.

    A short secret was told by its Item's setting, which another Record of the Session that repeats it does not show.
    """
    cleared = []
    for record in batch:
        raw = record.content
        # The matcher knows how JSON spells a value, but not every way to write a character as a number.
        views = views_of(record_text(raw)) if b"\\u" in raw else (raw,)
        if any(next(redactor.known_secrets.hits(view), None) for view in views):
            continue
        short = [value for session_id in record.session_ids for value in short_secrets.get(session_id, ())]
        may_repeat = bool(short) and _holds_a_word(record_text(raw), short)
        if record.has_item or not may_repeat:
            is_shipped = (
                with_evidence and record.may_ship and not may_repeat and _needs_no_redaction(raw, redactor)
            )
            cleared.append((record.record_id, blake3(raw).digest(), raw if is_shipped else None))
    return cleared


def left_in_texts(redactor: Redactor, batch: list[Values]) -> list[tuple[str, Finding]]:
    return [
        (f"traces.db ({values.place})", hit.finding)
        for values in batch
        for hit in redactor.leftovers(record_text(values.content) if values.is_json else values.content)
    ]


def left_in_calls(redactor: Redactor, batch: list[Call]) -> list[tuple[str, Finding]]:
    texts = [trace_text(call.content) for call in batch]
    texts += [text for call in batch for text, _ in texts_of_edits(call)]
    return [("a tool call", hit.finding) for hit in redactor.leftovers(_BETWEEN.join(texts))]


def _search(
    policy: Policy,
    sealed: Seals,
    texts: list[tuple[bytes, Setting]],
    session_ids: list[int],
    item_ids: list[int],
) -> Found:
    found = [search(text, setting, homes=not policy.keep_paths) for text, setting in texts]
    findings = _distinct([*(findings for findings, _ in found), *(sealed.find(text) for text, _ in texts)])
    return Found(findings, session_ids, item_ids if any(again for _, again in found) else [])


def _without_middle(text: bytes, most_bytes: int) -> bytes:
    """The end of a long output is where a failure shows, and a file's reader has no trace to look in."""
    if len(text) <= most_bytes:
        return text
    kept = most_bytes // 2 - 50
    note = f"\n[… {len(text) - 2 * kept:,} bytes left out …]\n"
    return (text[:kept].decode(errors="ignore") + note + text[-kept:].decode(errors="ignore")).encode()


def _setting(text: Text) -> Setting:
    if text.call:
        return setting_of_call(text.role, text.call)
    if text.question:
        return setting_of_reply(text.role, text.question.decode(errors="replace"))
    return Setting(text.role)


def _holds_a_word(text: bytes, words: list[bytes]) -> bool:
    return any(re.search(rb"(?<!\w)%b(?!\w)" % re.escape(word), text) for word in words if word in text)


def _needs_no_redaction(raw: bytes, redactor: Redactor) -> bool:
    if _UNSCANNABLE.search(raw.lower()) or not is_complete(raw):
        return False
    return not any(map(redactor.hits, views_of(record_text(raw))))


def _distinct(found: Iterable[list[Finding]]) -> list[Finding]:
    return list(dict.fromkeys(finding for findings in found for finding in findings))
